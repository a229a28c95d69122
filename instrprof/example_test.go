package instrprof_test

import (
	"bytes"
	"fmt"
	"log"

	"profsmith/instrprof"
)

func ExampleRead() {
	p, err := instrprof.Read([]byte(":ir\nmain\n1234\n2\n100\n7\n"), nil)
	if err != nil {
		log.Fatal(err)
	}
	for _, f := range p.Functions {
		fmt.Println(p.Kind, f.Name, f.Counts)
	}
	// Output: IR main [100 7]
}

func ExampleMerge() {
	// An input with only a Name is read from that file.
	load := func(use func([]byte) error) error { return use([]byte(":ir\nmain\n1234\n2\n100\n7\n")) }
	sum, err := instrprof.Merge([]instrprof.Input{
		{Name: "monday", Load: load},
		{Name: "friday", Load: load, Weight: 2},
	}, instrprof.MergeOptions{})
	if err != nil {
		log.Fatal(err)
	}
	version, _, err := sum.IndexedVersion(19) // for clang 19
	if err != nil {
		log.Fatal(err)
	}
	var profdata bytes.Buffer
	if err := sum.WriteIndexed(&profdata, version); err != nil {
		log.Fatal(err)
	}
	fmt.Println(sum.Functions[0].Counts, version)
	// Output: [300 21] 12
}

func ExampleCompare() {
	base := &instrprof.Profile{Functions: []instrprof.Function{{Name: "main", Counts: []uint64{50, 50}}}}
	test := &instrprof.Profile{Functions: []instrprof.Function{{Name: "main", Counts: []uint64{3, 1}}}}
	overlap, err := instrprof.Compare(base, test, false)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(overlap.Shared.Counts)
	// Output: 0.75
}
