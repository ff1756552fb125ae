package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/bestreply/bestreply/cmd/internal/repl"
	"github.com/bestreply/bestreply/cmd/internal/report"
	"github.com/bestreply/bestreply/dsl"
	"github.com/bestreply/bestreply/runtime"
)

// A session is the engine wired to the command's streams and flags.
type session struct {
	*runtime.Session
	printer *report.Printer
	files   *disk
	// progress is nil unless standard error is a terminal.
	progress *progressLine
	timeout  time.Duration
}

func (a *app) newSession() (*session, error) {
	files := &disk{}
	s := &session{printer: &report.Printer{Out: a.out, ErrOut: a.errOut, JSON: a.json}, files: files, timeout: a.timeout}
	options := runtime.Options{Files: files}
	if repl.IsTerminal(a.errOut) {
		s.progress = &progressLine{out: a.errOut}
		options.Progress = s.progress.report
		options.Output = s.progress.around(a.withFiles(files, s.progress.around(s.printer.Print)))
	} else {
		options.Output = a.withFiles(files, s.printer.Print)
	}
	var err error
	s.Session, err = a.newEngine(options)
	return s, err
}

// leastMemory catches a size that lacks its unit.
const leastMemory = 10 * humanize.MByte

// newEngine starts a session as the flags say.
func (a *app) newEngine(options runtime.Options) (*runtime.Session, error) {
	if a.threads < 0 || a.timeout < 0 {
		return nil, errors.New("--threads and --timeout cannot be negative")
	}
	options.Threads, options.Portable, options.TimeLimit = a.threads, a.portable, -1
	if a.memory != "" {
		bytes, err := humanize.ParseBytes(a.memory)
		if err != nil || bytes < leastMemory {
			return nil, fmt.Errorf("--memory %s needs a size of 10MB or more, as in --memory 2GB", a.memory)
		}
		options.MemoryLimit = int64(min(bytes, math.MaxInt64))
	}
	s := runtime.NewSession(options)
	for _, set := range a.sets {
		name, value, ok := strings.Cut(set, "=")
		if !ok {
			return nil, fmt.Errorf("--set %s needs the form NAME=EXPR, as in --set N=10", set)
		}
		if err := s.Set(strings.TrimSpace(name), runtime.Expression(value)); err != nil {
			return nil, err
		}
	}
	return s, nil
}

func (s *session) limited(ctx context.Context) (context.Context, context.CancelFunc) {
	if s.timeout == 0 {
		return context.WithCancel(ctx)
	}
	return context.WithTimeout(ctx, s.timeout)
}

// exec runs a file, or one entry at the prompt, within the time-out.
func (s *session) exec(ctx context.Context, script runtime.Script) error {
	ctx, cancel := s.limited(ctx)
	defer cancel()
	s.printer.Restart()
	s.printer.Context = ctx
	work := func() error { return s.ExecScript(ctx, script) }
	if s.progress == nil {
		return work()
	}
	return s.progress.during(work)
}

func (a *app) exec(script runtime.Script) error {
	session, err := a.newSession()
	if err != nil {
		return err
	}
	if !script.Interactive { // so that a file which it includes cannot save over it
		session.files.read.Store(script.Name, true)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	ctx, cancel := session.limited(ctx)
	defer cancel()
	return orAbandon(ctx, script.Name, func() error { return session.exec(ctx, script) })
}

// grace is how long stopped work has to clean up and say where it was.
const grace = 2 * time.Second

// orAbandon waits for work, but not for long after ctx ends: parsing, and a read or write that
// blocks, cannot see the end for themselves.
func orAbandon(ctx context.Context, name string, work func() error) error {
	finished := make(chan error, 1)
	go func() { finished <- work() }()
	select {
	case err := <-finished:
		return err
	case <-ctx.Done():
	}
	select {
	case err := <-finished:
		return err
	case <-time.After(grace):
	}
	failure := &runtime.Error{Kind: dsl.NoAnswer, Cause: ctx.Err(), Message: name + ": interrupted"}
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		failure.Message, failure.Remedy = name+": the time limit passed", "Allow more time."
	}
	return failure
}

func readScript(from io.Reader) (string, error) {
	text, err := io.ReadAll(io.LimitReader(from, dsl.MaxScriptBytes+1))
	return string(text), err
}

func (a *app) runFile(name string, mode runtime.Mode, then string) error {
	script, err := openScript(name)
	if err != nil {
		return err
	}
	script.Mode, script.Then = mode, then
	return a.exec(script)
}

func openScript(name string) (runtime.Script, error) {
	file, err := os.Open(name)
	dir, _ := filepath.Split(name) // Dir would drop each ".."
	script := runtime.Script{Name: name, Dir: filepath.ToSlash(dir + ".")}
	if err == nil {
		defer file.Close() //nolint:errcheck // it was only read
		script.Text, err = readScript(file)
	}
	if pathError := (*fs.PathError)(nil); errors.As(err, &pathError) {
		failure := &runtime.Error{Message: fmt.Sprintf("cannot read %s: %v", name, pathError.Err), Remedy: "bestreply examples lists scripts to start from."}
		if guess := dsl.Closest(name, []string{"run", "analyze", "solve", "play", "check", "examples", "serve", "help"}); guess != "" {
			failure.Remedy = "Did you mean bestreply " + guess + "?"
		}
		return script, failure
	}
	return script, nil
}

func (a *app) check(names []string) error {
	worst := done
	for _, name := range names {
		worst = max(worst, a.complain(a.runFile(name, runtime.CheckOnly, "")))
	}
	if worst != done {
		return reported(worst)
	}
	return nil
}

func (a *app) withoutFile() error {
	if a.in == os.Stdin && repl.IsTerminal(a.in) {
		return a.prompt()
	}
	text, err := readScript(a.in)
	if err != nil {
		return err
	}
	return a.exec(runtime.Script{Name: "stdin", Text: text, Mode: runtime.WithDefaults, Interactive: true})
}
