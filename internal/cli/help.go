package cli

import (
	"flag"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
)

func writeOverview(w io.Writer) error {
	var b strings.Builder
	b.WriteString("profsmith makes, merges and compares profiles for profile-guided optimization.\n\n")
	b.WriteString("Usage: profsmith COMMAND [options]\n\nCommands:\n")
	for _, cmd := range commands() {
		fmt.Fprintf(&b, "  %-8s %s\n", cmd.name, cmd.summary)
	}
	b.WriteString(`
Example:
  perf record -b -o perf.data ./app
  profsmith gen --binary app --perfdata perf.data -o app.afdo
  clang -O2 -g -fprofile-sample-use=app.afdo app.c -o app

Run "profsmith COMMAND --help" for a command's options, and "profsmith --version" for the version.
`)
	_, err := io.WriteString(w, b.String())
	return err
}

func writeHelp(w io.Writer, cmd command, flags *flagSet) error {
	var b strings.Builder
	fmt.Fprintf(&b, "Usage: profsmith %s %s\n\n%s\n\nExamples:\n", cmd.name, cmd.usage, cmd.about)
	for _, example := range cmd.examples {
		fmt.Fprintf(&b, "  %s\n", example)
	}
	for _, s := range flags.sections {
		var entries strings.Builder
		for _, name := range s.names {
			entries.WriteString(describeFlag(flags, name))
		}
		if entries.Len() > 0 {
			fmt.Fprintf(&b, "\n%s:\n%s", s.title, entries.String())
		}
	}
	_, err := io.WriteString(w, b.String())
	return err
}

// describeFlag returns a flag's entry in the help, or "" for a hidden flag.
func describeFlag(flags *flagSet, name string) string {
	fl := flags.Lookup(name)
	valueName, usage := flag.UnquoteUsage(fl)
	if usage == "" {
		return ""
	}
	spellings := []string{dashed(name)}
	for _, alias := range slices.Sorted(maps.Keys(flags.aliases)) {
		if flags.aliases[alias] == name {
			spellings = append(spellings, dashed(alias))
		}
	}
	switch fl.DefValue {
	case "", "0", "0s", "false":
	case "true":
		usage += fmt.Sprintf(" (on by default; %s=0 turns it off)", dashed(name))
	default:
		usage += fmt.Sprintf(" (default %s)", fl.DefValue)
	}
	heading := strings.TrimSpace(strings.Join(spellings, ", ") + " " + valueName)
	return fmt.Sprintf("  %s\n      %s\n", heading, usage)
}

// dashed returns a flag's usual spelling.
func dashed(name string) string {
	if len(name) == 1 {
		return "-" + name
	}
	return "--" + name
}
