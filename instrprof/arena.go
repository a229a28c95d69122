package instrprof

// An arena is the memory that one worker of a merge reuses from input to input.
type arena struct {
	runs []run

	functions pool[Function]
	counts    pool[uint64]
	sites     pool[Site]
	values    pool[Value]
}

func (a *arena) reset() {
	a.functions.reset()
	a.counts.reset()
	a.sites.reset()
	a.values.reset()
}

const chunkSize = 4096

// A pool hands out slices of a few large allocations.
type pool[T any] struct {
	chunk, free []T
	taken       int
}

// take returns n elements, which the caller must set.
func (p *pool[T]) take(n int) []T {
	if n > len(p.free) {
		p.free = make([]T, max(n, min(p.taken, chunkSize)))
	}
	p.taken += n
	return cut(&p.free, n)
}

// reset takes back all that was handed out, and makes room for as much again.
func (p *pool[T]) reset() {
	if p.taken > len(p.chunk) {
		p.chunk = make([]T, p.taken)
	}
	p.free, p.taken = p.chunk, 0
}

// cut removes the first n elements of *s and returns them, or nil for none.
func cut[T any](s *[]T, n int) []T {
	if n == 0 {
		return nil
	}
	head := (*s)[:n:n]
	*s = (*s)[n:]
	return head
}
