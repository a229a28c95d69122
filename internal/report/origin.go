package report

import (
	"os"
	"slices"

	"profsmith/internal/parallel"
	"profsmith/internal/program"
	"profsmith/sampleprof"
)

// An origin is where a function stands in the source. The zero value is an unknown one.
type origin struct {
	path   string
	line   int
	source *sourceFile
	probes map[uint32]int // the line of each probe
	note   string
}

const entryProbe = 1

// lineAt returns the source line of a location, or 0.
func (o origin) lineAt(at sampleprof.Location, n notation) int {
	switch {
	case n.probeBased && at.Offset == entryProbe && o.probes != nil:
		return o.line
	case n.probeBased:
		return o.probes[at.Offset]
	case n.instrumented || o.line == 0:
		return 0
	}
	return max(at.SourceLine(uint32(o.line)), 0)
}

// findOrigins looks the functions up in the binary, if there is one, and reads their sources.
func findOrigins(t *tally, n notation, opts Options) (map[sampleprof.GUID]origin, error) {
	p := opts.Program
	if p == nil {
		return nil, nil
	}
	info, err := os.Stat(p.File().Path)
	if err != nil {
		return nil, err
	}
	wanted := map[string]bool{}
	for _, f := range t.functions {
		wanted[n.linkageName(f.name.Text)] = true
	}
	declarations := p.Declarations(func(name string) bool { return wanted[name] })
	var probes map[sampleprof.GUID]map[uint32]int
	if n.probeBased {
		probes = findProbeLines(p, t, opts.Workers)
	}

	origins := map[sampleprof.GUID]origin{}
	sources := map[string]*sourceFile{}
	for _, f := range t.functions {
		declared := declarations[n.linkageName(f.name.Text)]
		if declared.File == "" {
			continue
		}
		o := origin{path: declared.File, line: int(declared.Line), probes: probes[f.name.GUID]}
		if opts.LocateSource != nil {
			o.path = opts.LocateSource(o.path)
		}
		if sources[o.path] == nil {
			sources[o.path] = readSource(o.path, info.ModTime())
		}
		o.source = sources[o.path]
		if sums := f.checksums[current]; n.probeBased && len(sums) > 0 {
			if d := p.ProbeDescriptor(f.name.GUID); d == nil || !slices.Contains(sums, d.Checksum) {
				o.probes, o.note = nil, "the binary has other probes than the profile"
			}
		}
		origins[f.name.GUID] = o
	}
	return origins, p.Err()
}

// findProbeLines gives each probe the line of the first instruction that it
// precedes in its own function, in any copy within the code that was profiled.
func findProbeLines(p *program.Program, t *tally, workers int) map[sampleprof.GUID]map[uint32]int {
	type placed struct {
		probe *program.Probe
		line  int
	}
	functions := p.Functions()
	found := make([][]placed, len(functions))
	parallel.For(len(functions), workers, func(_, i int) {
		if t.byName[sampleprof.NewName(functions[i].Name).GUID] == nil {
			return
		}
		for _, probe := range p.FunctionProbes(functions[i]).Probes {
			if line := lineWithin(p, probe.Addr, probe.Scope.Name); line > 0 {
				found[i] = append(found[i], placed{probe, line})
			}
		}
	})
	lines := map[sampleprof.GUID]map[uint32]int{}
	for _, at := range slices.Concat(found...) {
		function := at.probe.Scope.Name.GUID
		if lines[function] == nil {
			lines[function] = map[uint32]int{}
		}
		if lines[function][at.probe.Index] == 0 {
			lines[function][at.probe.Index] = at.line
		}
	}
	return lines
}

// lineWithin returns the line of function that the code at addr belongs to or is inlined at, or 0.
func lineWithin(p *program.Program, addr uint64, function sampleprof.Name) int {
	for scope, at := p.Source(addr); scope != nil; scope, at = scope.Parent, scope.Site {
		if scope.Name.GUID == function.GUID {
			return at.SourceLine(scope.StartLine)
		}
	}
	return 0
}
