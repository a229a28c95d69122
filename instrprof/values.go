package instrprof

import (
	"cmp"
	"encoding/binary"
	"slices"

	"profsmith/internal/profraw"
	"profsmith/internal/saturate"
	"profsmith/internal/wire"
)

// maxSiteValues is the most values that the binary encodings hold for a site.
const maxSiteValues = 255

// mulAdd returns count*weight + sum, which saturates.
func mulAdd(count, weight, sum uint64) uint64 { return saturate.Add(saturate.Mul(count, weight), sum) }

// readValues consumes one function's value data, which raw and indexed files
// encode alike. For each kind that has sites it calls visit, with the number of
// values at each site and the pairs of target and count.
func readValues(c *wire.Cursor, visit func(kind ValueKind, sizes, pairs []byte)) {
	start := c.Pos()
	size, kinds := c.U32(), c.U32()
	for previous := ValueKind(-1); kinds > 0 && c.Err() == nil; kinds-- {
		kind, sites := ValueKind(c.U32()), uint64(c.U32())
		if kind <= previous || kind >= NumValueKinds {
			c.Failf("the value data is damaged: it has the kind %d", kind)
		}
		sizes := c.Bytes(sites)
		c.Skip(profraw.Padding(sites))
		var values uint64
		for _, n := range sizes {
			values += uint64(n)
		}
		if pairs := c.Bytes(16 * values); c.Err() == nil {
			visit(kind, sizes, pairs)
		}
		previous = kind
	}
	if c.Pos()-start != int(size) {
		c.Failf("the value data is damaged: it takes %d bytes and claims %d", c.Pos()-start, size)
	}
}

// appendValues is the inverse of [readValues].
func appendValues(b []byte, f *Function) []byte {
	le, start := binary.LittleEndian, len(b)
	b = le.AppendUint32(le.AppendUint32(b, 0), uint32(f.valueKinds()))
	for kind, sites := range f.Sites {
		if len(sites) == 0 {
			continue
		}
		b = le.AppendUint32(le.AppendUint32(b, uint32(kind)), uint32(len(sites)))
		for _, site := range sites {
			b = append(b, byte(min(len(site), maxSiteValues)))
		}
		b = appendPadding(b, len(sites))
		for _, site := range sites {
			for _, v := range site.hottest() {
				b = appendWords(b, v.Target, v.Count)
			}
		}
	}
	le.PutUint32(b[start:], uint32(len(b)-start))
	return b
}

// hottest returns as many of the most frequent values as a file can hold.
func (s Site) hottest() Site {
	if len(s) <= maxSiteValues {
		return s
	}
	s = slices.Clone(s)
	s.sortByCount()
	return s[:maxSiteValues]
}

func (s Site) sortByCount() {
	slices.SortStableFunc(s, func(a, b Value) int { return cmp.Compare(b.Count, a.Count) })
}

// sortByTarget puts the values of a repeated target in descending order.
func (s Site) sortByTarget() {
	for i := 1; i < len(s); i++ {
		if s[i-1].Target >= s[i].Target {
			slices.SortFunc(s, func(a, b Value) int {
				return cmp.Or(cmp.Compare(a.Target, b.Target), cmp.Compare(b.Count, a.Count))
			})
			return
		}
	}
}

// plus adds weight times other to s, in place, and sorts both by target.
//
// The unknown targets of two sites are paired by rank. Summing them all would
// let them outrank a known target and keep the compiler from promoting it, and
// pairing by position would depend on the order of the inputs.
func (s Site) plus(other Site, weight uint64) Site {
	s.sortByTarget()
	other.sortByTarget()
	known, i := len(s), 0
	for _, v := range other {
		for i < known && s[i].Target < v.Target {
			i++
		}
		if i < known && s[i].Target == v.Target {
			s[i].Count = mulAdd(v.Count, weight, s[i].Count)
			i++
		} else {
			s = append(s, Value{v.Target, saturate.Mul(v.Count, weight)})
		}
	}
	if len(s) > known {
		s.sortByTarget()
	}
	return s
}

// scale multiplies the counts by weight.
func (s Site) scale(weight uint64) {
	for i := range s {
		s[i].Count = mulAdd(s[i].Count, weight, 0)
	}
}
