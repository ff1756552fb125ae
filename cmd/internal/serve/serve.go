// Package serve lets another program drive a session by lines of JSON on a pair of streams.
// docs/python.md describes the protocol.
package serve

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/bestreply/bestreply/cmd/internal/plots"
	"github.com/bestreply/bestreply/cmd/internal/report"
	"github.com/bestreply/bestreply/dsl"
	"github.com/bestreply/bestreply/runtime"
)

// protocol rises when a client of the last one would go wrong.
const protocol = 1

// Server answers requests, one at a time and in order.
type Server struct {
	Session *runtime.Session
	// Load runs the declarations of a file.
	Load    func(ctx context.Context, path string) error
	Version string
	// Timeout bounds each request, unless it is 0.
	Timeout time.Duration
	// Stop must end the context of Run. It is called once nobody reads the answers.
	Stop context.CancelFunc

	stream *stream
	// current is the id of the request in hand.
	current any
	report  strings.Builder
	printer report.Printer
}

// Run serves until the requests end and are all answered, or ctx ends.
func (s *Server) Run(ctx context.Context, in io.Reader, out io.Writer) error {
	defer s.Stop()
	s.stream = &stream{out: bufio.NewWriterSize(out, bufferSize), broken: s.Stop}
	s.printer = report.Printer{Out: &s.report, Brief: true}
	s.stream.send(runtime.Fields{{Name: "protocol", Value: protocol}, {Name: "version", Value: s.Version}})

	requests := make(chan request, mostWaiting)
	go func() {
		readRequests(ctx, in, requests)
		close(requests)
		s.stream.watch(ctx)
	}()
	for ctx.Err() == nil {
		select {
		case <-ctx.Done():
		case r, more := <-requests:
			if !more {
				return nil
			}
			s.answer(r)
		}
	}
	return &runtime.Error{Kind: dsl.NoAnswer, Cause: ctx.Err(), Message: "interrupted"}
}

func (s *Server) answer(r request) {
	s.current = r.ID
	result, err := s.perform(r)
	if err != nil {
		s.send(runtime.Field{Name: "error", Value: describe(err)})
	} else {
		s.send(runtime.Field{Name: "result", Value: result})
	}
}

func (s *Server) send(fields ...runtime.Field) {
	s.stream.send(append(runtime.Fields{{Name: "id", Value: s.current}}, fields...))
}

func (s *Server) perform(r request) (result any, err error) {
	if r.fault != nil {
		return nil, r.fault
	}
	ctx := r.ctx
	if s.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, s.Timeout)
		defer cancel()
	}
	if r.Dir != "" {
		if err := os.Chdir(r.Dir); err != nil {
			return nil, err
		}
	}
	switch r.Op {
	case "load":
		return nil, s.Load(ctx, r.Path)
	case "run":
		return nil, s.run(ctx, r)
	case "set":
		return nil, s.set(r.Params)
	case "unset":
		return nil, s.unset(r.Names)
	case "eval":
		value, err := s.Session.Eval(ctx, r.Text)
		return pack(value), err
	case "frame":
		table, err := s.Session.Table(ctx, r.Text)
		if err != nil {
			return nil, err
		}
		return packTable(table), nil
	case "cancel": // it took effect when it was read
		return nil, nil
	}
	return nil, &runtime.Error{Message: fmt.Sprintf("there is no op %q", r.Op), Remedy: "Use load, run, set, unset, eval, frame or cancel."}
}

func (s *Server) run(ctx context.Context, r request) error {
	dir, err := os.Getwd() // a table is read when it is needed, perhaps from another folder
	if err != nil {
		return err
	}
	s.printer.Restart()
	return s.Session.ExecScript(ctx, runtime.Script{Name: cmp.Or(r.Name, "script"), Text: r.Text, Dir: filepath.ToSlash(dir), Interactive: true})
}

// set changes every param or, if one is refused, none.
func (s *Server) set(params map[string]any) error {
	names := slices.Sorted(maps.Keys(params))
	trial := s.Session.Copy()
	if err := each(names, trial.Unset); err != nil { // Set would take a misspelt name while nothing is declared
		return err
	}
	err := each(names, func(name string) (err error) {
		params[name], err = unpack(params[name])
		if err != nil || len(names) == 1 { // one alone needs no trial
			return err
		}
		return trial.Set(name, params[name])
	})
	if err != nil {
		return err
	}
	return each(names, func(name string) error { return s.Session.Set(name, params[name]) })
}

func (s *Server) unset(names []string) error {
	if err := each(names, s.Session.Copy().Unset); err != nil {
		return err
	}
	return each(names, s.Session.Unset)
}

func each(names []string, do func(name string) error) error {
	for _, name := range names {
		if err := do(name); err != nil {
			return err
		}
	}
	return nil
}

// Show is the session's Options.Output, for all that is not written to a file.
func (s *Server) Show(output runtime.Output) error {
	if output.Command == "note" || output.Command == "warning" {
		s.show(output.Command, fmt.Sprintln(output.Result))
		return nil
	}
	if plot, ok := output.Result.(*runtime.Plot); ok {
		var svg strings.Builder
		if err := plots.Write(&svg, plot, "svg"); err != nil {
			return err
		}
		s.show("plot", strings.TrimRight(plots.Text(plot), "\n")+"\n", runtime.Field{Name: "svg", Value: svg.String()})
		return nil
	}
	s.report.Reset()
	err := s.printer.Print(output)
	if s.report.Len() > 0 {
		s.show("report", s.report.String())
	}
	return err
}

func (s *Server) show(kind, text string, more ...runtime.Field) {
	s.send(runtime.Field{Name: "output", Value: append(runtime.Fields{{Name: "kind", Value: kind}, {Name: "text", Value: text}}, more...)})
}

// A failure is an error as the client sees it.
type failure struct {
	Kind    string `json:"kind"`
	Message string `json:"message"`
	Remedy  string `json:"remedy"`
	Detail  string `json:"detail"`
	File    string `json:"file,omitempty"`
	Line    int    `json:"line,omitempty"`
	Column  int    `json:"column,omitempty"`
}

func describe(err error) failure {
	cause := &runtime.Error{Message: err.Error()}
	errors.As(err, &cause)
	f := failure{Kind: "mistake", Message: cause.Message, Remedy: cause.Remedy, Detail: cause.Detail()}
	switch {
	case errors.Is(err, context.Canceled):
		f.Kind = "interrupted"
	case cause.Kind == dsl.NoAnswer:
		f.Kind = "no answer"
	}
	if at := cause.Span; at.Source != nil {
		f.File, f.Line, f.Column = at.Source.Name, at.Line, at.Column()
	}
	return f
}
