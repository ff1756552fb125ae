package lower

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/bestreply/bestreply/dsl"
	"github.com/bestreply/bestreply/runtime/internal/chance"
	"github.com/bestreply/bestreply/runtime/internal/graph"
)

var drawKinds = map[string]chance.Kind{"uniform": chance.Uniform, "normal": chance.Normal, "choice": chance.Choice}

// CheckDraw checks the form of a random statement's expression.
func CheckDraw(e *dsl.Expr) {
	if _, known := drawKinds[e.Name]; !known || e.Form != dsl.Call {
		Fail(e.Errorf("%s is not a draw", e.Brief()).
			Fix("Write uniform(lo, hi), normal(mean, sd) or choice(values, weights). Name a formula of it with let."))
	}
}

// lawsOf works out a draw.
func (ev *evaluator) lawsOf(s *StateLayout) {
	call := s.Expr
	d := &chance.Draw{Name: s.Name, Kind: drawKinds[call.Name], Members: s.Copies()}
	ev.withoutPlayer = "For a draw of each player, write random " + s.Name + "[i]."
	ev.eachMember(s, call, func(member int) {
		var law chance.Law
		shape := Value(0.0)
		if d.Kind == chance.Choice {
			law = ev.choice(call, ev.plainArguments(call, s.Scope, 1, 2, "choice(values, weights)"))
		} else {
			args := ev.plainArguments(call, s.Scope, 2, 3, call.Name+"(a, b), or "+call.Name+"(a, b, n) for a list")
			law = continuousLaw(call, args)
			if len(args) == 3 {
				shape = make(Vector, Whole(call.Args[2].Span, "the length", args[2], 1, MaxElements/d.Members))
			}
		}
		if member > 0 && ev.length(shape) != ev.length(s.Shape) {
			Fail(call.Args[2].Errorf("the length of %s must be the same for all players", s.Name).Fix("Use a number or a param."))
		}
		s.Shape, d.Laws = shape, append(d.Laws, law)
	})
	numbers, _ := Numbers(s.Shape)
	s.Count, d.Entries, s.draw = len(numbers), len(numbers), d
}

func (ev *evaluator) plainArguments(call *dsl.Expr, scope *Scope, least, most int, usage string) []Value {
	if len(call.Args) < least || len(call.Args) > most {
		failArguments(call, usage)
	}
	args := ev.evalAll(call.Args, scope)
	for k, arg := range args {
		args[k] = ev.plain(call.Args[k], arg)
	}
	return args
}

// continuousLaw checks the first two arguments of uniform or normal.
func continuousLaw(call *dsl.Expr, args []Value) chance.Law {
	a, b := finite(call.Args[0], args[0]), finite(call.Args[1], args[1])
	switch {
	case call.Name == "normal" && b < 0:
		Fail(call.Args[1].Errorf("a standard deviation cannot be negative").Fix("Write normal(mean, sd)."))
	case call.Name == "normal":
		return chance.Law{Shift: a, Scale: b}
	case b < a || math.IsInf(b-a, 0):
		Fail(call.Errorf("uniform needs lo <= hi, not %s and %s", Brief(a), Brief(b)).Fix("Put the lower end first."))
	}
	return chance.Law{Shift: a, Scale: b - a}
}

func (ev *evaluator) choice(call *dsl.Expr, args []Value) chance.Law {
	values, _ := args[0].(Vector)
	if len(values) == 0 || floats.Norm(values, math.Inf(1)) == math.Inf(1) {
		Fail(call.Args[0].Errorf("choice needs a list of finite numbers, not %s", Brief(args[0])).
			Fix("To draw among rows or other things, draw a position: random k = choice(1..n), and index with k."))
	}
	weights := slices.Repeat(Vector{1}, len(values))
	if len(args) == 2 {
		weights, _ = args[1].(Vector)
		if total := floats.Sum(weights); len(weights) != len(values) || floats.Min(weights) < 0 || total == 0 || math.IsInf(total, 0) {
			Fail(call.Args[1].Errorf("the weights of choice cannot be %s", Brief(args[1])).Fix("Give %d finite numbers, none negative and not all 0.", len(values)))
		}
	}
	ev.tick(len(values))
	return chance.ChoiceOf(values, weights)
}

// drawn is a draw as a random number. An evaluation in plain numbers gets a graph for it.
func (ev *evaluator) drawn(d *Decl) Value {
	if ev.realised && ev.frame.State != nil {
		return ev.states(d)
	}
	if ev.draws[d] == nil {
		s, integrator := ev.layoutOf(d), ev.integrator()
		ev.draws[d] = ev.symbolic(s, func(position graph.Node) graph.Node { return integrator.Read(s.draw, position) })
	}
	return ev.draws[d]
}
