//go:build linux && amd64

package record

import (
	"errors"
	"os"
	"runtime"
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A hold is a thread in a ptrace stop. It is made and used within one call of asHolder.
type hold struct {
	tid    int
	status unix.WaitStatus // of the latest stop, or of the thread's end
	regs   unix.PtraceRegs
}

var errEnded = errors.New("the thread ended")

// asHolder runs f on an OS thread that has no children, so that a wait there
// sees only the task that it holds. The main thread gets the adopted orphans.
func asHolder(f func()) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if unix.Gettid() != os.Getpid() {
		f()
		return
	}
	var elsewhere sync.WaitGroup
	elsewhere.Go(func() { asHolder(f) })
	elsewhere.Wait()
}

// seize attaches to a thread and asks it to stop. No signal is involved, so
// nothing is left pending if the recorder dies.
func seize(tid int) (*hold, error) {
	const options = unix.PTRACE_O_TRACESYSGOOD | unix.PTRACE_O_TRACEEXIT
	if err := ptrace(unix.PTRACE_SEIZE, tid, options); err != nil {
		return nil, err
	}
	_ = unix.PtraceInterrupt(tid) // If it has died, wait says so.
	return &hold{tid: tid}, nil
}

func ptrace(request, tid int, data uintptr) error {
	if _, _, errno := unix.Syscall6(unix.SYS_PTRACE, uintptr(request), uintptr(tid), 0, data, 0, 0); errno != 0 {
		return errno
	}
	return nil
}

// wait waits for the next stop and reads the registers. With WNOHANG it returns
// EAGAIN if there is none yet.
func (h *hold) wait(flags int) error {
	for {
		// A thread that calls exec takes its leader's ID, so no ID is named.
		tid, err := unix.Wait4(-1, &h.status, flags|unix.WALL|unix.WNOTHREAD, nil)
		switch {
		case errors.Is(err, unix.EINTR):
			continue
		case err != nil:
			return err
		case tid == 0:
			return unix.EAGAIN
		}
		if h.tid = tid; !h.status.Stopped() {
			return errEnded
		}
		if h.moveRegisters(unix.PTRACE_GETREGS, &h.regs) { // It fails if the thread has just been killed.
			return nil
		}
	}
}

// moveRegisters gets or sets the registers, and reports success. Package unix
// uses other requests, which lay out those of a 32-bit thread differently.
func (h *hold) moveRegisters(request uintptr, regs *unix.PtraceRegs) bool {
	_, _, errno := unix.Syscall6(unix.SYS_PTRACE, request, uintptr(h.tid), 0, uintptr(unsafe.Pointer(regs)), 0, 0)
	return errno == 0
}

// The reasons for a stop.
func (h *hold) event() int        { return int(h.status >> 16) }
func (h *hold) interrupted() bool { return h.status.TrapCause() == unix.PTRACE_EVENT_STOP }
func (h *hold) atSyscall() bool   { return h.status.StopSignal() == unix.SIGTRAP|0x80 }

// signal returns the signal that the thread was about to receive, or 0.
func (h *hold) signal() unix.Signal {
	if h.event() != 0 || h.atSyscall() {
		return 0
	}
	return h.status.StopSignal()
}

func (h *hold) inSyscall() bool { return int64(h.regs.Orig_rax) >= 0 }

func (h *hold) is64Bit() bool {
	const userCodeSegment = 0x33
	return h.regs.Cs == userCodeSegment
}

// release lets the thread go on, with any signal that it was receiving.
func (h *hold) release() error {
	for ptrace(unix.PTRACE_DETACH, h.tid, uintptr(h.signal())) != nil {
		// It was killed, and its parent hears of that only after its tracer has.
		if err := h.wait(0); err != nil {
			return err
		}
	}
	return nil
}
