package profgen_test

import (
	"bytes"
	"testing"

	"profsmith/internal/oracle"
	"profsmith/profgen"
)

func TestFleetGivesTheProfileOfOneRun(t *testing.T) {
	for name, test := range map[string]struct {
		flag   string
		stacks bool
	}{
		"lines": {byLines, false}, "line contexts": {byLines, true},
		"probes": {byProbes, false}, "probe contexts": {byProbes, true},
	} {
		t.Run(name, func(t *testing.T) {
			program := build(t, oracle.Source(t, "calls.c"), test.flag)
			binaries := open(t, program)
			var hosts []string
			for _, rounds := range []string{"3", "11", "20"} {
				hosts = append(hosts, oracle.Trace(t, oracle.TraceOptions{Stacks: test.stacks}, program, rounds).Data)
			}
			for _, opts := range []profgen.Options{profgen.DefaultOptions(), everyContext()} {
				whole, _ := generate(t, binaries, opts, hosts...)
				for _, ship := range []func(*profgen.Counts) *profgen.Counts{
					func(c *profgen.Counts) *profgen.Counts {
						var file bytes.Buffer
						check(t, c.Write(&file))
						return must(profgen.ReadCounts(&file))(t)
					},
					func(c *profgen.Counts) *profgen.Counts {
						var file bytes.Buffer
						check(t, c.WriteUnsymbolized(&file, binaries[0], profgen.TextSegment, opts))
						return must(profgen.ReadUnsymbolized(&file, binaries[0], profgen.TextSegment))(t)
					},
				} {
					var rack, fleet profgen.Counts
					check(t, rack.Add(ship(count(t, binaries, hosts[2]))))
					check(t, rack.Add(ship(count(t, binaries, hosts[0]))))
					check(t, fleet.Add(ship(count(t, binaries, hosts[1]))))
					check(t, fleet.Add(ship(&rack)))
					summed, _, err := profgen.Symbolize(binaries, &fleet, opts)
					check(t, err)
					oracle.Equal(t, text(t, summed), text(t, whole))
				}
			}
		})
	}
}

func TestBuildsAreNotMixed(t *testing.T) {
	for _, buildID := range []string{"-Wl,--build-id", "-Wl,--build-id=none"} {
		source := oracle.Source(t, "calls.c")
		one, other := build(t, source, byLines, buildID), build(t, source, byLines, buildID, "-O1")
		recording := oracle.Trace(t, oracle.TraceOptions{}, one, "3").Data
		counts := count(t, open(t, one), recording)

		wantError(t, counts.Add(count(t, open(t, other), oracle.Trace(t, oracle.TraceOptions{}, other, "3").Data)), "cannot be added")
		_, _, err := profgen.Symbolize(open(t, other), counts, profgen.DefaultOptions())
		wantError(t, err, "give the build that was recorded")

		var file bytes.Buffer
		check(t, counts.WriteUnsymbolized(&file, open(t, one)[0], profgen.TextSegment, profgen.DefaultOptions()))
		_, err = profgen.ReadUnsymbolized(bytes.NewReader(file.Bytes()), open(t, other)[0], profgen.TextSegment)
		wantError(t, err, "do not fit the code")
		_, err = profgen.ReadUnsymbolized(&file, open(t, one)[0], profgen.NoBase)
		wantError(t, err, "--use-offset")

		_, _, err = profgen.Generate(t.Context(), open(t, other), recordings(recording), profgen.DefaultOptions())
		wantError(t, err, "build")
	}
}
