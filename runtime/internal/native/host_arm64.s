//go:build linux || darwin

#include "textflag.h"

// The code returns straight to the caller, which under ABI0 expects no vector register to survive.
// func call(entry *byte, args *arguments)
TEXT ·call(SB), NOSPLIT|NOFRAME, $0-16
	MOVD entry+0(FP), R1
	MOVD args+8(FP), R0
	JMP  (R1)
