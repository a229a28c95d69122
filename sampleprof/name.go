package sampleprof

import (
	"cmp"
	"crypto/md5"
	"encoding/binary"
	"strconv"
)

// A GUID identifies a name: the first 8 bytes of its MD5, read little-endian.
type GUID uint64

// A Name is the name of a function or vtable. Two names are the same if their
// GUIDs are; Text is empty where a profile held only the hash.
type Name struct {
	Text string
	GUID GUID
}

// NewName returns text with its GUID.
func NewName(text string) Name {
	sum := md5.Sum([]byte(text))
	return Name{Text: text, GUID: GUID(binary.LittleEndian.Uint64(sum[:]))}
}

// String returns the text or, lacking one, the GUID in decimal.
func (n Name) String() string {
	if n.Text == "" {
		return strconv.FormatUint(uint64(n.GUID), 10)
	}
	return n.Text
}

// Compare orders names as profiles list them: hashes by number, then texts bytewise.
func (n Name) Compare(other Name) int {
	if n.Text == "" && other.Text == "" {
		return cmp.Compare(n.GUID, other.GUID)
	}
	return cmp.Compare(n.Text, other.Text)
}

// learn takes the text of same, a name with n's GUID, if n has none.
func (n *Name) learn(same Name) {
	if n.Text == "" {
		n.Text = same.Text
	}
}

// Hashed reports whether only the name's GUID is known.
func (n Name) Hashed() bool {
	const ofEmptyText = 0x04b2008fd98c1dd4
	return n.Text == "" && n.GUID != ofEmptyText
}

// appendTo appends what [Name.String] returns.
func (n Name) appendTo(b []byte) []byte {
	if n.Text == "" {
		return strconv.AppendUint(b, uint64(n.GUID), 10)
	}
	return append(b, n.Text...)
}
