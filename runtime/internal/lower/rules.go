package lower

import (
	"errors"
	"maps"
	"slices"

	"github.com/bestreply/bestreply/dsl"
	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/play"
	"github.com/bestreply/bestreply/runtime/internal/pool"
	"github.com/bestreply/bestreply/stdlib"
)

// CheckRule checks the form of a rule statement.
func CheckRule(s *dsl.Statement) {
	e := s.Value
	definition, known := play.Rules[e.Name]
	switch {
	case !known || e.Form != dsl.Name && e.Form != dsl.Call:
		Fail(e.Errorf("%s is not a rule", e.Brief()).Fix("%s", Among(e.Name, "The rules are", slices.Sorted(maps.Keys(play.Rules)))))
	case definition.Argument == "" && len(e.Args) > 0:
		Fail(e.Errorf("%s takes no argument", e.Name).Fix("Write rule %s.", e.Name))
	case definition.Argument != "" && len(e.Args) != 1:
		Fail(e.Errorf("%s takes one argument", e.Name).Fix("Write rule %s(%s).", e.Name, definition.Argument))
	case definition.Joint && s.Name != nil:
		Fail(s.Name.Errorf("%s moves all players together, so %s cannot have it alone", e.Name, s.Name.Name).Fix("Write rule %s.", e.Brief()))
	}
}

// GroupRuleKey is the name under which a model holds a group's own rule.
func GroupRuleKey(group string) string { return RuleKey + " " + group }

// RuleOf is the rule that a group follows, or nil for the default. It adds to reads, unless that is nil.
func (m *Model) RuleOf(group string, reads Reads) *Decl {
	own, common := m.Get(GroupRuleKey(group)), m.Get(RuleKey)
	if reads != nil {
		reads[GroupRuleKey(group)], reads[RuleKey] = own, common
	}
	if own == nil {
		return common
	}
	if common != nil && play.Rules[common.Expr.Name].Joint {
		Fail(own.Span().Errorf("the rule %s on line %d moves all players together, so no group can have another", common.Expr.Name, common.Span().Line).
			Fix("Replace that one, or write drop rule and start again."))
	}
	return own
}

// RuleName names a rule that RuleOf gives.
func RuleName(rule *Decl) string {
	if rule == nil {
		return play.BestResponse
	}
	return rule.Expr.Name
}

// Argument is a rule's argument that no graph can hold, such as cumsum(1..t). The interpreter sets it
// in each episode, at an offset of the runtime parameters.
type Argument struct {
	Rule   *Decl
	Offset int
}

// At is its value in an episode.
func (a Argument) At(env *Env, model *Model, episode int, reads Reads) float64 {
	ev, e := env.newEvaluator(model, reads), a.Rule.Expr.Args[0]
	ev.episode, ev.inGame = float64(episode), true
	value := ev.plain(e, ev.oneNumber("the argument of this rule", e, a.Rule.Scope))
	x, _ := ev.checkedArgument(a.Rule, value, episode)[0].(float64)
	return x
}

// argument is that of a rule, and nil if there is none.
func (d *Decl) argument() *dsl.Expr {
	if d == nil || len(d.Expr.Args) == 0 {
		return nil
	}
	return d.Expr.Args[0]
}

// errArgument is the cause of an error about a rule's argument.
var errArgument = errors.New("argument out of range")

// checkedArgument lists the numbers of a rule's argument, which must lie in its range.
func (ev *evaluator) checkedArgument(rule *Decl, value Value, episode int) []Value {
	e, definition := rule.Expr.Args[0], play.Rules[rule.Expr.Name]
	numbers := ev.flatten(e, value)
	for _, x := range numbers {
		wrong := ev.scalar(e, graph.Or, ev.scalar(e, graph.Less, x, 0.0), ev.scalar(e, graph.Less, definition.Most, x))
		if c, later := wrong.(condition); later {
			ev.addFault(graph.Node(c))
		} else if wrong == true {
			err := e.Errorf("the %s of %s cannot be %s, in episode %d", definition.Argument, rule.Expr.Name, Brief(value), episode)
			err.Cause = errArgument
			if definition.Most < 1e100 {
				Fail(err.Fix("Give one number from 0 to %v.", definition.Most))
			}
			Fail(err.Fix("Give one finite number that is not negative."))
		}
	}
	return numbers
}

