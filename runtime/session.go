// Package runtime embeds the bestreply engine in a Go program.
//
// A Session holds declarations. Results follow from them on demand, and are kept until a
// declaration that they depend on changes. A session reads no file unless it is given a file
// system, never writes one, and prints nothing: commands reach the host as Output values.
//
// A Session, and the results it returns, serve one goroutine at a time. Sessions share nothing.
package runtime

import (
	"cmp"
	"context"
	"io/fs"
	goruntime "runtime"
	"time"

	"github.com/bestreply/bestreply/dsl"
	"github.com/bestreply/bestreply/runtime/internal/crew"
	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/kernel"
	"github.com/bestreply/bestreply/runtime/internal/lower"
	"github.com/bestreply/bestreply/runtime/internal/native"
	"github.com/bestreply/bestreply/runtime/internal/study"
)

// Error is the type of every error that this package makes. It carries its place in the script,
// and wraps the context's error when a computation was stopped.
type Error = dsl.Error

// Options configures a Session. With the zero value a script reaches no file, and stops after a minute.
type Options struct {
	// Files serves csv, neighbors and include. If it is nil, scripts can read nothing.
	Files fs.FS
	// Functions are callable from scripts, lists arriving as their numbers in order. A game
	// that passes actions to one is differentiated numerically. They may be called from several
	// goroutines at once, and must depend on their arguments alone.
	Functions map[string]func(args ...float64) float64
	// Output receives what commands produce. An error from it stops the script.
	Output func(Output) error
	// Progress hears how far long work has come; total is 0 where it is not known.
	Progress func(task string, done, total int)
	// Threads is the most goroutines that a computation uses. The default is GOMAXPROCS.
	// Results do not depend on it.
	Threads int
	// Portable turns generated machine code off.
	Portable bool
	// TimeLimit bounds each call. The default is one minute; a negative value is no limit.
	TimeLimit time.Duration
}

// Output is what one command produced.
type Output struct {
	// Command is the statement's keyword. Three more are no results, but remarks for people:
	// "note" and "warning" with a string, and "forecast" with the *Analysis that precedes a play.
	Command string
	// Span is the statement's place.
	Span dsl.Span
	// Result is a []any of values for print, an *Analysis, *Equilibrium, *Run, *Table or *Tuning
	// for the command that makes one, and true for assert.
	Result any
}

// Session is a set of declarations and the results that follow from them.
type Session struct {
	options   Options
	model     lower.Model
	workspace *study.Workspace
	// overrides holds the values that beat a script's own, by the model's key.
	overrides map[string]*override
	declarations
}

type override struct {
	name  string
	expr  *dsl.Expr
	value lower.Value
}

// NewSession starts a session with no declarations.
func NewSession(options Options) *Session {
	backend := kernel.Backend{ISA: native.Best()}
	if options.Portable {
		backend.ISA = native.None
	}
	threads := goruntime.GOMAXPROCS(0)
	if options.Threads > 0 {
		threads = min(options.Threads, 4*threads)
	}
	s := &Session{options: options, overrides: map[string]*override{}}
	s.workspace = study.NewWorkspace(crew.New(context.Background(), threads), backend, s.readFile)
	s.workspace.Crew.Progress, s.workspace.Functions = options.Progress, map[string]*graph.Function{}
	for name, f := range options.Functions {
		s.workspace.Functions[name] = &graph.Function{Name: name, Apply: func(args []float64) float64 {
			defer func() {
				if caught := recover(); caught != nil {
					lower.Fail(dsl.Span{}.Errorf("the Go function %s panicked: %v", name, caught).Of(dsl.NoAnswer))
				}
			}()
			return f(args...)
		}}
	}
	return s
}

// do runs one call of the API. It may be nested, when Output asks for more.
func (s *Session) do(ctx context.Context, work func()) (err error) {
	if limit := cmp.Or(s.options.TimeLimit, time.Minute); limit > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, limit)
		defer cancel()
	}
	leader := s.workspace.Crew
	outer := leader.Context
	defer func() { leader.Context = outer }()
	leader.Context = ctx
	return located(dsl.Span{}, func() {
		leader.Check()
		work()
	})
}

func (s *Session) emit(command string, at dsl.Span, result any) {
	if s.options.Output == nil {
		return
	}
	var err error
	if callHost(func() { err = s.options.Output(Output{command, at, result}) }); err != nil {
		crew.Fail(err)
	}
}

// Eval gives the value of an expression: a float64, bool, string, nil, []float64, []any, Fields,
// or an *Analysis, *Equilibrium, *Optimum or *Run.
func (s *Session) Eval(ctx context.Context, expression string) (value any, err error) {
	e, err := dsl.ParseExpr(&dsl.Source{Name: "expression", Text: expression})
	if err != nil {
		return nil, err
	}
	err = s.do(ctx, func() {
		if err := located(e.Span, func() { value = s.export(s.workspace.Eval(&s.model, e, nil), e.Span) }); err != nil {
			crew.Fail(err)
		}
	})
	return value, err
}

// Analysis gives the tests of convergence.
func (s *Session) Analysis(ctx context.Context) (result *Analysis, err error) {
	err = s.do(ctx, func() { result = s.analysis(s.workspace.View(&s.model, 1), true) })
	return result, err
}

// Equilibrium gives an equilibrium of an episode, counted from 1.
func (s *Session) Equilibrium(ctx context.Context, episode int) (result *Equilibrium, err error) {
	err = s.do(ctx, func() {
		lower.Whole(dsl.Span{}, "the episode", float64(episode), 1, lower.MaxHorizon+1)
		result = s.equilibrium(&study.Equilibrium{View: s.workspace.View(&s.model, episode)})
	})
	return result, err
}

// Run plays to the horizon, and takes the measures that cost nothing more; see Run.Measure.
func (s *Session) Run(ctx context.Context) (result *Run, err error) {
	err = s.do(ctx, func() { result = s.run(study.Run{View: s.workspace.View(&s.model, 1)}) })
	return result, err
}
