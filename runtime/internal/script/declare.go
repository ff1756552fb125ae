package script

import (
	"cmp"
	"slices"

	"github.com/bestreply/bestreply/dsl"
	"github.com/bestreply/bestreply/runtime/internal/lower"
)

var reservedRemedies = map[string]string{
	"i": "It is the player's number. Use another name, such as k.",
	"t": "It is the episode. Use another name, such as tau.",
	"T": "It is the number of episodes. Set it with horizon, as in: horizon 50",
}

func checkName(name *dsl.Expr) {
	if remedy := reservedRemedies[name.Name]; remedy != "" {
		lower.Fail(name.Errorf("%s is reserved", name.Name).Fix("%s", remedy))
	}
}

func (x *execution) declare(st *dsl.Statement, scope *lower.Scope) {
	d := &lower.Decl{Kind: lower.Setting, Statement: st, Expr: st.Value, Scope: scope, Order: x.order + 1}
	if st.Name != nil {
		d.Name = st.Name.Name
		if st.Keyword != "drop" && st.Keyword != "rule" {
			checkName(st.Name)
		}
	}
	switch st.Keyword {
	case "param", "let", "keep":
		x.define(d)
	case "state", "random":
		x.addState(d)
	case "horizon", "option", "rule", "welfare":
		x.configure(d)
	case "drop":
		if st.Group != nil {
			x.dropRuleFor(st.Group)
		} else {
			x.drop(st.Name)
		}
	default:
		x.restructure(d)
	}
	x.order = d.Order
	x.last = st
}

func (x *execution) define(d *lower.Decl) {
	switch st := d.Statement; {
	case st.Keyword == "param":
		d.Kind = lower.Param
	case st.Keyword == "keep":
		d.Kind = lower.Kept
		d.Value = x.workspace.Eval(&x.model, d.Expr, d.Scope)
		d.Expr = nil
		x.workspace.Pool.Check() // a caller who has left was told that this failed
	case st.Params == nil:
		d.Kind = lower.Formula
	default:
		d.Kind = lower.Function
		for k, param := range st.Params {
			if slices.Contains(st.Params[:k], param) {
				lower.Fail(st.Name.Errorf("%s has two arguments named %s", d.Name, param).Fix("Rename one."))
			}
		}
	}
	old := x.model.Get(d.Name)
	x.removeFromStructure(old)
	x.set(d)
	x.noteReplaced(d, old)
}

// set declares a name, unless an override beats it.
func (x *execution) set(d *lower.Decl) {
	x.model.Set(d.Name, d)
	if x.overrides[d.Name] != nil && (d.Kind == lower.Param || d.Kind == lower.Setting) {
		x.applyOverride(d.Name)
		if x.everDeclared == nil {
			x.everDeclared = map[string]bool{}
		}
		x.everDeclared[d.Name] = true
		if x.atPrompt() {
			x.note(d.Span(), x.overrides[d.Name].name+" keeps the value set from outside")
		}
	} else if seed := lower.OptionPrefix + "seed"; d.Name == "seed" && d.Kind == lower.Param && x.overrides[seed] != nil {
		x.overrides["seed"] = x.overrides[seed]
		x.applyOverride("seed")
	}
}

func (x *execution) configure(d *lower.Decl) {
	switch st := d.Statement; st.Keyword {
	case "horizon":
		d.Name = lower.HorizonKey
	case "welfare":
		d.Name = lower.WelfareKey
	case "option":
		if !slices.Contains(lower.OptionNames, d.Name) {
			lower.Fail(st.Name.Errorf("there is no option %s", d.Name).Fix("%s", lower.Among(d.Name, "The options are", lower.OptionNames)))
		}
		d.Name = lower.OptionPrefix + d.Name
		if (st.Value.Name == "numeric" || st.Value.Name == "auto") && st.Value.Form == dsl.Name && x.model.Get(st.Value.Name) == nil {
			lower.Fail(st.Value.Errorf("%s needs quotes", st.Value.Name).Fix("Write option gradients = %q.", st.Value.Name))
		}
	case "rule":
		lower.CheckRule(st)
		d.Name = x.ruleKey(st.Name)
		x.checkRead(d, x.model.Get(d.Name), "rule", "Add play between the two, or keep the run: keep first = run")
	}
	old := x.model.Get(d.Name)
	x.set(d)
	x.noteReplaced(d, old)
}

// ruleKey is that of a group's rule, or of the game's for nil.
func (x *execution) ruleKey(group *dsl.Expr) string {
	if group == nil {
		return lower.RuleKey
	}
	var names []string
	for _, g := range x.model.Structure().Groups {
		name := cmp.Or(g.Name, "players")
		if name == group.Name {
			return lower.GroupRuleKey(g.Name)
		}
		names = append(names, name)
	}
	lower.Fail(group.Errorf("no group or player is called %s", group.Name).Fix("%s", lower.Among(group.Name, "Declare it above this line. So far there are", names)))
	return ""
}

// checkRead refuses to replace, within one file, what nothing has read: the author meant two.
func (x *execution) checkRead(d, old *lower.Decl, what, remedy string) {
	if old == nil || old.Statement == nil || old.Order <= x.readUpTo || old.Span().Source != d.Span().Source || x.Interactive && x.including == nil {
		return
	}
	if old.Statement == d.Statement { // a loop: only constraints add up, so only they can have been meant to
		if what != "constraint" {
			return
		}
		remedy = "In a loop, leave the name out, so that each pass adds a constraint."
	}
	lower.Fail(d.Span().Errorf("this replaces the %s on line %d, which nothing has used yet", what, old.Span().Line).Fix("%s", remedy))
}

func (x *execution) noteReplaced(d, old *lower.Decl) {
	if old != nil && old.Statement != nil && x.atPrompt() && x.including == nil && d.Scope == nil && old.Span().Brief() != d.Span().Brief() {
		x.note(d.Span(), "replaces "+old.Span().Brief())
	}
}
