package sampleprof

import "slices"

// normalize sorts the entries of f, though not of its inlinees, and adds up
// those that are repeated. The adder's weight must be 1.
func (a *adder) normalize(f *Function) {
	for i := 1; i < len(f.Lines); i++ {
		if f.Lines[i-1].key() >= f.Lines[i].key() {
			f.Lines = sortAndCombine(f.Lines, compareLines, func(l *Line, same Line) { l.Count = a.sum(l.Count, same.Count) })
			break
		}
	}
	f.Calls = a.normalizeTargets(f.Calls)
	f.VTables = a.normalizeTargets(f.VTables)
	if len(f.Inlinees) > 1 {
		f.Inlinees = sortAndCombine(f.Inlinees, compareInlinees, func(in *Inlinee, same Inlinee) { a.add(in.Function, same.Function) })
	}
}

func (a *adder) normalizeTargets(targets []Target) []Target {
	if len(targets) < 2 {
		return targets
	}
	return sortAndCombine(targets, compareTargets, func(t *Target, same Target) {
		t.Name.learn(same.Name)
		t.Count = a.sum(t.Count, same.Count)
	})
}

// sortAndCombine sorts entries, which must not be empty, and folds each into the first that equals it.
func sortAndCombine[T any](entries []T, compare func(a, b T) int, combine func(first *T, same T)) []T {
	ascending := 1
	for ascending < len(entries) && compare(entries[ascending-1], entries[ascending]) < 0 {
		ascending++
	}
	if ascending == len(entries) {
		return entries
	}
	slices.SortStableFunc(entries, compare)
	kept := entries[:1]
	for _, entry := range entries[1:] {
		if last := &kept[len(kept)-1]; compare(*last, entry) == 0 {
			combine(last, entry)
		} else {
			kept = append(kept, entry)
		}
	}
	return kept
}
