package sampleprof

import (
	"cmp"
	"slices"

	"profsmith/internal/parallel"
)

// An order lists a profile's functions in the two ways that the formats need.
type order struct {
	byContext []*Function // frame by frame, outermost first
	byTotal   []int32     // indexes into byContext: hottest first, then by context
}

// Sorted returns the functions as every format lists them: by total, descending,
// and then by name or context.
func (p *Profile) Sorted() []*Function {
	o := orderFunctions(p.Functions, &surveyFunctions(p.Functions, 0).nameSet, 0)
	sorted := make([]*Function, len(o.byTotal))
	for i, index := range o.byTotal {
		sorted[i] = o.byContext[index]
	}
	return sorted
}

func orderFunctions(functions []*Function, names *nameSet, workers int) order {
	keys := make([]contextKey, len(functions))
	for i, f := range functions {
		keys[i].function = f
	}
	sortContexts(keys, names, workers)

	type total struct {
		count uint64
		index int32
	}
	o := order{make([]*Function, len(keys)), make([]int32, len(keys))}
	totals := make([]total, len(keys))
	for i, key := range keys {
		o.byContext[i] = key.function
		totals[i] = total{key.function.Total, int32(i)}
	}
	slices.SortFunc(totals, func(a, b total) int {
		if a.count != b.count {
			return cmp.Compare(b.count, a.count)
		}
		return int(a.index - b.index)
	})
	for i, t := range totals {
		o.byTotal[i] = t.index
	}
	return o
}

// A contextKey is a function with one frame of its context, in a form that compares quickly.
type contextKey struct {
	function *Function
	location uint64
	name     uint32 // rank among the sorted names
	isCaller bool   // a context that ends here comes before those that go on
}

func (a contextKey) compare(b contextKey) int {
	switch {
	case a.name != b.name:
		return int(a.name) - int(b.name)
	case a.location != b.location:
		return cmp.Compare(a.location, b.location)
	case a.isCaller == b.isCaller:
		return 0
	case a.isCaller:
		return 1
	}
	return -1
}

// A contextGroup holds contexts that agree in their first depth frames.
type contextGroup struct {
	keys  []contextKey
	depth int
}

// sortContexts is a radix sort on frames. Contexts share long prefixes, which a
// comparison sort would read again in every comparison.
func sortContexts(keys []contextKey, names *nameSet, workers int) {
	// Split until the groups are small enough to share out evenly.
	small := max(len(keys)/(8*parallel.Workers(workers)), 1024)
	var shares []contextGroup
	for pending := []contextGroup{{keys, 0}}; len(pending) > 0; {
		group := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		if len(group.keys) <= small {
			shares = append(shares, group)
		} else {
			pending = group.split(names, pending)
		}
	}
	parallel.For(len(shares), workers, func(_, i int) {
		for pending := []contextGroup{shares[i]}; len(pending) > 0; {
			last := len(pending) - 1
			pending = pending[last].split(names, pending[:last])
		}
	})
}

// split sorts the group by its next frame and appends the runs that still tie to pending.
func (g contextGroup) split(names *nameSet, pending []contextGroup) []contextGroup {
	for i := range g.keys {
		if f := g.keys[i].function; g.depth < len(f.Callers) {
			frame := &f.Callers[g.depth]
			g.keys[i] = contextKey{f, frame.key(), names.index(frame.Name), true}
		} else {
			g.keys[i] = contextKey{f, 0, names.index(f.Name), false}
		}
	}
	slices.SortFunc(g.keys, contextKey.compare)
	for rest := g.keys; len(rest) > 0; {
		n := 1
		for n < len(rest) && rest[n].compare(rest[0]) == 0 {
			n++
		}
		if n > 1 && rest[0].isCaller {
			pending = append(pending, contextGroup{rest[:n], g.depth + 1})
		}
		rest = rest[n:]
	}
	return pending
}

// takeAt splits off the leading targets that lie at a location.
func takeAt(targets []Target, at Location) (taken, rest []Target) {
	n := 0
	for n < len(targets) && targets[n].Location == at {
		n++
	}
	return targets[:n], targets[n:]
}

// hottestFirst returns the calls of one line in the order of every format.
func hottestFirst(calls []Target) []Target {
	return sortedCopy(calls, func(a, b Target) int {
		if a.Count != b.Count {
			return cmp.Compare(b.Count, a.Count)
		}
		return a.Name.Compare(b.Name)
	})
}

// listedVTables returns f's vtables in the order of every format.
func (f *Function) listedVTables() []Target {
	return sortedCopy(f.VTables, func(a, b Target) int {
		return cmp.Or(a.Compare(b.Location), a.Name.Compare(b.Name))
	})
}

// listedInlinees returns f's inlinees in the order of every format.
func (f *Function) listedInlinees() []Inlinee {
	return sortedCopy(f.Inlinees, func(a, b Inlinee) int {
		if a.Location != b.Location {
			return a.Compare(b.Location)
		}
		return a.Function.Name.Compare(b.Function.Name)
	})
}

// sortedCopy returns s itself if it is in order, and otherwise a sorted copy.
func sortedCopy[T any](s []T, compare func(a, b T) int) []T {
	if len(s) > 1 && !slices.IsSortedFunc(s, compare) {
		s = slices.Clone(s)
		slices.SortFunc(s, compare)
	}
	return s
}
