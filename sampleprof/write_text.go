package sampleprof

import (
	"fmt"
	"io"
	"slices"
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
	o := orderFunctions(p.Functions)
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
	calls, vtables := f.Calls, vtableQueue{f.listedVTables(), "vtables ", depth}
	for _, line := range f.Lines {
		var here []Target
		here, calls = takeAt(calls, line.Location)
		b = appendDecimal(appendLabel(b, depth, line.Location), line.Count)
		b = vtables.appendAt(append(appendCalls(b, here), '\n'), line.Location)
	}
	inlinees := f.listedInlinees()
	for i, in := range inlinees {
		b = in.Function.Name.appendTo(appendLabel(b, depth, in.Location))
		b = appendDecimal(append(b, ':'), in.Function.Total)
		b = p.appendTextBody(append(b, '\n'), in.Function, depth+1)
		b = vtables.appendAfter(b, inlinees, i)
	}
	b = vtables.appendRest(b)
	if p.ProbeBased {
		b = append(appendDecimal(append(appendIndent(b, depth), "!CFGChecksum: "...), f.Checksum), '\n')
	}
	if f.Attributes != 0 {
		b = append(appendDecimal(append(appendIndent(b, depth), "!Attributes: "...), uint64(f.Attributes)), '\n')
	}
	return b
}

func appendCalls(b []byte, calls []Target) []byte {
	for _, call := range hottestFirst(calls) {
		b = call.appendTo(append(b, ' '))
	}
	return b
}

// A vtableQueue holds the vtable counts that a listing of a body has yet to
// print. Each location's go after its line, or else after its inlinees, or else last.
type vtableQueue struct {
	waiting []Target
	keyword string
	indent  int
}

func (q *vtableQueue) appendAt(b []byte, at Location) []byte {
	if len(q.waiting) == 0 {
		return b
	}
	start, _ := findTarget(q.waiting, at, 0)
	here, after := takeAt(q.waiting[start:], at)
	if len(here) == 0 {
		return b
	}
	b = append(appendLabel(b, q.indent, at), q.keyword...)
	for _, vtable := range here {
		b = append(vtable.appendTo(b), ' ')
	}
	if start > 0 {
		after = slices.Concat(q.waiting[:start], after)
	}
	q.waiting = after
	return append(b, '\n')
}

// appendAfter is for when inlinees[i] has been printed.
func (q *vtableQueue) appendAfter(b []byte, inlinees []Inlinee, i int) []byte {
	if i+1 < len(inlinees) && inlinees[i+1].Location == inlinees[i].Location {
		return b
	}
	return q.appendAt(b, inlinees[i].Location)
}

func (q *vtableQueue) appendRest(b []byte) []byte {
	for len(q.waiting) > 0 {
		b = q.appendAt(b, q.waiting[0].Location)
	}
	return b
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
