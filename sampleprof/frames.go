package sampleprof

import (
	"bytes"
	"errors"
	"math"
)

const frameSeparator = " @ "

// FormatContext returns a calling context as text profiles have it between
// brackets, such as "main:3.1 @ leaf". Without callers that is the leaf's name.
func FormatContext(callers []Frame, leaf Name) string {
	return string(appendContext(nil, callers, leaf))
}

func appendContext(b []byte, callers []Frame, leaf Name) []byte {
	for i := range callers {
		frame := &callers[i]
		b = append(frame.appendTo(append(frame.Name.appendTo(b), ':')), frameSeparator...)
	}
	return leaf.appendTo(b)
}

// HasContext reports whether f is the profile of leaf under just these callers.
func (f *Function) HasContext(callers []Frame, leaf Name) bool {
	return f.Name.GUID == leaf.GUID && len(f.Callers) == len(callers) && commonFrames(f.Callers, callers) == len(callers)
}

// commonFrames returns the number of frames that a and b both begin with.
func commonFrames(a, b []Frame) (n int) {
	for n < len(a) && n < len(b) && a[n].Name.GUID == b[n].Name.GUID && a[n].Location == b[n].Location {
		n++
	}
	return n
}

// ParseContext is the inverse of [FormatContext].
func ParseContext(text string) (callers []Frame, leaf Name, err error) {
	return parseContext([]byte(text),
		func(n int) []Frame { return make([]Frame, n) },
		func(name []byte) Name { return ParseName(string(name)) })
}

var errNamelessFrame = errors.New(`a frame of the context has no name; write contexts like "main:3.1 @ leaf"`)

func parseContext(text []byte, allocate func(int) []Frame, name func([]byte) Name) (callers []Frame, leaf Name, err error) {
	if n := bytes.Count(text, []byte(frameSeparator)); n > 0 {
		callers = allocate(n)
	}
	for i := 0; ; i++ {
		var (
			frame []byte
			at    Location
		)
		frame, text, _ = bytes.Cut(text, []byte(frameSeparator))
		if before, after, ok := cutLast(frame); ok {
			if at, ok = parseLocation(after); ok {
				frame = before
			}
		}
		if len(frame) == 0 {
			return nil, Name{}, errNamelessFrame
		}
		if i == len(callers) {
			return callers, name(frame), nil
		}
		callers[i] = Frame{name(frame), at}
	}
}

// cutLast cuts text at its last colon.
func cutLast(text []byte) (before, after []byte, found bool) {
	i := bytes.LastIndexByte(text, ':')
	if i < 0 {
		return text, nil, false
	}
	return text[:i], text[i+1:], true
}

// parseLocation parses "offset" or "offset.discriminator".
func parseLocation(text []byte) (Location, bool) {
	offset, rest, ok := cutDecimal(text)
	var discriminator uint64
	if ok && len(rest) > 0 && rest[0] == '.' {
		discriminator, rest, ok = cutDecimal(rest[1:])
	}
	if !ok || len(rest) > 0 || offset|discriminator > math.MaxUint32 {
		return Location{}, false
	}
	return Location{uint32(offset), uint32(discriminator)}, true
}

// cutDecimal parses the digits that text begins with.
func cutDecimal(text []byte) (v uint64, rest []byte, ok bool) {
	n := 0
	for ; n < len(text) && isDigit(text[n]); n++ {
		digit := uint64(text[n] - '0')
		if v >= math.MaxUint64/10 && (v > math.MaxUint64/10 || digit > math.MaxUint64%10) {
			return 0, text, false
		}
		v = v*10 + digit
	}
	return v, text[n:], n > 0
}

func parseDecimal(text []byte) (uint64, bool) {
	v, rest, ok := cutDecimal(text)
	return v, ok && len(rest) == 0
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }
