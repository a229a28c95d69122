//go:build linux

package main

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"regexp"
	"strconv"
)

// A block is a run of instructions that qemu translated as one. Only its last
// can branch.
type block struct {
	last, end uint64
	mnemonic  string // of the last instruction
}

// readLog reads qemu's log, which has a disassembly the first time a block is
// met and a line each time it runs. It calls met with the address of each new
// block, and ran with each block that ran and the address that came next.
func readLog(r io.Reader, ran func(b *block, next uint64), met func(address uint64) error) error {
	instruction := regexp.MustCompile(`^0x([0-9a-f]{1,16}):  ((?:(?:[0-9a-f]{2})+(?: |$))+) *(?:(?:bnd|notrack|repz?) )*(\S*)`)
	blocks := map[uint64]*block{}
	var translating, previous *block
	lines := bufio.NewScanner(r)
	lines.Buffer(make([]byte, 1<<20), 1<<24)
	for lines.Scan() {
		line := lines.Bytes()
		if bytes.HasPrefix(line, []byte("Trace 0:")) {
			_, field, _ := bytes.Cut(line, []byte("/"))
			field, _, _ = bytes.Cut(field, []byte("/"))
			address, err := strconv.ParseUint(string(field), 16, 64)
			if err != nil {
				return fmt.Errorf("qemu logged %q: %w", line, err)
			}
			if previous != nil {
				ran(previous, address)
			}
			previous = blocks[address]
		} else if bytes.HasPrefix(line, []byte("IN:")) {
			translating = nil
		} else if m := instruction.FindSubmatch(line); m != nil {
			address, _ := strconv.ParseUint(string(m[1]), 16, 64) // The pattern admits no failure.
			if translating == nil {
				translating = &block{}
				blocks[address] = translating
				if err := met(address); err != nil {
					return err
				}
			}
			translating.end = address + uint64(len(m[2])-bytes.Count(m[2], []byte(" ")))/2
			if len(m[3]) > 0 { // A long instruction goes on in a line of bytes alone.
				translating.last, translating.mnemonic = address, string(m[3])
			}
		}
	}
	return lines.Err()
}
