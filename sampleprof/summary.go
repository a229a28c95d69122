package sampleprof

import (
	"iter"
	"math/bits"
	"slices"

	"profsmith/internal/saturate"
)

// Cutoffs are shares of a profile's total count, in millionths.
const (
	CutoffScale       = 1_000_000
	DefaultHotCutoff  = 990_000
	DefaultColdCutoff = 999_999
	MaxCutoff         = 999_999 // the largest that a summary lists
)

// A Summary describes the distribution of a profile's line counts.
type Summary struct {
	Total     uint64 // sum of all line counts
	MaxCount  uint64 // largest line count
	MaxHead   uint64 // largest head count
	Lines     uint64
	Functions uint64
	Cutoffs   []Cutoff // ascending
}

// A Cutoff says that the hottest Lines lines, each with a count of at least
// MinCount, make up Share millionths of the total.
type Cutoff struct {
	Share    uint32
	MinCount uint64
	Lines    uint64
}

// SummaryOptions are LLVM's --profile-summary-* settings.
// The zero value gives its defaults.
type SummaryOptions struct {
	// HotCutoff and ColdCutoff replace [DefaultHotCutoff] and [DefaultColdCutoff] unless they are 0.
	HotCutoff, ColdCutoff uint32
	// HotCount and ColdCount, unless nil, are the thresholds whatever the cutoffs give.
	HotCount, ColdCount *uint64
	// KeepContexts counts each context apart (--profile-summary-contextless=false).
	KeepContexts bool
}

// Summary summarizes the profile, taking the contexts of a function together.
func (p *Profile) Summary() Summary {
	return Summarize(slices.Values(p.Functions), p.ContextSensitive)
}

// Summarize summarizes functions. With mergeContexts, those of the same name
// count as one. Inlinees that are [DuplicatedIntoBase] are left out.
func Summarize(functions iter.Seq[*Function], mergeContexts bool) Summary {
	if mergeContexts {
		functions = slices.Values(sumByName(functions))
	}
	var (
		s      Summary
		counts histogram
	)
	for f := range functions {
		s.Functions++
		s.MaxHead = max(s.MaxHead, f.Head)
		s.addLines(f, &counts)
	}
	s.Cutoffs = counts.cutoffs(s.Total)
	return s
}

// At returns the first cutoff whose share is at least the given one, or else the last.
func (s Summary) At(share uint32) Cutoff {
	var cutoff Cutoff
	for _, cutoff = range s.Cutoffs {
		if cutoff.Share >= share {
			break
		}
	}
	return cutoff
}

// HotThreshold returns the count from which a line is hot.
func (s Summary) HotThreshold(opts SummaryOptions) uint64 {
	return s.threshold(opts.HotCount, opts.HotCutoff, DefaultHotCutoff)
}

// ColdThreshold returns the count up to which a line is cold.
func (s Summary) ColdThreshold(opts SummaryOptions) uint64 {
	return s.threshold(opts.ColdCount, opts.ColdCutoff, DefaultColdCutoff)
}

func (s Summary) threshold(count *uint64, share, defaultShare uint32) uint64 {
	if count != nil {
		return *count
	}
	if share == 0 {
		share = defaultShare
	}
	return s.At(share).MinCount
}

// sumByName adds up the head counts, lines and inlinees of functions with the same name.
func sumByName(functions iter.Seq[*Function]) []*Function {
	var sums []*Function
	byName := map[GUID]*Function{}
	a := adder{weight: 1, uniteAttributes: true}
	for f := range functions {
		sum := byName[f.Name.GUID]
		if sum == nil {
			sum = &Function{Name: f.Name}
			byName[f.Name.GUID] = sum
			sums = append(sums, sum)
		}
		sum.Head = a.sum(sum.Head, f.Head)
		sum.Lines = a.addLines(sum.Lines, f.Lines)
		sum.Inlinees = a.addInlinees(sum.Inlinees, f.Inlinees)
	}
	return sums
}

func (s *Summary) addLines(f *Function, counts *histogram) {
	s.Lines += uint64(len(f.Lines))
	for _, line := range f.Lines {
		s.Total = saturate.Add(s.Total, line.Count)
		s.MaxCount = max(s.MaxCount, line.Count)
		counts.add(line.Count)
	}
	for _, in := range f.Inlinees {
		if in.Function.Attributes&DuplicatedIntoBase == 0 {
			s.addLines(in.Function, counts)
		}
	}
}

// A histogram tallies the small counts, which are most, and lists the others.
type histogram struct {
	small [1024]uint64
	large []uint64
}

func (h *histogram) add(count uint64) {
	if count < uint64(len(h.small)) {
		h.small[count]++
	} else {
		h.large = append(h.large, count)
	}
}

// descending yields each distinct count with its frequency, largest first.
func (h *histogram) descending(yield func(count, frequency uint64) bool) {
	slices.Sort(h.large)
	for end := len(h.large); end > 0; {
		start := end - 1
		for start > 0 && h.large[start-1] == h.large[start] {
			start--
		}
		if !yield(h.large[start], uint64(end-start)) {
			return
		}
		end = start
	}
	for count, frequency := range slices.Backward(h.small[:]) {
		if frequency > 0 && !yield(uint64(count), frequency) {
			return
		}
	}
}

func (h *histogram) cutoffs(total uint64) []Cutoff {
	shares := []uint32{
		10_000, 100_000, 200_000, 300_000, 400_000, 500_000, 600_000, 700_000,
		800_000, 900_000, 950_000, 990_000, 999_000, 999_900, 999_990, MaxCutoff,
	}
	cutoffs := make([]Cutoff, 0, len(shares))
	var sum, minCount, lines uint64
	listReached := func() {
		for len(shares) > 0 && sum >= shareOf(total, shares[0]) {
			cutoffs = append(cutoffs, Cutoff{shares[0], minCount, lines})
			shares = shares[1:]
		}
	}
	listReached()
	for count, frequency := range h.descending {
		sum, minCount, lines = saturate.Add(sum, saturate.Mul(count, frequency)), count, lines+frequency
		listReached()
	}
	return cutoffs
}

func shareOf(total uint64, share uint32) uint64 {
	high, low := bits.Mul64(total, uint64(share))
	quotient, _ := bits.Div64(high, low, CutoffScale)
	return quotient
}
