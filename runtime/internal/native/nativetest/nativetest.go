// Package nativetest tells tests which back ends they can run.
package nativetest

import (
	"testing"

	"github.com/bestreply/bestreply/runtime/internal/native"
)

// ReportSkipped adds a skipped subtest for each back end that this machine cannot run.
func ReportSkipped(t *testing.T) {
	for _, isa := range native.All() {
		if !isa.Runs() {
			t.Run(isa.String(), func(t *testing.T) { t.Skipf("this machine does not run %v", isa) })
		}
	}
}

// EachGenerated runs a subtest for each instruction set, and skips those that this machine cannot run.
func EachGenerated(t *testing.T, test func(*testing.T, native.ISA)) {
	ReportSkipped(t)
	for _, isa := range native.Available()[1:] {
		t.Run(isa.String(), func(t *testing.T) { test(t, isa) })
	}
}
