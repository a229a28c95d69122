package unwind

import (
	"slices"

	"profsmith/internal/counts"
)

// Finish returns the counts and what became of the samples.
// The Counter cannot be used afterwards.
func (c *Counter) Finish() (counts.Table, Stats) {
	t := counts.Table{HasContexts: c.sawStack && !c.ignoreStacks, Hits: c.hits.spans()}
	var fromOutside counts.Block // Branches into the binary have no callers in it.
	for stack, steps := range c.stepsByStack() {
		b := c.resolve(steps, &fromOutside)
		if len(b.Ranges)+len(b.Branches) > 0 {
			b.Callers = c.stacks.context(stackID(stack))
			t.Blocks = append(t.Blocks, b)
		}
	}
	if len(fromOutside.Branches) > 0 {
		t.Blocks = append(t.Blocks, counts.Block{Branches: counts.SortSpans(fromOutside.Branches)})
	}
	t.Blocks = counts.SortBlocks(t.Blocks)
	stats := c.stats
	stats.Add(Stats{Branches: c.records.strays, Misfits: c.records.strays})
	for _, b := range c.records.misfits {
		stats.note(Anomaly{MisfitBranch, b.From, b.To})
	}
	for _, site := range c.stacks.sites.slots {
		if site.value == notAfterCall {
			stats.note(Anomaly{Kind: BadReturnAddress, From: site.a})
		}
	}
	*c = Counter{}
	return t, stats
}

// A step is a counted record, with the one before it in time.
type step struct {
	id, older recordID
	count     uint64
}

// stepsByStack groups the counted steps by stackID, and empties their table.
func (c *Counter) stepsByStack() [][]step {
	sizes := make([]int32, len(c.stacks.nodes))
	for _, s := range c.steps.slots {
		if s.value != 0 {
			sizes[s.a]++
		}
	}
	groups, space := make([][]step, len(sizes)), make([]step, c.steps.used)
	for stack, size := range sizes {
		groups[stack], space = space[:0:size], space[size:]
	}
	for _, s := range c.steps.slots {
		if s.value != 0 {
			groups[s.a] = append(groups[s.a], step{recordID(s.b >> 32), recordID(s.b), s.value})
		}
	}
	c.steps = pairTable{}
	return groups
}

// resolve turns the steps of one stack into ranges and branches.
func (c *Counter) resolve(steps []step, fromOutside *counts.Block) counts.Block {

	ranges, branches := c.scratch.Ranges[:0], c.scratch.Branches[:0]
	for _, s := range steps {
		r, older := &c.records.all[s.id], &c.records.all[s.older]
		if r.fit != unchecked {
			tally(&c.stats.Branches, s.count)
		}
		if r.fit == misfits {
			tally(&c.stats.Misfits, s.count)
		}
		switch branch := (counts.Span{From: r.from, To: r.to, Count: s.count}); {
		case r.to == external:
		case r.from == external:
			fromOutside.Branches = append(fromOutside.Branches, branch)
		default:
			branches = append(branches, branch)
		}
		if s.older == noRecord || older.to == external || r.from == external {
			continue
		}
		tally(&c.stats.Ranges, s.count)
		if older.runsInto(r) {
			ranges = append(ranges, counts.Span{From: older.to, To: r.from, Count: s.count})
		} else {
			tally(&c.stats.BogusRanges, s.count)
			c.stats.note(Anomaly{BogusRange, older.to, r.from})
		}
	}
	c.scratch = counts.Block{Ranges: ranges, Branches: branches}
	return counts.Block{
		Ranges:   slices.Clone(counts.SortSpans(ranges)),
		Branches: slices.Clone(counts.SortSpans(branches)),
	}
}
