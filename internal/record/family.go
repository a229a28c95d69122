//go:build linux && amd64

package record

import (
	"iter"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// A family finds the descendants of a process, and their threads, in /proc.
type family struct {
	processes map[int]*process
	strangers map[int]bool // processes known not to belong
	adopter   int          // this process, if orphans come to it
	onExit    func(*thread)
	threads   int
	round     int

	newestID           string
	notBefore, nextDue time.Time // of the next search for processes
}

type process struct {
	pid, parent int // The root has no parent.
	threads     map[int]*thread
	held        int     // threads being sampled
	layout      *layout // as last written to the output
}

type thread struct {
	tid       int
	process   *process
	stat      stat
	busyUntil int // the round from which it counts as idle
	held      bool
	// sampled is the processor time that the bursts so far stand for.
	sampled time.Duration
	name    string // as last written to the output
}

func newFamily(onExit func(*thread)) *family {
	return &family{processes: map[int]*process{}, onExit: onExit}
}

// adoptOrphans makes the children that this process gets from now on members.
func (f *family) adoptOrphans() {
	f.search()
	f.adopter = os.Getpid()
}

func (f *family) add(pid, parent int) *process {
	p := &process{pid: pid, parent: parent, threads: map[int]*thread{}}
	f.processes[pid] = p
	f.listThreads(p)
	return p
}

func (f *family) listThreads(p *process) {
	for _, tid := range listIDs(procPath(p.pid, "task")) {
		if p.threads[tid] == nil {
			p.threads[tid] = &thread{tid: tid, process: p}
			f.threads++
		}
	}
}

// search reads the parent of each process that has not been seen before.
func (f *family) search() {
	strangers, parents := map[int]bool{}, map[int]int{}
	for _, pid := range listIDs("/proc") {
		if f.processes[pid] != nil {
			continue
		}
		if f.strangers[pid] || pid == os.Getpid() {
			strangers[pid] = true
		} else if s, ok := readStat(pid, pid); ok {
			strangers[pid], parents[pid] = true, s.parent
		}
	}
	for grown := true; grown; {
		grown = false
		for pid, parent := range parents {
			if f.processes[parent] != nil || parent == f.adopter && parent != 0 {
				f.add(pid, parent)
				delete(parents, pid)
				delete(strangers, pid)
				grown = true
			}
		}
	}
	f.strangers = strangers
}

// searchIfDue searches when a task has been made anywhere on the machine, and now
// and then in case one was missed, but for at most a hundredth of the time.
func (f *family) searchIfDue(now time.Time) {
	if now.Before(f.notBefore) {
		return
	}
	if id := newestID(); id != f.newestID || now.After(f.nextDue) {
		f.newestID, f.nextDue = id, now.Add(10*clockTick)
		f.search()
		f.notBefore = now.Add(min(100*time.Since(now), 10*clockTick))
	}
}

// running brings the family up to date, and yields the threads that are
// running or waiting for a processor.
func (f *family) running(now time.Time) iter.Seq[*thread] {
	return func(yield func(*thread) bool) {
		f.round++
		f.searchIfDue(now)
		for _, p := range f.processes {
			count := len(p.threads)
			for _, t := range p.threads {
				if t.held || f.skips(t) || !f.refresh(t) {
					continue
				}
				if count = t.stat.threads; t.stat.state == 'R' && !yield(t) {
					return
				}
			}
			if count != len(p.threads) {
				f.listThreads(p)
			}
			if len(p.threads) == 0 {
				delete(f.processes, p.pid)
			}
		}
	}
}

// skips passes over the idle threads of a large family in most rounds.
func (f *family) skips(t *thread) bool {
	const large, every = 64, 16
	return f.threads > large && f.round >= t.busyUntil && (f.round+t.tid)%every != 0
}

// refresh rereads a thread's state, and forgets the thread if it is gone.
func (f *family) refresh(t *thread) bool {
	p := t.process
	s, ok := readStat(p.pid, t.tid)
	if !ok || t.stat.started != 0 && t.stat.started != s.started {
		delete(p.threads, t.tid)
		f.threads--
		f.onExit(t)
		return false
	}
	if s.state == 'R' || t.stat.started != 0 && s.cpu != t.stat.cpu {
		const memory = 400 // enough rounds for a thread that runs 1% of the time to gain a tick
		t.busyUntil = f.round + memory
	}
	t.stat = s
	if isOrphan := s.parent == f.adopter && p.parent != 0; isOrphan && s.ended() && t.tid == p.pid && p.held == 0 {
		_, _ = unix.Wait4(p.pid, nil, unix.WNOHANG, nil) // Nobody else will.
	}
	return true
}

// due reports whether a running thread should be sampled now, and counts the
// sample if so. Going by processor time keeps threads that only wait for a
// processor from being sampled too often.
func (t *thread) due(period time.Duration) bool {
	// The user and system times are each rounded down to a tick.
	const slack = 2 * clockTick
	if t.sampled > t.stat.cpu+slack {
		return false
	}
	t.sampled = max(t.sampled, t.stat.cpu-slack) + period
	return true
}
