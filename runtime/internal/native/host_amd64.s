//go:build unix || windows

#include "textflag.h"

// func call(entry *byte, args *arguments)
TEXT ·call(SB), NOSPLIT, $0-16
	MOVQ entry+0(FP), AX
	MOVQ args+8(FP), DI
	JMP  AX
