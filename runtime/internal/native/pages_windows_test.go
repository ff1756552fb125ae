package native

import (
	"testing"
	"unsafe"

	"golang.org/x/sys/windows"
)

func TestPagesAreReadOnlyUntilUnmapped(t *testing.T) {
	pages, err := mapCode([]byte{0xC3})
	if err != nil {
		t.Fatal(err)
	}
	address := uintptr(unsafe.Pointer(&pages[0]))
	query := func() (info windows.MemoryBasicInformation) {
		if err := windows.VirtualQuery(address, &info, unsafe.Sizeof(info)); err != nil {
			t.Fatal(err)
		}
		return info
	}
	if got := query().Protect; got != windows.PAGE_EXECUTE_READ {
		t.Errorf("the protection is %#x", got)
	}
	unmapCode(pages)
	if query().Protect == windows.PAGE_EXECUTE_READ {
		t.Error("the pages are still executable")
	}
}
