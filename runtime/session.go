// Package runtime embeds the bestreply engine in a Go program.
//
// A Session holds declarations. Results follow from them on demand, and are kept until a
// declaration that they depend on changes. A session reads no file unless it is given a file
// system, never writes one, and prints nothing: commands reach the host as Output values.
//
// A Session, and the results it returns, serve one goroutine at a time. Session.Copy makes one for
// each goroutine, without compiling again.
package runtime

import (
	"cmp"
	"context"
	"io/fs"
	goruntime "runtime"
	"sync"
	"time"

	"github.com/bestreply/bestreply/dsl"
	"github.com/bestreply/bestreply/runtime/internal/command"
	"github.com/bestreply/bestreply/runtime/internal/host"
	"github.com/bestreply/bestreply/runtime/internal/kernel"
	"github.com/bestreply/bestreply/runtime/internal/lower"
	"github.com/bestreply/bestreply/runtime/internal/native"
	"github.com/bestreply/bestreply/runtime/internal/pool"
	"github.com/bestreply/bestreply/runtime/internal/script"
	"github.com/bestreply/bestreply/runtime/internal/study"
)

// Error is the type of every error that this package makes. It carries its place in the script,
// and wraps the context's error when a computation was stopped.
type Error = dsl.Error

// ErrMemoryLimit is wrapped by the error of a call that would pass Options.MemoryLimit.
var ErrMemoryLimit = pool.ErrMemory

// Options configures a Session. With the zero value a script reaches no file, and stops after a minute.
type Options struct {
	// Files serves csv, labels, neighbors and include. If it is nil, scripts can read nothing. Paths
	// are cleaned, unless it has a method OpenPath like Open, which gets them with each ".." as written.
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
	// MemoryLimit bounds, in bytes, what the heap may hold during a call: that of the whole process, with
	// other sessions and the host's own data. The default is 4 GB more than it holds already, and
	// at most half of what the process can get. A negative value is no limit.
	MemoryLimit int64
}

// Session is a set of declarations and the results that follow from them.
type Session struct {
	statements *script.Session
	workspace  *study.Workspace
	output     func(Output) error
	limits     limits
	copying    sync.Mutex
	// task is the one that uses the session, or nil for the caller's goroutine.
	task *task
	// behind is the last task if its call has left it behind, and otherwise nil. Only callers use this field.
	behind *task
}

// limits are those of each call, as in Options.
type limits struct {
	time   time.Duration
	memory int64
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
	read := func(at dsl.Span, path string) []byte { return host.ReadFile(options.Files, at, path) }
	workspace := study.NewWorkspace(pool.New(context.Background(), threads), backend, read)
	workspace.Pool.Progress = options.Progress
	workspace.Functions = host.Functions(options.Functions)

	s := &Session{workspace: workspace, output: options.Output, limits: limits{cmp.Or(options.TimeLimit, time.Minute), options.MemoryLimit}}
	s.statements = script.NewSession(workspace, command.Host{Export: s.export, Emit: s.emit})
	return s
}

// Copy gives a session with the same declarations, overrides and Options, for another goroutine. Later
// changes to either do not reach the other. Any number of goroutines may call Copy at once, while
// nothing else uses the session.
//
// Copies made of the same declarations share what they compile, also when they set params that are
// numbers or lists of numbers. A copy's results do not depend on what other copies do.
func (s *Session) Copy() *Session {
	s.copying.Lock()
	defer s.copying.Unlock()
	s.behind.wait()
	copied := &Session{workspace: s.workspace.Copy(s.statements.Model()), output: s.output, limits: s.limits}
	copied.statements = s.statements.Copy(copied.workspace, command.Host{Export: copied.export, Emit: copied.emit})
	return copied
}

func (s *Session) view(episode int) study.View {
	return s.workspace.View(s.statements.Model(), episode)
}

// viewAt is view for an episode that the host has named.
func (s *Session) viewAt(episode int) study.View {
	return s.view(lower.Whole(dsl.Span{}, "the episode", float64(episode), 1, lower.MaxHorizon+1))
}

func parseExpression(text string) (*dsl.Expr, error) {
	return dsl.ParseExpr(&dsl.Source{Name: "expression", Text: text})
}

// Eval gives the value of an expression: a float64, bool, string, nil, []float64, []any, Fields,
// or an *Analysis, *Equilibrium, *Optimum or *Run.
func (s *Session) Eval(ctx context.Context, expression string) (any, error) {
	e, err := parseExpression(expression)
	if err != nil {
		return nil, err
	}
	return ask(ctx, s, func() (value any) {
		host.At(e.Span, func() { value = s.export(s.workspace.Eval(s.statements.Model(), e, nil), e.Span) })
		return value
	})
}

// Analysis gives the tests of convergence.
func (s *Session) Analysis(ctx context.Context) (*Analysis, error) {
	return ask(ctx, s, func() *Analysis { return s.analysis(s.view(1), true) })
}

// Equilibrium gives an equilibrium of an episode, counted from 1, with its gap and basis; see
// Equilibrium.Prove for the rest of the evidence.
func (s *Session) Equilibrium(ctx context.Context, episode int) (*Equilibrium, error) {
	return ask(ctx, s, func() *Equilibrium { return s.equilibrium(&study.Equilibrium{View: s.viewAt(episode)}) })
}

// Equilibria gives all the equilibria of episode 1 that are found, with their evidence.
func (s *Session) Equilibria(ctx context.Context) (*Equilibria, error) {
	return ask(ctx, s, func() *Equilibria { return s.equilibria(s.view(1)) })
}

// Optimum gives the profile of most welfare in an episode, counted from 1.
func (s *Session) Optimum(ctx context.Context, episode int) (*Optimum, error) {
	return ask(ctx, s, func() *Optimum { return s.optimum(study.Optimum{View: s.viewAt(episode)}) })
}

// Run plays to the horizon, and takes the measures that cost nothing more; see Run.Measure.
func (s *Session) Run(ctx context.Context) (*Run, error) {
	return ask(ctx, s, func() *Run { return s.run(study.Run{View: s.view(1)}) })
}
