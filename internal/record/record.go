// Package record takes branch samples of running programs on machines that have
// no branch hardware. It works on x86-64 Linux.
//
// A few hundred times a second it attaches to a thread that is running, holds
// it while package runahead predicts its next branches, and detaches. At all
// other times nothing is traced, so signals, forks and blocked system calls
// take their usual course, and the recorder's death changes nothing.
package record

import (
	"syscall"
	"time"
)

// Options says what to record, and how.
type Options struct {
	// Command is a program to start, with this process's standard files and
	// environment. If it is empty, the running process PID is recorded.
	Command []string
	PID     int
	// Rate is the number of bursts for each second that a thread runs.
	Rate int
	// Duration, unless it is 0, limits the time for which samples are taken.
	Duration time.Duration
	Stacks   bool
}

// A Result says how a recording went.
type Result struct {
	Samples, Threads, Processes int
	// Refusal explains the first thread that could not be sampled, if any.
	Refusal error
	// Status is how the Command ended.
	Status syscall.WaitStatus
}
