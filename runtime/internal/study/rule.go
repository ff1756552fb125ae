package study

import (
	"maps"
	"math"
	"slices"

	"github.com/bestreply/bestreply/dsl"
	"github.com/bestreply/bestreply/runtime/internal/crew"
	"github.com/bestreply/bestreply/runtime/internal/lower"
	"github.com/bestreply/bestreply/runtime/internal/play"
)

// CheckRule checks the form of a rule statement's expression.
func CheckRule(e *dsl.Expr) {
	definition, known := play.Rules[e.Name]
	if !known || e.Form != dsl.Name && e.Form != dsl.Call {
		lower.Fail(e.Errorf("%s is not a rule", e.Brief()).Fix("%s", lower.Among(e.Name, "The rules are", slices.Sorted(maps.Keys(play.Rules)))))
	}
	if definition.Argument == "" && len(e.Args) > 0 {
		lower.Fail(e.Errorf("%s takes no argument", e.Name).Fix("Write rule %s.", e.Name))
	} else if definition.Argument != "" && len(e.Args) != 1 {
		lower.Fail(e.Errorf("%s takes one argument", e.Name).Fix("Write rule %s(%s).", e.Name, definition.Argument))
	}
}

// RuleName is the name of the model's rule.
func (v View) RuleName() string {
	if d := v.Model.Get(lower.RuleKey); d != nil {
		return d.Expr.Name
	}
	return play.BestResponse
}

// RuleText is the rule as the script wrote it.
func (v View) RuleText() string {
	if d := v.Model.Get(lower.RuleKey); d != nil {
		return d.Expr.Brief()
	}
	return play.BestResponse
}

// ruleOf evaluates a model's rule. An argument that uses t or one of the knobs becomes a signal,
// which is returned too. Current gives the workspace in which to explain a bad value.
func ruleOf(current func() *Workspace, model *lower.Model, knobs []string, reads lower.Reads) (rule play.Rule, signal *lower.Signal) {
	d := model.Get(lower.RuleKey)
	if reads[lower.RuleKey] = d; d == nil {
		return play.Rule{Name: play.BestResponse}, nil
	}
	rule.Name = d.Expr.Name
	definition := play.Rules[rule.Name]
	if definition.Most == 0 {
		return rule, nil
	}
	e, varies := d.Expr.Args[0], false
	checked := func(value lower.Value, episode int) float64 {
		x, ok := value.(float64)
		if !ok || !(x >= 0 && x <= definition.Most) {
			err := e.Errorf("the %s of %s cannot be %s, in episode %d", definition.Argument, rule.Name, lower.Brief(value), episode)
			if definition.Most < 1e100 {
				lower.Fail(err.Fix("Give one number from 0 to %v.", definition.Most))
			}
			lower.Fail(err.Fix("Give one finite number that is not negative."))
		}
		return x
	}
	first := checked(current().EvalAt(model, e, d.Scope, 1, reads), 1)
	model.Reaches(e, func(name *dsl.Expr) {
		varies, reads[name.Name] = varies || name.Name == "t", model.Get(name.Name)
	})
	if !varies && !slices.ContainsFunc(knobs, func(name string) bool { return reads[name] != nil }) {
		rule.Argument = func(int) float64 { return first }
		return rule, nil
	}
	// What no graph can hold, such as sum(s in 1..t, 1/s), is left to the interpreter.
	if crew.Catch(func() { signal = current().Signal(model, e, d.Scope, knobs, reads) }) != nil || signal == nil {
		rule.Argument = func(episode int) float64 {
			return checked(current().EvalAt(model, e, d.Scope, episode, reads), episode)
		}
		return rule, nil
	}
	rule.Argument = func(episode int) float64 {
		x := signal.At(episode)
		if x >= 0 && x <= definition.Most {
			return x
		}
		if math.IsNaN(x) { // the interpreter says why
			current().EvalAt(model, e, d.Scope, episode, reads)
		}
		return checked(x, episode)
	}
	return rule, signal
}
