package instrprof

import (
	"errors"
	"slices"
)

// Amounts has a number for the counters and one for each kind of value.
type Amounts struct {
	Counts float64
	Values [NumValueKinds]float64
}

// A Similarity compares the counts of two profiles, or of two functions.
type Similarity struct {
	Base, Test Amounts // the sums of all counts
	// Shared runs from 0 to 1. It is the sum, over the counters or values that
	// both sides have, of the smaller of their shares of those sums.
	Shared Amounts
}

// An Overlap says how far a test profile agrees with a base profile.
type Overlap struct {
	Similarity
	// Matched are the functions that both have, in the test profile's order.
	// Idle more have a name in the base profile, and no counts in the test profile.
	Matched []FunctionOverlap
	Idle    int
	// Mismatched functions have another hash or shape in the base profile,
	// and Unique ones are not in it.
	Mismatched, Unique Unmatched
}

// A FunctionOverlap is a function of the test profile and its agreement with its base.
type FunctionOverlap struct {
	*Function
	Similarity
}

// Unmatched describes functions of the test profile that could not be compared.
type Unmatched struct {
	Functions int
	Share     Amounts // of the test profile's sums
}

// Compare measures the overlap of one instrumentation pass; see [Profile.Select].
func Compare(base, test *Profile, contextSensitive bool) (*Overlap, error) {
	o := &Overlap{}
	baseFunctions, baseByName := distinct(base.Select(contextSensitive))
	testFunctions, _ := distinct(test.Select(contextSensitive))
	for _, f := range baseFunctions {
		o.Base.add(f)
	}
	for _, f := range testFunctions {
		o.Test.add(f)
	}
	if o.Base.Counts == 0 || o.Test.Counts == 0 {
		return nil, errors.New("one of the profiles has no counts for this pass, so there is nothing to compare")
	}
	for _, f := range testFunctions {
		own := FunctionOverlap{Function: f}
		own.Test.add(f)
		candidates := baseByName[f.Name]
		i := slices.IndexFunc(candidates, f.sameVariant)
		switch {
		case len(candidates) == 0:
			o.Unique.add(own.Test, o.Test)
		case own.Test.Counts == 0:
			o.Idle++
		case i < 0:
			o.Mismatched.add(own.Test, o.Test)
		default:
			own.Base.add(candidates[i])
			own.share(candidates[i], f)
			o.share(candidates[i], f)
			o.Matched = append(o.Matched, own)
		}
	}
	return o, nil
}

// distinct sums the copies of a function that a program and its libraries each
// have. It leaves out functions with pseudo counts, and changes none of its arguments.
func distinct(functions []*Function) (sums []*Function, byName map[string][]*Function) {
	byName = make(map[string][]*Function, len(functions))
	for _, f := range functions {
		if f.IsPseudo() {
			continue
		}
		f = f.clone()
		if i := slices.IndexFunc(byName[f.Name], f.sameVariant); i >= 0 {
			byName[f.Name][i].add(f)
		} else {
			sums, byName[f.Name] = append(sums, f), append(byName[f.Name], f)
		}
	}
	return sums, byName
}

func (a *Amounts) add(f *Function) {
	a.Counts += float64(f.Sum())
	for kind, sites := range f.Sites {
		for _, site := range sites {
			for _, v := range site {
				a.Values[kind] += float64(v.Count)
			}
		}
	}
}

func (u *Unmatched) add(part, whole Amounts) {
	u.Functions++
	u.Share.Counts += fraction(part.Counts, whole.Counts)
	for kind := range part.Values {
		u.Share.Values[kind] += fraction(part.Values[kind], whole.Values[kind])
	}
}

// share adds what two functions of one shape have in common.
func (s *Similarity) share(base, test *Function) {
	for i, count := range test.Counts {
		s.Shared.Counts += min(fraction(float64(base.Counts[i]), s.Base.Counts), fraction(float64(count), s.Test.Counts))
	}
	for kind, sites := range test.Sites {
		for i := range sites {
			a, b := slices.Clone(base.Sites[kind][i]), slices.Clone(sites[i])
			a.sortByTarget()
			b.sortByTarget()
			for _, v := range b {
				for len(a) > 0 && a[0].Target < v.Target {
					a = a[1:]
				}
				if len(a) > 0 && a[0].Target == v.Target {
					s.Shared.Values[kind] += min(fraction(float64(a[0].Count), s.Base.Values[kind]), fraction(float64(v.Count), s.Test.Values[kind]))
					a = a[1:]
				}
			}
		}
	}
}

func fraction(part, whole float64) float64 {
	if whole == 0 {
		return 0
	}
	return part / whole
}
