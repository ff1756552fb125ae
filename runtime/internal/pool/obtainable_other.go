//go:build !linux

package pool

import "math"

func addressSpace() uint64 { return math.MaxUint64 }
