package program_test

import (
	"flag"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"profsmith/internal/oracle"
	"profsmith/internal/program"
	"profsmith/sampleprof"
)

var otherBinary = flag.String("binary", "", "compare or benchmark this binary too")

func open(t testing.TB, path string, options program.Options) *program.Program {
	t.Helper()
	p, err := program.Open(path, options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { p.Close() })
	return p
}

// sourceListing has a line for each instruction: its address and its frames, innermost first.
func sourceListing(p *program.Program) string {
	var b strings.Builder
	var inner *program.Scope
	var place sampleprof.Location
	var end uint64
	for in := range p.Insts(0, math.MaxUint64) {
		fmt.Fprintf(&b, "%x:", in.Addr)
		if in.Addr >= end {
			inner, place, end = p.SourceSpan(in.Addr)
		}
		for scope, at := inner, place; scope != nil; scope, at = scope.Parent, scope.Site {
			fmt.Fprintf(&b, " %s:%d", scope.Name.Text, at.Offset)
			if at.Discriminator != 0 {
				fmt.Fprintf(&b, ".%d", at.Discriminator)
			}
			if scope.Parent != nil {
				b.WriteString(" @")
			}
		}
		b.WriteByte('\n')
	}
	return b.String()
}

// llvmSourceListing is [sourceListing] as llvm-profgen sees it.
func llvmSourceListing(t *testing.T, path string) string {
	list := func(flags ...string) []string {
		flags = append(flags, "--binary", path, "--show-disassembly-only", "--perfscript", os.DevNull, "-o", os.DevNull)
		return strings.Split(oracle.Run(t, "llvm-profgen-22", flags...), "\n")
	}
	// The frames are what the flag adds to each line.
	var b strings.Builder
	bare, located := list(), list("--show-source-locations")
	for i, line := range bare {
		addr, text, ok := strings.Cut(strings.TrimSpace(line), ":\t")
		if ok && text != "<unknown>" {
			fmt.Fprintln(&b, strings.TrimSpace(addr+": "+strings.TrimSpace(located[i][len(line):])))
		}
	}
	return b.String()
}

func TestSourcesMatchLLVM(t *testing.T) {
	calls, shapes := oracle.Source(t, "calls.c"), oracle.Source(t, "shapes.cpp")
	first, second := filepath.Join("testdata", "first.cpp"), filepath.Join("testdata", "second.cpp")
	builds := map[string][]string{
		"clang":            {"clang-22", "-O2", "-g", "-fdebug-info-for-profiling", calls},
		"clang C++":        {"clang++-22", "-O2", "-g", shapes},
		"DWARF 2":          {"gcc", "-O2", "-gdwarf-2", calls},
		"64-bit DWARF":     {"clang-22", "-O2", "-g", "-gdwarf64", "-ffunction-sections", calls},
		"GCC":              {"gcc", "-O2", "-g", calls},
		"GCC C++":          {"g++", "-O2", "-gdwarf-4", first, second},
		"GCC LTO":          {"g++", "-O2", "-g", "-flto", first, second},
		"full LTO":         {"clang++-22", "-O2", "-g", "-flto", "-fuse-ld=lld", first, second},
		"ThinLTO":          {"clang++-22", "-O2", "-g", "-flto=thin", "-fuse-ld=lld", first, second},
		"line tables only": {"clang++-22", "-O2", "-gline-tables-only", first, second},
		"folded code":      {"clang++-22", "-O2", "-g", "-ffunction-sections", "-fuse-ld=lld", "-Wl,--icf=all", first, second},
		"block sections":   {"clang-22", "-O2", "-g", "-fbasic-block-sections=all", calls},
		"Rust":             {"rustc", "-O", "-g", oracle.Source(t, "words.rs")},
		"kernel":           {"clang-22", "-O2", "-g", "-nostdlib", "-static", "-fno-pic", "-mcmodel=kernel", "-fuse-ld=lld", "-Wl,--image-base=0xffffffff81000000", filepath.Join("testdata", "kernel.c")},
		"coroutines":       {"clang++-22", "-O2", "-g", "-std=c++20", filepath.Join("testdata", "coroutine.cpp")},
		"AArch64":          {"clang-22", "-O2", "-g", "--target=aarch64-linux-gnu", "-fuse-ld=lld", "-mbranch-protection=standard", calls},
	}
	for name, command := range builds {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			compareSources(t, oracle.Build(t, command[0], command[1:]...))
		})
	}
	t.Run("Go", func(t *testing.T) {
		t.Parallel()
		path := filepath.Join(t.TempDir(), "sum")
		oracle.Run(t, "go", "build", "-o", path, filepath.Join("testdata", "sum.go"))
		compareSources(t, path)
	})
	if *otherBinary != "" {
		t.Run("other", func(t *testing.T) { compareSources(t, *otherBinary) })
	}
}

func compareSources(t *testing.T, path string) {
	p := open(t, path, program.Options{})
	got := sourceListing(p)
	if err := p.Err(); err != nil {
		t.Fatal(err)
	}
	if !strings.Contains(got, " @ ") {
		t.Error("nothing is inlined")
	}
	oracle.Equal(t, got, llvmSourceListing(t, path))
}
