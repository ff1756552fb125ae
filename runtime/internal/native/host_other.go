//go:build !(amd64 && (unix || windows)) && !(arm64 && (linux || darwin))

package native

func processorHas(ISA) bool { return false }

func call(*byte, *arguments) {}
