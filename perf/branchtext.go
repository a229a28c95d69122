package perf

import "bytes"

// A recordsEnd is how the branch records of a line end.
type recordsEnd int

const (
	wholeRecord recordsEnd = iota
	// shortRecord lacks the flags that the one before it has.
	shortRecord
	badRecord
)

// findBranch returns the position of the line's first branch record, or -1.
func findBranch(line []byte) int {
	for pos := 0; ; pos++ {
		i := bytes.IndexByte(line[pos:], 'x')
		if i < 0 {
			return -1
		}
		pos += i
		if pos == 0 || line[pos-1] != '0' || pos > 1 && !isSpace(line[pos-2]) {
			continue
		}
		_, n := leadingHex(line[pos+1:])
		if end := pos + 1 + n; n > 0 && end < len(line) && (line[end] == '/' || line[end] == '(') {
			return pos - 1
		}
	}
}

// parse appends the records at the start of text, which must have [padding]
// bytes of spare capacity. A bad record ends the line.
func (p *branchParser) parse(branches []Branch, text []byte) ([]Branch, recordsEnd) {
	flagged := false
	for pos := 0; ; {
		from := pos
		if branches, pos = p.parseUsual(branches, text, pos); pos > from {
			flagged = true
		}
		if pos = skipSpace(text, pos); pos >= len(text) {
			return branches, wholeRecord
		}
		b, n, hasFlags := parseRecord(text[pos:])
		switch {
		case n == 0 && (text[pos] == '0' || findBranch(text[pos:]) >= 0):
			return branches, badRecord
		case n == 0: // Other fields follow the branches.
			return branches, wholeRecord
		case b.From|b.To != 0:
			branches = append(branches, b)
		}
		if pos += n; pos == len(text) && flagged && !hasFlags {
			return branches, shortRecord
		}
		flagged = hasFlags
	}
}

// parseRecord reads a record of any form and returns its length, or 0. With the
// dso field each address has a file after it, in brackets.
func parseRecord(text []byte) (b Branch, n int, hasFlags bool) {
	s := scanner{rest: text}
	var fromDigits, toDigits int
	s.expect("0x")
	b.From, fromDigits = leadingHex(s.rest)
	if s.rest = s.rest[fromDigits:]; s.accept("(") {
		s.until(")/0x")
	} else {
		s.expect("/0x")
	}
	b.To, toDigits = leadingHex(s.rest)
	if s.rest = s.rest[toDigits:]; s.accept("(") {
		s.until(")/")
		hasFlags = true
	} else {
		hasFlags = s.accept("/")
	}
	flags := 0
	for flags < len(s.rest) && !isSpace(s.rest[flags]) {
		flags++
	}
	if s.failed || fromDigits == 0 || toDigits == 0 || flags > 0 && !hasFlags {
		return Branch{}, 0, false
	}
	return b, len(text) - len(s.rest) + flags, hasFlags
}
