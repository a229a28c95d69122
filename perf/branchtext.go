package perf

import "bytes"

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
// bytes of spare capacity. A bad record ends the line, and gives false.
func (p *branchParser) parse(branches []Branch, text []byte) ([]Branch, bool) {
	for pos := 0; ; {
		branches, pos = p.parseUsual(branches, text, pos)
		if pos = skipSpace(text, pos); pos == len(text) {
			return branches, true
		}
		b, n, _ := parseRecord(text[pos:])
		if n == 0 { // Other fields may follow the branches.
			return branches, text[pos] != '0' && findBranch(text[pos:]) < 0
		}
		if pos += n; b.From|b.To != 0 {
			branches = append(branches, b)
		}
	}
}

// endsInWholeRecord tells a last line that only lacks its line end from one
// that was cut off: its last record has as many flags as its first.
func endsInWholeRecord(line []byte) bool {
	pos := findBranch(line)
	if pos < 0 {
		return false
	}
	_, n, first := parseRecord(line[pos:])
	last := first
	for n > 0 {
		if pos = skipSpace(line, pos+n); pos == len(line) || line[pos] != '0' {
			return last >= first
		}
		_, n, last = parseRecord(line[pos:])
	}
	return false
}

// parseRecord reads a record of any form and returns its length, or 0, and its
// number of flags. With the dso field each address has a file after it.
func parseRecord(text []byte) (b Branch, n, flags int) {
	s := scanner{rest: text}
	if s.expect("0x"); s.failed {
		return b, 0, 0
	}
	if b.From = s.hex(""); s.accept("(") {
		s.until(")/0x")
	} else {
		s.expect("/0x")
	}
	if b.To = s.hex(""); s.accept("(") {
		s.until(")/")
		flags++
	}
	end := 0
	for ; end < len(s.rest) && !isSpace(s.rest[end]); end++ {
		if s.rest[end] == '/' {
			flags++
		} else if flags == 0 {
			s.failed = true
		}
	}
	if s.failed {
		return Branch{}, 0, 0
	}
	return b, len(text) - len(s.rest) + end, flags
}
