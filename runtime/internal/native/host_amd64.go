//go:build unix

package native

import (
	"unsafe"

	"golang.org/x/sys/cpu"
	"golang.org/x/sys/unix"
)

// Best is the fastest instruction set that this machine runs.
func Best() ISA {
	switch {
	case cpu.X86.HasAVX512F && cpu.X86.HasAVX512DQ:
		return AVX512
	case cpu.X86.HasAVX2 && cpu.X86.HasFMA:
		return AVX2
	}
	return None
}

//go:noescape
func call(entry unsafe.Pointer, args *arguments)

func mapCode(code []byte) ([]byte, error) {
	pages, err := unix.Mmap(-1, 0, len(code), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
	if err != nil {
		return nil, err
	}
	copy(pages, code)
	if err := unix.Mprotect(pages, unix.PROT_READ|unix.PROT_EXEC); err != nil {
		unmapCode(pages)
		return nil, err
	}
	return pages, nil
}

func unmapCode(pages []byte) { _ = unix.Munmap(pages) } // it fails only for pages never mapped
