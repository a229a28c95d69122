package dwarf

import (
	"math"
	"slices"
	"sync"
)

// An abbrev describes the entries that start with its code. It is compiled for
// skipping them: past lead bytes, then past each step. Most have no steps.
type abbrev struct {
	specs     uint32 // where its attribute list starts, from the start of the table
	firstStep uint32
	lead      uint16
	steps     uint8
	nesting   int8 // 1 if children follow; -1 for the null entry that ends them
	tag       Tag  // 0 for the null entry
	hasCode   bool // it has an address or ranges
}

// A step skips one value of varying size and the fixed-size values after it.
type step struct {
	form  form
	after uint16
	shape shape
}

// maxAttributes is the limit on the attributes of one entry.
const maxAttributes = 255

// An abbrevTable is shared by the units with the same table and encoding.
type abbrevTable struct {
	once   sync.Once
	dense  []abbrev // by code
	sparse map[uint64]*abbrev
	steps  []step
}

// find returns the abbreviation with that code, or nil.
func (t *abbrevTable) find(code uint64) *abbrev {
	if code < uint64(len(t.dense)) {
		return &t.dense[code]
	}
	return t.sparse[code]
}

// abbrevs returns u's table, reading it on first use.
func (u *Unit) abbrevs() *abbrevTable {
	u.table.once.Do(u.readAbbrevs)
	return u.table
}

func (u *Unit) readAbbrevs() {
	// Typical tables fit these, and are then allocated once at their final size.
	dense, steps := make([]abbrev, 1, 512), make([]step, 0, 512)
	dense[0].nesting = -1
	sparse := make(map[uint64]*abbrev)

	c := u.data.cursor(u.data.sections.Abbrev, u.abbrevOffset)
	for c.Len() > 0 {
		code := c.ULEB()
		if code == 0 {
			break
		}
		a := abbrev{tag: Tag(c.ULEB()), nesting: int8(min(c.U8(), 1)), firstStep: uint32(len(steps))}
		a.specs = uint32(min(uint64(c.Pos())-u.abbrevOffset, math.MaxUint32))
		for count := 0; ; count++ {
			attr, f := Attr(c.ULEB()), form(c.ULEB())
			if attr == 0 && f == 0 {
				break
			}
			if count == maxAttributes {
				c.Failf("an entry has more than %d attributes", maxAttributes)
			}
			if f == formImplicitConst {
				c.SLEB()
			}
			a.hasCode = a.hasCode || attr == AttrLowPC || attr == attrRanges
			switch s := u.shape(f); {
			case !s.isFixed():
				steps = append(steps, step{form: f, shape: s})
				a.steps++
			case a.steps == 0:
				a.lead += uint16(s)
			default:
				steps[len(steps)-1].after += uint16(s)
			}
		}
		if code == uint64(len(dense)) {
			dense = append(dense, a)
		} else {
			sparse[code] = new(a)
		}
	}
	if u.data.check(&c, ".debug_abbrev") {
		u.table.dense, u.table.sparse, u.table.steps = slices.Clone(dense), sparse, slices.Clone(steps)
	}
}
