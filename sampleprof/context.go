package sampleprof

import (
	"cmp"
	"slices"
)

// A Context is a node in the tree of calling contexts. The zero value is the
// root of an empty tree; the root's children are the outermost frames.
type Context struct {
	Name Name
	// Site is where Parent calls this function. It is zero for an outermost frame.
	Site   Location
	Parent *Context
	// Children are in the order in which LLVM visits them. Use [Context.Child] to add one.
	Children []*Context
	// Function is nil if only contexts below this one were sampled.
	// Its Callers are empty while it is in a tree, where the path holds them.
	Function *Function
}

// Child returns the context of callee called at site, adding it if it is missing.
func (c *Context) Child(site Location, callee Name) *Context {
	i, found := c.findChild(site, callee.GUID)
	if !found {
		c.Children = slices.Insert(c.Children, i, &Context{Name: callee, Site: site, Parent: c})
	}
	return c.Children[i]
}

func (c *Context) findChild(site Location, callee GUID) (int, bool) {
	return slices.BinarySearchFunc(c.Children, childOrder(site, callee), func(child *Context, order uint64) int {
		return cmp.Or(cmp.Compare(childOrder(child.Site, child.Name.GUID), order), child.Site.Compare(site))
	})
}

// childOrder is the key that LLVM sorts children by. The order looks random,
// but it decides which context lends its attributes to a base profile.
func childOrder(site Location, callee GUID) uint64 {
	return uint64(callee) + 33*(uint64(site.Discriminator)<<32|uint64(site.Offset))
}
