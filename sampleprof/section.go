package sampleprof

// A Section is an entry in the section table of an extbinary file.
type Section struct {
	Type         SectionType
	Flags        uint64
	Offset, Size uint64
}

// A SectionType says what a [Section] holds.
type SectionType uint64

// The section types that LLVM defines.
const (
	SummarySection   SectionType = 1
	NameSection      SectionType = 2
	SymbolSection    SectionType = 3
	OffsetSection    SectionType = 4
	MetadataSection  SectionType = 5
	ContextSection   SectionType = 6
	FunctionsSection SectionType = 32
)

const sectionEntrySize = 4 * 8

// The low half of a section's flags is common to all types.
const (
	flagCompressed = 1 << 0
	flagFlat       = 1 << 1

	summaryPartial    = 1 << 32
	summaryContexts   = 1 << 33
	summaryFS         = 1 << 34
	summaryPreInlined = 1 << 36
	summaryVTables    = 1 << 37

	namesMD5      = 1 << 32
	namesFixedMD5 = 1 << 33
	namesUnique   = 1 << 34

	offsetsOrdered = 1 << 32

	metadataChecksums  = 1 << 32
	metadataAttributes = 1 << 33
)

func flagIf(condition bool, flag uint64) uint64 {
	if condition {
		return flag
	}
	return 0
}
