package sampleprof_test

import (
	"fmt"
	"log"
	"os"
	"strings"

	"profsmith/sampleprof"
)

func ExampleRead() {
	p, err := sampleprof.Read(strings.NewReader("parse:40:2\n 1: 40\nmain:90:1\n 3: 90 parse:2\n"))
	if err != nil {
		log.Fatal(err)
	}
	for _, f := range p.Sorted() {
		fmt.Println(f.Name, f.Total)
	}
	// Output:
	// main 90
	// parse 40
}

func ExampleMerger() {
	var merger sampleprof.Merger
	for text, weight := range map[string]uint64{"main:10:1\n 1: 10\n": 1, "main:5:1\n 2: 5\n": 3} {
		p, err := sampleprof.Decode([]byte(text))
		if err != nil {
			log.Fatal(err)
		}
		if err := merger.Add(p, weight); err != nil {
			log.Fatal(err)
		}
	}
	sum, err := merger.Profile()
	if err != nil {
		log.Fatal(err)
	}
	if err := sum.Write(os.Stdout, sampleprof.WriteOptions{Format: sampleprof.Text}); err != nil {
		log.Fatal(err)
	}
	// Output:
	// main:25:4
	//  1: 10
	//  2: 15
}

// Load reads just the contexts of parse, and those of what it calls.
func ExampleFile_Load() {
	file, err := sampleprof.Open("testdata/contexts.afdo")
	if err != nil {
		log.Fatal(err)
	}
	p, err := file.Load(sampleprof.NewName("parse"))
	if err != nil {
		log.Fatal(err)
	}
	if err := file.Close(); err != nil {
		log.Fatal(err)
	}
	for _, f := range p.Sorted() {
		fmt.Println(sampleprof.FormatContext(f.Callers, f.Name), f.Total)
	}
	// Output:
	// main:1 @ parse 80
	// main:1 @ parse:2 @ next 70
	// parse 5
}

// Promoting a context adds it to its function's base profile, as a compiler
// does when it decides against inlining.
func ExampleContext_Promote() {
	p, err := sampleprof.ReadFile("testdata/contexts.txt")
	if err != nil {
		log.Fatal(err)
	}
	root := sampleprof.NewContextTree(p.Functions)
	main := root.Child(sampleprof.Location{}, sampleprof.NewName("main"))
	base := root.Promote(main.Child(sampleprof.Location{Offset: 1}, sampleprof.NewName("parse")))
	fmt.Println(base.Name, base.Function.Total)
	for c := range base.All() {
		fmt.Println(sampleprof.FormatContext(c.Callers(-1), c.Name), c.Function.Total)
	}
	// Output:
	// parse 85
	// parse:2 @ next 70
}
