package unwind

import (
	"slices"

	"profsmith/internal/counts"
	"profsmith/internal/program"
	"profsmith/internal/saturate"
)

// Stats say what became of the samples that a [Counter] was given.
// Everything is counted with the weight of its sample.
type Stats struct {
	Used       uint64 // samples whose branches were counted
	Plain      uint64 // samples without branch records, counted by their address
	External   uint64 // samples dropped because they show none of the binary's code
	InPrologue uint64 // samples dropped because the frame was being set up or torn down
	Skidded    uint64 // used samples whose stack was left out, as it disagrees with their newest branch

	Ranges      uint64 // ranges with both ends in the binary
	BogusRanges uint64 // those that no execution can give, which are dropped
	Branches    uint64 // records from the binary's code to somewhere in its mappings
	Misfits     uint64 // those that no instruction of the binary can give

	Anomalies map[Anomaly]struct{}
}

// An Anomaly is something in the samples that the binary's code cannot have done.
type Anomaly struct {
	Kind     AnomalyKind
	From, To uint64
}

// An AnomalyKind says what is wrong.
type AnomalyKind uint8

// The kinds of anomaly.
const (
	BogusRange       AnomalyKind = iota // it runs backwards, or over a branch that is always taken
	MisfitBranch                        // there is no such branch
	BadReturnAddress                    // From is on a stack but follows no call
)

func (s *Stats) note(a Anomaly) {
	if s.Anomalies == nil {
		s.Anomalies = map[Anomaly]struct{}{}
	}
	s.Anomalies[a] = struct{}{}
}

// Add adds the figures of other.
func (s *Stats) Add(other Stats) {
	tally(&s.Used, other.Used)
	tally(&s.Plain, other.Plain)
	tally(&s.External, other.External)
	tally(&s.InPrologue, other.InPrologue)
	tally(&s.Skidded, other.Skidded)
	tally(&s.Ranges, other.Ranges)
	tally(&s.BogusRanges, other.BogusRanges)
	tally(&s.Branches, other.Branches)
	tally(&s.Misfits, other.Misfits)
	for a := range other.Anomalies {
		s.note(a)
	}
}

// OtherBuild reports whether too many branches misfit for the samples to come
// from this binary. Hardware gives a few bad records, so some are let pass.
// It does not apply to a kernel, which rewrites its own code.
func (s *Stats) OtherBuild() bool {
	const oneIn = 20
	return s.Misfits > s.Branches/oneIn
}

func tally(figure *uint64, n uint64) { *figure = saturate.Add(*figure, n) }

// Check returns, as Branches and Misfits, how many spans of blocks there are and
// how many of them have an end that is not an instruction of the binary.
func Check(p *program.Program, blocks []counts.Block) Stats {
	var s Stats
	for _, b := range blocks {
		for _, span := range slices.Concat(b.Ranges, b.Branches) {
			_, fromFits := p.Inst(span.From)
			_, toFits := p.Inst(span.To)
			s.Branches++
			if !toFits || !fromFits && span.From != external {
				s.Misfits++
			}
		}
	}
	return s
}
