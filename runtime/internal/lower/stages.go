package lower

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/bestreply/bestreply/dsl"
	"github.com/bestreply/bestreply/runtime/internal/game"
	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/pool"
	"github.com/bestreply/bestreply/runtime/internal/stage"
)

// Staged reports whether some action names its stage.
func (s Structure) Staged() bool {
	return slices.ContainsFunc(s.Groups, func(g Group) bool {
		return slices.ContainsFunc(g.Actions, func(d *Decl) bool { return d.Statement.Stage != nil })
	})
}

// earlierActions lets a bound read the actions of the stages before its own.
func (c *lowering) earlierActions(a ActionLayout, e *dsl.Expr) func(*Decl) Value {
	return func(d *Decl) Value {
		switch read, _ := c.Layout.Action(d.Name); {
		case read.Stage > a.Stage:
			Fail(e.Errorf("a bound of %s cannot use %s, which is chosen in a later stage", a.Name, d.Name).Fix("Bound %s by %s instead.", d.Name, a.Name))
		case read.Stage == a.Stage:
			Fail(e.Errorf("a bound of %s cannot use %s, which is chosen at the same time", a.Name, d.Name).
				Fix("Write require for a limit that depends on actions, or choose %s in a later stage.", a.Name))
		}
		return c.action(d)
	}
}

// FirstStage is the layout of the game in the first moves.
func (l *Layout) FirstStage() *Layout {
	first := &Layout{States: l.States}
	stage := slices.MinFunc(l.Actions(), func(a, b ActionLayout) int { return a.Stage - b.Stage }).Stage
	for _, g := range l.Groups {
		g.FirstPlayer = 0
		g.Actions = slices.DeleteFunc(slices.Clone(g.Actions), func(a ActionLayout) bool { return a.Stage != stage })
		if len(g.Actions) > 0 {
			first.place(g)
		}
	}
	return first
}

// split makes the compiled game that of the first stage.
func (c *lowering) split() {
	compiled, early := c.compiled, 0
	stages := stage.Numbers(compiled.Spec)
	for _, a := range c.Layout.Actions() {
		if a.Stage < stages[len(stages)-1] {
			early += a.Width() * c.Layout.Groups[a.Group].Size
		}
		if early > stage.MostEarly {
			Fail(a.Span().Errorf("more than %d numbers are chosen before the last stage, the limit", stage.MostEarly).
				Fix("Each is searched with the later stages solved at every point. Let fewer players move early."))
		}
	}
	compiled.Spec.Backend = c.symbolic.env.Backend
	if err := pool.Catch(func() { compiled.Stages = stage.New(compiled.Spec, c.symbolic.env.Pool) }); err != nil {
		if fault := (*game.Fault)(nil); errors.As(err, &fault) {
			err = c.symbolic.env.Explain(c.symbolic.model, c.Layout, fault, nil, compiled.Varies)
		}
		pool.Fail(err)
	}
	compiled.Spec = compiled.Stages.First.Spec
}

// playFirstStage has the rules move the first stage alone. It gives the groups' costs at an episode's draws.
func (t *turn) playFirstStage(observed []graph.Node) (costs []graph.Node) {
	whole, part := t.Layout, t.compiled.Stages.First
	for k, g := range whole.Groups {
		if rule := t.symbolic.model.Get(GroupRuleKey(g.Name)); rule != nil && !slices.Contains(part.Origins, k) {
			name := rule.Statement.Name
			Fail(name.Errorf("%s makes no first move, and so follows no rule", name.Name).
				Fix("Later stages settle at their equilibrium within each episode. Write drop rule for %s.", name.Name))
		}
	}
	first := whole.FirstStage()
	first.States = slices.Clone(whole.States)
	for k := range first.States {
		s := &first.States[k]
		if s.Group < 0 {
			continue
		}
		s.Group = slices.Index(part.Origins, s.Group)
		if s.Group < 0 && s.Kind == State && s.Members > 0 {
			Fail(s.Span().Errorf("the players who have %s make no first move, so they can have no state each", s.Name).Fix("Make it one list for all: state %s start zeros(N) next ...", s.Name))
		}
	}
	for _, c := range whole.Constraints {
		if slices.ContainsFunc(part.Shared, func(shared game.Constraint) bool { return whole.Constraints[shared.Source].Decl == c.Decl }) {
			first.Constraints = append(first.Constraints, c)
		} else if slices.Contains(part.Origins, c.Group) && part.Groups[slices.Index(part.Origins, c.Group)].Constraints != nil {
			first.Constraints = append(first.Constraints, c)
		}
	}
	for k, origin := range part.Origins {
		costs = append(costs, part.Groups[k].Cost)
		if t.symbolic.drawIn(observed[origin]) != nil {
			costs[k] = part.Rewrite(observed[origin])
		}
	}
	t.lowering = &lowering{symbolic: t.symbolic, Layout: first, compiled: t.compiled, whole: t.lowering}
	return costs
}

// stagedAction is an action in a formula of the first stage's game.
func (c *lowering) stagedAction(d *Decl) Value {
	ev := c.symbolic
	return ev.deep(c.whole.action(d), func(v Value) Value { return c.compiled.Stages.First.Rewrite(ev.node(v)) })
}

// ExplainStage words the failure of a later stage, with the move that it followed.
func (env *Env) ExplainStage(model *Model, compiled *Compiled, failure *stage.Failure, state []float64) *dsl.Error {
	layout := compiled.Layout
	var moves []string

	for _, a := range layout.Actions() {
		if a.Stage < failure.Stage {
			moves = append(moves, a.Name+" = "+Brief(layout.Value(a, failure.X)))
		}
	}
	after := "after the move " + strings.Join(moves, ", ")
	if failure.Fault != nil {
		err := env.Explain(model, layout, failure.Fault, state, compiled.Varies)
		err.Message += ", " + after
		return err
	}
	if compiled.Varies {
		after += fmt.Sprint(", in episode ", failure.Episode)
	}
	var at dsl.Span // that of the statement which asked
	err := at.Errorf("no equilibrium of stage %d was found %s", failure.Stage, after)
	if failure.Proved {
		err = at.Errorf("stage %d has no equilibrium in pure strategies %s", failure.Stage, after)
	}
	return err.Of(dsl.NoAnswer).Fix("An earlier move cannot be judged without the equilibrium that follows it. Narrow the earlier actions' intervals.")
}
