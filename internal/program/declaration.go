package program

import (
	"slices"

	"profsmith/internal/dwarf"
	"profsmith/internal/parallel"
)

// A Declaration is where a function stands in the source.
type Declaration struct {
	File string
	Line uint32
}

// Declarations returns, by name, the declarations of the wanted functions,
// including those that exist only inlined. It scans all the debug information,
// and calls want concurrently. Of several with one name it takes the first.
func (p *Program) Declarations(want func(name string) bool) map[string]Declaration {
	units := p.dwarf.Units()
	found := make([]map[string]dwarf.Decl, len(units))
	parallel.For(len(units), p.options.Workers, func(_, i int) {
		found[i] = make(map[string]dwarf.Decl)
		for decl := range units[i].Full().Definitions() {
			if _, known := found[i][string(decl.Name)]; !known && want(string(decl.Name)) {
				found[i][string(decl.Name)] = decl
			}
		}
	})
	all := make(map[string]Declaration)
	for _, decls := range found {
		for name, decl := range decls {
			if _, known := all[name]; !known {
				all[name] = Declaration{decl.File.Path(), decl.Line}
			}
		}
	}
	return all
}

// Producers returns, sorted, what the compilers of the units with code said of themselves.
func (p *Program) Producers() []string {
	var producers []string
	for _, unit := range p.dwarf.Units() {
		if !unit.HasCode() {
			continue
		}
		if producer := unit.Full().Producer(); producer != "" {
			producers = append(producers, producer)
		}
	}
	slices.Sort(producers)
	return slices.Compact(producers)
}
