package perf

import "bytes"

// A dialect is what one line of a text cannot tell about the others. It is
// learnt from the text's first block.
type dialect struct {
	// spacedFrames says that frames are indented with spaces and not, as perf
	// does it, with a tab. They then look like samples without call stacks.
	spacedFrames bool
	// bareIDs says that a number alone before a call stack is a thread's ID
	// and not a repeat count.
	bareIDs          bool
	branches, stacks bool
	firstEvent       string // its base name
}

func sniffDialect(data []byte) dialect {
	var d dialect
	var previous []byte
	var previousSpaced, sampled bool
	pid := NoID
	for pos := 0; pos < len(data); {
		start := pos
		var line []byte
		line, pos = lineAt(data, start)
		spaced := start+len(line) < len(data) && data[start+len(line)] == ' '
		if text, ok := eventText(line); ok {
			var e eventLine
			if e.parse(text, 0); e.kind == mappingLine {
				pid = e.mapping.PID
			}
		} else if d.isFrame(line) {
			d.stacks = true
			// perf ends the ID with a space, and pads one of under five digits.
			if n, ok := wholeDecimal(previous[skipSpace(previous, 0):]); ok && !sampled {
				d.bareIDs = isSpace(previous[0]) || len(previous) >= 5 && (previousSpaced && !spaced || n == uint64(pid))
			}
			sampled = true
		} else if at := findBranch(line); at >= 0 && line[0] != '#' {
			d.branches = true
			if _, isCount := wholeDecimal(previous); at == skipSpace(line, 0) && !d.stacks && !isCount && isAddressLine(previous) {
				d.spacedFrames, d.stacks = true, true
			}
			break
		} else if h := parseHeading(line); d.firstEvent == "" && (h.timed || h.hasIP) {
			d.firstEvent = (&Event{Name: string(h.event)}).BaseName()
		}
		previous, previousSpaced = line, spaced
	}
	return d
}

// isAddressLine reports whether the line's first word is an address, and no
// branch record follows.
func isAddressLine(line []byte) bool {
	_, _, ok := parseFrame(line)
	return ok && findBranch(line) < 0 && !parseHeading(line).timed
}

// isFrame reports whether the line belongs to a call stack.
func (d *dialect) isFrame(line []byte) bool {
	if len(line) == 0 || line[0] != '\t' && !d.spacedFrames {
		return false
	}
	_, isCount := wholeDecimal(line)
	return !isCount && isAddressLine(line)
}

// lastSampleStart returns the last place at which data can be cut without
// parting the lines of a sample, or 0.
func (d *dialect) lastSampleStart(data []byte) int {
	end := bytes.LastIndexByte(data, '\n') + 1
	blankFollows, headingFollows := false, false
	for end > 0 {
		start := bytes.LastIndexByte(data[:end-1], '\n') + 1
		line, _ := lineAt(data, start)
		_, isCount := wholeDecimal(line)
		_, isEvent := eventText(line)
		if isEvent || findBranch(line) >= 0 || headingFollows && !isCount || blankFollows && len(line) == 0 {
			return end
		}
		blankFollows, headingFollows = len(line) == 0, false
		if !blankFollows && !d.isFrame(line) {
			h := parseHeading(line)
			headingFollows = isCount || h.timed || h.hasIP || h.tid != NoID || line[0] == '#'
		}
		end = start
	}
	return 0
}
