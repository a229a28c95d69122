//go:build !linux || !amd64

package record

import (
	"errors"
	"syscall"

	"profsmith/perf"
)

// Run fails on this platform.
func Run(*perf.Writer, Options) (Result, error) {
	return Result{}, errors.New("record works only on x86-64 Linux; on other Linux machines use perf record, with -b if the processor allows it")
}

// Raise does nothing on this platform.
func Raise(syscall.Signal) {}
