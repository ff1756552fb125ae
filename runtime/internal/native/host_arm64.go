//go:build linux || darwin

package native

// NEON is part of every arm64 processor that Go supports.
func processorHas(isa ISA) bool { return isa == NEON }

//go:noescape
func call(entry *byte, args *arguments)
