package correlate_test

import (
	"fmt"

	"profsmith/correlate"
	"profsmith/instrprof"
)

func ExampleOpen() {
	binaries, err := correlate.Open(correlate.Options{Paths: []string{"app", "libshapes.so"}})
	if err != nil {
		fmt.Println(err)
		return
	}
	defer binaries.Close()
	sum, err := instrprof.Merge([]instrprof.Input{{Name: "default.profraw"}}, instrprof.MergeOptions{Correlator: binaries})
	if err != nil {
		fmt.Println(err)
		return
	}
	fmt.Println(len(sum.Functions), "functions")
}
