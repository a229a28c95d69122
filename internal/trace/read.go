package trace

import (
	"context"
	"errors"

	"profsmith/internal/objfile"
)

// Read passes each sample of the inputs to a sink of every binary that it touches.
func Read(context.Context, []Input, []*objfile.File, Options, func(worker, binary int) Sink) (Stats, error) {
	return Stats{}, errors.ErrUnsupported
}
