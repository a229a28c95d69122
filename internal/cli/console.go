package cli

import (
	"fmt"
	"io"
	"os"
	"strings"
	"time"
	"unicode"

	"golang.org/x/term"

	"profsmith/internal/outfile"
)

// A console is how a command reaches its user.
type console struct {
	stdin          io.Reader
	stdout, stderr io.Writer
	// llvmRelease is N when the tool was called as llvm-profdata-N, or else 0.
	llvmRelease int
}

// notef prints a message on standard error. Control characters, which can only
// come from names in the user's files, are replaced so that they stay text.
func (c *console) notef(format string, args ...any) {
	printable := func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return unicode.ReplacementChar
		}
		return r
	}
	_, _ = fmt.Fprintln(c.stderr, strings.Map(printable, fmt.Sprintf(format, args...)))
}

func (c *console) warnf(format string, args ...any) { c.notef("warning: "+format, args...) }

// writeOutput sends what fill writes to the file at path, whole or not at all.
// The path "-" is standard output. Ctrl-C leaves no unfinished file behind.
func (c *console) writeOutput(path string, fill func(io.Writer) error) error {
	if path == "-" || path == "/dev/stdout" {
		return outfile.Buffered(c.stdout, fill)
	}
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return outfile.Write(path, fill) // Opening a pipe can block, and Ctrl-C must end that.
	}
	interrupts := catchInterrupts()
	defer interrupts.release()
	return outfile.WriteFile(path, func(f *os.File) error {
		interrupts.allow(func() { outfile.Abandon(f) })
		return outfile.Buffered(f, fill)
	})
}

// showProgress keeps status() on the last line of a terminal until stop is
// called. Short work, and work whose messages go to a file, shows nothing.
// status is called from another goroutine.
func (c *console) showProgress(status func() string) (stop func()) {
	f, ok := c.stderr.(*os.File)
	if !ok || !term.IsTerminal(int(f.Fd())) {
		return func() {}
	}
	const clearLine = "\r\x1b[K"
	quit, done := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(done)
		for wait := 500 * time.Millisecond; ; wait = 200 * time.Millisecond {
			select {
			case <-quit:
				_, _ = f.WriteString(clearLine)
				return
			case <-time.After(wait):
				_, _ = f.WriteString(clearLine + status())
			}
		}
	}()
	return func() {
		close(quit)
		<-done
	}
}
