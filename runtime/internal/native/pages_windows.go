package native

import (
	"unsafe"

	"golang.org/x/sys/windows"
)

// mapCode writes to fresh pages, then makes them executable, once. x86 needs no flush.
func mapCode(code []byte) ([]byte, error) {
	size := uintptr(len(code))
	address, err := windows.VirtualAlloc(0, size, windows.MEM_RESERVE|windows.MEM_COMMIT, windows.PAGE_READWRITE)
	if err != nil {
		return nil, err
	}
	pages := unsafe.Slice(*(**byte)(unsafe.Pointer(&address)), size) // outside Go's heap, so it never moves
	copy(pages, code)
	var before uint32
	if err := windows.VirtualProtect(address, size, windows.PAGE_EXECUTE_READ, &before); err != nil {
		unmapCode(pages)
		return nil, err
	}
	return pages, nil
}

func unmapCode(pages []byte) {
	_ = windows.VirtualFree(uintptr(unsafe.Pointer(&pages[0])), 0, windows.MEM_RELEASE) // it fails only for pages never mapped
}
