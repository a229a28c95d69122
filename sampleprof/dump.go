package sampleprof

import "io"

// Dump prints the functions for people to read, as llvm-profdata show does.
func (p *Profile) Dump(w io.Writer) error {
	functions := p.Sorted()
	return writeInOrder(w, len(functions), 0, func(b []byte, i int) []byte {
		f := functions[i]
		b = appendContext(append(b, "Function: "...), f.Callers, f.Name)
		return appendDump(append(b, ": "...), f, 0)
	})
}

func appendDump(b []byte, f *Function, indent int) []byte {
	line := func(text string) { b = append(append(appendIndent(b, indent), text...), '\n') }
	if f.Checksum != 0 {
		b = append(appendDecimal(append(b, "CFG checksum "...), f.Checksum), '\n')
	}
	b = append(appendDecimal(b, f.Total), ", "...)
	b = append(appendDecimal(b, f.Head), ", "...)
	b = append(appendDecimal(b, uint64(len(f.Lines))), " sampled lines\n"...)

	calls, vtables := f.Calls, vtableQueue{f.listedVTables(), "vtables: ", indent + 2}
	if len(f.Lines) == 0 {
		line("No samples collected in the function's body")
	} else {
		line("Samples collected in the function's body {")
		for _, l := range f.Lines {
			var here []Target
			b = appendDecimal(appendLabel(b, indent+2, l.Location), l.Count)
			if here, calls = takeAt(calls, l.Location); len(here) > 0 {
				b = appendCalls(append(b, ", calls:"...), here)
			}
			b = vtables.appendAt(append(b, '\n'), l.Location)
		}
		line("}")
	}

	if len(f.Inlinees) == 0 {
		line("No inlined callsites in this function")
	} else {
		line("Samples collected in inlined callsites {")
		inlinees := f.listedInlinees()
		for i, in := range inlinees {
			b = in.Function.Name.appendTo(append(appendLabel(b, indent+2, in.Location), "inlined callee: "...))
			b = appendDump(append(b, ": "...), in.Function, indent+4)
			b = vtables.appendAfter(b, inlinees, i)
		}
		line("}")
	}
	return vtables.appendRest(b)
}
