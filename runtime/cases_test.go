package runtime_test

import (
	"cmp"
	"encoding/json"
	"errors"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/bestreply/bestreply/dsl"
	"github.com/bestreply/bestreply/runtime"
	"github.com/bestreply/bestreply/runtime/internal/native/nativetest"
	"github.com/bestreply/bestreply/runtime/internal/threshold"
)

// A case file holds scripts between lines of "---". A line ends in "#= JSON [~ TOLERANCE]" for
// what it prints, or in "#! STATUS WORD..." for the error that ends the script there.
// A script that says "# Slow." is left out of short runs, which serve the race detector and emulators.
var expectation = regexp.MustCompile(`\s*#([=!])(.*)`)

type caseScript struct {
	file, text string
	wanted     map[int][]string // by line: the mark and what follows it
}

func caseScripts(t testing.TB) (scripts []caseScript) {
	files, err := filepath.Glob("testdata/*/*.game")
	if err != nil || len(files) == 0 {
		t.Fatal("no cases", err)
	}
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		script := caseScript{file: file, wanted: map[int][]string{}}
		for k, line := range strings.Split(string(text)+"---", "\n") {
			if line == "---" {
				scripts = append(scripts, script)
				script = caseScript{file, strings.Repeat("\n", k+1), map[int][]string{}}
				continue
			}
			if mark := expectation.FindStringSubmatch(line); mark != nil {
				script.wanted[k+1] = mark[1:]
			}
			script.text += expectation.ReplaceAllString(line, "") + "\n"
		}
	}
	return scripts
}

func (c caseScript) name() string {
	return filepath.Base(c.file) + ":" + strconv.Itoa(1+len(c.text)-len(strings.TrimLeft(c.text, "\n")))
}

func (c caseScript) run(t *testing.T, backend, threads int) (printed map[int]any, err error) {
	printed = map[int]any{}
	session := runtime.NewSession(runtime.Options{Files: os.DirFS(filepath.Dir(c.file)), Threads: threads, TimeLimit: -1, Output: func(o runtime.Output) error {
		if values, ok := o.Result.([]any); ok && len(values) == 1 {
			printed[o.Span.Line] = values[0]
		} else if ok {
			printed[o.Span.Line] = values
		} else if text, ok := o.Result.(string); ok && strings.HasPrefix(text, "WARNING") {
			t.Error(text)
		}
		return nil
	}})
	session.ForceBackend(backend)
	return printed, session.Exec(t.Context(), c.file, c.text)
}

func closeTo(got, want any, tolerance float64) bool {
	switch want := want.(type) {
	case []any:
		list := reflect.ValueOf(got)
		if list.Kind() != reflect.Slice || list.Len() != len(want) {
			return false
		}
		for k, item := range want {
			if !closeTo(list.Index(k).Interface(), item, tolerance) {
				return false
			}
		}
		return true
	case float64:
		x, ok := got.(float64)
		return ok && math.Abs(x-want) <= tolerance*max(1, math.Abs(want))
	}
	if x, ok := got.(float64); ok && math.IsInf(x, 0) {
		return runtime.Format(x, -1, 0) == want
	}
	return reflect.DeepEqual(got, want)
}

func (c caseScript) check(t *testing.T, printed map[int]any, err error) {
	failure, expected := &runtime.Error{}, false
	errors.As(err, &failure)
	for line, mark := range c.wanted {
		if words := strings.Fields(mark[1]); mark[0] == "!" {
			expected = true
			status := map[bool]string{true: "1", false: "2"}[failure.Kind == dsl.NoAnswer]
			ok := err != nil && status == words[0] && failure.Span.Line == line && failure.Remedy != ""
			for _, word := range words[1:] {
				ok = ok && strings.Contains(failure.Message+failure.Remedy, word)
			}
			if !ok {
				t.Errorf("line %d: want status%s, got status %s: %s", line, mark[1], status, failure.Detail())
			}
			continue
		}
		text, limit, _ := strings.Cut(mark[1], "~")
		tolerance, _ := strconv.ParseFloat(strings.TrimSpace(limit), 64)
		var want any
		if err := json.Unmarshal([]byte(text), &want); err != nil {
			t.Fatalf("line %d: %v", line, err)
		}
		if got, ok := printed[line]; ok && !closeTo(got, want, cmp.Or(tolerance, 1e-7)) || !ok && err == nil {
			t.Errorf("line %d: want%s, got %s", line, text, runtime.Format(got, 12, 12))
		}
	}
	if err != nil && !expected {
		t.Error(failure.Detail())
	}
}

func TestCasesOnEveryBackend(t *testing.T) {
	nativetest.ReportSkipped(t)
	for _, c := range caseScripts(t) {
		slow := strings.Contains(c.text, "# Slow.")
		if testing.Short() && slow {
			continue
		}
		once := testing.Short() || slow
		for backend, isa := range runtime.Backends {
			if once && backend < len(runtime.Backends)-1 {
				continue
			}
			t.Run(c.name()+"/"+isa.String(), func(t *testing.T) {
				t.Parallel()
				printed, err := c.run(t, backend, 2)
				c.check(t, printed, err)
				if backend < len(runtime.Backends)-1 || once {
					return
				}
				if alone, _ := c.run(t, backend, 1); runtime.Format(sorted(alone), -1, 0) != runtime.Format(sorted(printed), -1, 0) {
					t.Errorf("one thread and two differ:\n%v\n%v", alone, printed)
				}
			})
		}
	}
}

// Tiny cases take the paths that are meant for large games.
func TestCasesWithThresholdsLowered(t *testing.T) {
	t.Cleanup(func() { threshold.Lower(func(string) bool { return false }) })
	threshold.Lower(func(string) bool { return true })
	for _, c := range caseScripts(t) {
		if strings.Contains(c.text, "# Slow.") || testing.Short() && strings.Contains(c.file, "evidence") {
			continue
		}
		t.Run(c.name(), func(t *testing.T) {
			t.Parallel()
			printed, err := c.run(t, len(runtime.Backends)-1, 2)
			c.check(t, printed, err)
		})
	}
}

func sorted(byLine map[int]any) (values []any) {
	for line := 0; len(values) < len(byLine); line++ {
		if value, ok := byLine[line]; ok {
			values = append(values, value)
		}
	}
	return values
}
