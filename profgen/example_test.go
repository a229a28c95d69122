package profgen_test

import (
	"context"
	"fmt"
	"log"

	"profsmith/profgen"
)

func ExampleGenerate() {
	binary, err := profgen.Open("../examples/app", profgen.BinaryOptions{})
	if err != nil {
		log.Fatal(err)
	}
	defer binary.Close()

	recordings := []profgen.Recording{{Path: "../examples/perf.data"}}
	profile, report, err := profgen.Generate(context.Background(), []*profgen.Binary{binary}, recordings, profgen.DefaultOptions())
	if err != nil {
		fmt.Println(err)
		return
	}
	fmt.Println("the hottest function is", profile.Sorted()[0].Name)
	fmt.Println("warnings:", report.Warnings)
	// Output:
	// the hottest function is run
	// warnings: []
}

// Each host counts its own recording, and only the counts travel.
func ExampleCounts() {
	binary, err := profgen.Open("../examples/app", profgen.BinaryOptions{})
	if err != nil {
		log.Fatal(err)
	}
	defer binary.Close()
	binaries, opts := []*profgen.Binary{binary}, profgen.DefaultOptions()

	var fleet profgen.Counts
	for _, path := range []string{"../examples/perf.data", "../examples/perf.data"} {
		host, _, err := profgen.Count(context.Background(), binaries, []profgen.Recording{{Path: path}}, opts)
		if err == nil {
			err = fleet.Add(host)
		}
		if err != nil {
			fmt.Println(err)
			return
		}
	}
	profile, _, err := profgen.Symbolize(binaries, &fleet, opts)
	if err != nil {
		fmt.Println(err)
		return
	}
	fmt.Println("the hottest function is", profile.Sorted()[0].Name)
	// Output: the hottest function is run
}
