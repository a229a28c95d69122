package unwind

import "profsmith/internal/trace"

var _ trace.Judge = (*Counter)(nil)

// FitsAddress reports false for an address in the middle of an instruction.
func (c *Counter) FitsAddress(address uint64) bool {
	return !c.leaves.at(address).external || !c.records.withinInstruction(address)
}

// FitsBranch reports false for a branch that the binary's code cannot take.
func (c *Counter) FitsBranch(b trace.Branch) bool {
	id := recordID(c.records.ids.find(b.From, b.To).value)
	if id == noRecord {
		c.kept = c.records.appendInternal(c.kept[:0], []trace.Branch{b}, 0)
		return c.FitsBranch(b)
	}
	return id != stray && c.records.all[id].fit != misfits
}