// argument lowers a rule's argument: one number, or one for each that a player decides.
func (t *turn) argument(rule *Decl, dim int) Value {
	ev, e, name := t.symbolic, rule.Expr.Args[0], rule.Expr.Name
	var value Value
	err := pool.Catch(func() {
		value = ev.unwrap(ev.eval(e, rule.Scope))
		if isList(value) && t.hasOwners() {
			value = NewList(t.byColumn(e, value))
		}
		value = ev.force(e, value)
	})
	if err != nil {
		given := Argument{Rule: rule}
		if pool.Catch(func() { given.At(ev.env, ev.model, 1, ev.reads) }) != nil {
			pool.Fail(err)
		}
		p := t.addState(make([]float64, 1), anyRange)
		given.Offset = p.Offset()
		t.compiled.Arguments = append(t.compiled.Arguments, given)
		return ev.g.Lookup(p.Table, ev.g.Const(1))
	}
	numbers := ev.checkedArgument(rule, value, 1)
	if len(numbers) != 1 && (len(numbers) != dim || name == play.Proximal || name == play.PrimalDual) {
		Fail(e.Errorf("the %s of %s cannot be %s", play.Rules[name].Argument, name, Describe(value)).Fix("Give one number. For one each, index the list with [i]."))
	}
	return ev.unwrap(NewList(numbers))
}

// rule lowers the rule of the current group: the next action before its projection or, where Go makes
// that, the argument.
func (t *turn) rule(rule *Decl) []graph.Node {
	ev, g, name := t.symbolic, t.symbolic.g, RuleName(rule)
	columns := t.compiled.Spec.Groups[t.group].Columns
	if play.Rules[name].Argument == "" {
		return nil
	}
	if name != play.Custom && name != play.Proximal {
		t.requireContinuous(rule.Expr, name)
	}
	e, definition := rule.Expr.Args[0], stdlib.Rule(name)
	nodes := ev.poisoned(func() []Value {
		switch {
		case name == play.Custom:
			scope := rule.Scope
			for _, word := range []string{"own", "reply", "slope"} { // here these hide even the script's own names
				scope = scope.With(word, t.observation(word))
			}
			return t.byColumn(e, ev.eval(e, scope))
		case name == play.PrimalDual:
			return t.pricedStep()
		case definition == nil:
			return ev.flatten(e, ev.numeric(e, graph.Add, t.argument(rule, len(columns)), make(Vector, len(columns))))
		}
		scope := (*Scope)(nil).withArguments(definition.Params, []Value{t.argument(rule, len(columns))})
		return ev.flatten(e, ev.inLibraryCall(rule.Expr, func() Value { return ev.eval(definition.Value, scope) }))
	})
	if len(nodes) != len(columns) {
		Fail(e.Errorf("the rule gives %d numbers, but a player of %q decides %d", len(nodes), ev.group.Players.Span().Brief(), len(columns)).
			Fix("Build it from own, reply and slope, which have the right length. Read a player's own state as v[i]."))
	}
	if isFormula := name == play.Custom || definition != nil; isFormula && (name == play.Damped || len(t.Layout.Constraints) == 0) {
		for d, column := range columns {
			nodes[d] = g.Select(g.Less(nodes[d], column.Lo), column.Lo, g.Select(g.Less(column.Hi, nodes[d]), column.Hi, nodes[d]))
		}
	}
	return nodes
}

// requireContinuous refuses what needs a slope in the current group's actions, or the numbers between them.
func (t *turn) requireContinuous(at *dsl.Expr, what string) {
	for _, a := range t.Layout.Groups[t.group].Actions {
		if a.Discrete() {
			Fail(at.Errorf("%s needs continuous actions, but %s is discrete", what, a.Name).Fix("Use best_response, sequential, or a custom rule such as custom(awake[i] == 1 ? reply : own)."))
		}
	}
}

// PricePrefix starts the names of the states that hold the shared constraints' multipliers.
const PricePrefix = "multipliers."

// addPrices gives each shared constraint a state for its multipliers.
func (t *turn) addPrices() {
	for _, c := range t.Layout.Constraints {
		if c.Group < 0 {
			d := &Decl{Kind: State, Name: PricePrefix + c.Name, Statement: c.Statement}
			t.hold(&StateLayout{Decl: d, Group: -1, Shape: c.Shape, Count: c.Count}, anyRange)
			t.Prices++
		}
	}
}

// stepPrices lowers the dual half of primal_dual, and sets the sum of the prices times the excesses.
func (t *turn) stepPrices(rule *Decl) {
	ev, g, shared := t.symbolic, t.symbolic.g, t.compiled.Spec.Shared
	t.standFor(-1)
	ev.withoutPlayer = "Prices and players take one step, so it cannot differ by player."
	step := ev.poisoned(func() []Value { return []Value{t.argument(rule, 1)} })[0]
	t.priceStep, t.priced = step, g.Const(0)
	for k := len(t.States) - t.Prices; k < len(t.States); k++ {
		nodes := make([]graph.Node, t.States[k].Now.Size())
		for at := range nodes {
			price := g.Lookup(t.States[k].Now.Table, g.Const(float64(at+1)))
			nodes[at] = g.Add(price, g.Mul(step, shared[0].Excess))
			if !shared[0].Equality {
				nodes[at] = g.Max(nodes[at], g.Const(0))
			}
			t.priced = g.Add(t.priced, g.Mul(price, shared[0].Excess))
			shared = shared[1:]
		}
		t.addNext(k, nodes)
	}
}
