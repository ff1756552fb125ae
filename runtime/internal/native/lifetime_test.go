//go:build linux && amd64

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
	"github.com/bestreply/bestreply/runtime/internal/kernel"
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

func TestCodeIsUnmappedWithItsProgram(t *testing.T) {
	isa, g := instructionSets(t)[0], graph.New()
	spec, ranges := newSpec(g, []tape.Store{{Slot: 1, Value: g.Neg(g.Own(0))}}, 0), within(g, interval.Action(0, 1))
	for range 100_000 {
		if native.Compile(spec, ranges, isa) == nil {
			t.Fatal("a compilation failed")
		}
	}
	for tries := 0; executableBytes(t) > 0; tries++ {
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
	isa := instructionSets(t)[0]
	if os.Getenv(child) == "" {
		command := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$", "-test.v")
		command.Env = append(os.Environ(), child+"=1")
		if output, err := command.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, output)
		} else if bytes.Contains(output, []byte("SKIP")) {
			t.Skipf("%s", output)
		}
		return
	}
	if err := unix.Prctl(unix.PR_SET_MDWE, unix.PR_MDWE_REFUSE_EXEC_GAIN, 0, 0, 0); err != nil {
		t.Skip("the kernel cannot forbid it:", err)
	}
	g := graph.New()
	square, ranges := g.Power(g.Own(0), 2), within(g, interval.Action(0, 9))
	if native.Compile(newSpec(g, []tape.Store{{Slot: 1, Value: square}}, 0), ranges, isa) != nil {
		t.Fatal("code was generated all the same")
	}
	f := kernel.CompileFor(kernel.Backend{ISA: isa, Always: true}.For(0), g, []graph.Node{g.Own(0)}, []graph.Node{square}, 8, ranges).Bind(nil)
	f.In(0)[0] = 3
	f.Run(1)
	if f.Out(0)[0] != 9 {
		t.Errorf("3² = %v", f.Out(0)[0])
	}
}
