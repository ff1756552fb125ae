//go:build unix

package cli

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// release holds the examples, the manual's scripts and the Go programs of release 0.1.0, each beside
// what that release made of it. These files must never be edited or made again.
const release = "testdata/v0.1.0"

// copyOfRelease gives scripts a folder in which to write.
func copyOfRelease(t *testing.T) string {
	t.Helper()
	folder := t.TempDir()
	if err := os.CopyFS(folder, os.DirFS(release)); err != nil {
		t.Fatal(err)
	}
	return folder
}

func inRelease(t *testing.T, pattern string) []string {
	t.Helper()
	files, err := filepath.Glob(filepath.Join(release, pattern))
	if err != nil || len(files) == 0 {
		t.Fatalf("nothing matches %s: %v", pattern, err)
	}
	return files
}

func textOf(t *testing.T, file string) string {
	t.Helper()
	text, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// valuesIn decodes a stream of JSON values.
func valuesIn(t *testing.T, text string) (values []any) {
	t.Helper()
	for decoder := json.NewDecoder(strings.NewReader(text)); decoder.More(); {
		var value any
		if err := decoder.Decode(&value); err != nil {
			t.Fatal(err)
		}
		values = append(values, value)
	}
	return values
}

// columnsIn reads a CSV file as its columns by name, with numbers parsed.
func columnsIn(t *testing.T, file string) map[string]any {
	t.Helper()
	rows, err := csv.NewReader(strings.NewReader(textOf(t, file))).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	columns := map[string]any{}
	for c, name := range rows[0] {
		var cells []any
		for _, row := range rows[1:] {
			if number, err := strconv.ParseFloat(row[c], 64); err == nil && !math.IsInf(number, 0) {
				cells = append(cells, number)
			} else {
				cells = append(cells, row[c])
			}
		}
		columns[name] = cells
	}
	return columns
}

// keeps checks that a value holds all that an old one did, numbers to six digits. It may have more fields.
func keeps(t *testing.T, place string, got, old any) {
	t.Helper()
	switch old := old.(type) {
	case map[string]any:
		fields, _ := got.(map[string]any)
		for name, value := range old {
			if field, ok := fields[name]; ok {
				keeps(t, place+"."+name, field, value)
			} else {
				t.Errorf("%s has lost %s", place, name)
			}
		}
	case []any:
		list, _ := got.([]any)
		if len(list) != len(old) {
			t.Fatalf("%s has %d entries, and had %d", place, len(list), len(old))
		}
		for k := range old {
			keeps(t, fmt.Sprintf("%s[%d]", place, k+1), list[k], old[k])
		}
	case float64:
		if number, ok := got.(float64); !ok || math.Abs(number-old) > 1e-6*max(1, math.Abs(old)) {
			t.Errorf("%s is %v, and was %v", place, got, old)
		}
	default:
		if got != old {
			t.Errorf("%s is %v, and was %v", place, got, old)
		}
	}
}

// resultsOf runs a script. It leaves out plots and help, which are for people, and the paths of saves.
func resultsOf(t *testing.T, stdin string, args ...string) []any {
	t.Helper()
	status, out, errOut := invoke(stdin, append(args, "--json")...)
	if status != done {
		t.Fatalf("status %d: %s", status, errOut)
	}
	return slices.DeleteFunc(valuesIn(t, out), func(line any) bool {
		return slices.Contains([]any{"plot", "help", "save"}, line.(map[string]any)["command"])
	})
}

func TestReleasedScriptsGiveTheSameResults(t *testing.T) {
	folder := copyOfRelease(t)
	for _, recorded := range inRelease(t, "*/*.jsonl") {
		name := strings.TrimSuffix(strings.TrimPrefix(recorded, release+"/"), ".jsonl")
		if testing.Short() && strings.HasPrefix(name, "examples") {
			continue
		}
		t.Run(name, func(t *testing.T) {
			got := resultsOf(t, "", filepath.Join(folder, name+".game"))
			keeps(t, "result", got, valuesIn(t, textOf(t, recorded)))
		})
	}
}

func TestSavedFilesKeepTheirReleasedFields(t *testing.T) {
	folder := filepath.Join(copyOfRelease(t), "saved")
	tables, objects := inRelease(t, "saved/*.csv"), inRelease(t, "saved/*.json")
	again := func(old string) string { return filepath.Join(folder, filepath.Base(old)) }
	for _, old := range slices.Concat(tables, objects) {
		if err := os.Remove(again(old)); err != nil {
			t.Fatal(err)
		}
	}
	resultsOf(t, "", filepath.Join(folder, "save.game"))
	for _, old := range tables {
		keeps(t, old, columnsIn(t, again(old)), columnsIn(t, old))
	}
	for _, old := range objects {
		keeps(t, old, valuesIn(t, textOf(t, again(old))), valuesIn(t, textOf(t, old)))
	}
}

func TestReleasedTablesOpenWhole(t *testing.T) {
	for _, file := range inRelease(t, "saved/*.csv") {
		for name, column := range columnsIn(t, file) {
			cells := column.([]any)
			if slices.Contains(cells, "") { // a missing value is refused, as it was then
				continue
			}
			reader := "labels"
			if _, numeric := cells[0].(float64); numeric {
				reader = "csv"
			}
			printed := resultsOf(t, fmt.Sprintf("print %s(%q, %q)", reader, file, name))
			keeps(t, file+": "+name, printed, []any{map[string]any{"result": []any{cells}}})
		}
	}
}

func TestReleasedGoProgramsPrintTheSame(t *testing.T) {
	if testing.Short() {
		t.Skip("it builds programs")
	}
	for _, program := range inRelease(t, "go/*") {
		command := exec.CommandContext(t.Context(), "go", "run", "./"+program)
		command.Stdin = strings.NewReader("40\n42\n55\n")
		out, err := command.CombinedOutput()
		if want := textOf(t, filepath.Join(program, "output.txt")); err != nil || string(out) != want {
			t.Errorf("%s: %v\n%s\nwant\n%s", program, err, out, want)
		}
	}
}
