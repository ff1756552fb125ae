package main

import (
	"runtime"
	"runtime/debug"
)

// firstHeap is a little less than the size at which the first collection is due.
const firstHeap = 28 << 20

// prepareHeap suits the collector to short runs. It lets the heap reach 32 MB, which most never do,
// since collecting from the usual 4 MB costs them a tenth of their time. Page faults cost another.
func prepareHeap() {
	usual := debug.SetGCPercent(800)
	go func() {
		adviseHugePages(firstHeap)
		runtime.AddCleanup(new([64]byte), func(percent int) { debug.SetGCPercent(percent) }, usual)
	}()
}
