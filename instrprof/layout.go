package instrprof

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"

	"profsmith/internal/profraw"
	"profsmith/internal/saturate"
)

// A layout is what all raw profiles of one binary share: which function each
// counter, bitmap byte and value site belongs to. It is decoded once, after
// which adding a run is little more than adding two arrays.
type layout struct {
	kind    Kind
	slots   []slot
	vtables []string

	counterSpans []span       // the counters of the slots in order, without timestamps
	unowned      []span       // counters of no function
	valued       []siteCounts // of the slots that have value sites
	counters     int          // the totals over the slots
	bitmapBytes  int
	sites        int

	// The records of the run that the layout was made from, and its name hashes by address.
	records   []byte
	byAddress map[uint64]uint64
}

// A slot is one function of a layout.
type slot struct {
	Probe
	nameHash uint64
	sites    siteCounts
}

type siteCounts = [NumValueKinds]uint16

// A span is a range of bytes in a section.
type span struct{ start, end uint64 }

func newLayout(raw *profraw.Profile, correlator Correlator) (*layout, error) {
	kind, err := kindOf(raw.Flags)
	if err != nil {
		return nil, err
	}
	l := &layout{kind: kind, records: bytes.Clone(raw.Records.Rest())}
	if l.vtables, err = profraw.ReadNames(raw.VTableNames); err != nil {
		return nil, err
	}
	if err = l.readRecords(raw); err != nil {
		return nil, err
	}
	if err = l.findUnowned(raw); err != nil {
		return nil, err
	}
	if len(l.unowned) > 0 && correlator != nil {
		err = l.correlate(raw, correlator)
	} else if len(l.unowned) > 0 && raw.Len() == 0 {
		err = ErrNeedsBinary
	}
	if err != nil {
		return nil, err
	}
	return l, l.index(raw)
}

func (l *layout) readRecords(raw *profraw.Profile) error {
	names, err := profraw.ReadNames(raw.Names)
	if err != nil {
		return err
	}
	byHash := profraw.ByHash(names)
	l.slots = make([]slot, raw.Len())
	for i := range l.slots {
		r := raw.Record(i)
		name, ok := byHash[r.NameHash]
		if !ok {
			return fmt.Errorf("at byte %d: a function has no name; the file is damaged, or its objects were built by different LLVM releases",
				raw.Records.Offset()+int64(i*raw.RecordSize()))
		}
		l.slots[i] = slot{Probe{name, r.Hash, r.CounterPtr, r.BitmapPtr, r.Counters, r.BitmapBytes}, r.NameHash, r.Sites}
	}
	return nil
}

// correlate adds the functions that only the binary describes, which must account for everything.
func (l *layout) correlate(raw *profraw.Profile, correlator Correlator) error {
	d, err := correlator.Describe(Module{raw.Version, raw.BuildIDs, uint64(raw.Counters.Len())})
	if err != nil {
		return err
	}
	for _, probe := range d.Probes {
		l.slots = append(l.slots, slot{Probe: probe, nameHash: HashName(probe.Name)})
	}
	if err := l.findUnowned(raw); err != nil {
		return fmt.Errorf("%s does not fit this profile: %w", d.Path, err)
	}
	if len(l.unowned) > 0 {
		return fmt.Errorf("%s does not describe the counters at offset %#x, so their functions would be lost; "+
			"compile every instrumented file with the same correlation option, and with -g for debug info", d.Path, l.unowned[0].start)
	}
	if raw.Bitmap.Len() > 0 && !slices.ContainsFunc(l.slots, func(s slot) bool { return s.BitmapBytes > 0 }) {
		return fmt.Errorf("the profile has MC/DC bitmaps, which %s does not describe; build with -mllvm -profile-correlate=binary", d.Path)
	}
	return nil
}

