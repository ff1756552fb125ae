package lower

import (
	"errors"
	"hash/fnv"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/bestreply/bestreply/dsl"
	"github.com/bestreply/bestreply/runtime/internal/crew"
	"github.com/bestreply/bestreply/runtime/internal/graph"
)

// Host is what the interpreter needs from the session around it.
type Host interface {
	// Result gives analysis, equilibrium and the like, at an episode.
	Result(env *Env, model *Model, name string, episode int) Value
	// Sensitivity differentiates an expression of results in a param.
	Sensitivity(env *Env, model *Model, of, param *dsl.Expr, scope *Scope) Value
	// ReadFile reads a file that the script names at the given place.
	ReadFile(at dsl.Span, path string) []byte
}

// Env is the surroundings of an evaluation. It serves one goroutine.
type Env struct {
	Host      Host
	Crew      *crew.Crew
	Functions map[string]*graph.Function

	params map[string]cachedParam
	// active holds the definitions being evaluated, outermost first.
	active []*Decl
	// height is the sum of their expressions' heights.
	height int
}

type cachedParam struct {
	value Value
	reads Reads
}

// Fork gives an Env for another goroutine, which starts with the params already computed.
func (env *Env) Fork(host Host, leader *crew.Crew) *Env {
	return &Env{Host: host, Crew: leader, Functions: env.Functions, params: maps.Clone(env.params)}
}

// Fail abandons the evaluation with an error.
func Fail(err *dsl.Error) { crew.Fail(err) }

// errUndefined is the cause of an error that a branch not taken may hide: a bad index or a NaN.
var errUndefined = errors.New("undefined value")

func failUndefined(err *dsl.Error) {
	err.Cause = errUndefined
	Fail(err)
}

// enter guards against a definition that reaches itself. Call the result to leave.
func (env *Env) enter(d *Decl) func() {
	if at := slices.Index(env.active, d); at >= 0 {
		var circle []string
		for _, link := range append(env.active[at:], d) {
			circle = append(circle, strings.TrimPrefix(link.Name, OptionPrefix))
		}
		err := d.Span().Errorf("%s is defined in terms of itself: %s", circle[0], strings.Join(circle, " → "))
		Fail(err.Fix("Give one of them a new name. To build on the present value, write keep %s = ...", circle[0]))
	}
	if len(env.active) >= MaxCallDepth {
		Fail(d.Span().Errorf("definitions are nested more than %d deep, the limit", MaxCallDepth).Fix("Use a list and a binder in place of a long chain of names."))
	}
	if env.height+d.Expr.Height > maxHeight {
		Fail(d.Span().Errorf("definitions make a chain of more than %d operations, the limit", maxHeight).Fix("Put the numbers in a list and write sum(...)."))
	}
	env.active, env.height = append(env.active, d), env.height+d.Expr.Height
	return func() { env.active, env.height = env.active[:len(env.active)-1], env.height-d.Expr.Height }
}

// Constant evaluates a param or a setting, and adds what it depends on to reads, if not nil.
func (env *Env) Constant(model *Model, d *Decl, reads Reads) Value {
	if d.Expr == nil {
		return d.Value
	}
	cached, ok := env.params[d.Name]
	if !ok || cached.reads[d.Name] != d || !cached.reads.Hold(model) {
		defer env.enter(d)()
		ev := env.newEvaluator(model, Reads{d.Name: d})
		ev.constant = d
		cached = cachedParam{ev.eval(d.Expr, d.Scope), ev.reads}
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

// Limits on a game.
const (
	MaxPlayers     = 10_000_000
	MaxCoordinates = 20_000_000
	MaxActionSize  = 10_000
	MaxHorizon     = 1_000_000_000
	defaultHorizon = 100
)

// Whole checks that a value is a whole number within limits.
func Whole(at dsl.Span, what string, v Value, least, most int) int {
	x, ok := single(v).(float64)
	switch {
	case !ok:
		if _, concrete := size(v); !concrete {
			Fail(at.Errorf("%s must be the same for all players and episodes", what).Fix("Use a number or a param."))
		}
		Fail(at.Errorf("%s must be a whole number, not %s", what, Describe(v)).Fix("Use a number or a param."))
	case x != math.Floor(x):
		Fail(at.Errorf("%s must be a whole number, not %s", what, FormatNumber(x, -1)).Fix("Round it with round, floor or ceil."))
	case x < float64(least):
		Fail(at.Errorf("%s must be at least %d, not %s", what, least, Brief(x)).Fix("Use a larger number."))
	case x > float64(most):
		Fail(at.Errorf("%s is %s, past the limit of %d", what, Brief(x), most).Fix("Use a smaller number."))
	}
	return int(x)
}

func single(v Value) Value {
	if list, ok := v.(Vector); ok && len(list) == 1 {
		return list[0]
	}
	return v
}

func (env *Env) setting(model *Model, key string, reads Reads) (Value, dsl.Span, bool) {
	d := model.Get(key)
	if reads != nil {
		reads[key] = d
	}
	if d == nil {
		return nil, dsl.Span{}, false
	}
	at := d.Span()
	if d.Expr != nil {
		at = d.Expr.Span
	}
	return env.Constant(model, d, reads), at, true
}

// Horizon is T.
func (env *Env) Horizon(model *Model, reads Reads) int {
	if v, at, ok := env.setting(model, HorizonKey, reads); ok {
		return Whole(at, "the horizon", v, 1, MaxHorizon)
	}
	return defaultHorizon
}

// OptionNames lists the options.
var OptionNames = []string{"gradients", "tolerance", "seed"}

// Options is the values of the options.
type Options struct {
	Numeric   bool
	Tolerance float64
	Seed      uint64
}

func (env *Env) seed(model *Model, reads Reads) uint64 {
	if v, at, ok := env.setting(model, OptionPrefix+"seed", reads); ok {
		return uint64(Whole(at, "the seed", v, 0, 1<<53))
	}
	return 1
}

// Options evaluates and checks the options.
func (env *Env) Options(model *Model, reads Reads) Options {
	options := Options{Tolerance: 1e-9, Seed: env.seed(model, reads)}
	if v, at, ok := env.setting(model, OptionPrefix+"gradients", reads); ok {
		if v != "auto" && v != "numeric" {
			Fail(at.Errorf("gradients cannot be %s", Brief(v)).Fix(`Write "auto" for exact derivatives, or "numeric" for differences.`))
		}
		options.Numeric = v == "numeric"
	}
	if v, at, ok := env.setting(model, OptionPrefix+"tolerance", reads); ok {
		if options.Tolerance, ok = v.(float64); !ok || options.Tolerance < 1e-15 || options.Tolerance > 0.1 {
			Fail(at.Errorf("the tolerance cannot be %s", Brief(v)).Fix("Give a number from 1e-15 to 0.1; the default is 1e-9."))
		}
	}
	return options
}

// generator is the stream of random numbers of the param being evaluated.
func (ev *evaluator) generator(call *dsl.Expr) *rand.Rand {
	if ev.constant == nil || ev.constant.Kind != Param {
		Fail(call.Errorf("%s draws random numbers, which only a param may do", call.Name).
			Fix("Write \"param draws = %s\" and use that name, so that the numbers stay the same.", call.Brief()))
	}
	if ev.read |= unrepeatable; ev.random == nil {
		name := fnv.New64a()
		_, _ = name.Write([]byte(ev.constant.Name)) // a hash never fails
		ev.random = rand.New(rand.NewPCG(ev.env.seed(ev.model, ev.reads), name.Sum64()))
	}
	return ev.random
}
