//go:build unix

package repl_test

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/creack/pty"
)

// binary is the built command.
var binary string

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "bestreply")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir) //nolint:errcheck // it is a temporary folder
	binary = filepath.Join(dir, "bestreply")
	build := exec.Command("go", "build", "-o", binary, "../../bestreply")
	build.Env = append(os.Environ(), "GOOS=", "GOARCH=") // under an emulator, a child process runs on the host
	if output, err := build.CombinedOutput(); err != nil {
		panic(fmt.Sprintf("%v\n%s", err, output))
	}
	m.Run()
}

// patience only keeps a broken test from hanging.
const patience = time.Minute

// A terminal is the command on a pseudo-terminal.
type terminal struct {
	testing.TB
	command *exec.Cmd
	file    *os.File
	chunks  chan string
	// all is everything written so far, and unread the part after the last match.
	all, unread string
}

// command prepares a run whose folder is its home too.
func command(home string, args ...string) *exec.Cmd {
	c := exec.Command(binary, args...)
	c.Dir, c.Env = home, []string{"HOME=" + home, "TERM=xterm"}
	return c
}

func launch(t testing.TB, c *exec.Cmd) *terminal {
	t.Helper()
	file, err := pty.StartWithSize(c, &pty.Winsize{Rows: 40, Cols: 120})
	if err != nil {
		t.Fatal(err)
	}
	term := &terminal{TB: t, command: c, file: file, chunks: make(chan string, 1<<16)}
	go func() {
		defer close(term.chunks)
		for buffer := make([]byte, 1<<16); ; {
			n, err := file.Read(buffer)
			term.chunks <- string(buffer[:n])
			if err != nil {
				return
			}
		}
	}()
	t.Cleanup(func() { _, _, _ = c.Process.Kill(), c.Wait(), file.Close() })
	return term
}

// start launches the prompt, and waits for it.
func start(t testing.TB, args ...string) *terminal {
	t.Helper()
	term := launch(t, command(t.TempDir(), args...))
	term.expect("> ")
	return term
}

var escapes = regexp.MustCompile("\x1b\\[[0-9;]*[A-Za-z]|\r| \b")

func (t *terminal) send(keys string) {
	t.Helper()
	if _, err := t.file.WriteString(keys); err != nil {
		t.Fatal(err)
	}
}

// more takes the next output, and reports false at the end.
func (t *terminal) more() bool {
	t.Helper()
	select {
	case chunk, open := <-t.chunks:
		t.all, t.unread = t.all+chunk, escapes.ReplaceAllString(t.unread+chunk, "")
		return open
	case <-time.After(patience):
		t.Fatalf("nothing follows %q", t.unread)
		return false
	}
}

// expect waits for each text in turn.
func (t *terminal) expect(texts ...string) {
	t.Helper()
	for _, text := range texts {
		for !strings.Contains(t.unread, text) {
			if !t.more() {
				t.Fatalf("the command ended without %q, after %q", text, t.unread)
			}
		}
		_, t.unread, _ = strings.Cut(t.unread, text)
	}
}

// enter types a line, and waits for the given answers and the next prompt.
func (t *terminal) enter(line string, answers ...string) {
	t.Helper()
	t.send(line + "\r")
	if len(answers) == 0 {
		answers = []string{"\n"}
	}
	t.expect(append(answers, "> ")...)
}

func (t *terminal) expectStatus(want int) {
	t.Helper()
	for open := true; open; {
		open = t.more()
	}
	if err := t.command.Wait(); err != nil && !errors.As(err, new(*exec.ExitError)) || t.command.ProcessState.ExitCode() != want {
		t.Fatalf("got %v, want status %d, after %q", err, want, t.unread)
	}
}

func writeFile(t testing.TB, name, text string) {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o755), os.WriteFile(name, []byte(text), 0o644)); err != nil {
		t.Fatal(err)
	}
}