// findUnowned checks that the slots lie within their sections, removes those
// that repeat another, and lists the counters that none of them has.
func (l *layout) findUnowned(raw *profraw.Profile) error {
	size := uint64(raw.Counters.Len())
	order := make([]int32, len(l.slots))
	for i := range l.slots {
		s := &l.slots[i]
		if uint64(s.Counters) <= l.timestampCounters(raw) || mulAdd(uint64(s.Counters), raw.CounterSize, s.CounterOffset) > size ||
			s.BitmapBytes > 0 && saturate.Add(s.BitmapOffset, uint64(s.BitmapBytes)) > uint64(raw.Bitmap.Len()) {
			return fmt.Errorf("the counters of %s lie outside their section; the file is damaged", s.Name)
		}
		order[i] = int32(i)
	}
	slices.SortStableFunc(order, func(i, j int32) int {
		a, b := &l.slots[i], &l.slots[j]
		if a.CounterOffset != b.CounterOffset {
			return cmp.Compare(a.CounterOffset, b.CounterOffset)
		}
		return cmp.Or(cmp.Compare(a.nameHash, b.nameHash), cmp.Compare(a.Hash, b.Hash))
	})
	l.unowned = nil
	var (
		covered  uint64
		previous = &slot{}
	)
	skipTo := func(offset uint64) {
		if offset >= covered+8 { // Less is alignment.
			l.unowned = append(l.unowned, span{covered, offset})
		}
	}
	for _, i := range order {
		s := &l.slots[i]
		// Debug info has an inline function once for each source file, as have
		// the records of LLVM 14 under LTO. Those with sites are never repeated.
		if s.CounterOffset == previous.CounterOffset && s.nameHash == previous.nameHash && s.Hash == previous.Hash && !s.hasSites() {
			s.Counters = 0
			continue
		}
		skipTo(s.CounterOffset)
		covered, previous = max(covered, s.CounterOffset+uint64(s.Counters)*raw.CounterSize), s
	}
	skipTo(size)
	l.slots = slices.DeleteFunc(l.slots, func(s slot) bool { return s.Counters == 0 })
	return nil
}

func (s *slot) hasSites() bool { return s.sites != siteCounts{} }

// hitUnowned reports whether the run counted something that belongs to no
// function. Single-byte counters start at 0xff, and padding at 0.
func (l *layout) hitUnowned(raw *profraw.Profile) bool {
	return slices.ContainsFunc(l.unowned, func(s span) bool {
		return slices.Max(raw.Counters.Rest()[s.start:s.end]) > 0
	})
}

// timestampCounters returns how many of each function's counters hold the time of its first call.
func (l *layout) timestampCounters(raw *profraw.Profile) uint64 {
	if l.kind&Temporal == 0 {
		return 0
	}
	return 8 / raw.CounterSize
}

// index prepares what adding a run needs. It takes the timestamps out of the slots' counters.
func (l *layout) index(raw *profraw.Profile) error {
	timestamp := l.timestampCounters(raw)
	for i := range l.slots {
		s := &l.slots[i]
		s.Counters -= uint32(timestamp)
		start := s.CounterOffset + timestamp*raw.CounterSize
		if n := len(l.counterSpans); n == 0 || l.counterSpans[n-1].end != start {
			l.counterSpans = append(l.counterSpans, span{start, start})
		}
		l.counterSpans[len(l.counterSpans)-1].end += uint64(s.Counters) * raw.CounterSize
		l.counters += int(s.Counters)
		l.bitmapBytes += int(s.BitmapBytes)
		for _, n := range s.sites {
			l.sites += int(n)
		}
		if s.hasSites() {
			l.valued = append(l.valued, s.sites)
		}
	}
	// Weak functions may share counters, and sites take no room in continuous
	// mode, but no real program comes near these bounds.
	if size := raw.Records.Len() + raw.Counters.Len() + raw.Bitmap.Len(); l.counters+l.bitmapBytes > 2*size || l.sites > size+1<<18 {
		return errors.New("the records claim far more counters or value sites than the file has room for; it is damaged")
	}
	if len(l.valued) > 0 {
		l.byAddress = raw.NameHashesByAddress()
	}
	return nil
}
