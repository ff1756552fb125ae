package study

import (
	"maps"
	"math"
	"slices"

	"github.com/bestreply/bestreply/dsl"
	"github.com/bestreply/bestreply/runtime/internal/lower"
	"github.com/bestreply/bestreply/runtime/internal/play"
	"github.com/bestreply/bestreply/runtime/internal/pool"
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

// ruleOf evaluates a model's rule. Its argument may follow runtime parameters that have the given
// ranges, and whose values are in params.
func (w *Workspace) ruleOf(model *lower.Model, ranges map[string]lower.Range, params []float64, reads lower.Reads) (rule play.Rule) {
	d := model.Get(lower.RuleKey)
	reads[lower.RuleKey] = d
	if d == nil {
		return play.Rule{Name: play.BestResponse}
	}
	rule.Name = d.Expr.Name
	definition := play.Rules[rule.Name]
	if definition.Most == 0 {
		return rule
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
	first := checked(w.EvalAt(model, e, d.Scope, 1, reads), 1)
	model.Reaches(e, func(name *dsl.Expr) {
		varies, reads[name.Name] = varies || name.Name == "t", model.Get(name.Name)
	})
	for name := range ranges {
		varies = varies || reads[name] != nil
	}
	if !varies {
		rule.Argument = func(int) float64 { return first }
		return rule
	}
	// What no graph can hold, such as cumsum(1..t), is left to the interpreter.
	var signal *lower.Signal
	if pool.Catch(func() { signal = w.Signal(model, e, d.Scope, ranges, reads) }) != nil {
		rule.Argument = func(episode int) float64 {
			return checked(w.EvalAt(model, e, d.Scope, episode, reads), episode)
		}
		return rule
	}
	rule.Argument = func(episode int) float64 {
		x := signal.At(episode, params)
		if x >= 0 && x <= definition.Most {
			return x
		}
		if math.IsNaN(x) { // the interpreter says why
			w.EvalAt(model, e, d.Scope, episode, reads)
		}
		return checked(x, episode)
	}
	return rule
}
