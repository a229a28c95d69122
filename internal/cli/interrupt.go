package cli

import (
	"os"
	"os/signal"
	"sync"
	"syscall"
	"time"
)

// An interruptGuard holds back Ctrl-C and its like, so that something can be
// cleaned up before they end the process.
type interruptGuard struct {
	signals  chan os.Signal
	watching sync.WaitGroup
}

func catchInterrupts() *interruptGuard {
	g := &interruptGuard{signals: make(chan os.Signal, 1)}
	for _, sig := range []os.Signal{os.Interrupt, syscall.SIGTERM, syscall.SIGHUP} {
		if !signal.Ignored(sig) { // as under nohup
			signal.Notify(g.signals, sig)
		}
	}
	return g
}

// allow lets a signal, be it held back or still to come, run cleanUp and end the process.
func (g *interruptGuard) allow(cleanUp func()) {
	g.watching.Go(func() {
		if sig, ok := <-g.signals; ok {
			cleanUp()
			signal.Stop(g.signals)
			endBy(sig)
		}
	})
}

// release ends the guard. It does not return if a signal came.
func (g *interruptGuard) release() {
	signal.Stop(g.signals)
	close(g.signals)
	g.watching.Wait()
	if sig, ok := <-g.signals; ok {
		endBy(sig)
	}
}

// endBy ends the process by a signal, which tells a shell to stop its script too.
func endBy(sig os.Signal) {
	if self, err := os.FindProcess(os.Getpid()); err == nil && self.Signal(sig) == nil {
		time.Sleep(time.Second) // Another thread may be the one to take the signal.
	}
	os.Exit(1)
}
