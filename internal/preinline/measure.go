package preinline

import (
	"slices"

	"profsmith/internal/parallel"
	"profsmith/internal/program"
	"profsmith/sampleprof"
)

// measureAll measures every function and inlined copy in the code of functions.
func measureAll(p *program.Program, functions []*program.Function, workers int) []measure {
	meters := make([]meter, parallel.Workers(workers))
	parallel.For(len(functions), workers, func(worker, i int) { meters[worker].function(p, functions[i]) })
	var measures [][]measure
	for _, m := range meters {
		measures = append(measures, m.measures)
	}
	return slices.Concat(measures...)
}

type meter struct {
	measures  []measure
	instances map[*program.Scope]*instance
}

func (m *meter) function(p *program.Program, f *program.Function) {
	m.instances = map[*program.Scope]*instance{}
	for _, r := range f.Ranges {
		for addr := r.Start; addr < r.End; {
			scope, end := p.ScopeSpan(addr)
			end = min(end, r.End)
			if scope != nil {
				m.add(m.instance(scope, p.UsesProbes()), int(end-addr))
			}
			addr = end
		}
	}
	// Of several top-level scopes with the function's name, LLVM keeps the last.
	for _, scope := range slices.Backward(p.FunctionProbes(f).Scopes) {
		if scope.Name.Text == f.Name {
			m.probed(scope, nil)
			break
		}
	}
}

func (m *meter) add(in *instance, size int) {
	if in.measure == 0 {
		m.measures = append(m.measures, measure{frame: in})
		in.measure = len(m.measures)
	}
	m.measures[in.measure-1].size += size
}

func (m *meter) instance(scope *program.Scope, byProbe bool) *instance {
	in := m.instances[scope]
	if in == nil {
		in = &instance{name: scope.Name.GUID, site: scope.Site}
		if byProbe {
			in.site = sampleprof.Location{Offset: program.ProbeIndex(scope.Site.Discriminator)}
		}
		if scope.Parent != nil {
			in.caller = m.instance(scope.Parent, byProbe)
		}
		m.instances[scope] = in
	}
	return in
}

// probed gives every scope that has probes a size of at least 0, so that an
// inlinee whose code was optimised away is known to be free.
func (m *meter) probed(scope *program.ProbeScope, caller *instance) {
	in := &instance{name: scope.Name.GUID, site: sampleprof.Location{Offset: scope.Site}, caller: caller}
	if len(scope.Probes) > 0 {
		m.add(in, 0)
	}
	for _, child := range scope.Children {
		m.probed(child, in)
	}
}
