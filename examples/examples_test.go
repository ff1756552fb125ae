package examples_test

import (
	"errors"
	"io/fs"
	"strings"
	"testing"

	"github.com/bestreply/bestreply/examples"
	"github.com/bestreply/bestreply/runtime"
)

// A tally counts a session's commands by keyword, and fails the test on a warning.
type tally map[string]int

func (counts tally) session(t *testing.T, portable bool) *runtime.Session {
	return runtime.NewSession(runtime.Options{Portable: portable, TimeLimit: -1, Output: func(output runtime.Output) error {
		counts[output.Command]++
		if output.Command == "warning" {
			t.Errorf("line %d warns: %v", output.Span.Line, output.Result)
		}
		return nil
	}})
}

func mustRun(t *testing.T, session *runtime.Session, name, text string) {
	t.Helper()
	err := session.ExecScript(t.Context(), runtime.Script{Name: name, Text: text, Mode: runtime.WithDefaults})
	if failure := (*runtime.Error)(nil); errors.As(err, &failure) {
		t.Fatal(failure.Detail())
	} else if err != nil {
		t.Fatal(err)
	}
}

func scripts(t *testing.T) []string {
	t.Helper()
	names, err := fs.Glob(examples.Files, "*.game")
	if err != nil || len(names) == 0 {
		t.Fatalf("no examples are embedded: %v", err)
	}
	return names
}

// The sessions have no file system, so an example that passes here runs anywhere.
func TestExamplesHoldTheirAssertions(t *testing.T) {
	for _, name := range scripts(t) {
		text, err := examples.Files.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		if !strings.HasPrefix(string(text), "# ") {
			t.Errorf("%s does not start with a title", name)
		}
		for backend, portable := range map[string]bool{"default": false, "portable": true} {
			t.Run(name+"/"+backend, func(t *testing.T) {
				if portable && testing.Short() {
					t.Skip("one back end is enough for a short run")
				}
				t.Parallel()
				counts := tally{}
				mustRun(t, counts.session(t, portable), name, string(text))
				// The first example stays bare, since newcomers edit it and override its params.
				if counts["assert"] == 0 && name != "cournot.game" {
					t.Error("the example asserts nothing")
				}
				if counts["save"] > 0 {
					t.Error("running the example writes a file")
				}
			})
		}
	}
}
