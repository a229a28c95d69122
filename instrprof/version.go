package instrprof

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// versionOfRelease returns the newest indexed version that an LLVM release reads.
func versionOfRelease(release int) int {
	firstReleases := [...]int{4, 6, 11, 12, 15, 16, 17, 18, 19, 22} // of versions 4 to 13
	n, _ := slices.BinarySearch(firstReleases[:], release+1)
	return versionSummary - 1 + n
}

// indexedVersion returns the version that the compiler behind o reads, or 0 if o does not tell.
func (o Origin) indexedVersion() int {
	switch {
	case o.Version == 0:
		return 0
	case o.Encoding != Raw:
		return max(o.Version, versionSummary) // Versions 1 to 4 have one hash.
	case o.Version <= 8:
		return versionStableHash
	case o.Version == 9:
		return versionBitmaps
	}
	return 0
}

// compareAge orders origins by the version that their compilers read. Those
// that do not tell come last, and of them text, which tells least.
func (o Origin) compareAge(other Origin) int {
	return cmp.Or(
		cmp.Compare(cmp.Or(o.indexedVersion(), newestVersion+1), cmp.Or(other.indexedVersion(), newestVersion+1)),
		cmp.Compare(other.Encoding, o.Encoding),
		cmp.Compare(other.Version, o.Version))
}

// pinnedVersion returns the only version under which the profile keeps its
// meaning, or 0 if there are several.
func (p *Profile) pinnedVersion() int { return p.Origin.pinnedVersion(p.Kind, p.hasBitmaps()) }

func (o Origin) pinnedVersion(kind Kind, hasBitmaps bool) int {
	version := o.indexedVersion()
	if kind&IR == 0 && version < versionStableHash || hasBitmaps && version == versionBitmaps {
		return version
	}
	return 0
}

func (p *Profile) hasBitmaps() bool {
	return p.has(func(f *Function) bool { return len(f.Bitmap) > 0 })
}

func (p *Profile) has(match func(*Function) bool) bool {
	for i := range p.Functions {
		if match(&p.Functions[i]) {
			return true
		}
	}
	return false
}

// oldestVersion returns the first version with room for the profile, and what needs it.
func (p *Profile) oldestVersion() (version int, feature string) {
	switch {
	case p.has(func(f *Function) bool { return len(f.Sites[VTable]) > 0 }):
		return versionVTables, "vtable values"
	case p.hasBitmaps():
		return versionBitmaps, "MC/DC bitmaps"
	case p.Kind&Temporal != 0:
		return versionTraces, "temporal traces"
	}
	return versionSummary, "counts"
}

// IndexedVersion chooses the version to write for the compiler of an LLVM
// release or, if release is 0, for the compiler that made the profile.
//
// The version also tells clang how to hash functions and llvm-cov how to read
// bitmaps, so the choice is one under which the counts stay valid. If the
// release reads none such, that is an error. If none suits every function, or
// the profile cannot tell, a warning says so.
func (p *Profile) IndexedVersion(release int) (version int, warning string, err error) {
	oldest, feature := p.oldestVersion()
	newest, pinned := newestVersion, p.pinnedVersion()
	need := func(version int, what string) {
		if version > oldest {
			oldest, feature = version, what
		}
	}
	switch {
	case pinned != 0:
		need(pinned, "counts of that version")
		newest = pinned
	case p.hasBitmaps() && (p.Origin != Origin{} || versionOfRelease(release) != versionBitmaps): // Text takes the user's word.
		need(versionVTables, "the MC/DC bitmaps of LLVM 19 or later")
	}
	if p.Kind&IR == 0 && pinned == 0 {
		switch {
		case p.Origin == Origin{Raw, 5} && release == 0:
			warning = "raw version 5 does not tell whether clang 10, 11 or 12 wrote it, and they hash functions differently; " +
				"assuming 12, unless you name the release"
		case p.Origin != Origin{Raw, 5} && p.Origin != Origin{}:
			need(versionStableHash, "the function hashes of clang 12 or later")
		}
		switch wide, narrow := p.hashWidths(); {
		case wide && narrow:
			warning = "the profile has function hashes of clang 22 and of an older clang; that is fine for coverage, " +
				"but for PGO a compiler finds only one sort, so merge each compiler's profiles apart"
		case wide:
			newest = versionNarrowHash - 1
		case narrow:
			need(versionNarrowHash, "the function hashes of clang 22 or later")
		}
	}
	if release == 0 {
		return max(oldest, min(newest, cmp.Or(p.Origin.indexedVersion(), newest))), warning, nil
	}
	const loopEntriesRelease = 20
	switch limit := versionOfRelease(release); {
	case limit < oldest:
		return 0, "", fmt.Errorf("LLVM %d reads indexed versions up to %d, but a profile with %s needs %d; "+
			"name a newer release, or profile a build by that compiler", release, limit, feature, oldest)
	case p.Kind&LoopEntries != 0 && release < loopEntriesRelease:
		return 0, "", fmt.Errorf("LLVM %d would misread counters at loop entries; name release %d or later", release, loopEntriesRelease)
	default:
		return max(oldest, min(newest, limit)), warning, nil
	}
}

// hashWidths reports whether a front-end profile has hashes from before clang
// 22, which have 64 bits, and from later, which have 60. Both write raw
// version 10, so only the hashes tell. Just the digests of long functions
// differ, and 1 in 16 of the wide ones looks narrow by chance.
func (p *Profile) hashWidths() (wide, narrow bool) {
	var nWide, nNarrow int
	for i := range p.Functions {
		switch f := &p.Functions[i]; {
		case isRust(f.Name): // rustc has its own hash, whatever the version.
		case f.Hash>>60 != 0:
			nWide++
		case isDigest(f.Hash):
			nNarrow++
		}
	}
	const beyondChance = 5 // All five look narrow once in a million.
	labelled := nWide == 0 && nNarrow > 0 && p.Origin.indexedVersion() == versionNarrowHash
	return nWide > 0, labelled || nNarrow >= beyondChance+nWide/4
}

// isDigest tells an MD5 digest from the hash of a short function, which is up
// to ten 6-bit codes for kinds of statement.
func isDigest(hash uint64) bool {
	const lastCode = 32
	if hash < 1<<48 {
		return false
	}
	for ; hash != 0; hash >>= 6 {
		if code := hash & 63; code == 0 || code > lastCode {
			return true
		}
	}
	return false
}

// isRust recognizes both of rustc's manglings: _R... and _ZN...17h<16 digits>E.
func isRust(name string) bool {
	name = name[strings.LastIndexAny(name, ":;")+1:]
	const suffixSize = len("17h0123456789abcdefE")
	return strings.HasPrefix(name, "_R") ||
		strings.HasPrefix(name, "_ZN") && strings.HasPrefix(name[max(len(name)-suffixSize, 0):], "17h")
}
