package cli

import (
	"bytes"
	"debug/elf"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"profsmith/internal/mapfile"
	"profsmith/internal/parallel"
	"profsmith/internal/textfile"
)

// An input is a profile that the user has named.
type input struct {
	path   string // "-" is standard input
	weight uint64
	// piped holds all of an input that can be read only once. It is nil for a file.
	piped []byte
}

// newInput reads the input at once if it is standard input, a pipe or a device.
func (c *console) newInput(path string, weight uint64) (in input, err error) {
	in = input{path: path, weight: weight}
	if path == "-" {
		in.piped, err = io.ReadAll(c.stdin)
		return in, err
	}
	info, err := os.Stat(path)
	switch {
	case err != nil: // Reading it will say so, at a time when it may be skipped.
		return in, nil //nolint:nilerr // See above.
	case info.IsDir():
		return in, fmt.Errorf("%s is a directory; name a profile in it", path)
	case !info.Mode().IsRegular():
		in.piped, err = os.ReadFile(path)
	}
	return in, err
}

// name is how messages refer to the input.
func (in input) name() string {
	if in.path == "-" {
		return "standard input"
	}
	return in.path
}

// withData calls use with the input's bytes, which are valid until it returns.
func (in input) withData(use func(data []byte) error) error {
	if in.piped != nil {
		return use(in.piped)
	}
	file, err := mapfile.Open(in.path)
	if err != nil {
		return err
	}
	defer file.Close()
	return use(file.Bytes())
}

// read is [input.withData] for a profile of a certain kind.
func (in input) read(kind profileKind, use func(data []byte) error) error {
	return in.withData(func(data []byte) error {
		if err := checkKind(in, data, kind); err != nil {
			return err
		}
		return use(data)
	})
}

func (in input) kind() (kind profileKind) {
	_ = in.withData(func(data []byte) error { // An unreadable input has no kind.
		kind = detectKind(data)
		return nil
	})
	return kind
}

func isELF(data []byte) bool { return bytes.HasPrefix(data, []byte(elf.ELFMAG)) }

// isProgram reports whether path is a regular file in ELF format.
func isProgram(path string) (found bool) {
	if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
		_ = input{path: path}.withData(func(data []byte) error { // An unreadable file is no program.
			found = isELF(data)
			return nil
		})
	}
	return found
}

// spareProgram fails if output names a program, which is a slip beside --binary.
func spareProgram(output string) error {
	if output != "-" && isProgram(output) {
		return fmt.Errorf("the output would replace the program %s; name another file", output)
	}
	return nil
}

// parseWeighted parses "WEIGHT,PATH".
func parseWeighted(entry string) (input, error) {
	weightText, path, _ := strings.Cut(entry, ",")
	weight, err := strconv.ParseUint(strings.TrimSpace(weightText), 10, 64)
	if path = strings.TrimSpace(path); err != nil || weight == 0 || path == "" {
		return input{}, fmt.Errorf("%q is not WEIGHT,FILE with a whole weight of 1 or more", entry)
	}
	return input{path: path, weight: weight}, nil
}

// eachListLine calls use for each line of a text file that is neither empty nor
// a comment, with its outer spaces removed. Errors get the file and line.
func (c *console) eachListLine(path string, use func(line string) error) error {
	list, err := c.newInput(path, 1)
	if err != nil {
		return err
	}
	return list.withData(func(data []byte) error {
		text, err := textfile.Decode(data)
		if err != nil {
			return fmt.Errorf("%s: %w", list.name(), err)
		}
		number := 0
		for line := range strings.Lines(string(text)) {
			number++
			switch line = strings.TrimSpace(line); {
			case strings.Contains(line, "\r"):
				err = errors.New("lines end in a bare carriage return; save the file with LF or CRLF")
			case line != "" && line[0] != '#':
				err = use(line)
			}
			if err != nil {
				return fmt.Errorf("%s:%d: %w", list.name(), number, err)
			}
		}
		return nil
	})
}

// readInputList reads a file with one "[WEIGHT,]PATH" on each line.
func (c *console) readInputList(path string) (inputs []input, err error) {
	err = c.eachListLine(path, func(line string) (err error) {
		in := input{path: line, weight: 1}
		if strings.Contains(line, ",") {
			in, err = parseWeighted(line)
		}
		inputs = append(inputs, in)
		return err
	})
	return inputs, err
}

