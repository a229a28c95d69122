package preinline

import (
	"cmp"
	"slices"

	"profsmith/internal/saturate"
	"profsmith/sampleprof"
)

// A function is a node of the call graph that the contexts imply.
type function struct {
	name     sampleprof.Name
	contexts []*sampleprof.Context // those with samples, breadth first
	calls    []*call               // in the order of the callees' names
	rank     int                   // position in name order

	visit, lowest int // Tarjan's numbers; visit is 0 until the search gets here
	component     *function

	group    *function // union-find link while the spanning tree grows
	incoming int       // spanning-tree calls that the order has yet to pass
	ordered  bool
}

type call struct {
	caller, callee *function
	weight         uint64
	spanning       bool
}

// callGraph returns the functions below root in name order, with all their calls.
func callGraph(root *sampleprof.Context) []*function {
	type visit struct {
		context *sampleprof.Context
		of      *function
	}
	var functions []*function
	byName := map[sampleprof.GUID]*function{}
	calls := map[[2]*function]*call{}
	level, next := []visit{{context: root}}, []visit(nil)
	for ; len(level) > 0; level, next = next, level[:0] {
		for _, caller := range level {
			for _, context := range caller.context.Children {
				callee := byName[context.Name.GUID]
				if callee == nil {
					callee = &function{name: context.Name}
					byName[context.Name.GUID] = callee
					functions = append(functions, callee)
				}
				if context.Function != nil {
					callee.contexts = append(callee.contexts, context)
				}
				if len(context.Children) > 0 {
					next = append(next, visit{context, callee})
				}
				if caller.of == nil {
					continue
				}
				c := calls[[2]*function{caller.of, callee}]
				if c == nil {
					c = &call{caller: caller.of, callee: callee}
					calls[[2]*function{caller.of, callee}] = c
					caller.of.calls = append(caller.of.calls, c)
				}
				c.weight = saturate.Add(c.weight, context.CallCount())
			}
		}
	}
	sortByName(functions)
	return functions
}

func sortByName(functions []*function) {
	slices.SortFunc(functions, func(a, b *function) int { return a.name.Compare(b.name) })
	for i, f := range functions {
		f.rank = i
	}
	for _, f := range functions {
		slices.SortFunc(f.calls, func(a, b *call) int { return cmp.Compare(a.callee.rank, b.callee.rank) })
	}
}

// dropColdCalls removes the calls that sampling may or may not catch, so that
// the order is the same from run to run.
func dropColdCalls(functions []*function, threshold uint64) {
	if threshold == 0 {
		return
	}
	for _, f := range functions {
		f.calls = slices.DeleteFunc(f.calls, func(c *call) bool { return c.weight <= threshold })
	}
}
