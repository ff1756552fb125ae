//go:build unix

package cli

import (
	"encoding/json"
	"maps"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

const longRun = "players 2\naction x in [-9, 9]\ncost (x[i] - sin(t))^2\nhorizon 3000000\n"

// inFolder moves the test to a new folder with the given files.
func inFolder(t *testing.T, files map[string]string) {
	t.Helper()
	t.Chdir(t.TempDir())
	for name, text := range files {
		succeed(t, os.MkdirAll(filepath.Dir(name), 0o755))
		succeed(t, os.WriteFile(name, []byte(text), 0o640))
	}
}

func succeed(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func folderContents(t *testing.T) map[string]string {
	t.Helper()
	entries, err := os.ReadDir(".")
	succeed(t, err)
	contents := map[string]string{}
	for _, entry := range entries {
		text, _ := os.ReadFile(entry.Name()) // a folder has no text
		contents[entry.Name()] = string(text)
	}
	return contents
}

// failsCleanly runs s.game, and checks its error and that the folder is as it was.
func failsCleanly(t *testing.T, status int, want string) {
	t.Helper()
	before := folderContents(t)
	var out, errOut strings.Builder
	if got := Main([]string{"s.game"}, nil, &out, &errOut); got != status || !strings.Contains(errOut.String(), want) {
		t.Errorf("status %d, %q; want %d, %q", got, errOut.String(), status, want)
	}
	if !maps.Equal(folderContents(t), before) {
		t.Error("the folder changed")
	}
}

func TestFilesLandBesideTheScriptWithOneJSONLineEach(t *testing.T) {
	inFolder(t, map[string]string{"sub/real.csv": "old", "sub/s.game": `param a = [1/3, 2e-20]
save a to "link.csv"
plot a to "a.svg"
plot a
save game to "copy.game"
assert all(csv("real.csv", "a") == a)
include "copy.game"`})
	succeed(t, os.Symlink("real.csv", "sub/link.csv"))
	var out, errOut strings.Builder
	if status := Main([]string{"--json", "sub/s.game"}, nil, &out, &errOut); status != done {
		t.Fatal(errOut.String())
	}
	lines := strings.Split(strings.TrimSpace(out.String()), "\n")
	for _, line := range lines {
		if !json.Valid([]byte(line)) {
			t.Errorf("not JSON: %s", line)
		}
	}
	if len(lines) != 5 || lines[1] != `{"command": "plot", "line": 3, "result": {"file": "sub/a.svg"}}` {
		t.Errorf("got %q", lines)
	}
	if info, err := os.Stat("sub/real.csv"); err != nil || info.Mode().Perm() != 0o640 {
		t.Errorf("the permissions were not kept: %v, %v", info, err)
	}
}

func TestWhatTheScriptReadsIsNeverOverwritten(t *testing.T) {
	for name, script := range map[string]string{
		"data":          "print csv('d.csv')\nsave 1 to './d.csv'",
		"data not read": "let d = csv('d.csv')\nsave 1 to 'd.csv'",
		"symbolic link": "print csv('d.csv')\nsave 1 to 'soft.csv'",
		"read by link":  "print csv('soft.csv')\nsave 1 to 'd.csv'",
		"hard link":     "print csv('d.csv')\nplot [1, 2] to 'hard.svg'",
		"include":       "include 'part.game'\nreset\nsave game to 'part.game'",
		"itself":        "save game to 's.game'",
		"bare includer": "include 'saver.game'",
		"includer":      "param a = 1\ninclude 'saver.game'",
	} {
		t.Run(name, func(t *testing.T) {
			inFolder(t, map[string]string{"s.game": script, "d.csv": "7\n", "part.game": "param p = 1", "saver.game": "save game to 's.game'"})
			succeed(t, os.Symlink("d.csv", "soft.csv"))
			succeed(t, os.Link("d.csv", "hard.svg"))
			failsCleanly(t, mistake, "the script reads it")
		})
	}
}

func TestAPipedScriptIsNotOverwritten(t *testing.T) {
	inFolder(t, map[string]string{"s.game": "save game to 's.game'"})
	script, err := os.Open("s.game")
	succeed(t, err)
	defer script.Close() //nolint:errcheck // it was only read
	var out strings.Builder
	if status := Main(nil, script, &out, &out); status != mistake || !strings.Contains(out.String(), "the script reads it") {
		t.Errorf("status %d: %s", status, out.String())
	}
}

func TestTargetsThatCannotBeWritten(t *testing.T) {
	for target, want := range map[string]string{
		"absent/f.csv": "s.game:1:11: cannot write absent/f.csv: there is no folder absent",
		"folder.csv":   "not a plain file",
		"locked.csv":   "read-only",
	} {
		t.Run(want, func(t *testing.T) {
			inFolder(t, map[string]string{"s.game": "save 1 to '" + target + "'", "folder.csv/f": "", "locked.csv": "old"})
			succeed(t, os.Chmod("locked.csv", 0o444))
			failsCleanly(t, mistake, want)
		})
	}
}

// A limit on the size of files fails a write partway, as a full disk does.
func TestRunningOutOfRoomLeavesTheOldFile(t *testing.T) {
	inFolder(t, map[string]string{"s.game": longRun + "save run to 'run.csv'", "run.csv": "old"})
	var usual syscall.Rlimit
	succeed(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &usual))
	succeed(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 4 << 20, Max: usual.Max}))
	defer func() { succeed(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &usual)) }()
	failsCleanly(t, mistake, "s.game:5:13: cannot write run.csv: file too large")
}

func TestAnInterruptLeavesTheOldFile(t *testing.T) {
	inFolder(t, map[string]string{"s.game": longRun + "save run to 'run.json'", "run.json": "old"})
	caught := make(chan os.Signal, 1) // so that a late signal cannot end the tests
	signal.Notify(caught, os.Interrupt)
	defer signal.Stop(caught)
	go func() {
		for ; t.Context().Err() == nil; time.Sleep(time.Millisecond) {
			if entries, _ := os.ReadDir("."); len(entries) > 2 { // the writing has begun
				_ = syscall.Kill(os.Getpid(), syscall.SIGINT)
				return
			}
		}
	}()
	failsCleanly(t, interrupted, "s.game:5:1: interrupted")
}

func TestDotsAfterALinkLeadWhereTheSystemSays(t *testing.T) {
	inFolder(t, map[string]string{
		"d.csv": "1\n", "part.game": "param a = 1",
		"far/d.csv": "2\n", "far/part.game": "param a = csv('d.csv')[1, 1]",
		"far/study/s.game": "include '../part.game'\nprint a, csv('../d.csv')\nsave a to '../out.csv'",
	})
	succeed(t, os.Symlink("far/study", "link"))
	for _, script := range []string{"link/s.game", "link/../study/s.game"} {
		status, out, errOut := invoke("", script)
		if status != done || out != "2  [[2]]\n" {
			t.Errorf("%s: status %d, output %q, errors %q", script, status, out, errOut)
		}
		succeed(t, os.Remove("far/out.csv"))
	}
}

func TestSavedLabelsReadBack(t *testing.T) {
	inFolder(t, nil)
	status, _, errOut := invoke(`param town = ["Mühlau", "Wick, Upper", "Marlow End"]
players town
  action q in [0, 14]
  payoff q[i]*(14 - sum(q))
save equilibrium to "mills.csv"
assert labels("mills.csv", "player") == town`)
	if status != done {
		t.Error(errOut)
	}
}
