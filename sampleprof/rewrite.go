package sampleprof

import "slices"

// RestoreNames gives their text back to hashed names, taking it from elsewhere
// in the profile or from candidates. It returns how many distinct names stay hashed.
func (p *Profile) RestoreNames(candidates []string) (stillHashed int) {
	anyHashed := false
	p.eachName(func(name *Name) { anyHashed = anyHashed || name.Hashed() })
	if !anyHashed {
		return 0
	}
	var known nameSet
	p.eachName(func(name *Name) { known.add(*name) })
	for _, name := range known.names {
		if name.Hashed() {
			stillHashed++
		}
	}
	for _, text := range candidates {
		if name := NewName(text); text != "" && known.slot(name.GUID).hashed {
			known.add(name)
			stillHashed--
		}
	}
	p.eachName(func(name *Name) { *name = known.names[known.index(*name)] })
	return stillHashed
}

// Rename replaces every name of a function or vtable by what rename returns for
// it, and adds up the entries that become the same. If their checksums differ
// it returns a [*ChecksumError], and the profile is of no further use.
func (p *Profile) Rename(rename func(Name) Name) error {
	p.eachName(func(name *Name) { *name = rename(*name) })
	return p.normalize()
}

// MaskDiscriminators keeps only the bits of mask in the discriminators of every
// body, which gives a flow-sensitive profile as an earlier compiler pass sees it.
// It adds up and fails like [Profile.Rename].
func (p *Profile) MaskDiscriminators(mask uint32) error {
	p.eachBody(func(f *Function) {
		for i := range f.Lines {
			f.Lines[i].Discriminator &= mask
		}
		for _, targets := range [][]Target{f.Calls, f.VTables} {
			for i := range targets {
				targets[i].Discriminator &= mask
			}
		}
		for i := range f.Inlinees {
			f.Inlinees[i].Discriminator &= mask
		}
	})
	return p.normalize()
}

// normalize restores the order of all entries after names or locations have changed.
func (p *Profile) normalize() error {
	var (
		index     functionIndex
		conflicts []*Function
	)
	for _, f := range p.Functions {
		a := adder{weight: 1, uniteAttributes: true}
		f.eachBody(a.normalize)
		if index.adopt(f, &a); a.conflict != nil {
			conflicts = append(conflicts, f)
		}
	}
	p.Functions = index.functions
	return checksumError(conflicts)
}

// Filter keeps the functions for which keep returns true. Inlinees go with their function.
func (p *Profile) Filter(keep func(*Function) bool) {
	p.Functions = slices.DeleteFunc(p.Functions, func(f *Function) bool { return !keep(f) })
}

func (p *Profile) eachName(visit func(*Name)) {
	p.eachBody(func(f *Function) {
		visit(&f.Name)
		for i := range f.Callers {
			visit(&f.Callers[i].Name)
		}
		for _, targets := range [][]Target{f.Calls, f.VTables} {
			for i := range targets {
				visit(&targets[i].Name)
			}
		}
	})
}

func (p *Profile) eachBody(visit func(*Function)) {
	for _, f := range p.Functions {
		f.eachBody(visit)
	}
}

// eachBody visits f's inlinees at every depth, innermost first, and then f.
func (f *Function) eachBody(visit func(*Function)) {
	for _, in := range f.Inlinees {
		in.Function.eachBody(visit)
	}
	visit(f)
}
