package sampleprof

import (
	"fmt"
	"io"
	"unicode/utf8"
)

// WriteJSON prints the functions as llvm-profdata show --json does. That form
// has no calling contexts, checksums, attributes or vtables.
func (p *Profile) WriteJSON(w io.Writer) error {
	functions := p.Sorted()
	if len(functions) == 0 {
		_, err := io.WriteString(w, "[]\n")
		return err
	}
	return writeInOrder(w, len(functions), 0, func(b []byte, i int) []byte {
		j := jsonBuilder{b: b, depth: 1, afterValue: true}
		if i == 0 {
			j = jsonBuilder{b: b}
			j.open('[')
		}
		j.function(functions[i], true)
		if i == len(functions)-1 {
			j.close(']')
			j.b = append(j.b, '\n')
		}
		return j.b
	})
}

// A jsonBuilder appends JSON with one value on each line. It streams, which
// encoding/json cannot do with indentation, and escapes no more than LLVM does.
type jsonBuilder struct {
	b          []byte
	depth      int
	afterValue bool // the next value needs a comma
}

func (j *jsonBuilder) function(f *Function, topLevel bool) {
	j.openObject()
	j.name("name", f.Name)
	j.number("total", f.Total)
	if topLevel {
		j.number("head", f.Head)
	}
	calls := f.Calls
	jsonArray(j, "body", f.Lines, func(line Line) {
		var here []Target
		here, calls = takeAt(calls, line.Location)
		j.location(line.Location)
		j.number("samples", line.Count)
		jsonArray(j, "calls", hottestFirst(here), func(call Target) {
			j.name("function", call.Name)
			j.number("samples", call.Count)
		})
	})
	jsonArray(j, "callsites", f.listedInlinees(), func(in Inlinee) {
		j.location(in.Location)
		j.key("samples")
		j.open('[')
		j.function(in.Function, false)
		j.close(']')
	})
	j.close('}')
}

// jsonArray appends an array with an object for each item, unless there are none.
func jsonArray[T any](j *jsonBuilder, key string, items []T, fields func(T)) {
	if len(items) == 0 {
		return
	}
	j.key(key)
	j.open('[')
	for _, item := range items {
		j.openObject()
		fields(item)
		j.close('}')
	}
	j.close(']')
}

func (j *jsonBuilder) location(at Location) {
	j.number("line", uint64(at.Offset))
	if at.Discriminator != 0 {
		j.number("discriminator", uint64(at.Discriminator))
	}
}

func (j *jsonBuilder) number(key string, v uint64) {
	j.key(key)
	j.b = appendDecimal(j.b, v)
}

func (j *jsonBuilder) name(key string, name Name) {
	j.key(key)
	j.b = append(j.b, '"')
	for _, r := range name.String() {
		switch {
		case r == '"' || r == '\\':
			j.b = append(j.b, '\\', byte(r))
		case r == '\t':
			j.b = append(j.b, `\t`...)
		case r < ' ':
			j.b = fmt.Appendf(j.b, `\u%04x`, r)
		default:
			j.b = utf8.AppendRune(j.b, r)
		}
	}
	j.b = append(j.b, '"')
}

func (j *jsonBuilder) key(key string) {
	j.nextLine()
	j.b = append(append(append(j.b, '"'), key...), `": `...)
}

func (j *jsonBuilder) nextLine() {
	if j.afterValue {
		j.b = append(j.b, ',')
	}
	j.b, j.afterValue = appendIndent(append(j.b, '\n'), 2*j.depth), true
}

func (j *jsonBuilder) openObject() {
	j.nextLine()
	j.open('{')
}

func (j *jsonBuilder) open(bracket byte) {
	j.b, j.depth, j.afterValue = append(j.b, bracket), j.depth+1, false
}

func (j *jsonBuilder) close(bracket byte) {
	j.depth--
	j.b, j.afterValue = append(appendIndent(append(j.b, '\n'), 2*j.depth), bracket), true
}
