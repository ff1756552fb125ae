//go:build unix || windows

package native

import "golang.org/x/sys/cpu"

func processorHas(isa ISA) bool {
	switch isa {
	case AVX2:
		return cpu.X86.HasAVX2 && cpu.X86.HasFMA
	case AVX512:
		return cpu.X86.HasAVX512F && cpu.X86.HasAVX512DQ
	}
	return false
}

//go:noescape
func call(entry *byte, args *arguments)
