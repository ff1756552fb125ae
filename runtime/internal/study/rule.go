package study

import (
	"maps"
	"slices"
	"strings"

	"github.com/bestreply/bestreply/dsl"
	"github.com/bestreply/bestreply/runtime/internal/lower"
	"github.com/bestreply/bestreply/runtime/internal/play"
)

// CheckRule checks the form of a rule statement's expression.
func CheckRule(e *dsl.Expr) {
	definition, known := play.Rules[e.Name]
	if !known || e.Form != dsl.Name && e.Form != dsl.Call {
		names := slices.Sorted(maps.Keys(play.Rules))
		err := e.Errorf("%s is not a rule", e.Brief()).Fix("The rules are %s.", strings.Join(names, ", "))
		if guess := dsl.Closest(e.Name, names); guess != "" {
			err.Remedy = "Did you mean " + guess + "? " + err.Remedy
		}
		lower.Fail(err)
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

// ruleOf evaluates a model's rule. An argument that uses t is evaluated in each episode, in
// whichever workspace current gives.
func ruleOf(current func() *Workspace, model *lower.Model, reads lower.Reads) play.Rule {
	d := model.Get(lower.RuleKey)
	if reads[lower.RuleKey] = d; d == nil {
		return play.Rule{Name: play.BestResponse}
	}
	rule, definition := play.Rule{Name: d.Expr.Name}, play.Rules[d.Expr.Name]
	if definition.Most == 0 {
		return rule
	}
	e, varies := d.Expr.Args[0], false
	model.Reaches(e, func(name *dsl.Expr) {
		varies, reads[name.Name] = varies || name.Name == "t", model.Get(name.Name)
	})
	rule.Argument = func(episode int) float64 {
		value := current().EvalAt(model, e, d.Scope, episode, reads)
		x, ok := value.(float64)
		if !ok || x < 0 || x > definition.Most {
			err := e.Errorf("the %s of %s cannot be %s, in episode %d", definition.Argument, rule.Name, lower.Brief(value), episode)
			if definition.Most < 1e100 {
				lower.Fail(err.Fix("Give one number from 0 to %v.", definition.Most))
			}
			lower.Fail(err.Fix("Give one finite number that is not negative."))
		}
		return x
	}
	if first := rule.Argument(1); !varies {
		rule.Argument = func(int) float64 { return first }
	}
	return rule
}
