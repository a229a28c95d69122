package sampleprof

import "slices"

// Promote moves a context, with all below it, directly under the root c, where
// it joins the base context of its function. It returns that base context.
//
// This is what becomes of a context that is not inlined: promoting
// [main:3 @ f] adds it to [f], and [main:3 @ f:1 @ g] to [f:1 @ g].
//
// As in LLVM, promoting [f:1 @ f] drops the counts of [f:1 @ f:1 @ f], which
// are added to the very context that is going. Recursion compression leaves few
// such repeats.
func (c *Context) Promote(context *Context) *Context {
	caller := context.Parent
	if caller == c {
		return context
	}
	i, found := c.findChild(Location{}, context.Name.GUID)
	if found {
		c.Children[i].absorb(context)
	}
	if at, ok := caller.findChild(context.Site, context.Name.GUID); ok && caller.Children[at] == context {
		caller.Children = slices.Delete(caller.Children, at, at+1)
	}
	if !found {
		context.Site = Location{}
		c.adopt(i, context)
	}
	return c.Children[i]
}

// Holder returns the context that holds c's function after calls of
// [Context.Promote]: c itself, the one that took it over, or nil if it was
// added to another.
func (c *Context) Holder() *Context {
	for ; c.movedTo != nil; c = c.movedTo {
		if c.movedTo == c {
			return nil
		}
	}
	return c
}

// absorb adds the tree at from, a context of the same function, to the one at c.
func (c *Context) absorb(from *Context) {
	switch {
	case from.Function == nil:
	case c.Function == nil:
		c.Function, from.movedTo = from.Function, c
	default:
		c.Function.Merge(from.Function, 1)
		c.Function.Attributes |= from.Function.Attributes & ShouldBeInlined
		from.movedTo = from
	}
	for next := 0; next < len(from.Children); next++ {
		child := from.Children[next]
		if i, found := c.findChild(child.Site, child.Name.GUID); found {
			c.Children[i].absorb(child)
		} else {
			c.adopt(i, child)
		}
		// In a recursion from lies below c, and may just have gained children.
		for from.Children[next] != child {
			next++
		}
	}
	from.Children = nil
}

func (c *Context) adopt(i int, child *Context) {
	child.Parent = c
	c.Children = slices.Insert(c.Children, i, child)
}
