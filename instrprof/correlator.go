package instrprof

// A Correlator finds the functions of a program that was built with
// -profile-correlate, whose raw profiles hold only counters.
// Package correlate has one that reads them from binaries.
type Correlator interface {
	// Describe returns the description of the binary that wrote a profile.
	// It may be called from several goroutines at once.
	Describe(Module) (*Description, error)
}

// A Module is what a raw profile tells of the program or library that wrote it.
type Module struct {
	RawVersion   int
	BuildIDs     [][]byte
	CounterBytes uint64 // the size of its section of counters
}

// A Description says which function each counter of a binary belongs to.
type Description struct {
	Path   string // of the binary, for messages
	Probes []Probe
	// Partial lets the counts of functions that have no probe be dropped.
	Partial bool
}

// A Probe places one function's counters and bitmap. Offsets are in bytes from
// the start of their sections. Equal probes count as one.
type Probe struct {
	Name                        string
	Hash                        uint64
	CounterOffset, BitmapOffset uint64
	Counters, BitmapBytes       uint32
}
