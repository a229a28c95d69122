package sampleprof

// A Decoder decodes one profile after another in the same memory, and hashes
// each name once. The zero value is ready to use.
type Decoder struct {
	names map[string]Name

	functions slab[Function]
	frames    slab[Frame]
	lines     stack[Line]
	calls     stack[Target]
	vtables   stack[Target]
	inlinees  stack[Inlinee]

	index functionIndex
	adder adder // adds up what a file repeats
}

func (d *Decoder) reset() {
	if d.names == nil {
		d.names = map[string]Name{}
	}
	d.functions.reset()
	d.frames.reset()
	d.lines.reset()
	d.calls.reset()
	d.vtables.reset()
	d.inlinees.reset()
	d.index.reset()
	d.adder = adder{weight: 1, uniteAttributes: true}
}

// name returns the name that a file spells as text.
func (d *Decoder) name(text []byte) Name {
	if name, ok := d.names[string(text)]; ok {
		return name
	}
	spelling := string(text)
	name := ParseName(spelling)
	d.names[spelling] = name
	return name
}

func (d *Decoder) newFunction(name Name) *Function {
	f := &d.functions.take(1)[0]
	*f = Function{Name: name}
	return f
}

// A mark is the height of the decoder's stacks where a function's body begins.
type mark struct{ lines, calls, vtables, inlinees int }

func (d *Decoder) mark() mark {
	return mark{len(d.lines.open), len(d.calls.open), len(d.vtables.open), len(d.inlinees.open)}
}

// finish gives f all that was pushed since m.
func (d *Decoder) finish(f *Function, m mark) {
	f.Lines = d.lines.pop(m.lines)
	f.Calls = d.calls.pop(m.calls)
	f.VTables = d.vtables.pop(m.vtables)
	f.Inlinees = d.inlinees.pop(m.inlinees)
	d.adder.normalize(f)
}

// A slab hands out small slices from large blocks, which it can use again.
type slab[T any] struct {
	blocks [][]T
	next   int // the first block that is not in use
	free   []T
}

// take returns n elements that may hold old values. Appending to them reallocates.
func (s *slab[T]) take(n int) []T {
	const smallestBlock, doublings = 16, 8
	for n > len(s.free) {
		if s.next == len(s.blocks) {
			s.blocks = append(s.blocks, nil)
		}
		if len(s.blocks[s.next]) < n {
			s.blocks[s.next] = make([]T, max(n, smallestBlock<<min(s.next, doublings)))
		}
		s.free = s.blocks[s.next]
		s.next++
	}
	taken := s.free[:n:n]
	s.free = s.free[n:]
	return taken
}

func (s *slab[T]) reset() { s.next, s.free = 0, nil }

// A stack gathers the entries of the functions being read, innermost last.
type stack[T any] struct {
	open []T
	done slab[T]
}

func (s *stack[T]) push(entry T) { s.open = append(s.open, entry) }

// pop moves the entries above a height to lasting memory.
func (s *stack[T]) pop(height int) []T {
	if height == len(s.open) {
		return nil
	}
	entries := s.done.take(len(s.open) - height)
	copy(entries, s.open[height:])
	s.open = s.open[:height]
	return entries
}

func (s *stack[T]) reset() {
	s.open = s.open[:0]
	s.done.reset()
}
