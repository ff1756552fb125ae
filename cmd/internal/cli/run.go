package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/bestreply/bestreply/cmd/internal/report"
	"github.com/bestreply/bestreply/dsl"
	"github.com/bestreply/bestreply/runtime"
)

func (a *app) newSession() (*runtime.Session, error) {
	if a.threads < 0 || a.timeout < 0 {
		return nil, errors.New("--threads and --timeout cannot be negative")
	}
	printer := &report.Printer{Out: a.out, ErrOut: a.errOut, JSON: a.json}
	files := &disk{}
	session := runtime.NewSession(runtime.Options{
		Files: files, Output: a.withFiles(files, printer.Print), Threads: a.threads, Portable: a.portable, TimeLimit: -1,
	})
	for _, set := range a.sets {
		name, value, ok := strings.Cut(set, "=")
		if !ok {
			return nil, fmt.Errorf("--set %s needs the form NAME=EXPR, as in --set N=10", set)
		}
		if err := session.Set(strings.TrimSpace(name), runtime.Expression(value)); err != nil {
			return nil, err
		}
	}
	return session, nil
}

// stoppable gives a context that ends at Ctrl-C or at the time-out.
func (a *app) stoppable() (context.Context, func()) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	if a.timeout == 0 {
		return ctx, stop
	}
	ctx, cancel := context.WithTimeout(ctx, a.timeout)
	return ctx, func() { cancel(); stop() }
}

func (a *app) exec(script runtime.Script) error {
	session, err := a.newSession()
	if err != nil {
		return err
	}
	ctx, stop := a.stoppable()
	defer stop()
	return session.ExecScript(ctx, script)
}

func readScript(from io.Reader) (string, error) {
	text, err := io.ReadAll(io.LimitReader(from, dsl.MaxScriptBytes+1))
	return string(text), err
}

func (a *app) runFile(name string, mode runtime.Mode, then string) error {
	file, err := os.Open(name)
	script := runtime.Script{Name: name, Dir: filepath.ToSlash(filepath.Dir(name)), Mode: mode, Then: then}
	if err == nil {
		defer file.Close() //nolint:errcheck // it was only read
		script.Text, err = readScript(file)
	}
	if pathError := (*fs.PathError)(nil); errors.As(err, &pathError) {
		failure := &runtime.Error{Message: fmt.Sprintf("cannot read %s: %v", name, pathError.Err), Remedy: "bestreply examples lists scripts to start from."}
		if guess := dsl.Closest(name, []string{"run", "analyze", "solve", "play", "check", "examples", "help"}); guess != "" {
			failure.Remedy = "Did you mean bestreply " + guess + "?"
		}
		return failure
	}
	return a.exec(script)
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
	text, err := readScript(a.in)
	if err != nil {
		return err
	}
	return a.exec(runtime.Script{Name: "stdin", Text: text, Mode: runtime.WithDefaults, Interactive: true})
}
