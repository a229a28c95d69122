package sampleprof

import (
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"
)

// A Merger adds up profiles. Its memory follows the sum and not the number of
// terms, and the sum does not depend on their order. The zero value is ready to
// use, and Add may be called from several goroutines at once.
//
// A function is the same whether a profile has its name or only its GUID.
// Attributes and traits that any term has, the sum has too.
type Merger struct {
	shards [64]shard

	mu           sync.Mutex
	traits       Traits
	hasFunctions bool
	symbols      map[string]struct{}
}

// A shard holds the functions whose contexts hash to it.
type shard struct {
	sync.Mutex
	functionIndex
	saturated bool
	conflicts map[*Function]bool
}

// Add adds p, with its counts multiplied by weight. It keeps nothing of p but names.
//
// It fails, and adds nothing, if p differs from earlier profiles in being
// probe-based or context-sensitive.
func (m *Merger) Add(p *Profile, weight uint64) error {
	if err := m.addTraits(p); err != nil {
		return err
	}
	for _, f := range p.Functions {
		hash := hashContext(f.Callers, f.Name)
		m.shards[hash%uint64(len(m.shards))].add(f, hash, weight)
	}
	return nil
}

func (m *Merger) addTraits(p *Profile) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if len(p.Functions) > 0 {
		if m.hasFunctions {
			if err := m.traits.CheckComparable(p.Traits); err != nil {
				return err
			}
		}
		m.hasFunctions, m.traits.ProbeBased, m.traits.ContextSensitive = true, p.ProbeBased, p.ContextSensitive
	}
	m.traits.PreInlined = m.traits.PreInlined || p.PreInlined
	m.traits.FlowSensitive = m.traits.FlowSensitive || p.FlowSensitive
	m.traits.Partial = m.traits.Partial || p.Partial
	m.traits.UniqueSuffixes = m.traits.UniqueSuffixes || p.UniqueSuffixes
	if m.symbols == nil {
		m.symbols = map[string]struct{}{}
	}
	for _, symbol := range p.Symbols {
		if _, known := m.symbols[symbol]; !known {
			m.symbols[strings.Clone(symbol)] = struct{}{} // The symbols of a file share one string.
		}
	}
	return nil
}

// CheckComparable fails if the counts of profiles with these traits can be
// neither added nor compared.
func (t Traits) CheckComparable(other Traits) error {
	switch {
	case t.ProbeBased != other.ProbeBased:
		return errors.New("one profile is probe-based and the other is not; use profiles of the same kind of build")
	case t.ContextSensitive != other.ContextSensitive:
		return errors.New("one profile has calling contexts and the other has none; nest or flatten the one that has")
	}
	return nil
}

func (s *shard) add(f *Function, hash, weight uint64) {
	s.Lock()
	defer s.Unlock()
	sum, key := s.findHashed(hash, f.Callers, f.Name)
	if sum == nil {
		sum = &Function{Name: f.Name, Callers: slices.Clone(f.Callers)}
		s.insert(key, sum)
	}
	for i := range sum.Callers {
		sum.Callers[i].Name.learn(f.Callers[i].Name)
	}
	a := adder{weight: weight, uniteAttributes: true}
	a.add(sum, f)
	s.saturated = s.saturated || a.saturated
	if a.conflict != nil {
		if s.conflicts == nil {
			s.conflicts = map[*Function]bool{}
		}
		s.conflicts[sum] = true
	}
}

// Saturated reports whether some count has stopped at the largest uint64.
// No call of Add may be under way.
func (m *Merger) Saturated() bool {
	for i := range m.shards {
		if m.shards[i].saturated {
			return true
		}
	}
	return false
}

// Profile returns the sum, after which the Merger must not be used to add more.
//
// If terms came from builds that differ, it returns a [*ChecksumError], along
// with the sum of the functions that agree.
func (m *Merger) Profile() (*Profile, error) {
	p := &Profile{Traits: m.traits, Symbols: slices.Sorted(maps.Keys(m.symbols))}
	conflicts := map[*Function]bool{}
	for i := range m.shards {
		p.Functions = append(p.Functions, m.shards[i].functions...)
		maps.Copy(conflicts, m.shards[i].conflicts)
	}
	p.RestoreNames(nil)
	if len(conflicts) > 0 {
		p.Filter(func(f *Function) bool { return !conflicts[f] })
	}
	return p, checksumError(slices.Collect(maps.Keys(conflicts)))
}