// expandInputs replaces each directory by the profiles below it, and reads the
// inputs that are not files.
func (j *mergeJob) expandInputs(named []input, kind profileKind) error {
	for _, in := range named {
		if in.path == "-" && slices.ContainsFunc(j.inputs, func(in input) bool { return in.path == "-" }) {
			return errors.New("standard input is named twice; name it once, with a weight")
		}
		if info, err := os.Stat(in.path); err == nil && info.IsDir() && in.path != "-" {
			if err := j.expandDirectory(in, kind); err != nil {
				return err
			}
			continue
		}
		in, err := j.newInput(in.path, in.weight)
		if err != nil {
			return err
		}
		j.inputs = append(j.inputs, in)
	}
	return nil
}

func (j *mergeJob) expandDirectory(dir input, kind profileKind) error {
	var (
		files       []input
		holdsOutput bool
	)
	outputDir, _ := os.Stat(filepath.Dir(j.output)) // Writing will report a missing one.
	// The final separator makes the walk enter a link to a directory.
	err := filepath.WalkDir(dir.path+string(filepath.Separator), func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
		case !entry.IsDir():
			files = append(files, input{path: path, weight: dir.weight})
		default:
			info, _ := os.Stat(path) // The walk will report an unreadable directory.
			holdsOutput = holdsOutput || os.SameFile(info, outputDir)
		}
		return err
	})
	if err != nil {
		return err
	}
	output, _ := os.Stat(j.output) // With no earlier output, it is the same as no file.
	reasons := make([]string, len(files))
	parallel.For(len(files), j.workers, func(_, i int) { reasons[i] = reasonToPassOver(files[i], output, kind) })
	before := len(j.inputs)
	for i, file := range files {
		if reasons[i] == "" {
			j.inputs = append(j.inputs, file)
		} else {
			j.notef("note: passing over %s: %s", file.path, reasons[i])
		}
	}
	if len(j.inputs) == before {
		j.warnf("there is no profile in %s", dir.path)
	}
	// Nothing in a profile shows that it is a sum, so this is the only time to tell.
	if holdsOutput && j.output != "-" && !isHidden(j.output) {
		j.notef("note: %s lies among the inputs, so a later merge of %s into another file would count it too; keep outputs elsewhere", j.output, dir.path)
	}
	return nil
}

func isHidden(path string) bool { return strings.HasPrefix(filepath.Base(path), ".") }

// reasonToPassOver says why a file found in a directory is no input, or returns "".
func reasonToPassOver(file input, output fs.FileInfo, want profileKind) string {
	info, err := os.Stat(file.path)
	switch {
	case err == nil && !info.Mode().IsRegular():
		return "it is not a regular file"
	case err == nil && os.SameFile(info, output):
		return "it is the output of this merge; to add to it, name it as an input"
	case isHidden(file.path):
		return "it is hidden"
	}
	extension := filepath.Ext(file.path)
	if extension == ".profraw" && want != sampleKind {
		return "" // There may be thousands, so they are opened only once.
	}
	switch kind := file.kind(); {
	case kind != unknownKind && want != unknownKind && kind != want:
		return "it is " + kind.noun()
	case kind != unknownKind || slices.Contains([]string{".profdata", ".proftext", ".prof", ".afdo"}, extension):
		return "" // A damaged profile is not to be missed.
	}
	return "it is not a profile"
}

// newInputs returns the inputs of a command that prints a report to output,
// which must replace neither one of them nor a program.
func (c *console) newInputs(paths []string, output string) ([]input, error) {
	outputInfo, _ := os.Stat(output) // With no earlier output, it is the same as no file.
	inputs := make([]input, len(paths))
	for i, path := range paths {
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && os.SameFile(info, outputInfo) {
			return nil, fmt.Errorf("the output would replace the profile %s; name another file", path)
		}
		var err error
		if inputs[i], err = c.newInput(path, 1); err != nil {
			return nil, err
		}
	}
	return inputs, spareProgram(output)
}
