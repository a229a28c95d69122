package program

import (
	"math"
	"slices"
)

// A spanMap maps ranges of addresses to values.
type spanMap[T any] struct {
	starts []uint64 // ascending
	spans  []span[T]
}

type span[T any] struct {
	end   uint64
	value T
}

func (m *spanMap[T]) grow(n int) {
	m.starts, m.spans = slices.Grow(m.starts, n), slices.Grow(m.spans, n)
}

// at returns the value at addr, or the zero value, and an address above addr
// before which the answer is the same.
func (m *spanMap[T]) at(addr uint64) (value T, end uint64) {
	i := lastAtOrBelow(m.starts, addr)
	if end = math.MaxUint64; i+1 < len(m.starts) {
		end = m.starts[i+1]
	}
	if i >= 0 && addr < m.spans[i].end {
		return m.spans[i].value, min(end, m.spans[i].end)
	}
	return value, end
}

// paint gives a range a value, splitting the span that its start lies in. Spans
// that start further inside it stay, as they do in LLVM's symbolizer; that shows
// where GCC lets the ranges of two inlined calls overlap.
func (m *spanMap[T]) paint(start, end uint64, value T) {
	if i := lastAtOrBelow(m.starts, start); i >= 0 && start < m.spans[i].end {
		under := m.spans[i]
		m.spans[i].end = start
		if end < under.end {
			m.set(end, under)
		}
	}
	m.set(start, span[T]{end, value})
}

func (m *spanMap[T]) set(start uint64, s span[T]) {
	i := lastAtOrBelow(m.starts, start)
	if i >= 0 && m.starts[i] == start {
		m.spans[i] = s
		return
	}
	m.starts, m.spans = slices.Insert(m.starts, i+1, start), slices.Insert(m.spans, i+1, s)
}
