package lower

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/bestreply/bestreply/dsl"
	"github.com/bestreply/bestreply/runtime/internal/game"
	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/play"
	"github.com/bestreply/bestreply/runtime/internal/pool"
)

// Explain turns a fault of the compiled game into an error in the script's terms, by evaluating
// the one player at fault again in plain numbers.
func (env *Env) Explain(model *Model, layout *Layout, fault *game.Fault, state []float64, varies bool) *dsl.Error {
	if fault.Group >= len(layout.Groups) { // the planner
		return env.explainWelfare(model, layout, fault)
	}
	g := &layout.Groups[fault.Group]
	ev := env.at(model, layout, Frame{game.At(fault.Episode, fault.Profile), layout.States, state})
	ev.inGame = true
	if !g.Single() {
		ev.setPlayer(g.number(fault.Member))
	}
	who := "for " + g.Who(fault.Member)
	if fault.Trouble == game.UndefinedUpdate || fault.Trouble == game.EndlessState {
		return ev.explainUpdate(layout, fault)
	}
	ev.frame.State = nil
	if varies || fault.Trouble == game.Undefined {
		who += fmt.Sprintf(" in episode %d", fault.Episode)
	}
	var explained *dsl.Error
	err := pool.Catch(func() {
		switch fault.Trouble {
		case game.BadInterval:
			explained = ev.badInterval(g, fault.Coordinate)
		case game.Unbounded:
			explained = unbounded(layout, g, fault)
		case game.EndlessWelfare:
			who = ""
			explained = dsl.Span{}.Errorf("there is no optimum: welfare rises without end").Of(dsl.NoAnswer).Fix("Bound the actions.")
		case game.Infeasible:
			if fault.Source < 0 {
				explained = g.Players.Span().Errorf("no profile was found within the bounds of the later stages").Of(dsl.NoAnswer)
				return
			}
			d := layout.Constraints[fault.Source]
			if d.Group < 0 {
				who = strings.TrimPrefix(who, "for "+g.Who(fault.Member))
			}
			explained = d.Span().Errorf("no point was found that meets the constraint %s", d.Name).Of(dsl.NoAnswer).
				Fix("There may be none within the bounds and the other constraints. Loosen it, widen the bounds, or give a start that meets it.")
			if fault.Proved {
				explained = d.Span().Errorf("the constraint %s cannot be met", d.Name).Of(dsl.NoAnswer).
					Fix("No action within the bounds keeps it together with the other constraints. Loosen it, or widen the bounds.")
			}
		default:
			explained = ev.undefinedCost(layout, g)
		}
	})
	if err != nil && !errors.As(err, &explained) {
		pool.Fail(err)
	}
	who = strings.TrimSpace(who)
	if who != "" {
		explained.Message += ", " + who
	}
	if errors.As(explained, new(errNaN)) && fault.Profile != nil {
		explained.Kind = dsl.NoAnswer
		explained.Message = explained.Message + " at " + Point(layout, fault.Profile, g, fault.Member)
		explained.Remedy = "A cost must be defined all over the box. Narrow the action's interval, or mark the region with c ? ... : inf."
	}
	if errors.As(explained, new(errRange)) && fault.Profile != nil {
		explained.Message += " at " + Point(layout, fault.Profile, g, fault.Member)
		explained.Remedy += " Or narrow the action's interval."
	}
	return explained
}

// explainUpdate words the fault of a rule or a next. Evaluating it again finds the cause, unless it reads what
// only play has.
func (ev *evaluator) explainUpdate(layout *Layout, fault *game.Fault) *dsl.Error {
	g := &layout.Groups[fault.Group]
	d, who := ev.model.RuleOf(g.Name, nil), ", for "+g.Who(fault.Member)
	e, subject := d.argument(), "the rule's next action"
	if fault.Source >= 0 {
		s := &layout.States[fault.Source]
		d, e, subject = s.Decl, s.Statement.Value, "the state "+s.Name
		if s.Group < 0 {
			who = ""
		}
	}
	when := fmt.Sprintf("%s in episode %d", who, fault.Episode+int(graph.Truth(fault.Source >= 0)))
	if fault.Trouble == game.EndlessState {
		return e.Errorf("%s explodes: it is infinite%s", subject, when).Of(dsl.NoAnswer).Fix("Damp it, or bound it with clamp(..., lo, hi).")
	}
	var cause *dsl.Error
	err := pool.Catch(func() {
		ev.realised = true
		value := ev.eval(e, d.Scope)
		if fault.Source >= 0 && d.Expr != nil {
			ev.conformed(&layout.States[fault.Source], e, value)
		} else if fault.Source < 0 && play.Rules[d.Expr.Name].Most > 0 {
			ev.checkedArgument(d, value, fault.Episode)
		}
	})
	switch {
	case errors.As(err, &cause) && errors.Is(err, errUndefined):
		cause.Message += ", so that " + subject + " has no value" + when
		if errors.As(err, new(errNaN)) {
			cause.Kind = dsl.NoAnswer
		}
		return cause
	case errors.Is(err, errArgument):
		return cause
	}
	remedy := "Guard it with c ? a : b, and check each index, lag and length in it."
	if fault.Source < 0 && play.Rules[d.Expr.Name].Most > 0 {
		remedy = "The " + play.Rules[d.Expr.Name].Argument + " must be a finite number in its range, and the cost and its slope defined. See help " + d.Expr.Name + "."
	}
	return e.Errorf("%s is not a number%s", subject, when).Of(dsl.NoAnswer).Fix("%s", remedy)
}

