package e2e

import (
	"math/rand/v2"
	"strings"
	"testing"

	"profsmith/internal/oracle"
	"profsmith/internal/perftest"
	"profsmith/perf"
)

// spreadOverProcesses rewrites a recording as three processes at different
// addresses, which share its samples.
func spreadOverProcesses(t *testing.T, path string) perftest.Recording {
	const processes, apart = 3, 1 << 40
	r := perftest.Recording{Events: []perftest.Event{{Name: "branches:u", Branches: true, Stacks: true}}}
	_, err := perf.NewDecoder(1).Read(t.Context(), strings.NewReader(oracle.Read(t, path)), perf.Handler{
		Mapping: func(m *perf.Mapping) {
			for i := range uint64(processes) {
				r.Records = append(r.Records, perftest.Mmap{
					Time: 1, PID: int32(i + 1), Start: m.Start + i*apart, Size: m.Size, Offset: m.Offset, Path: string(m.Path) + " (deleted)",
				})
			}
		},
		Sample: func(_ int, s *perf.Sample) {
			i := uint64(len(r.Records) % processes)
			moved := perftest.Sample{Time: 2, PID: int32(i + 1), TID: int32(i + 1), IP: s.IP + i*apart}
			for _, frame := range s.Stack {
				moved.Stack = append(moved.Stack, frame+i*apart)
			}
			for _, b := range s.Branches {
				moved.Branches = append(moved.Branches, b.From+i*apart, b.To+i*apart)
			}
			r.Records = append(r.Records, moved)
		},
	})
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func TestAwkwardRecordingsGiveTheCleanProfile(t *testing.T) {
	program := oracle.Build(t, "clang-22", "-O2", "-g", "-fno-omit-frame-pointer", oracle.Source(t, "calls.c"))
	clean := oracle.Trace(t, oracle.TraceOptions{Stacks: true, Period: 5003}, program)
	profileOf := func(t *testing.T, recording string) string {
		return oracle.Run(t, oracle.Profsmith(t), "gen", "--binary", program, "--perfdata", recording, "--format=text", "-o", "-")
	}
	want := profileOf(t, clean.Script)

	r := spreadOverProcesses(t, clean.Data)
	forms := map[string][]byte{
		"text of three processes": r.Script(true),
		"text without their IDs":  r.Script(false),
		"perf's own text":         []byte(oracle.Run(t, "perf", "script", "--show-mmap-events", "--no-inline", "-F", "+brstack", "-i", clean.Data)),
	}
	rand.New(rand.NewPCG(1, 2)).Shuffle(len(r.Records), func(i, j int) { r.Records[i], r.Records[j] = r.Records[j], r.Records[i] })
	forms["shuffled compressed pipe"] = r.Data(perftest.Form{Pipe: true, Compressed: 83, Extras: true})
	forms["shuffled and unfinished"] = r.Data(perftest.Form{Killed: true})
	for name, data := range forms {
		t.Run(name, func(t *testing.T) { oracle.Equal(t, profileOf(t, oracle.Write(t, "recording", string(data))), want) })
	}
}
