package sampleprof

import "strings"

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

// String returns the name that LLVM has for the type.
func (t SectionType) String() string {
	switch t {
	case SummarySection:
		return "ProfileSummarySection"
	case NameSection:
		return "NameTableSection"
	case SymbolSection:
		return "ProfileSymbolListSection"
	case OffsetSection:
		return "FuncOffsetTableSection"
	case MetadataSection:
		return "FunctionMetadata"
	case ContextSection:
		return "CSNameTableSection"
	case FunctionsSection:
		return "LBRProfileSection"
	case 0:
		return "InvalidSection"
	}
	return "UnknownSection"
}

// A sectionFlag is a flag with the name that LLVM prints for it, if it prints one.
type sectionFlag struct {
	bit  uint64
	name string
}

// flags lists the flags that a section of this type can have, in LLVM's order.
func (t SectionType) flags() (flags []sectionFlag, known bool) {
	flags = []sectionFlag{{flagCompressed, "compressed"}, {flagFlat, "flat"}}
	switch t {
	case SummarySection:
		return append(flags, []sectionFlag{
			{summaryPartial, "partial"}, {summaryContexts, "context"}, {summaryPreInlined, "preInlined"},
			{summaryFS, "fs-discriminator"}, {summaryVTables, ""},
		}...), true
	case NameSection:
		return append(flags, []sectionFlag{{namesFixedMD5, "fixlenmd5"}, {namesMD5, "md5"}, {namesUnique, "uniq"}}...), true
	case OffsetSection:
		return append(flags, sectionFlag{offsetsOrdered, "ordered"}), true
	case MetadataSection:
		return append(flags, []sectionFlag{{metadataChecksums, "probe"}, {metadataAttributes, "attr"}}...), true
	}
	return flags, t == SymbolSection || t == ContextSection || t == FunctionsSection
}

func (t SectionType) knownFlags() (mask uint64, known bool) {
	flags, known := t.flags()
	for _, flag := range flags {
		mask |= flag.bit
	}
	return mask, known
}

// FlagNames returns the section's flags as LLVM prints them, such as "compressed,uniq".
func (s Section) FlagNames() string {
	if s.Type == NameSection && s.Flags&namesFixedMD5 != 0 {
		s.Flags &^= namesMD5 // It goes without saying.
	}
	var names []string
	flags, _ := s.Type.flags()
	for _, flag := range flags {
		if s.Flags&flag.bit != 0 && flag.name != "" {
			names = append(names, flag.name)
		}
	}
	return strings.Join(names, ",")
}