// Point describes a profile: all of it if it is short, and otherwise one member's part.
func Point(layout *Layout, x []float64, g *GroupLayout, member int) string {
	var parts []string
	for _, a := range layout.Actions() {
		if group := &layout.Groups[a.Group]; group.Size <= 8 || group != g || a.By != nil {
			parts = append(parts, a.Name+" = "+Brief(layout.Value(a, x)))
		} else {
			parts = append(parts, fmt.Sprintf("%s[%d] = %s", a.Name, member+1, Brief(layout.OfMember(a, x, member))))
		}
	}
	return strings.Join(parts, ", ")
}

func (ev *evaluator) undefinedCost(layout *Layout, g *GroupLayout) *dsl.Error {
	ev.plain(g.Cost.Expr, ev.oneNumber("a cost", g.Cost.Expr, g.Cost.Scope))
	for _, c := range layout.Constraints {
		if c.Group < 0 || &layout.Groups[c.Group] == g {
			ev.sides(c.Expr, c.Scope)
		}
	}
	if ev.outOfRange != nil { // the interpreter got past it, but compiled code has only floats
		return rangeError(ev.outOfRange, ev.overflowed)
	}
	err := g.Cost.Expr.Errorf("the %s or its slope is not a number", g.Cost.Statement.Keyword)
	err.Cause = errNaN{}
	return err
}

func (ev *evaluator) badInterval(g *GroupLayout, coordinate int) *dsl.Error {
	for _, a := range g.Actions {
		if coordinate >= a.Width() {
			coordinate -= a.Width()
			continue
		}
		s := a.Statement
		if s.Values != nil {
			for _, e := range s.Values {
				ev.listedValues(e, a)
			}
			return a.Span().Errorf("the values or the start of %s are not finite", a.Name).Fix("List finite numbers.")
		}
		lo, _ := ev.perCoordinate(g, a, s.Low)[coordinate].(float64)
		hi, _ := ev.perCoordinate(g, a, s.High)[coordinate].(float64)
		if s.Start != nil && lo <= hi && !math.IsInf(lo, 1) && !math.IsInf(hi, -1) {
			ev.perCoordinate(g, a, s.Start)
			return s.Start.Errorf("the start of %s is not finite", a.Name).Fix("Give a number in its interval.")
		}
		return s.Low.Errorf("the interval [%s, %s] of %s is empty", Brief(lo), Brief(hi), a.Name).Fix("Put the lower bound first, and keep it at most the upper.")
	}
	return g.Players.Span().Errorf("an interval is empty")
}

func unbounded(layout *Layout, g *GroupLayout, fault *game.Fault) *dsl.Error {
	direction, x := "falls", slices.Clone(fault.Profile)
	if g.Payoff() {
		direction = "rises"
	}
	for k, v := range x {
		if math.Abs(v) > 1e40 {
			x[k] = math.Copysign(math.Inf(1), v)
		}
	}
	err := g.Cost.Expr.Errorf("there is no best reply: the %s is unbounded, or %s without end, toward %s", g.Cost.Statement.Keyword, direction, Point(layout, x, g, fault.Member))
	return err.Of(dsl.NoAnswer).Fix("Bound the action, or check the sign: a cost is minimised and a payoff maximised.")
}

func (env *Env) explainWelfare(model *Model, layout *Layout, fault *game.Fault) *dsl.Error {
	explained := dsl.Span{}.Errorf("welfare is not a number")
	if d := model.Get(WelfareKey); d != nil {
		ev := env.at(model, layout, FrameAt(fault.Episode, fault.Profile))
		err := pool.Catch(func() { ev.plain(d.Expr, ev.eval(d.Expr, d.Scope)) })
		if !errors.As(err, &explained) && ev.outOfRange != nil {
			explained = rangeError(ev.outOfRange, ev.overflowed)
		}
	}
	explained.Message += " at " + Point(layout, fault.Profile, nil, 0)
	return explained.Of(dsl.NoAnswer)
}
