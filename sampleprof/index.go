package sampleprof

import "math/bits"

// A functionIndex finds functions by name and calling context.
// The zero value is empty.
type functionIndex struct {
	functions []*Function // in the order of insertion
	byHash    map[uint64]*Function
}

func hashContext(callers []Frame, name Name) uint64 {
	mix := func(hash, value uint64) uint64 {
		high, low := bits.Mul64(hash^value, 0x9e3779b97f4a7c15)
		return high ^ low
	}
	hash := uint64(name.GUID)
	for i := range callers {
		hash = mix(mix(hash, callers[i].key()+1), uint64(callers[i].Name.GUID))
	}
	return hash
}

// find returns the function with the given context, or else nil and the key to insert it under.
func (x *functionIndex) find(callers []Frame, name Name) (_ *Function, key uint64) {
	return x.findHashed(hashContext(callers, name), callers, name)
}

func (x *functionIndex) findHashed(hash uint64, callers []Frame, name Name) (_ *Function, key uint64) {
	for key = hash; ; key++ {
		f := x.byHash[key]
		if f == nil || f.HasContext(callers, name) {
			return f, key
		}
	}
}

func (x *functionIndex) insert(key uint64, f *Function) {
	if x.byHash == nil {
		x.byHash = map[uint64]*Function{}
	}
	x.byHash[key] = f
	x.functions = append(x.functions, f)
}

// adopt inserts f or, if its context is taken, adds it to the function there.
func (x *functionIndex) adopt(f *Function, a *adder) {
	if first, key := x.find(f.Callers, f.Name); first != nil {
		a.add(first, f)
	} else {
		x.insert(key, f)
	}
}

func (x *functionIndex) reset() {
	x.functions = nil
	clear(x.byHash)
}
