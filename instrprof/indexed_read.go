package instrprof

import (
	"bytes"
	"cmp"

	"profsmith/internal/profraw"
	"profsmith/internal/saturate"
	"profsmith/internal/wire"
)

// The indexed versions at which something changed.
const (
	versionManyHashes = 2  // a name may have several functions
	versionValues     = 3  // value sites
	versionSummary    = 4  // a summary after the header
	versionStableHash = 7  // the front-end hash and counters that last until versionNarrowHash
	versionMemProf    = 8  // the offset of MemProf data
	versionBuildIDs   = 9  // build IDs
	versionTraces     = 10 // temporal traces
	versionBitmaps    = 11 // MC/DC bitmaps
	versionVTables    = 12 // vtable values; MC/DC bits are numbered anew
	versionNarrowHash = 13 // front-end hashes have 60 bits
	newestVersion     = 13
)

// readIndexed decodes a header, summaries, a chained hash table of functions,
// and the sections whose offsets the header gives.
func readIndexed(data []byte) (*Profile, error) {
	c := wire.New(data, 0)
	c.Skip(uint64(len(indexedMagic)))
	word := c.U64()
	version := int(uint32(word))
	if version < 1 || version > newestVersion {
		c.Failf("indexed version %d is not supported, only 1 to %d; convert it with its own llvm-profdata merge --text", version, newestVersion)
	}
	kind, err := kindOf(word >> 32 << 32)
	if err != nil {
		return nil, err
	}
	p := &Profile{Kind: kind, Origin: Origin{Indexed, version}}
	c.U64() // unused
	if c.U64() != 0 {
		c.Failf("the names are not hashed with MD5")
	}
	sectionSince := func(first int) (section wire.Cursor, present bool) {
		if version < first {
			return section, false
		}
		section = wire.New(data, 0)
		section.SetPos(c.U64())
		return section, true
	}
	table, _ := sectionSince(1)
	sectionSince(versionMemProf)
	buildIDs, hasBuildIDs := sectionSince(versionBuildIDs)
	traces, hasTraces := sectionSince(versionTraces)
	vtables, hasVTables := sectionSince(versionVTables)
	if version >= versionSummary {
		skipSummary(&c)
		if kind&ContextSensitive != 0 {
			skipSummary(&c)
		}
	}
	buckets, names := table.U64(), table.U64()
	table.Skip(saturate.Mul(buckets, 8))
	if err = cmp.Or(c.Err(), table.Err()); err != nil {
		return nil, err
	}
	err = p.readTable(&c, names)
	if hasBuildIDs && err == nil {
		p.BuildIDs, err = profraw.ReadBuildIDs(buildIDs.Sub(buildIDs.U64()))
		p.BuildIDs = cloneAll(p.BuildIDs)
	}
	if hasVTables && err == nil {
		p.VTables, err = profraw.ReadNames(vtables.Sub(vtables.U64()))
	}
	if hasTraces && kind&Temporal != 0 && err == nil {
		err = p.readTraces(&traces)
	}
	if err != nil {
		return nil, err
	}
	return p, nil
}

func skipSummary(c *wire.Cursor) {
	fields, cutoffs := c.U64(), c.U64()
	c.Skip(saturate.Mul(fields, 8))
	c.Skip(saturate.Mul(cutoffs, 24))
}

// readTable reads the chains of the hash table, which lie end to end.
func (p *Profile) readTable(c *wire.Cursor, names uint64) error {
	const leastEntrySize = 40
	p.Functions = make([]Function, 0, c.Count(names, leastEntrySize))
	for inChain := uint16(0); names > 0 && c.Err() == nil; names, inChain = names-1, inChain-1 {
		if inChain == 0 {
			inChain = c.U16()
		}
		nameHash, nameSize, size := c.U64(), c.U64(), c.U64()
		name := string(c.Bytes(nameSize))
		if inChain == 0 || HashName(name) != nameHash {
			c.Failf("the table of functions is damaged; make or copy the file again")
		}
		entry := c.Sub(size)
		for entry.Len() > 0 {
			p.Functions = append(p.Functions, readFunction(&entry, name, p.Origin.Version))
		}
		if entry.Err() != nil {
			return entry.Err()
		}
	}
	return c.Err()
}

func readFunction(c *wire.Cursor, name string, version int) Function {
	f := Function{Name: name, Hash: c.U64()}
	counters := uint64(c.Len() / 8)
	if version >= versionManyHashes {
		counters = c.U64()
	}
	if f.Counts = readWords(c, counters); counters == 0 {
		c.Failf("%s has no counters", name)
	}
	if version >= versionBitmaps {
		for range c.Count(c.U64(), 8) {
			f.Bitmap = append(f.Bitmap, byte(c.U64()))
		}
	}
	if version >= versionValues {
		readValues(c, func(kind ValueKind, sizes, pairs []byte) {
			values := wire.New(pairs, 0)
			f.Sites[kind] = make([]Site, len(sizes))
			for i, n := range sizes {
				for range n {
					f.Sites[kind][i] = append(f.Sites[kind][i], Value{values.U64(), values.U64()})
				}
			}
		})
	}
	return f
}

func (p *Profile) readTraces(c *wire.Cursor) error {
	n := c.U64()
	p.TracesSeen = c.U64()
	for range c.Count(n, 16) {
		p.Traces = append(p.Traces, Trace{Weight: c.U64(), Functions: readWords(c, c.U64())})
	}
	return c.Err()
}

func readWords(c *wire.Cursor, n uint64) []uint64 {
	words := make([]uint64, c.Count(n, 8))
	for i := range words {
		words[i] = c.U64()
	}
	return words
}

func cloneAll(ids [][]byte) [][]byte {
	var clones [][]byte
	for _, id := range ids {
		clones = append(clones, bytes.Clone(id))
	}
	return clones
}
