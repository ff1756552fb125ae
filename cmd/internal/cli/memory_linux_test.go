package cli

import (
	"os"
	"os/exec"
	"strings"
	"testing"
)

// The test runs itself again under the cap, as the command.
func TestTheDefaultMemoryLimitFollowsTheAddressSpace(t *testing.T) {
	const script = "players 1e7\naction x in [0, 10]\ncost x[i]*(x[i] + mean(x) - sin(i)) + exp(-x[i])\nprint optimum.welfare"
	if os.Getenv("BESTREPLY_TEST_CAPPED") != "" {
		os.Exit(Main(nil, strings.NewReader(script), os.Stdout, os.Stderr))
	}
	if testing.Short() { // neither an emulator nor the race detector fits under a cap
		t.Skip("slow")
	}
	capped := exec.CommandContext(t.Context(), "sh", "-c", `ulimit -v 3000000 && exec "$0" -test.run "$1"`, os.Args[0], t.Name())
	capped.Env = append(os.Environ(), "BESTREPLY_TEST_CAPPED=1")
	out, _ := capped.CombinedOutput()
	if capped.ProcessState.ExitCode() != mistake || !strings.HasPrefix(string(out), "stdin:4:1: this needs more memory than the limit") {
		t.Errorf("%v: %.500s", capped.ProcessState, out)
	}
}
