//go:build linux

package main

import "slices"

const (
	window   = 32  // branches in a sample
	maxStack = 127 // the kernel's default for perf_event_max_stack
)

type branch struct{ from, to uint64 }

// A tracer plays the branch hardware.
type tracer struct {
	writer  *writer
	period  int
	started bool     // sampling waits for the program's own mmap event, as perf's does
	returns []uint64 // the call stack, outermost first
	ring    [window]branch
	count   int
}

// step notes that control passed from the end of b to next.
func (t *tracer) step(b *block, next uint64) {
	switch b.mnemonic {
	case "call", "callq", "bl", "blr":
		t.returns = append(t.returns, b.end)
	case "ret", "retq":
		for i, address := range slices.Backward(t.returns) {
			if address == next {
				t.returns = t.returns[:i]
				break
			}
		}
	case "jmp", "jmpq", "b", "br":
	default:
		if next == b.end || next == b.last { // It fell through, or ran one round of a rep prefix.
			return
		}
	}
	if !t.started {
		return
	}
	t.ring[t.count%window] = branch{b.last, next}
	t.count++
	if t.count >= window && (t.count-window)%t.period == 0 {
		t.sample(next)
	}
}

func (t *tracer) sample(ip uint64) {
	var branches [window]branch
	for i := range branches {
		branches[i] = t.ring[(t.count-1-i)%window]
	}
	stack := []uint64{ip}
	for i := len(t.returns) - 1; i >= 0 && len(stack) < maxStack; i-- {
		stack = append(stack, t.returns[i])
	}
	t.writer.sample(stack, branches[:])
}
