package instrprof

import (
	"cmp"
	"sync"
)

// A total gathers the inputs of a merge, from any goroutine and in any order.
// Whatever could depend on that order is kept apart until finish.
type total struct {
	inputs []Input
	opts   MergeOptions

	mu        sync.Mutex
	functions []*variant
	byKey     map[variantKey]*variant // filled only once a second batch comes
	sorts     map[inputSort]int       // the first input of each sort
	buildIDs  map[string]bool
	vtables   map[string]bool
	warnings  map[string]bool
	valueless []int // the raw inputs that end where their value data would begin
	traces    reservoir
}

// A variant is the sum of the functions that have one name, hash and shape.
type variant struct {
	*Function
	firstInput int
	// next followed this one in the last batch. Batches tend to have one order, so it saves a look-up.
	next *variant
}

type variantKey struct {
	name  string
	hash  uint64
	shape shape
}

func (f *Function) key() variantKey { return variantKey{f.Name, f.Hash, f.shape()} }

// An inputSort is what decides whether inputs can be merged.
type inputSort struct {
	kind       Kind
	origin     Origin
	hasBitmaps bool
}

func newTotal(inputs []Input, opts MergeOptions) *total {
	return &total{
		inputs: inputs, opts: opts,
		sorts: map[inputSort]int{}, buildIDs: map[string]bool{}, vtables: map[string]bool{}, warnings: map[string]bool{},
		traces: reservoir{size: max(cmp.Or(opts.MaxTraces, 100), 0), length: max(cmp.Or(opts.MaxTraceLength, 10_000), 0)},
	}
}

// addHeader adds all of an input but its functions and vtables.
func (t *total) addHeader(p *Profile, hasBitmaps bool, input int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	sort := inputSort{p.Kind, p.Origin, hasBitmaps}
	if first, ok := t.sorts[sort]; !ok || input < first {
		t.sorts[sort] = input
	}
	for _, id := range p.BuildIDs {
		t.buildIDs[string(id)] = true
	}
	t.traces.add(p.Traces, p.TracesSeen, input)
}

func (t *total) addValueless(input int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.valueless = append(t.valueless, input)
}

// warn notes a warning, once, unless it is empty.
func (t *total) warn(warning string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if warning != "" {
		t.warnings[warning] = true
	}
}

// addFunctions may change functions, and reports whether it has kept their memory.
func (t *total) addFunctions(functions []Function, vtables []string, input int) (kept bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, name := range vtables {
		t.vtables[name] = true
	}
	if len(t.functions) == 0 { // Most merges have one binary, and so one batch.
		variants := make([]variant, len(functions))
		t.functions = make([]*variant, len(functions))
		for i := range functions {
			variants[i] = variant{Function: &functions[i], firstInput: input}
			t.functions[i] = &variants[i]
		}
		return true
	}
	if t.byKey == nil {
		t.byKey = make(map[variantKey]*variant, len(t.functions))
		for _, v := range t.functions {
			t.byKey[v.key()] = v
		}
	}
	previous := &variant{}
	for i := range functions {
		f, sum := &functions[i], previous.next
		if sum == nil || sum.Name != f.Name || !sum.sameVariant(f) {
			sum = t.byKey[f.key()]
		}
		if sum != nil {
			sum.add(f)
			sum.firstInput = min(sum.firstInput, input)
		} else {
			sum = &variant{Function: f.clone(), firstInput: input}
			t.functions, t.byKey[sum.key()] = append(t.functions, sum), sum
		}
		previous.next, previous = sum, sum
	}
	return false
}
