//go:build linux

package main

import (
	"debug/elf"
	"fmt"
	"os"
	"slices"
	"strings"
)

const pageSize = 4096

// A mapping is an executable segment as the kernel would report it.
type mapping struct {
	start, size, offset uint64
	path                string
}

// An addressSpace is the mappings met so far in the emulated program. They are
// also mappings of qemu's own process, at the same addresses.
type addressSpace struct {
	pid      int
	mappings []mapping
}

// discover returns the mapping that holds address, the first time it is met.
func (s *addressSpace) discover(address uint64) (m mapping, isNew bool, err error) {
	if slices.ContainsFunc(s.mappings, func(m mapping) bool { return address-m.start < m.size }) {
		return mapping{}, false, nil
	}
	path, offset := s.locate(address)
	if path == "" {
		return mapping{}, false, nil
	}
	f, err := elf.Open(path)
	if err != nil {
		return mapping{}, false, err
	}
	defer f.Close()
	for _, p := range f.Progs {
		if p.Type == elf.PT_LOAD && p.Flags&elf.PF_X != 0 && offset-p.Off < p.Filesz {
			first := p.Off &^ (pageSize - 1)
			size := (p.Off + p.Memsz - first + pageSize - 1) &^ (pageSize - 1)
			m = mapping{address - (offset - first), size, first, path}
			s.mappings = append(s.mappings, m)
			return m, true, nil
		}
	}
	return mapping{}, false, nil
}

// locate returns the file behind an address and the offset in it, or "".
func (s *addressSpace) locate(address uint64) (path string, offset uint64) {
	maps, _ := os.ReadFile(fmt.Sprintf("/proc/%d/maps", s.pid)) // Empty once qemu has ended.
	for line := range strings.SplitSeq(string(maps), "\n") {
		var start, end uint64
		var permissions string
		_, err := fmt.Sscanf(line, "%x-%x %s %x", &start, &end, &permissions, &offset)
		if slash := strings.IndexByte(line, '/'); err == nil && slash >= 0 && start <= address && address < end {
			return line[slash:], offset + address - start
		}
	}
	return "", 0
}
