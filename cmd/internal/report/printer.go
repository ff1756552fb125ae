// Package report writes results for people, as short aligned text, and for programs, as JSON.
package report

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/bestreply/bestreply/cmd/internal/export"
	"github.com/bestreply/bestreply/dsl"
	"github.com/bestreply/bestreply/runtime"
)

// Printer writes a session's output: results to Out, and remarks to ErrOut.
type Printer struct {
	Out, ErrOut io.Writer
	JSON        bool
	// Brief shortens long lists, for a terminal.
	Brief bool
	// Context, if set, stops long output.
	Context context.Context

	// apart says that the last thing written was a report, which a blank line should follow.
	apart, written bool
}

// Print is a runtime.Options.Output.
func (p *Printer) Print(output runtime.Output) error {
	switch {
	case output.Command == "note" || output.Command == "warning":
		_, err := fmt.Fprintln(p.ErrOut, output.Result)
		return writeError(err)
	case p.JSON && output.Command == "forecast" || !p.JSON && output.Command == "assert":
		return nil
	}
	ctx := p.Context
	if ctx == nil || output.Command == "tune" { // which tells how far it had come
		ctx = context.Background()
	}
	err := p.write(ctx, output)
	if err != nil && ctx.Err() != nil {
		return ctx.Err()
	}
	return writeError(err)
}

func (p *Printer) write(ctx context.Context, output runtime.Output) error {
	out := export.Stoppable(ctx, p.Out)
	if p.JSON {
		return runtime.WriteJSON(out, output)
	}
	// Spelling millions of numbers takes seconds, and is left to finish alone if the context ends.
	var t text
	composed := make(chan bool, 1)
	go func() { composed <- t.output(output, p.Brief) }()
	select {
	case <-ctx.Done():
		return ctx.Err()
	case isReport := <-composed:
		if p.written && (p.apart || isReport) && output.Command != "play" {
			_, _ = io.WriteString(out, "\n") // the next write reports errors
		}
		p.apart, p.written = isReport, true
		_, err := t.WriteTo(out)
		return err
	}
}

// output writes what a command produced, and says whether that took a report of several lines.
func (t *text) output(output runtime.Output, brief bool) bool {
	if values, ok := output.Result.([]any); ok {
		return t.values(values, brief)
	}
	if analysis, ok := output.Result.(*runtime.Analysis); ok && output.Command == "forecast" {
		t.forecast(analysis)
		return true
	}
	return t.report(output.Result, brief)
}

// Restart begins a new answer, which needs no blank line above it.
func (p *Printer) Restart() { p.written = false }

func writeError(err error) error {
	if err == nil {
		return nil
	}
	return &runtime.Error{Kind: dsl.NoAnswer, Cause: err, Message: "cannot write the result: " + err.Error()}
}

// report writes a result, and says whether it took a report of several lines.
func (t *text) report(result any, brief bool) bool {
	switch r := result.(type) {
	case *runtime.Analysis:
		t.analysis(r)
	case *runtime.Equilibrium:
		t.equilibrium(r)
	case *runtime.Optimum:
		t.optimum(r)
	case *runtime.Run:
		t.run(r)
	case *runtime.Table:
		t.sweep(r, brief)
	case *runtime.Tuning:
		t.tuning(r)
	case runtime.Fields:
		var rows [][]string
		for _, field := range r {
			rows = append(rows, []string{field.Name, runtime.Format(field.Value, printedDigits, mostItems(brief))})
		}
		t.columns(rows, "ll")
	case string:
		t.line("%s", strings.TrimRight(r, "\n"))
		return strings.Contains(r, "\n")
	default:
		return false
	}
	return true
}

// printedDigits is what print shows; --json and save keep every digit.
const printedDigits = 10

func mostItems(brief bool) int {
	if brief {
		return 24
	}
	return 0
}

// values writes what print was given: plain values side by side, and results as reports.
func (t *text) values(values []any, brief bool) (reports bool) {
	var plain []string
	flush := func() {
		if plain != nil {
			line := strings.Join(plain, "  ") // may be hundreds of megabytes, so it is copied once
			t.Grow(len(line) + 1)
			t.WriteString(line)
			t.WriteByte('\n')
		}
		plain = nil
	}
	for _, value := range values {
		var part text
		if label, ok := value.(string); ok {
			plain = append(plain, label)
		} else if part.report(value, brief) || part.listOfResults(value, brief) {
			flush()
			t.WriteString(part.String())
			reports = true
		} else {
			plain = append(plain, runtime.Format(value, printedDigits, mostItems(brief)))
		}
	}
	flush()
	return reports
}

func (t *text) listOfResults(value any, brief bool) bool {
	list, _ := value.([]any)
	if len(list) == 0 {
		return false
	}
	if first, ok := list[0].(*runtime.Equilibrium); ok && first.Listing != nil && first.Listing.Count == len(list) {
		t.equilibria(list)
		return true
	}
	var probe text
	for _, item := range list {
		if _, isText := item.(string); !isText && (probe.report(item, brief) || probe.listOfResults(item, brief)) {
			for _, item := range list {
				t.values([]any{item}, brief)
			}
			return true
		}
	}
	return false
}
