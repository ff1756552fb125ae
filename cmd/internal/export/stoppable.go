package export

import (
	"context"
	"io"
	"slices"
)

// Stoppable gives a writer that fails once a context ends, so that an interrupt need not wait for long output.
func Stoppable(ctx context.Context, to io.Writer) io.Writer { return stoppable{ctx, to} }

type stoppable struct {
	ctx context.Context
	to  io.Writer
}

func (w stoppable) Write(data []byte) (written int, err error) {
	for chunk := range slices.Chunk(data, bufferSize) {
		if err := w.ctx.Err(); err != nil {
			return written, err
		}
		count, err := w.to.Write(chunk)
		written += count
		if err != nil {
			return written, err
		}
	}
	return written, nil
}
