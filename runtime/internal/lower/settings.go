package lower

import (
	"hash/fnv"
	"math"
	"math/rand/v2"

	"github.com/bestreply/bestreply/dsl"
)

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
	v = inRange(v)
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
var OptionNames = []string{"gradients", "tolerance", "seed", "samples"}

// Options is the values of the options.
type Options struct {
	Numeric   bool
	Tolerance float64
}

// Seed is the option seed.
func (env *Env) Seed(model *Model, reads Reads) uint64 {
	if v, at, ok := env.setting(model, SeedKey, reads); ok {
		return uint64(Whole(at, "the seed", v, 0, 1<<53))
	}
	return 1
}

// mostSamples limits the option samples.
const mostSamples = 10_000_000

func (env *Env) samples(model *Model, reads Reads) int {
	if v, at, ok := env.setting(model, OptionPrefix+"samples", reads); ok {
		return Whole(at, "the number of samples", v, 2, mostSamples)
	}
	return 0
}

// Options evaluates and checks the options.
func (env *Env) Options(model *Model, reads Reads) Options {
	options := Options{Tolerance: 1e-9}
	if v, at, ok := env.setting(model, OptionPrefix+"gradients", reads); ok {
		if v != "auto" && v != "numeric" {
			Fail(at.Errorf("gradients cannot be %s", Brief(v)).Fix(`Write "auto" for exact derivatives, or "numeric" for differences.`))
		}
		options.Numeric = v == "numeric"
	}
	if v, at, ok := env.setting(model, OptionPrefix+"tolerance", reads); ok {
		options.Tolerance, ok = v.(float64)
		if !ok || options.Tolerance < 1e-15 || options.Tolerance > 0.1 {
			Fail(at.Errorf("the tolerance cannot be %s", Brief(v)).Fix("Give a number from 1e-15 to 0.1; the default is 1e-9."))
		}
	}
	return options
}

// generator is the stream of random numbers of the param being evaluated.
func (ev *evaluator) generator(call *dsl.Expr) *rand.Rand {
	if ev.constant == nil || ev.constant.Kind != Param {
		draws := call.Brief()
		if len(call.Args) == 2 && call.Name != "random_graph" { // a param also says how many
			draws = call.Name + "(" + call.Args[0].Brief() + ", " + call.Args[1].Brief() + ", 10)"
		}
		Fail(call.Errorf("%s draws random numbers, which only a param may do", call.Name).
			Fix("Write \"param draws = %s\" for numbers that stay the same, or \"random shock = normal(0, 1)\" for a new one in each episode.", draws))
	}
	if ev.random == nil {
		name := fnv.New64a()
		_, _ = name.Write([]byte(ev.constant.Name)) // a hash never fails
		ev.random = rand.New(rand.NewPCG(ev.env.Seed(ev.model, ev.reads), name.Sum64()))
	}
	return ev.random
}
