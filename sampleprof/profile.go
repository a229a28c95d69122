// Package sampleprof holds sample profiles (AutoFDO and CSSPGO): one model,
// its encodings, and its transforms.
//
// [ReadFile] and [Decode] read every format, and [Profile.Write] writes them.
// [Open] loads single functions from a large file. A [Merger] adds profiles up,
// and [Compare] tells how alike two are. [NewContextTree] arranges calling
// contexts as a tree.
package sampleprof

// A Profile is a set of function profiles.
type Profile struct {
	// Functions has one entry for each name or, in a context-sensitive profile,
	// for each context. Writers do not depend on its order.
	Functions []*Function
	// Symbols names the functions of the profiled binary, sampled or not.
	Symbols []string
	Traits
}

// Traits say how a compiler must interpret a profile.
type Traits struct {
	ProbeBased       bool // locations are pseudo-probe indexes, and functions have checksums
	ContextSensitive bool // functions are keyed by calling context
	PreInlined       bool // inlinees carry the pre-inliner's decisions
	FlowSensitive    bool // discriminators are flow-sensitive
	Partial          bool // a missing function is unknown, not cold
	UniqueSuffixes   bool // some hashes are of names with the suffix of -funique-internal-linkage-names
}
