//go:build linux && amd64

package record

import (
	"fmt"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// A service is a subject that was running before the recording.
type service struct {
	id, started int
	until       time.Time // zero for no limit
}

func attach(id int, duration time.Duration) (*service, error) {
	if err := checkPtrace(); err != nil {
		return nil, err
	}
	pid := int(procNumber(id, "status", "Tgid", 10)) // The ID may be a thread's.
	stat, ok := readStat(pid, pid)
	if !ok || pid == os.Getpid() {
		return nil, fmt.Errorf("there is no process %d; give the ID that ps or pidof shows", id)
	}
	s := &service{id: pid, started: stat.started}
	if duration > 0 {
		s.until = time.Now().Add(duration)
	}
	return s, checkAccess(pid)
}

func (s *service) pid() int      { return s.id }
func (s *service) reaped(*burst) {}

// receive ends the recording, but never suspends it: a held thread would wait too.
func (s *service) receive(sig os.Signal) {
	if sig != unix.SIGTSTP && sig != unix.SIGCONT && sig != unix.SIGWINCH {
		s.until = time.Now()
	}
}

func (s *service) over(bool) bool {
	stat, ok := readStat(s.id, s.id)
	ended := !ok || stat.started != s.started || stat.ended() && stat.threads <= 1
	return ended || !s.until.IsZero() && time.Now().After(s.until)
}
