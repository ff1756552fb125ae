package lower

import (
	"errors"
	"iter"
	"math"
	"slices"

	"github.com/bestreply/bestreply/dsl"
	"github.com/bestreply/bestreply/runtime/internal/chance"
	"github.com/bestreply/bestreply/runtime/internal/pool"
)

// Opinion is the script's own word on a game at one point: its formulas in plain numbers, with no
// graph and, unless that takes too long, no memo. It shares nothing with compiled code but the text.
type Opinion struct {
	ev     *evaluator
	layout *Layout
	at     Frame

	// shared holds the shared constraints, which are the same for all players.
	shared []Confirmed
}

// Confirmed is one number of a cost, a constraint or welfare, as the script gives it.
type Confirmed struct {
	Value float64
	// Known is false where the script's arithmetic has no value that compiled code must match, as
	// for 0*log(0) or a limit.
	Known bool
	// Aim, unless it is 0, is the accuracy of the quadrature behind it, relative to Size.
	Aim, Size float64

	expr *dsl.Expr
	// meanSize and meanError are those of the means within, which the formula may scale.
	meanSize, meanError float64
	// outOfRange is as in evaluator.
	outOfRange *dsl.Expr
	overflowed bool
}

// NewOpinion stands at a point.
func (env *Env) NewOpinion(model *Model, layout *Layout, at Frame) *Opinion {
	ev := env.at(model, layout, at)
	ev.frame.State = nil // a cost is judged by its expectation
	ev.inGame, ev.forgetful = true, true
	copied := ev.actions
	ev.actions = func(d *Decl) Value { // nothing outlives the opinion, so a crowd's actions need no copy
		if a, _ := layout.Action(d.Name); a.Dim == 0 && !layout.Groups[a.Group].Single() {
			return Vector(at.X[a.Offset:][:layout.Groups[a.Group].Size])
		}
		return copied(d)
	}
	return &Opinion{ev: ev, layout: layout, at: at}
}

// At is a second opinion, at another profile of the same frame.
func (o *Opinion) At(x []float64) *Opinion {
	at := o.at
	at.X = x[:len(at.X)]
	return o.ev.env.NewOpinion(o.ev.model, o.layout, at)
}

// mostForgetfulSteps is the work after which an opinion uses the memo. Without it, a sum inside a
// sum takes N² steps.
const mostForgetfulSteps = 30_000

var errTooSlow = errors.New("too slow without the memo")

// evaluate gives the count numbers that compute makes of an expression.
func (o *Opinion) evaluate(e *dsl.Expr, count int, compute func() Value) []Confirmed {
	ev := o.ev
	var numbers []float64
	attempt := func() {
		ev.meanError = new(0.0)
		ev.steps, ev.outOfRange, ev.fault = 0, nil, 0
		numbers, _ = Numbers(ev.plain(e, compute()))
	}
	err := pool.Catch(attempt)
	if errors.Is(err, errTooSlow) {
		ev.forgetful = false
		err = pool.Catch(attempt)
	}
	if err != nil && (!errors.As(err, new(*dsl.Error)) || errors.As(err, new(errRange))) {
		pool.Fail(err)
	}
	all := make([]Confirmed, count)
	for k := 0; k < count && err == nil && len(numbers) == count; k++ {
		all[k] = Confirmed{Value: numbers[k], Known: true, expr: e, outOfRange: ev.outOfRange, overflowed: ev.overflowed}
		all[k].Size, all[k].meanError = math.Abs(numbers[k]), *ev.meanError
		if ev.chance != nil {
			all[k].Aim, all[k].meanSize = ev.chance.Aim, ev.chance.Size
		}
	}
	return all
}

func (o *Opinion) constraints(group int) (all []Confirmed) {
	for _, c := range o.layout.Constraints {
		if c.Group == group {
			all = append(all, o.evaluate(c.Expr, c.Count, func() Value {
				excess, _ := o.ev.sides(c.Expr, c.Scope)
				return excess
			})...)
		}
	}
	return all
}

// Player gives a player's cost, then their own constraints' excesses, then the shared ones'.
func (o *Opinion) Player(group, member int) []Confirmed {
	ev, g := o.ev, &o.layout.Groups[group]
	ev.setPlayer(nil)
	if o.shared == nil {
		o.shared = o.constraints(-1)
	}
	if !g.Single() {
		ev.setPlayer(g.number(member))
	}
	cost := o.evaluate(g.Cost.Expr, 1, func() Value { return ev.oneNumber("a cost", g.Cost.Expr, g.Cost.Scope) })
	if g.Payoff() {
		cost[0].Value = -cost[0].Value
	}
	return slices.Concat(cost, o.constraints(group), o.shared)
}

// Planner gives the planner's cost, which is the declared welfare with its sign turned.
func (o *Opinion) Planner() []Confirmed {
	d := o.ev.model.Get(WelfareKey)
	o.ev.setPlayer(nil)
	cost := o.evaluate(d.Expr, 1, func() Value { return o.ev.oneNumber("welfare", d.Expr, d.Scope) })
	cost[0].Value = -cost[0].Value
	return cost
}

// missed is how far a compiled quadrature rule lies from the script's finer one, or that from settling, relative to a size.
// It is 0 within the aim.
func (c Confirmed) missed(compiled, size float64) float64 {
	if missed := max(math.Abs(compiled-c.Value)/size, c.meanError/max(size, c.meanSize)); missed > 2*c.Aim {
		return missed
	}
	return 0
}

// sureSize is the size of the value, or 0 where that is not finite or rests on a mean that does not settle.
func (c Confirmed) sureSize() float64 {
	if c.Size < math.Inf(1) && c.meanError <= max(c.Size, c.meanSize) {
		return c.Size
	}
	return 0
}

// NoteAccuracy reports a miss, relative to the whole value. As that may pass through 0, its values elsewhere count too: up to
// the size of a smooth mean, and in full for a kink or a jump, which may itself vanish here, as with no stock to sell.
func (o *Opinion) NoteAccuracy(c Confirmed, compiled float64, elsewhere iter.Seq[Confirmed]) {
	size, most := max(c.Size, math.SmallestNonzeroFloat64), math.Inf(1)
	if c.missed(compiled, size) == 0 {
		return
	}
	if c.Aim < chance.RoughAim {
		most = c.meanSize
	}
	for other := range elsewhere {
		size = max(size, min(other.sureSize(), most))
		if c.missed(compiled, size) == 0 {
			return
		}
	}
	o.ev.env.NoteAccuracy(c.expr, c.missed(compiled, size), o.ev.env.samples(o.ev.model, nil) > 0)
}

// ErrMismatch is the cause of an error about compiled code that differs from the script.
var ErrMismatch = errors.New("compiled code differs from the script")

// Mismatch is the error for compiled code that gave another number.
func (o *Opinion) Mismatch(c Confirmed, compiled float64) *dsl.Error {
	where := Point(o.layout, o.at.X, nil, 0)
	if c.outOfRange != nil { // the interpreter got past it, but compiled code has only floats
		err := rangeError(c.outOfRange, c.overflowed)
		err.Message += " at " + where
		return err
	}
	err := c.expr.Errorf("internal error: compiled code gives %s where the script gives %s, in episode %d at %s",
		FormatNumber(compiled, -1), FormatNumber(c.Value, -1), o.at.Episode, where)
	err.Cause = ErrMismatch
	return err.Fix("This is a fault in bestreply; please report it with the script.")
}
