package perf

import "bytes"

// A dialect is what one line of a text cannot tell about the others. It is
// learnt from the first samples.
type dialect struct {
	samples int // how many it was learnt from
	// spacedFrames says that frames are indented with spaces and not, as perf
	// does it, with a tab. They then look like samples without call stacks.
	spacedFrames bool
	// bareIDs says that a number alone before a call stack is a thread's ID
	// and not a repeat count.
	bareIDs          bool
	branches, stacks bool
	firstEvent       string // its base name
}

// sniffDialect learns from data what the blocks before, if any, left open.
func sniffDialect(data []byte, before *dialect) *dialect {
	d := new(dialect)
	if before != nil {
		*d = *before
	}
	var previous, event []byte
	var previousSpaced bool
	for pos := 0; pos < len(data) && !d.settled(); {
		start := pos
		var line []byte
		line, pos = lineAt(data, start)
		spaced := start+len(line) < len(data) && data[start+len(line)] == ' '
		text, isEvent := eventText(line)
		switch {
		case isEvent:
			event, line = text, nil
		case len(line) == 0 || line[0] == '#':
			line = nil
		case d.isFrame(line):
			if !d.stacks {
				d.stacks, d.bareIDs = true, isBareID(previous, previousSpaced && !spaced, event)
			}
			if !d.isFrame(previous) {
				d.noteSample(parseHeading(previous))
			}
		case findBranch(line) >= 0:
			_, isCount := wholeDecimal(previous)
			d.spacedFrames = findBranch(line) == skipSpace(line, 0) && !d.stacks && !isCount && isAddressLine(previous)
			d.branches, d.stacks = true, d.stacks || d.spacedFrames
		default:
			if h := parseHeading(line); h.timed || h.hasIP {
				d.noteSample(h)
			}
		}
		previous, previousSpaced = line, spaced
	}
	return d
}

// settled reports that further samples would teach nothing.
func (d *dialect) settled() bool { return d.branches || d.samples > 2000 }

func (d *dialect) noteSample(h heading) {
	if d.samples++; d.samples == 1 {
		d.firstEvent = (&Event{Name: string(h.event)}).BaseName()
	}
}

// isBareID judges the line before a call stack. perf pads an ID to five digits
// and ends it with a space; an editor may have taken that, but the last event
// then still names the process.
func isBareID(line []byte, endsInSpace bool, lastEvent []byte) bool {
	id, ok := wholeDecimal(line[skipSpace(line, 0):])
	if !ok || len(line) < minIDWidth {
		return false
	}
	var e eventLine
	e.parse(lastEvent, 0)
	return isSpace(line[0]) || endsInSpace || e.kind == mappingLine && uint64(e.mapping.PID) == id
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
	afterBlank, headingFollows := 0, false
	for end > 0 {
		start := bytes.LastIndexByte(data[:end-1], '\n') + 1
		line, _ := lineAt(data, start)
		_, isCount := wholeDecimal(line)
		_, isEvent := eventText(line)
		switch {
		case isEvent || findBranch(line) >= 0 || headingFollows && !isCount:
			return end
		case afterBlank > 0 && !isCount:
			return afterBlank
		}
		afterBlank, headingFollows = 0, false
		if len(line) == 0 {
			afterBlank = end
		} else if !d.isFrame(line) {
			h := parseHeading(line)
			headingFollows = isCount || h.timed || h.hasIP || line[0] == '#'
		}
		end = start
	}
	return 0
}
