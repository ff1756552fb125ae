package lower

import (
	"errors"
	"maps"

	"github.com/bestreply/bestreply/dsl"
	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/kernel"
	"github.com/bestreply/bestreply/runtime/internal/pool"
)

// Host is what the interpreter needs from the session around it.
type Host interface {
	// Result gives analysis, equilibrium and the like, at an episode.
	Result(env *Env, model *Model, name string, episode int) Value
	// Sensitivity differentiates an expression of results in a param.
	Sensitivity(env *Env, model *Model, of, param *dsl.Expr, scope *Scope) Value
	// Over evaluates an expression with a param, T or seed set to each value in turn.
	Over(model *Model, name *dsl.Expr, values []Value, of *dsl.Expr, scope *Scope) Value
	// ReadFile reads a file that the script names at the given place.
	ReadFile(at dsl.Span, path string) []byte
}

// Env is the surroundings of an evaluation. It serves one goroutine.
type Env struct {
	Host    Host
	Pool    *pool.Pool
	Backend kernel.Backend

	Functions map[string]*graph.Function
	// Shortfalls is shared with all forks.
	Shortfalls *Shortfalls

	params map[string]cachedParam
	// active is the innermost definition being evaluated.
	active *definition
	// spare is an evaluator that Eval has done with, which saves the points of a sweep one each.
	spare *evaluator
	// height bounds the operations in progress, and so the stack.
	height int
}

type cachedParam struct {
	value Value
	reads Reads
}

// Fork gives an Env for another goroutine, which starts with the params already computed.
func (env *Env) Fork(host Host, leader *pool.Pool) *Env {
	return &Env{Host: host, Pool: leader, Backend: env.Backend, Functions: env.Functions, Shortfalls: env.Shortfalls, params: maps.Clone(env.params)}
}

// Fail abandons the evaluation with an error.
func Fail(err *dsl.Error) { pool.Fail(err) }

// errUndefined is the cause of an error that a branch not taken may hide: a bad index or a NaN.
var errUndefined = errors.New("undefined value")

func failUndefined(err *dsl.Error) {
	err.Cause = errUndefined
	Fail(err)
}

// Constant evaluates a param or a setting, and adds what it depends on to reads, if not nil.
func (env *Env) Constant(model *Model, d *Decl, reads Reads) Value {
	if d.Expr == nil {
		return d.Value
	}
	return env.cached(model, d, reads, func(ev *evaluator) Value { return ev.plain(d.Expr, ev.eval(d.Expr, d.Scope)) })
}

// Evaluated gives the value that Constant last gave a param, or nil. It changes nothing.
func (env *Env) Evaluated(d *Decl) Value {
	if d.Expr == nil {
		return d.Value
	}
	return env.params[d.Name].value
}

// cached keeps what compute makes of a declaration, while all that it reads stands.
func (env *Env) cached(model *Model, d *Decl, reads Reads, compute func(*evaluator) Value) Value {
	cached, ok := env.params[d.Name]
	if !ok || cached.reads[d.Name] != d || !cached.reads.Hold(model) {
		defer env.enter(d)()
		ev := env.newEvaluator(model, Reads{d.Name: d})
		ev.constant = d
		cached = cachedParam{compute(ev), ev.reads}
		if env.params == nil {
			env.params = map[string]cachedParam{}
		}
		env.params[d.Name] = cached
	}
	if reads != nil {
		maps.Copy(reads, cached.reads)
	}
	return cached.value
}

// ForgetDropped frees the values of params that the model no longer has.
func (env *Env) ForgetDropped(model *Model) {
	maps.DeleteFunc(env.params, func(name string, _ cachedParam) bool { return model.Get(name) == nil })
}
