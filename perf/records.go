package perf

import (
	"encoding/binary"
	"fmt"

	"profsmith/internal/wire"
)

// recordHeader decodes the first recordHeaderSize bytes of a record.
func recordHeader(b []byte) (kind uint32, misc uint16, size int) {
	word := binary.LittleEndian.Uint64(b)
	return uint32(word), uint16(word >> 32), int(word >> 48)
}

// payloadSize returns how many bytes follow a record without counting in its size.
func payloadSize(kind uint32, body []byte) uint64 {
	switch {
	case kind == recordAuxtrace && len(body) >= 8:
		return binary.LittleEndian.Uint64(body)
	case kind == recordTracingData && len(body) >= 4:
		return uint64(binary.LittleEndian.Uint32(body))
	}
	return 0
}

// readRecord handles a record at offset that is not a sample, and passes over
// types that it does not know.
func (r *dataReader) readRecord(kind uint32, misc uint16, body []byte, offset int64) error {
	c := wire.New(body, offset+recordHeaderSize)
	var time uint64
	if kind < recordAttr {
		time = r.table.recordTime(body, offset)
	}
	switch kind {
	case recordMmap, recordMmap2:
		r.mapping = readMapping(&c, kind, misc)
		if r.mapping.Time = time; c.Err() == nil && !isGuest(misc) {
			r.backlog.saw(time)
			r.handler.Mapping(&r.mapping)
		}
	case recordComm, recordFork:
		r.task = readTask(&c, kind, misc)
		if r.task.Time = time; c.Err() == nil {
			r.backlog.saw(time)
			r.handler.Task(&r.task)
		}
	case recordLost:
		c.U64() // the event
		r.lost += c.U64()
	case recordLostSamples:
		if misc&miscFilteredSamples == 0 {
			r.lostSamples += c.U64()
		}
	case recordFinishedRound:
		r.backlog.endRound()
	case recordAttr:
		peek := c
		peek.U32() // the event's type
		a := readAttr(&c, max(uint64(peek.U32()), minAttrSize))
		a.ids = readIDs(&c, uint64(c.Len()/8))
		r.addAttr(&c, a)
	case recordEventUpdate:
		r.readEventUpdate(&c)
	case recordFeature:
		r.readFeature(c.U64(), &c)
	case recordBuildID:
		r.readBuildID(misc, &c)
	case recordAuxtraceInfo:
		r.traceKind = traceName(c.U32())
	case recordAuxtrace:
		r.summary.HardwareTrace = r.traceKind
	case recordCompressed, recordCompressed2:
		c.Failf("a compressed record is in a recording that is not marked as compressed")
	}
	return c.Err()
}

func readMapping(c *wire.Cursor, kind uint32, misc uint16) Mapping {
	m := Mapping{PID: int32(c.U32()), TID: int32(c.U32()), Start: c.U64(), Size: c.U64(), Offset: c.U64()}
	m.Executable = misc&miscMmapData == 0
	if kind == recordMmap2 {
		file := c.Bytes(24) // device and inode, or a build ID
		if misc&miscMmapBuildID != 0 && file != nil {
			m.BuildID = file[4:][:min(file[0], maxBuildIDSize)]
		}
		// perf leaves the protection of the kernel's mappings at 0.
		m.Executable = c.U32()&protExec != 0 || m.PID == NoID
		c.U32() // flags
	}
	m.Path = untilNUL(c.Rest())
	return m
}

func readTask(c *wire.Cursor, kind uint32, misc uint16) Task {
	if kind == recordComm {
		t := Task{PID: int32(c.U32()), TID: int32(c.U32()), Name: untilNUL(c.Rest()), Parent: NoID}
		if misc&miscCommExec == 0 {
			t.Parent = t.PID
		}
		return t
	}
	t := Task{PID: int32(c.U32()), Parent: int32(c.U32()), TID: int32(c.U32())}
	if misc&miscForkExec != 0 {
		t.Parent = t.PID // Its own mappings are made up too, so it inherits none.
	}
	return t
}

func traceName(kind uint32) string {
	names := []string{1: "Intel PT", 2: "Intel BTS", 3: "Arm CoreSight", 4: "Arm SPE"}
	if int64(kind) < int64(len(names)) && names[kind] != "" {
		return names[kind]
	}
	return fmt.Sprintf("type %d hardware", kind)
}
