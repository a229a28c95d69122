package preinline

import (
	"cmp"
	"iter"
	"slices"

	"profsmith/internal/saturate"
	"profsmith/sampleprof"
)

// A function is a node of a [graph].
type function struct {
	name     sampleprof.Name
	contexts []sampledContext
	calls    []*call
	callTo   map[sampleprof.GUID]*call
	rank     int // position in name order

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

// A sampledContext is a context that has a function.
type sampledContext struct {
	*sampleprof.Context
	depth    int32 // the number of its callers
	position int32 // among those of its function, depth first
}

// A graph is the call graph that a tree of contexts implies.
type graph struct {
	functions []*function
	byName    map[sampleprof.GUID]*function
}

// addTree adds the contexts below root, and yields each one's function. Most of a
// walk's time goes to cache misses, so whoever else needs one can share this.
func (g *graph) addTree(root *sampleprof.Context) iter.Seq[*sampleprof.Function] {
	return func(yield func(*sampleprof.Function) bool) {
		g.byName = map[sampleprof.GUID]*function{}
		g.addCallees(root, &function{}, 0, yield)
	}
}

func (g *graph) addCallees(parent *sampleprof.Context, caller *function, depth int32, yield func(*sampleprof.Function) bool) bool {
	for _, context := range parent.Children {
		c := g.call(caller, context.Name)
		if context.Function != nil {
			c.weight = saturate.Add(c.weight, context.CallCount())
			c.callee.contexts = append(c.callee.contexts, sampledContext{context, depth, int32(len(c.callee.contexts))})
			if !yield(context.Function) {
				return false
			}
		}
		if !g.addCallees(context, c.callee, depth+1, yield) {
			return false
		}
	}
	return true
}

// call returns the edge from caller to a function, adding what is missing.
func (g *graph) call(caller *function, name sampleprof.Name) *call {
	if c := caller.callTo[name.GUID]; c != nil {
		return c
	}
	callee := g.byName[name.GUID]
	if callee == nil {
		callee = &function{name: name}
		g.byName[name.GUID], g.functions = callee, append(g.functions, callee)
	}
	if caller.callTo == nil {
		caller.callTo = map[sampleprof.GUID]*call{}
	}
	c := &call{caller: caller, callee: callee}
	caller.callTo[name.GUID], caller.calls = c, append(caller.calls, c)
	return c
}

// sort puts functions and calls in name order, and contexts breadth first.
func (g *graph) sort() {
	slices.SortFunc(g.functions, func(a, b *function) int { return a.name.Compare(b.name) })
	for i, f := range g.functions {
		f.rank = i
	}
	for _, f := range g.functions {
		slices.SortFunc(f.calls, func(a, b *call) int { return cmp.Compare(a.callee.rank, b.callee.rank) })
		slices.SortFunc(f.contexts, func(a, b sampledContext) int { return int(cmp.Or(a.depth-b.depth, a.position-b.position)) })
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
