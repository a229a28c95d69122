//go:build linux && amd64

package record

import (
	"bytes"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// clockTick is the unit of processor time in /proc.
const clockTick = 10 * time.Millisecond

// A stat is what matters of a task's stat file.
type stat struct {
	name            string
	state           byte
	parent, threads int
	cpu             time.Duration
	started         int // tells a task from a later one with its ID
}

func (s *stat) ended() bool { return s.state == 'Z' || s.state == 'X' }

// readStat returns false if the task is gone.
func readStat(pid, tid int) (stat, bool) {
	var buffer [512]byte
	return parseStat(readStart(fmt.Sprintf("/proc/%d/task/%d/stat", pid, tid), buffer[:]))
}

func parseStat(text []byte) (stat, bool) {
	// The name may hold anything, parentheses included.
	open, end := bytes.IndexByte(text, '('), bytes.LastIndexByte(text, ')')
	fields := bytes.Fields(text[end+1:])
	const state, parent, userTime, systemTime, threads, started = 0, 1, 11, 12, 17, 19
	if open < 0 || end < open || len(fields) <= started {
		return stat{}, false
	}
	number := func(field int) int {
		n, _ := strconv.Atoi(string(fields[field]))
		return n
	}
	return stat{
		name: string(text[open+1 : end]), state: fields[state][0],
		parent: number(parent), threads: number(threads), started: number(started),
		cpu: time.Duration(number(userTime)+number(systemTime)) * clockTick,
	}, true
}

// readStart reads as much of a file as fits, in a third of the system calls
// that os.ReadFile makes. A file that cannot be read is empty.
func readStart(path string, buffer []byte) []byte {
	fd, err := unix.Open(path, unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil
	}
	defer unix.Close(fd)
	n, _ := unix.Read(fd, buffer)
	return buffer[:max(n, 0)]
}

func procPath(tid int, name string) string { return "/proc/" + strconv.Itoa(tid) + "/" + name }

// procField returns the value on a "Key: value" line of one of a task's files, or "".
func procField(tid int, file, key string) string {
	text, _ := os.ReadFile(procPath(tid, file))
	_, rest, _ := strings.Cut(string(text), "\n"+key+":")
	value, _, _ := strings.Cut(rest, "\n")
	return strings.TrimSpace(value)
}

// procNumber is procField for a number in the given base. A missing one is 0.
func procNumber(tid int, file, key string, base int) uint64 {
	n, _ := strconv.ParseUint(procField(tid, file, key), base, 64)
	return n
}

// inSignalSet reports whether one of the sets in a task's status holds the signal.
func inSignalSet(tid int, set string, sig unix.Signal) bool {
	return procNumber(tid, "status", set, 16)>>(sig-1)&1 != 0
}

// statDescriptor describes one of a task's open files. A closed one has no type.
func statDescriptor(tid, fd int) (file unix.Stat_t) {
	_ = unix.Stat(procPath(tid, "fd/"+strconv.Itoa(fd)), &file)
	return file
}

// listIDs returns the numeric names in a folder of /proc.
func listIDs(dir string) (ids []int) {
	f, err := os.Open(dir)
	if err != nil {
		return nil
	}
	defer f.Close()
	names, _ := f.Readdirnames(0) // A task may end meanwhile.
	for _, name := range names {
		if id, err := strconv.Atoi(name); err == nil {
			ids = append(ids, id)
		}
	}
	return ids
}

// newestID returns the ID that the kernel last gave to a task.
func newestID() string {
	var buffer [128]byte
	text := readStart("/proc/loadavg", buffer[:])
	return string(text[bytes.LastIndexByte(text, ' ')+1:])
}
