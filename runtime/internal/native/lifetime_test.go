//go:build linux

package native_test

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/interval"
	"github.com/bestreply/bestreply/runtime/internal/native"
	"github.com/bestreply/bestreply/runtime/internal/tape"
)

// executableBytes is the anonymous memory that the process may execute.
func executableBytes(t *testing.T) (total int) {
	maps, err := os.ReadFile("/proc/self/maps")
	if err != nil {
		t.Fatal(err)
	}
	for line := range bytes.Lines(maps) {
		var from, to int
		var mode string
		if _, err := fmt.Sscanf(string(line), "%x-%x %s", &from, &to, &mode); err != nil || mode[2] != 'x' || len(bytes.Fields(line)) > 5 {
			continue
		}
		total += to - from
		if mode[1] == 'w' {
			t.Errorf("memory is writable and executable at once: %s", line)
		}
	}
	return total
}

func best(t *testing.T) native.ISA {
	if native.Best() == native.None {
		t.Skip("this machine runs no generated code")
	}
	return native.Best()
}

func TestCodeIsUnmappedWithItsProgram(t *testing.T) {
	isa, g := best(t), graph.New()
	spec, ranges := newSpec(g, []tape.Store{{Slot: 1, Value: g.Neg(g.Own(0))}}, 0), within(g, interval.Action(0, 1))
	before := executableBytes(t) // an emulator has a page of its own
	for range 100_000 {
		if native.Compile(spec, ranges, isa) == nil {
			t.Fatal("a compilation failed")
		}
	}
	for tries := 0; executableBytes(t) > before; tries++ {
		runtime.GC()
		if tries == 2000 {
			t.Fatalf("%d bytes are still mapped", executableBytes(t))
		}
		time.Sleep(5 * time.Millisecond)
	}
}

// The refusal cannot be undone, so a child process takes it on.
func TestTheTapeServesWhereExecutableMemoryIsForbidden(t *testing.T) {
	const child = "FORBID_EXECUTABLE_MEMORY"
	isa := best(t)
	if _, err := unix.PrctlRetInt(unix.PR_GET_MDWE, 0, 0, 0, 0); err != nil {
		t.Skip("the kernel cannot forbid it:", err)
	}
	if os.Getenv(child) == "" {
		command := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$", "-test.v")
		command.Env = append(os.Environ(), child+"=1")
		if output, err := command.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, output)
		}
		return
	}
	if err := unix.Prctl(unix.PR_SET_MDWE, unix.PR_MDWE_REFUSE_EXEC_GAIN, 0, 0, 0); err != nil {
		t.Fatal(err)
	}
	wantTheTapeToServe(t, isa)
}
