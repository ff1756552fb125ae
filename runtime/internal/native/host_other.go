//go:build !unix || !amd64

package native

import (
	"errors"
	"unsafe"
)

// Best is the fastest instruction set that this machine runs.
func Best() ISA { return None }

func call(unsafe.Pointer, *arguments) {}

func mapCode([]byte) ([]byte, error) { return nil, errors.ErrUnsupported }

func unmapCode([]byte) {}
