// Package profgen turns perf recordings into sample profiles, as llvm-profgen does.
//
// [Generate] does the whole job. It is also offered in three steps, so that a
// fleet's recordings can be reduced where they lie: [Count] each of them,
// [Counts.Add] the results in any grouping, and [Symbolize] the sum. The
// profile is the same either way, and depends on neither the order of the
// inputs nor the number of workers.
package profgen

import (
	"context"
	"io"

	"profsmith/sampleprof"
)

// A Recording is a perf.data file or the text of perf script, possibly compressed.
type Recording struct {
	// Path is the file to read or, if Reader is set, its name in messages.
	Path   string
	Reader io.Reader
}

// Generate returns the profile of the binaries in the recordings: one merged
// profile if there are several. It is context-sensitive if the recordings have
// call stacks, and probe-based if the binaries have pseudo probes.
//
// An empty profile is an error that names the likely cause. The report says what
// was found up to there, even with an error.
func Generate(ctx context.Context, binaries []*Binary, recordings []Recording, opts Options) (*sampleprof.Profile, Report, error) {
	tables, report, err := countTables(ctx, binaries, recordings, opts, true)
	if err != nil {
		return nil, report, err
	}
	profile, err := symbolizeTables(binaries, tables, opts, &report)
	return profile, report, err
}
