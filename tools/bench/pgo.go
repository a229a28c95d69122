package main

import (
	"fmt"
	"log"
	"strconv"
)

// timedRounds make mixed.cpp run for a second or two.
const timedRounds = 300

func pgoPart() part {
	return part{
		name:    "pgo",
		caption: "The run time of `mixed.cpp`, built by clang 22 with each kind of profile:",
		columns: []string{"Profile", "Run time", "Change"},
		rows:    []row{{"mixed.cpp", measurePGO}},
	}
}

func measurePGO(b *bench) [][]string {
	lines, probes := b.prepare("line"), b.prepare("probe")
	trainingRounds := b.trainingRounds(lines, timedRounds)
	gen := func(program, recording string) string {
		b.Run(b.ours(job{binary: program, inputs: []string{recording}}, "sample.prof")...)
		return "-fprofile-sample-use=sample.prof"
	}
	record := func(program string, recorder ...string) string {
		b.Run(append(recorder, "-o", "perf.data", "--", program, trainingRounds)...)
		return gen(program, "perf.data")
	}
	variants := []struct {
		label string
		train func() (compilerFlags []string)
	}{
		{"none", func() []string { return []string{forLines} }},
		{"every branch of a short run, by lines", func() []string {
			return []string{forLines, gen(lines, b.workloads.Path("line.data"))}
		}},
		{"`record`, by lines", func() []string {
			return []string{forLines, record(lines, b.profsmith, "record")}
		}},
		{"`record -g`, by probes with contexts", func() []string {
			return []string{forProbes, record(probes, b.profsmith, "record", "-g")}
		}},
		{"plain samples, by lines", func() []string {
			return []string{forLines, record(lines, plainRecorder()...)}
		}},
		{"instrumented", func() []string {
			b.compileMixed("instrumented", "-fprofile-generate")
			b.With("LLVM_PROFILE_FILE=mixed.profraw").Run("./instrumented", trainingRounds)
			b.Run(b.ours(job{inputs: []string{"mixed.profraw"}, instrumented: true}, "instr.prof")...)
			return []string{"-fprofile-use=instr.prof"}
		}},
	}

	var commands [][]string
	for i, v := range variants {
		log.Print("building with the profile: ", v.label)
		program := b.Path("mixed-" + strconv.Itoa(i))
		b.compileMixed(program, append(v.train(), "-fomit-frame-pointer")...) // Only recording needs them.
		if b.Run(program, "3") != b.Run(lines, "3") {
			b.Check(fmt.Errorf("the program's result changed with the profile: %s", v.label))
		}
		commands = append(commands, []string{program, strconv.Itoa(timedRounds)})
	}
	var table [][]string
	costs := b.measure(commands...)
	for i, c := range costs {
		table = append(table, []string{variants[i].label, c.time(), change(costs[0], c)})
	}
	return table
}
