package perf

import (
	"bytes"
	"math"
)

// A heading is what perf script prints of a sample before its call stack or
// its branches. Any of the fields may be missing:
//
//	comm pid/tid [cpu] misc time: period event: addr ip symbol (dso)
type heading struct {
	pid, tid int32
	timed    bool
	event    []byte
	ip       uint64
	hasIP    bool
}

// perf right-aligns numbers in columns, whose widths, with the space before
// them, tell fields apart where nothing else does.
const (
	minIDWidth, maxIDWidth = 5, 8
	addressWidth           = 17
)

// A word is a run of text and its width with the white space before it.
type word struct {
	text  []byte
	width int
}

func parseHeading(text []byte) heading {
	var storage [24]word
	words := storage[:0]
	for end := 0; len(words) < cap(words); {
		start := skipSpace(text, end)
		if start == len(text) {
			break
		}
		from := end
		for end = start; end < len(text) && !isSpace(text[end]); {
			end++
		}
		words = append(words, word{text[start:end], end - from})
	}

	h := heading{pid: NoID, tid: NoID}
	for i := len(words) - 1; i >= 0 && !h.hasIP; i-- {
		if words[i].width >= addressWidth {
			if h.ip, h.hasIP = wholeHex(words[i].text); h.hasIP {
				words = words[:i]
			}
		}
	}
	rest := h.readLabels(words)
	// Text that lost its columns has the address first after the labels.
	if labelled := len(rest) < len(words); !h.hasIP && len(rest) > 0 && (labelled || len(rest) == 1) {
		const minDigits = 3
		digits := bytes.TrimPrefix(rest[0].text, []byte("0x"))
		if ip, ok := wholeHex(digits); ok && len(digits) >= minDigits && (h.timed || h.event != nil || h.pid != NoID || !labelled) {
			h.ip, h.hasIP = ip, true
		}
	}
	return h
}

// readLabels reads the IDs, time and event, and returns the words after them.
func (h *heading) readLabels(words []word) (rest []word) {
	rest = words
	number, placed := NoID, false // placed: the IDs lie behind
	for i, w := range words {
		last := len(w.text) - 1
		n, digits := leadingDecimal(w.text)
		switch {
		case digits == len(w.text):
			if n > math.MaxInt32 || placed {
				continue
			}
			number = int32(n)
			if w.width < minIDWidth || w.width > maxIDWidth || len(words) == 1 && !h.hasIP {
				continue
			}
			h.tid = number
		case digits > 0 && w.text[digits] == '/' && !placed:
			tid, ok := wholeDecimal(w.text[digits+1:])
			if !ok {
				continue
			}
			h.pid, h.tid, placed = int32(n), int32(tid), true
		case digits > 0 && w.text[digits] == '.' && last-digits > 3 && w.text[last] == ':', isCPU(w.text):
			if !placed {
				h.tid, placed = number, true
			}
			h.timed = h.timed || w.text[last] == ':'
		case w.text[last] == ':' && last > 0 && digits == 0 && (placed || !labelFollows(words[i+1:])):
			h.event = w.text[:last]
			return words[i+1:]
		default:
			continue
		}
		rest = words[i+1:]
	}
	return rest
}

func isCPU(text []byte) bool {
	_, n := leadingDecimal(text[1:])
	return text[0] == '[' && n >= 3 && n == len(text)-2 && text[n+1] == ']'
}

// labelFollows tells a command name that ends in a colon, as "postgres:" does,
// from an event.
func labelFollows(words []word) bool {
	for _, w := range words {
		if w.text[len(w.text)-1] == ':' {
			return true
		}
	}
	return false
}

// parseFrame reads a line of a call stack, "address [symbol] [(file)]".
func parseFrame(line []byte) (address uint64, rest []byte, ok bool) {
	start := skipSpace(line, 0)
	address, n := leadingHex(line[start:])
	rest = line[start+n:]
	return address, rest, n > 0 && (len(rest) == 0 || isSpace(rest[0]))
}

// frameFile returns the file in what follows a frame's address, or nil.
func frameFile(rest []byte) []byte {
	if len(rest) == 0 || rest[len(rest)-1] != ')' {
		return nil
	}
	i := max(bytes.LastIndex(rest, []byte(" (/")), bytes.LastIndex(rest, []byte(" ([")))
	if i < 0 {
		i = bytes.LastIndex(rest, []byte(" ("))
	}
	if i < 0 {
		return nil
	}
	return rest[i+len(" (") : len(rest)-1]
}
