//go:build linux && amd64

package record

import (
	"os"
	"os/signal"
	"runtime"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// catchSignals catches those that people and supervisors send to programs.
func catchSignals(c chan<- os.Signal, evenIfIgnored bool) {
	for _, sig := range []unix.Signal{
		unix.SIGHUP, unix.SIGINT, unix.SIGQUIT, unix.SIGABRT, unix.SIGUSR1, unix.SIGUSR2,
		unix.SIGALRM, unix.SIGTERM, unix.SIGCONT, unix.SIGTSTP, unix.SIGWINCH,
	} {
		if evenIfIgnored || !inSignalSet(os.Getpid(), "SigIgn", sig) {
			signal.Notify(c, sig)
		}
	}
}

// Raise gives this process a signal with its default action, which package
// os/signal cannot restore. It leaves no core file.
func Raise(sig syscall.Signal) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if sig != unix.SIGTSTP {
		_ = unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0)
	}
	var defaultAction, old sigaction
	defaultAction.install(sig, &old)
	_ = unix.Tgkill(os.Getpid(), unix.Gettid(), sig)
	old.install(sig, nil)
}

// A sigaction is the kernel's structure of that name.
type sigaction struct{ handler, flags, restorer, mask uint64 }

func (a *sigaction) install(sig unix.Signal, old *sigaction) {
	// It fails only for SIGKILL and SIGSTOP, which always have their default action.
	_, _, _ = unix.RawSyscall6(unix.SYS_RT_SIGACTION, uintptr(sig), uintptr(unsafe.Pointer(a)), uintptr(unsafe.Pointer(old)), unsafe.Sizeof(a.mask), 0, 0)
}

// A witness tells a signal sent to the recorder alone, which must be passed on,
// from one sent to its process group, as by a terminal, which the program has
// had too. It is a process in the group that stays in a ptrace stop and never
// runs, so the group's signals stay pending in it.
type witness struct {
	pid   int
	heard map[unix.Signal]bool
}

func startWitness() (*witness, error) {
	attr := &syscall.ProcAttr{Sys: &syscall.SysProcAttr{Ptrace: true, Pdeathsig: unix.SIGKILL}}
	pid, err := syscall.ForkExec("/proc/self/exe", []string{"signal-witness"}, attr)
	if err != nil {
		return nil, err
	}
	w := &witness{pid: pid, heard: map[unix.Signal]bool{}}
	w.wait()
	return w, nil
}

func (w *witness) wait() (status unix.WaitStatus) {
	_, _ = unix.Wait4(w.pid, &status, 0, nil) // Go's handlers restart the call.
	return status
}

func (w *witness) has(sig unix.Signal) bool { return inSignalSet(w.pid, "ShdPnd", sig) }

// got reports whether the group has had the signal since it was last asked about.
// The kernel signals a group's newer members first, so the witness is never late.
func (w *witness) got(sig unix.Signal) bool {
	// A step stops at the delivery of a pending signal, and the next discards it.
	for w.has(sig) && unix.PtraceSingleStep(w.pid) == nil {
		delivered := w.wait().StopSignal()
		if w.heard[delivered] = true; delivered == unix.SIGTRAP {
			break
		}
	}
	defer delete(w.heard, sig)
	return w.heard[sig]
}

func (w *witness) close() {
	_ = unix.Kill(w.pid, unix.SIGKILL)
	w.wait()
}
