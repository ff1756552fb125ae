package cli

import (
	"io"

	"github.com/natefinch/atomic"
)

// replaceFile gives a file its new content only once all of that is written. renameio does not
// serve Windows.
func replaceFile(name string, write func(io.Writer) error) error {
	from, to := io.Pipe()
	replaced := make(chan error)
	go func() {
		err := atomic.WriteFile(name, from)
		_ = from.CloseWithError(err) // closing a pipe never fails
		replaced <- err
	}()
	err := write(to)
	_ = to.CloseWithError(err)
	if late := <-replaced; err == nil {
		return late
	}
	return err
}
