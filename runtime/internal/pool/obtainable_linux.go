package pool

import (
	"fmt"
	"math"
	"os"
	"syscall"
)

// addressSpace is what ulimit -v and ulimit -d leave for the heap.
func addressSpace() uint64 {
	total := resourceLimit(syscall.RLIMIT_AS)
	return min(total-min(total, mappedBesideHeap()), resourceLimit(syscall.RLIMIT_DATA))
}

func resourceLimit(resource int) uint64 {
	var limit syscall.Rlimit
	if err := syscall.Getrlimit(resource, &limit); err != nil {
		return math.MaxUint64
	}
	return limit.Cur
}

// mappedBesideHeap is the address space in other uses. Go alone reserves over 1 GB.
func mappedBesideHeap() uint64 {
	sizes, err := os.ReadFile("/proc/self/statm")
	if err != nil {
		return 0
	}
	var pages uint64
	if _, err := fmt.Sscan(string(sizes), &pages); err != nil {
		return 0
	}
	mapped := pages * uint64(os.Getpagesize())
	return mapped - min(mapped, readMetric("/memory/classes/total:bytes"))
}
