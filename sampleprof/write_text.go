package sampleprof

import (
	"fmt"
	"io"
	"strconv"
	"strings"
)

func (p *Profile) writeText(w io.Writer, opts WriteOptions) error {
	s := surveyFunctions(p.Functions, opts.Workers)
	s.includeVTables()
	if err := s.checkNames("\n\r"); err != nil {
		return err
	}
	for _, f := range p.Functions {
		if !p.ContextSensitive && f.Name.Text != "" && strings.IndexByte(" \t#[", f.Name.Text[0]) >= 0 {
			return fmt.Errorf("a line of a text profile cannot begin with the name %q; choose extbinary", f.Name.Text)
		}
	}
	o := orderFunctions(p.Functions, &s.nameSet, opts.Workers)
	return writeInOrder(w, len(o.byTotal), opts.Workers, func(b []byte, i int) []byte {
		f := o.byContext[o.byTotal[i]]
		if p.ContextSensitive {
			b = append(appendContext(append(b, '['), f.Callers, f.Name), ']')
		} else {
			b = f.Name.appendTo(b)
		}
		b = appendDecimal(append(b, ':'), f.Total)
		b = appendDecimal(append(b, ':'), f.Head)
		b = p.appendTextBody(append(b, '\n'), f, 1)
		if opts.SplitLayout && len(f.Inlinees) == 0 {
			b = append(b, " !Flat\n"...)
		}
		return b
	})
}

// appendTextBody appends the lines below a function's heading.
func (p *Profile) appendTextBody(b []byte, f *Function, depth int) []byte {
	calls, vtables := f.Calls, f.listedVTables()
	for _, line := range f.Lines {
		var here []Target
		here, calls = takeAt(calls, line.Location)
		b = appendDecimal(appendLabel(b, depth, line.Location), line.Count)
		for _, call := range hottestFirst(here) {
			b = call.appendTo(append(b, ' '))
		}
		b = append(b, '\n')
		b, vtables = appendTextVTables(b, depth, vtables, line.Location)
	}
	inlinees := f.listedInlinees()
	for i, in := range inlinees {
		b = in.Function.Name.appendTo(appendLabel(b, depth, in.Location))
		b = appendDecimal(append(b, ':'), in.Function.Total)
		b = p.appendTextBody(append(b, '\n'), in.Function, depth+1)
		if i+1 == len(inlinees) || inlinees[i+1].Location != in.Location {
			b, vtables = appendTextVTables(b, depth, vtables, in.Location)
		}
	}
	for len(vtables) > 0 {
		b, vtables = appendTextVTables(b, depth, vtables, vtables[0].Location)
	}
	if p.ProbeBased {
		b = append(appendDecimal(append(appendIndent(b, depth), "!CFGChecksum: "...), f.Checksum), '\n')
	}
	if f.Attributes != 0 {
		b = append(appendDecimal(append(appendIndent(b, depth), "!Attributes: "...), uint64(f.Attributes)), '\n')
	}
	return b
}

// appendTextVTables appends the vtables at a location, if any, and returns the others.
func appendTextVTables(b []byte, depth int, vtables []Target, at Location) (_ []byte, others []Target) {
	if len(vtables) == 0 {
		return b, nil
	}
	start, _ := findTarget(vtables, at, 0)
	here, after := takeAt(vtables[start:], at)
	if len(here) == 0 {
		return b, vtables
	}
	b = append(appendLabel(b, depth, at), "vtables "...)
	for _, vtable := range here {
		b = append(vtable.appendTo(b), ' ')
	}
	if start > 0 {
		after = append(vtables[:start:start], after...)
	}
	return append(b, '\n'), after
}

func (t Target) appendTo(b []byte) []byte {
	return appendDecimal(append(t.Name.appendTo(b), ':'), t.Count)
}

func (l Location) appendTo(b []byte) []byte {
	b = appendDecimal(b, uint64(l.Offset))
	if l.Discriminator != 0 {
		b = appendDecimal(append(b, '.'), uint64(l.Discriminator))
	}
	return b
}

func appendLabel(b []byte, depth int, at Location) []byte {
	return append(at.appendTo(appendIndent(b, depth)), ':', ' ')
}

func appendIndent(b []byte, depth int) []byte {
	for range depth {
		b = append(b, ' ')
	}
	return b
}

func appendDecimal(b []byte, v uint64) []byte {
	if v < 10 {
		return append(b, '0'+byte(v))
	}
	return strconv.AppendUint(b, v, 10)
}
