// Package repl is the prompt: it edits lines on the process's terminal, gathers them into entries
// and hands each to a session.
package repl

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"strings"

	"github.com/chzyer/readline"

	"github.com/bestreply/bestreply/dsl"
	"github.com/bestreply/bestreply/runtime"
	"github.com/bestreply/bestreply/stdlib"
)

// Prompt is one sitting at the terminal.
type Prompt struct {
	// Exec runs an entry. Its context ends at Ctrl-C.
	Exec func(context.Context, runtime.Script) error
	// Names is the session's method of that name.
	Names func(result string) []string
	// Greeting is the first line shown.
	Greeting string
	// HistoryFile keeps entries between sittings, unless it is "".
	HistoryFile string
}

const (
	entryName   = "prompt"
	firstPrompt = "> "
	morePrompt  = ". "
)

// A sitting is a Prompt while it runs.
type sitting struct {
	Prompt
	*editor
	// lines is the entry so far, and unfinished says why it needs more.
	lines      []string
	unfinished error
	// failed is the last entry if it was refused, so that its next line amends nothing else.
	failed []string
}

// Run reads and runs entries until exit, Ctrl-D or the end of ctx.
func (p Prompt) Run(ctx context.Context) error {
	// A Ctrl-C that falls between reading and computing must not end the process.
	stray := make(chan os.Signal, 1)
	signal.Notify(stray, os.Interrupt)
	defer signal.Stop(stray)

	e, err := newEditor(ctx, completer{p.Names}, p.HistoryFile)
	if err != nil {
		return err
	}
	defer e.close()
	s := &sitting{Prompt: p, editor: e}
	s.say(p.Greeting)
	for {
		prompt := firstPrompt
		if s.lines != nil {
			prompt = morePrompt
		}
		line, err := s.read(prompt)
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case errors.Is(err, readline.ErrInterrupt):
			s.abandon(line)
		case errors.Is(err, io.EOF) && s.lines != nil && !s.keys.closed():
			s.complain(s.unfinished)
			s.abandon("")
		case errors.Is(err, io.EOF), s.lines == nil && isExit(line):
			return nil
		case err != nil:
			return err
		default:
			s.take(ctx, line)
		}
	}
}

func isExit(line string) bool {
	return slices.Contains([]string{"exit", "quit"}, strings.TrimRight(dsl.OneLine(line), "(); "))
}

// abandon drops the entry being typed, but leaves it in the history.
func (s *sitting) abandon(line string) {
	if s.lines == nil && line == "" {
		s.say("To leave, type exit or press Ctrl-D.")
	}
	s.remember(append(s.lines, line))
	s.lines = nil
}

// amends reports whether a line belongs to the one above it.
func amends(line string) bool {
	rest := strings.TrimLeft(line, " \t\u00a0")
	return rest != line && dsl.Continues(rest)
}

// take adds a line to the entry, and runs the entry if that completes it.
func (s *sitting) take(ctx context.Context, line string) {
	if s.lines == nil && dsl.OneLine(line) == "" {
		return
	}
	if s.lines == nil && amends(line) {
		s.lines = s.failed
	}
	s.lines = append(s.lines, line)
	if amends(s.keys.nextLine()) {
		return
	}
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt)
	defer stop()
	err := s.Exec(ctx, runtime.Script{Name: entryName, Text: strings.Join(s.lines, "\n"), Interactive: true})
	var failure *runtime.Error
	if errors.As(err, &failure) && failure.Kind == dsl.Incomplete && failure.Span.Source.Name == entryName {
		s.unfinished = err
		return
	}
	s.remember(s.lines)
	s.failed = nil
	if errors.Is(err, context.Canceled) {
		s.keys.discard()
		s.say("\nInterrupted. The declarations are as they were.")
	} else if err != nil {
		s.complain(s.explained(err))
		if !amends(s.lines[0]) {
			s.failed = s.lines
		}
	}
	s.lines = nil
}

// explained takes an unknown word on a line of its own, such as solv or disp(x), for a statement.
func (s *sitting) explained(err error) error {
	var failure *runtime.Error
	if !errors.As(err, &failure) {
		return err
	}
	word, unknown := strings.CutSuffix(failure.Message, " is not declared")
	keyword := dsl.MeantKeyword(word)
	if !unknown || keyword == "" || failure.Span.Text() != strings.TrimSpace(s.lines[0]) || !strings.HasPrefix(failure.Span.Text(), word) {
		return err
	}
	misspelt := keyword == dsl.Closest(word, dsl.Keywords())
	if misspelt && keyword != dsl.Closest(word, slices.Concat(s.Names(""), stdlib.Functions(), dsl.Keywords())) {
		return err
	}
	first := failure.Span
	first.End = first.Start + len(word)
	return dsl.UnknownStatement(first)
}

func (s *sitting) complain(err error) {
	text := fmt.Sprint(err)
	if failure := (*runtime.Error)(nil); errors.As(err, &failure) {
		text = failure.Detail()
	}
	message, rest, _ := strings.Cut(text, "\n")
	s.say(strings.TrimSpace(s.palette.paint(red, message) + "\n" + rest))
}
