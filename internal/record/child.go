//go:build linux && amd64

package record

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"syscall"

	"golang.org/x/sys/unix"
)

// A child is a subject that the recorder starts, and stands in for: it passes
// signals on, and stops when the program is suspended.
type child struct {
	id      int
	witness *witness
	status  syscall.WaitStatus // the latest
	ended   bool
	// askedToStop is set from a SIGTSTP until the program has stopped.
	askedToStop bool
}

func prepareChild() (*child, error) {
	if err := checkPtrace(); err != nil {
		return nil, err
	}
	w, err := startWitness()
	if err != nil {
		return nil, fmt.Errorf("cannot start a traced process: %w; a debugger or a security policy may be in the way", err)
	}
	// Orphans stay descendants, which can be found and which Yama lets us trace.
	_ = unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
	return &child{witness: w}, nil
}

func (c *child) close() {
	c.witness.close()
	_ = unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 0, 0, 0, 0)
}

func (c *child) start(command []string) error {
	path, err := exec.LookPath(command[0])
	if err == nil || errors.Is(err, exec.ErrDot) { // A shell would run it too.
		c.id, err = syscall.ForkExec(path, command, &syscall.ProcAttr{Env: os.Environ(), Files: []uintptr{0, 1, 2}})
	}
	if err != nil {
		for errors.Unwrap(err) != nil {
			err = errors.Unwrap(err)
		}
		return fmt.Errorf("cannot run %s: %w; give the path of an executable file", command[0], err)
	}
	return nil
}

func (c *child) pid() int { return c.id }

func (c *child) receive(s os.Signal) {
	sig, _ := s.(syscall.Signal)
	if sig == unix.SIGTSTP || sig == unix.SIGCONT {
		c.askedToStop = sig == unix.SIGTSTP
	}
	group, _ := unix.Getpgid(c.id)
	if hasIt := c.witness.got(sig) && group == unix.Getpgrp(); !hasIt && !c.ended {
		_ = unix.Kill(c.id, sig) // It may just have ended.
	}
}

func (c *child) reaped(b *burst) {
	if b.endedID == c.id {
		c.status, c.ended = syscall.WaitStatus(b.status), true
	}
}

func (c *child) over(held bool) bool {
	if held { // Waiting for the program would take the events that its holder waits for.
		return false
	}
	var status syscall.WaitStatus
	if pid, _ := syscall.Wait4(c.id, &status, unix.WNOHANG|unix.WUNTRACED|unix.WCONTINUED, nil); pid == c.id {
		c.status, c.ended = status, status.Exited() || status.Signaled()
	}
	// Whoever sends the program SIGSTOP will wake only the program, so that is not
	// copied. If the group has had SIGTSTP, the recorder first waits for its own.
	stop := unix.WaitStatus(c.status)
	if stop.Stopped() && (c.askedToStop || stop.StopSignal() == unix.SIGTSTP && !c.witness.has(unix.SIGTSTP)) {
		Raise(unix.SIGTSTP)
		c.status, c.askedToStop = 0, false
	}
	return c.ended
}
