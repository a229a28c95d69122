package dwarf

import (
	"fmt"
	"iter"
	"math"
	"slices"

	"profsmith/internal/wire"
)

// maxDepth is the limit on how deeply the entries of a walk nest.
const maxDepth = 10_000

// An Entry is a debugging information entry.
type Entry struct {
	// Depth is how many entries that the same walk yielded enclose this one.
	Depth int

	unit   *Unit
	abbrev *abbrev
	values uint64 // where they start in .debug_info
}

// Tag returns the entry's kind.
func (e Entry) Tag() Tag { return e.abbrev.tag }

// Attr returns the value of one of the entry's own attributes, or the zero Value.
func (e Entry) Attr(want Attr) Value {
	for attr, v := range e.attrs {
		if attr == want {
			return Value{e.unit, v}
		}
	}
	return Value{}
}

// attrs yields the entry's attributes in order.
func (e Entry) attrs(yield func(Attr, rawValue) bool) {
	if e.abbrev.tag == 0 {
		return
	}
	u := e.unit
	specs := u.data.cursor(u.data.sections.Abbrev, u.abbrevOffset+uint64(e.abbrev.specs))
	values := u.cursor(e.values)
	for {
		attr, f := Attr(specs.ULEB()), form(specs.ULEB())
		if attr == 0 && f == 0 {
			return
		}
		v := u.read(&values, f)
		if f == formImplicitConst {
			v.number = uint64(specs.SLEB())
		}
		if !u.data.check(&values, ".debug_info") || !yield(attr, v) {
			return
		}
	}
}

// cursor returns a cursor at an offset of .debug_info that stops at the end of u.
func (u *Unit) cursor(offset uint64) wire.Cursor {
	return u.data.cursor(u.data.sections.Info[:u.end], offset)
}

// entryAt returns the entry at an offset of .debug_info.
func (u *Unit) entryAt(offset uint64) (Entry, bool) {
	c := u.cursor(offset)
	code := c.ULEB()
	a := u.abbrevs().find(code)
	if a == nil {
		c.Failf("an entry has the unknown abbreviation %d", code)
	}
	return Entry{unit: u, abbrev: a, values: uint64(c.Pos())}, u.data.check(&c, ".debug_info")
}

// Entries yields, in order, the unit's entries that have one of the tags.
// Other entries are skipped without decoding them.
func (u *Unit) Entries(tags ...Tag) iter.Seq[Entry] {
	return func(yield func(Entry) bool) { u.walk(u.firstEntry, math.MaxInt32, tags, yield) }
}

// Descendants is [Unit.Entries] for the entries inside e.
func (e Entry) Descendants(tags ...Tag) iter.Seq[Entry] {
	return func(yield func(Entry) bool) {
		if e.abbrev.nesting > 0 {
			e.unit.walk(e.unit.skipSteps(e.values+uint64(e.abbrev.lead), e.abbrev), 1, tags, yield)
		}
	}
}

// walk reads entries from pos until the unit ends or level, which null entries
// lower, reaches 0. This loop is where reading a large binary spends its time.
func (u *Unit) walk(pos uint64, level int, tags []Tag, yield func(Entry) bool) {
	var tagBits uint64 // a quick test that no wanted tag fails
	for _, tag := range tags {
		tagBits |= 1 << (tag % 64)
	}
	innermost := 0             // the level of the nearest yielded entry around pos
	open := make([]int, 0, 32) // its earlier values, one for each such entry

	info, dense := u.data.sections.Info[:u.end], u.abbrevs().dense
	oneByteCodes := dense[:min(len(dense), 0x80)]
	for pos < uint64(len(info)) {
		var a *abbrev
		if code := int(info[pos]); code < len(oneByteCodes) {
			a, pos = &oneByteCodes[code], pos+1
		} else if e, ok := u.entryAt(pos); ok {
			a, pos = e.abbrev, e.values
		} else {
			return
		}
		if tagBits>>(a.tag%64)&1 != 0 && slices.Contains(tags, a.tag) {
			if len(open) == maxDepth {
				u.damagedAt(pos, fmt.Errorf("entries nest more than %d deep", maxDepth))
				return
			}
			if !yield(Entry{Depth: len(open), unit: u, abbrev: a, values: pos}) {
				return
			}
			if a.nesting > 0 {
				open, innermost = append(open, innermost), level
			}
		}
		pos += uint64(a.lead)
		if a.steps > 0 {
			pos = u.skipSteps(pos, a)
		}
		if level += int(a.nesting); level == innermost {
			if len(open) == 0 {
				break
			}
			open, innermost = open[:len(open)-1], open[len(open)-1]
		}
	}
	if pos > u.end {
		u.damagedAt(u.end, wire.ErrCutOff)
	}
}

// skipSteps returns the position after the values of a that follow its lead,
// which lies past the unit's end if they are damaged.
func (u *Unit) skipSteps(pos uint64, a *abbrev) uint64 {
	info := u.data.sections.Info[:u.end]
	for _, s := range u.table.steps[a.firstStep:][:a.steps] {
		if pos >= uint64(len(info)) {
			return u.end + 1
		}
		switch first := uint64(info[pos]); {
		case s.shape == shapeLEB:
			for pos < uint64(len(info)) && info[pos] >= 0x80 {
				pos++
			}
			pos++
		case s.shape == shapeBlock && first < 0x80:
			pos += 1 + first
		default:
			pos = u.skipValue(pos, s.form)
		}
		pos += uint64(s.after)
	}
	return pos
}

func (u *Unit) skipValue(pos uint64, f form) uint64 {
	c := u.cursor(pos)
	if u.read(&c, f); !u.data.check(&c, ".debug_info") {
		return u.end + 1
	}
	return uint64(c.Pos())
}

func (u *Unit) damagedAt(offset uint64, cause error) {
	u.data.damaged(".debug_info", &wire.Error{Offset: int64(offset), Cause: cause})
}
