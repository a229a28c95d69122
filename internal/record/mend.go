//go:build linux && amd64

package record

import (
	"errors"
	"time"

	"golang.org/x/sys/unix"
)

// Only running threads are stopped, but one may be inside a system call, or
// enter one at that moment. The call then acts as if a signal had come. The
// kernel restarts most calls itself; this file deals with the rest.

// The kernel's own errors for a call that is to be restarted.
const (
	restartAlways        = 512
	restartUnlessHandled = 514
	restartFromBlock     = 516
)

// mend undoes the effect of the stop on any system call that the thread is leaving.
func (h *hold) mend(abandon <-chan struct{}) error {
	const close32 = 6
	number, result := h.regs.Orig_rax, int64(h.regs.Rax)
	isClose := h.is64Bit() && number == unix.SYS_CLOSE || !h.is64Bit() && number == close32
	switch {
	case !h.inSyscall() || h.event() == unix.PTRACE_EVENT_EXIT:
	case result == -int64(unix.EINTR) && !isClose: // close has taken effect regardless.
		// The call still fails with EINTR if a handler runs for a real signal.
		h.regs.Rax = ^uint64(restartUnlessHandled - 1)
		h.setRegisters(&h.regs)
	case result > 0 && h.is64Bit():
		if rest := h.unfinishedTransfer(); rest != nil {
			return h.complete(rest, abandon)
		}
	}
	return nil
}

func (h *hold) setRegisters(regs *unix.PtraceRegs) {
	h.moveRegisters(unix.PTRACE_SETREGS, regs) // If it has died, the next wait says so.
}

// complete has the thread transfer the rest, and gives its call the total. As in
// the call itself, an error or a signal that is not ignored ends that early.
func (h *hold) complete(rest *transfer, abandon <-chan struct{}) error {
	original := h.regs
	for len(rest.buffers) > 0 && h.mayGoOn() && !isClosed(abandon) {
		const syscallLen = 2
		regs := original
		regs.Rip, regs.Orig_rax = regs.Rip-syscallLen, ^uint64(0)
		rest.setArguments(&regs)
		h.setRegisters(&regs)
		if err := h.resume(abandon); err != nil {
			return err
		}
		if !h.atSyscall() { // A signal came first.
			continue
		}
		if err := h.resume(abandon); err != nil {
			return err
		}
		n := int64(h.regs.Rax)
		if n > 0 {
			original.Rax += uint64(n)
			rest.advance(uint64(n))
		} else if n != -int64(unix.EINTR) && (-n < restartAlways || -n > restartFromBlock) {
			break
		}
	}
	h.setRegisters(&original)
	return nil
}

// mayGoOn reports whether a call would have gone on through the current stop.
func (h *hold) mayGoOn() bool {
	sig := h.signal()
	switch sig {
	case 0:
		return h.interrupted() || h.atSyscall()
	case unix.SIGCHLD, unix.SIGCONT, unix.SIGURG, unix.SIGWINCH: // ignored by default
		return !inSignalSet(h.tid, "SigCgt", sig)
	}
	return inSignalSet(h.tid, "SigIgn", sig)
}

// resume runs the thread to its next stop, which may be far off.
func (h *hold) resume(abandon <-chan struct{}) error {
	_ = unix.PtraceSyscall(h.tid, 0) // If it has died, wait says so.
	for pause := 20 * time.Microsecond; ; pause = min(2*pause, clockTick) {
		if err := h.wait(unix.WNOHANG); !errors.Is(err, unix.EAGAIN) {
			return err
		}
		if isClosed(abandon) {
			_ = unix.PtraceInterrupt(h.tid)
		}
		nap(pause)
	}
}

// nap sleeps for less time than Go's timers can.
func nap(d time.Duration) {
	t := unix.NsecToTimespec(int64(d))
	_ = unix.Nanosleep(&t, nil) // Waking early does no harm.
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}
