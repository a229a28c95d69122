//go:build linux && amd64

package record

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// The kernel discards an ignored signal at once, unless the thread that it is
// aimed at is traced. So if a child ends while its parent thread is held, the
// SIGCHLD wakes another thread, whose epoll_wait fails with EINTR. A traced
// child reports to its tracer first, so where that could happen the children
// are held along with their parent.

// whileChildrenAreQuiet runs f at a time when the thread gets no such signal.
// It does not run f if it cannot arrange that soon.
func whileChildrenAreQuiet(tid int, abandon <-chan struct{}, f func()) {
	children := childrenOf(tid)
	if len(children) == 0 || inSignalSet(tid, "SigCgt", unix.SIGCHLD) || inSignalSet(tid, "SigIgn", unix.SIGCHLD) ||
		!slices.ContainsFunc(listIDs(procPath(tid, "task")), sleepsLightly) {
		f()
		return
	}
	var holders sync.WaitGroup
	defer holders.Wait()
	seized, done := make(chan bool, len(children)), make(chan struct{})
	defer close(done)
	for _, pid := range children {
		holders.Go(func() { asHolder(func() { holdChild(pid, seized, done, abandon) }) })
	}
	for range children {
		if !<-seized {
			return
		}
	}
	if slices.Equal(children, childrenOf(tid)) {
		f()
	}
}

// holdChild holds a process until done, unless that would disturb it or is not
// allowed. It sends false only if another burst keeps the process.
func holdChild(pid int, seized chan<- bool, done, abandon <-chan struct{}) {
	const tries, pause = 20, 50 * time.Microsecond
	for range tries {
		s, exists := readStat(pid, pid)
		hasReported := !exists || s.ended() && procNumber(pid, "status", "TracerPid", 10) == 0
		if hasReported || s.state == 'T' || s.state != 't' && sleepsLightly(pid) {
			seized <- true
			return
		}
		h, err := seize(pid)
		if err != nil && checkAccess(pid) == nil {
			nap(pause)
			continue
		}
		seized <- true
		if err != nil {
			return
		}
		select {
		case <-done:
		case <-time.After(5 * clockTick): // The parent may be waiting for it.
		}
		if h.wait(0) == nil && h.mend(abandon) == nil {
			_ = h.release() // If it has ended, its parent hears of that only now.
		}
		return
	}
	seized <- false
}

func childrenOf(tid int) (children []int) {
	const most = 24 // Holding more would cost more than the burst.
	var buffer [10 * most]byte
	for field := range strings.FieldsSeq(string(readStart(procPath(tid, fmt.Sprintf("task/%d/children", tid)), buffer[:]))) {
		pid, _ := strconv.Atoi(field)
		children = append(children, pid)
	}
	return children[:min(len(children), most)]
}

// sleepsLightly reports whether a thread is blocked in a call that may not
// resume exactly where it was if it is woken for nothing.
func sleepsLightly(tid int) bool {
	var buffer [64]byte
	var call, fd int
	if n, _ := fmt.Sscanf(string(readStart(procPath(tid, "syscall"), buffer[:])), "%d %v", &call, &fd); n == 0 {
		return false // It is running.
	}
	switch call {
	case -1, unix.SYS_FUTEX, unix.SYS_WAIT4, unix.SYS_WAITID, unix.SYS_NANOSLEEP, unix.SYS_CLOCK_NANOSLEEP,
		unix.SYS_POLL, unix.SYS_PPOLL, unix.SYS_SELECT, unix.SYS_PSELECT6, unix.SYS_PAUSE,
		unix.SYS_RT_SIGSUSPEND, unix.SYS_RESTART_SYSCALL, unix.SYS_EXIT_GROUP:
		return false
	case unix.SYS_READ:
		return statDescriptor(tid, fd).Mode&unix.S_IFMT == unix.S_IFSOCK // which can have a timeout
	}
	return true
}
