package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"
)

// A debianPackage is written directly, as deb(5) describes, so that a release
// can be made on any system.
type debianPackage struct {
	version, architecture string
	date                  time.Time
	program               []byte
	documents             []entry
}

// debianVersion makes 1.0.0-rc1 sort before 1.0.0.
func (p debianPackage) debianVersion() string { return strings.ReplaceAll(p.version, "-", "~") }

func (p debianPackage) fileName() string {
	return fmt.Sprintf("profsmith_%s_%s.deb", p.debianVersion(), p.architecture)
}

func (p debianPackage) write(w io.Writer) error {
	files := slices.Concat(
		[]entry{{"usr/bin/profsmith", 0o755, p.program}},
		under("usr/lib/profsmith", llvmLinks("../../../bin/profsmith")),
		under("usr/share/doc/profsmith", p.documents))
	var control, data bytes.Buffer
	if err := errors.Join(
		writeTarGz(&control, p.date, []entry{{"control", 0o644, p.control(files)}}),
		writeTarGz(&data, p.date, files),
	); err != nil {
		return err
	}

	archive := []byte("!<arch>\n")
	for _, member := range []entry{
		{"debian-binary", 0o644, []byte("2.0\n")},
		{"control.tar.gz", 0o644, control.Bytes()},
		{"data.tar.gz", 0o644, data.Bytes()},
	} {
		archive = fmt.Appendf(archive, "%-16s%-12d%-6d%-6d%-8o%-10d`\n%s",
			member.name, p.date.Unix(), 0, 0, uint32(member.mode), len(member.data), member.data)
		if len(archive)%2 == 1 {
			archive = append(archive, '\n')
		}
	}
	_, err := w.Write(archive)
	return err
}

func (p debianPackage) control(files []entry) []byte {
	kibibytes := 0
	for _, file := range files {
		kibibytes += (len(file.data) + 1023) / 1024
	}
	return fmt.Appendf(nil, `Package: profsmith
Version: %s
Architecture: %s
Maintainer: The profsmith project
Installed-Size: %d
Section: devel
Priority: optional
Description: make, merge and compare profiles for profile-guided optimization
 A replacement for llvm-profgen and llvm-profdata. To use it under those
 names, put /usr/lib/profsmith/llvm first on PATH.
`, p.debianVersion(), p.architecture, kibibytes)
}
