// Profsmith makes, merges, converts and compares the profiles that
// profile-guided optimization reads. Run "profsmith --help" for its commands.
package main

import (
	"os"

	"profsmith/internal/cli"
)

func main() {
	prepareHeap()
	os.Exit(cli.Main(os.Args, os.Stdin, os.Stdout, os.Stderr))
}
