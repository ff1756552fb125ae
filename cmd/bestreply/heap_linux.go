package main

import (
	"runtime"

	"golang.org/x/sys/unix"
)

// adviseHugePages asks for huge pages behind so many bytes, and frees them for the allocator to use next.
// Many distributions give such pages only on request, and Go makes none.
func adviseHugePages(size int) {
	_ = unix.Madvise(make([]byte, size), unix.MADV_HUGEPAGE) // refused advice costs only time
	runtime.GC()
}
