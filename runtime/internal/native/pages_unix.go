//go:build unix

package native

import "golang.org/x/sys/unix"

// mapCode writes to fresh pages, then makes them executable, once. On arm64, Linux and macOS bring
// the instruction cache up to date when a page first becomes executable, so there is no flush
// here. wazero relies on the same.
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
