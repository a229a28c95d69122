package instrprof

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"slices"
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

func (t *total) finish() (*MergeResult, error) {
	r := &MergeResult{Profile: &Profile{VTables: slices.Sorted(maps.Keys(t.vtables))}, Warnings: slices.Sorted(maps.Keys(t.warnings))}
	if err := t.settleKind(r.Profile); err != nil {
		return nil, err
	}
	for id := range t.buildIDs {
		r.BuildIDs = append(r.BuildIDs, []byte(id))
	}
	slices.SortFunc(r.BuildIDs, bytes.Compare)
	r.Traces, r.TracesSeen = t.traces.sample()
	if len(t.opts.Rename) > 0 {
		t.rename(r.Traces)
	}
	return r, t.settleFunctions(r)
}

// settleKind checks that the inputs' counts mean the same, and gives p their kind and origin.
func (t *total) settleKind(p *Profile) error {
	sorts := slices.SortedFunc(maps.Keys(t.sorts), func(a, b inputSort) int { return cmp.Compare(t.sorts[a], t.sorts[b]) })
	for i, a := range sorts {
		for _, b := range sorts[:i] {
			if clash := b.clash(a); clash != "" {
				return fmt.Errorf("%s and %s cannot be added, as their counters mean different things: %s; merge each sort into its own file",
					t.inputs[t.sorts[b]].Name, t.inputs[t.sorts[a]].Name, clash)
			}
		}
		p.Kind |= a.kind
		if i == 0 || a.origin.compareAge(p.Origin) < 0 {
			p.Origin = a.origin
		}
	}
	return nil
}

// clash says why two sorts cannot be added, or returns "".
func (s inputSort) clash(other inputSort) string {
	if (s.kind^other.kind)&counterMeaning != 0 {
		return fmt.Sprintf("one is (%v), the other (%v)", s.kind, other.kind)
	}
	if s.origin == (Origin{}) || other.origin == (Origin{}) {
		return ""
	}
	both := s.hasBitmaps && other.hasBitmaps
	if s.origin.pinnedVersion(s.kind, both) != other.origin.pinnedVersion(other.kind, both) {
		return "their compilers hash functions, or number MC/DC bits, differently"
	}
	return ""
}

func (t *total) rename(traces []Trace) {
	renamed := make(map[uint64]uint64, len(t.opts.Rename))
	for from, to := range t.opts.Rename {
		renamed[HashName(from)] = HashName(to)
	}
	for _, v := range t.functions {
		v.Name = cmp.Or(t.opts.Rename[v.Name], v.Name)
		v.retarget(renamed)
	}
	for _, trace := range traces {
		for i, nameHash := range trace.Functions {
			trace.Functions[i] = cmp.Or(renamed[nameHash], nameHash)
		}
	}
}

// settleFunctions filters the variants and makes one function of those with the same name and hash.
func (t *total) settleFunctions(r *MergeResult) error {
	slices.SortFunc(t.functions, func(a, b *variant) int { return compareFunctions(a.Function, b.Function) })
	r.Functions = make([]Function, 0, len(t.functions))
	keep, saturated := true, 0
	for start, end := 0, 0; start < len(t.functions); start = end {
		first := t.functions[start]
		for end++; end < len(t.functions) && compareFunctions(first.Function, t.functions[end].Function) == 0; {
			end++
		}
		if start == 0 || first.Name != t.functions[start-1].Name {
			r.Distinct++
			if keep = t.opts.Keep == nil || t.opts.Keep(first.Name); !keep {
				r.Filtered++
			}
		}
		if !keep {
			continue
		}
		f, err := t.reconcile(t.functions[start:end])
		if err != nil && !t.opts.Tolerant {
			return fmt.Errorf("%w, so they come from different code; merge these files apart, or leave the function out", err)
		} else if err != nil {
			r.Warnings = append(r.Warnings, fmt.Sprintf("%v; kept the one with %v", err, f.shape()))
		}
		for _, sites := range f.Sites {
			for _, site := range sites {
				site.sortByCount()
			}
		}
		if slices.Contains(f.Counts, MaxCount) {
			saturated++
		}
		r.Functions = append(r.Functions, *f)
	}
	if saturated > 0 {
		r.Warnings = append(r.Warnings, fmt.Sprintf("counts overflowed in %d functions and stay at the maximum; use smaller weights", saturated))
	}
	return nil
}

// reconcile adds up the variants of one name and hash. If their shapes do not
// fit, it returns an error along with the most counted.
func (t *total) reconcile(variants []*variant) (*Function, error) {
	if len(variants) == 1 {
		return variants[0].Function, nil
	}
	slices.SortFunc(variants, func(a, b *variant) int {
		return cmp.Or(cmp.Compare(a.shape().String(), b.shape().String()), cmp.Compare(a.firstInput, b.firstInput))
	})
	var sums []*variant
	for _, v := range variants {
		if i := slices.IndexFunc(sums, func(sum *variant) bool { return sum.shape().fits(v.shape()) }); i >= 0 {
			sums[i].add(v.Function)
		} else {
			sums = append(sums, v)
		}
	}
	heaviest := slices.MaxFunc(sums, func(a, b *variant) int { return cmp.Compare(a.Sum(), b.Sum()) })
	if len(sums) == 1 {
		return heaviest.Function, nil
	}
	a, b := sums[0], sums[1]
	return heaviest.Function, fmt.Errorf("%s, with the hash %#x, has %v in %s but %v in %s",
		a.Name, a.Hash, a.shape(), t.inputs[a.firstInput].Name, b.shape(), t.inputs[b.firstInput].Name)
}
