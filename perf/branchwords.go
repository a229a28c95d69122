package perf

import (
	"encoding/binary"
	"math/bits"
)

// A branchParser reads lines of records such as 0x4005c8/0x4005dc/P/-/-/0/.
// They are nearly all of a text, so it takes the usual ones a word at a time,
// on the guess that an address differs from the one before it only in its last
// eight digits. A right guess needs no search for the end of the number.
type branchParser struct {
	pairs    *hexPairs
	from, to addressShape
}

// hexPairs maps two bytes, read as a little-endian number, to their value as
// two digits, or to -1. Valid text touches only a few cache lines of it.
type hexPairs [1 << 16]int16

func newHexPairs() *hexPairs {
	t := &hexPairs{-1}
	for n := 1; n < len(t); n *= 2 {
		copy(t[n:], t[:n])
	}
	const digits = "0123456789abcdefABCDEF"
	for _, high := range digits {
		for _, low := range digits {
			t[high|low<<8] = int16(hexDigits[high]-1)<<4 | int16(hexDigits[low]-1)
		}
	}
	return t
}

// value returns the number whose eight digits are in text, or a negative one.
func (t *hexPairs) value(text uint64) int64 {
	return int64(t[uint16(text)])<<24 | int64(t[uint16(text>>16)])<<16 | int64(t[uint16(text>>32)])<<8 | int64(t[text>>48])
}

// A window is the text from the start of a record on. Offsets into it are
// masked, which spares the bounds checks.
type window [padding]byte

func (w *window) word(at uint) uint64 { return binary.LittleEndian.Uint64(w[at&63:]) }

const eachByte = 0x0101010101010101

// An addressShape is the length of a number and its digits before the last eight.
type addressShape struct {
	digits             uint
	highMask, highText uint64
	high               uint64 // the value of highText
	// The last eight digits are the word at lowAt, shifted, and filled up with
	// zeros if there are fewer.
	lowAt, lowShift uint
	lowFill         uint64
}

func (s *addressShape) fits(w *window, at uint) bool {
	return w[(at+s.digits)&63] == '/' && w.word(at)&s.highMask == s.highText
}

func (s *addressShape) lowText(w *window, at uint) uint64 {
	return w.word(at+s.lowAt)<<(s.lowShift&63) | s.lowFill
}

// learn takes on the shape of the number at that offset, if a slash ends it.
func (s *addressShape) learn(w *window, at uint, pairs *hexPairs) bool {
	const zeros = '0' * eachByte
	n := bytesBelow('0', w.word(at), w.word(at+8))
	if n == 0 || w[(at+n)&63] != '/' {
		return false
	}
	if n <= 8 {
		*s = addressShape{digits: n, lowShift: 64 - 8*n, lowFill: zeros >> (8 * n)}
		return true
	}
	highBits := 8 * (n - 8)
	high := pairs.value(w.word(at)<<(64-highBits) | zeros>>highBits)
	if high < 0 {
		return false
	}
	mask := ^uint64(0) >> (64 - highBits)
	*s = addressShape{digits: n, highMask: mask, highText: w.word(at) & mask, high: uint64(high) << 32, lowAt: n - 8}
	return true
}

// bytesBelow returns the index of the first of the 16 bytes in two words that
// is below limit, or 16.
func bytesBelow(limit uint64, first, second uint64) uint {
	const highBits = 0x80 * eachByte
	n := uint(bits.TrailingZeros64((first-limit*eachByte)&^first&highBits)) / 8
	more := uint(bits.TrailingZeros64((second-limit*eachByte)&^second&highBits)) / 8
	return n + more&-(n/8)
}

// parseUsual appends the records from pos on while they have flags and no
// file names, and returns where it stopped.
func (p *branchParser) parseUsual(branches []Branch, text []byte, pos int) ([]Branch, int) {
	pairs := p.pairs
	_ = pairs[0] // One nil check serves the loop.
	for pos < len(text) {
		w := (*window)(text[pos : pos+padding])
		if uint16(w.word(0)) != '0'|'x'<<8 || !p.from.fits(w, 2) && !p.from.learn(w, 2, pairs) {
			break
		}
		to := 2 + p.from.digits + 3
		if uint16(w.word(to-2)) != '0'|'x'<<8 || !p.to.fits(w, to) && !p.to.learn(w, to, pairs) {
			break
		}
		fromLow, toLow := pairs.value(p.from.lowText(w, 2)), pairs.value(p.to.lowText(w, to))
		end := to + p.to.digits + 1
		end += bytesBelow(' '+1, w.word(end), w.word(end+8))
		for w[end&63] > ' ' && end < 63 { // Flags are seldom this long.
			end++
		}
		if fromLow|toLow < 0 || end >= 63 || pos+int(end) > len(text) || p.from.digits == 0 || p.to.digits == 0 {
			break
		}
		if b := (Branch{p.from.high | uint64(fromLow), p.to.high | uint64(toLow)}); b.From|b.To != 0 {
			branches = append(branches, b)
		}
		if pos += int(end) + 1; w[(end+1)&63] == ' ' {
			pos++
		}
	}
	return branches, min(pos, len(text))
}
