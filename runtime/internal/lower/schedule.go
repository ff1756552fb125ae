package lower

import (
	"slices"
	"strings"

	"github.com/bestreply/bestreply/dsl"
	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/kernel"
	"github.com/bestreply/bestreply/runtime/internal/play"
)

// This file orders the updates of an episode, so that each comes after those that it reads.

// addPublishing lets the next actions be read, once they and the states that limit them are known.
func (t *turn) addPublishing() {
	limits := t.symbolic.model.StatesIn(t.Rules[0] == play.Equilibrium)
	for group := range t.Rules {
		to, read := t.published[group]
		if !read {
			continue
		}
		after := slices.DeleteFunc(slices.Clone(t.updates), func(u *update) bool {
			awaited := u.Kind == play.NextAction && u.Group == group || u.Kind == play.NextState && slices.Contains(limits, u.decl)
			return !awaited
		})
		t.add(play.Update{Kind: play.Publish, Group: group, To: to}, nil, t.Layout.Groups[group].Actions[0].Decl).after = after
	}
}

// tablesIn lists the runtime parameters that an update reads.
func (t *turn) tablesIn(u *update) (tables []graph.Param) {
	g := t.symbolic.g
	for _, n := range g.Find(u.nodes, graph.OnParam, g.IsState) {
		tables = append(tables, g.ParamOf(n))
	}
	return tables
}

// inputs lists the updates whose results one reads. A Record is read only from earlier episodes.
func (t *turn) inputs(u *update) []*update {
	tables := t.tablesIn(u)
	return slices.DeleteFunc(slices.Clone(t.updates), func(other *update) bool {
		copied := u.Kind == play.Copy && !u.InProfile && other.Kind != play.NextAction && other.To.Offset() == u.From
		read := other.Kind != play.NextAction && other.Kind != play.Record && slices.Contains(tables, other.To)
		return !copied && !read && !slices.Contains(u.after, other)
	})
}

// inline puts a player's own next state in place of its name, which spares a pass over the players.
func (t *turn) inline(u, input *update) {
	g := t.symbolic.g
	if input.Kind != play.NextState || input.Shared != u.Shared || input.Group != u.Group {
		return
	}
	member := g.Const(1)
	members := t.Layout.States[input.Source].Copies()
	if input.decl.Statement.Each {
		member = g.Player()
	}
	names := make([]graph.Node, len(input.nodes))
	for d := range names {
		names[d] = g.Lookup(input.To.Table, g.Add(g.Const(float64(d*members)), member))
	}
	u.nodes = graph.Map(u.nodes, g.Replacer(names, input.nodes))
}

// place sets an update's stage, from 1, and those of all that it waits for.
func (t *turn) place(u *update, path []*update) {
	if at := slices.Index(path, u); at >= 0 {
		t.failCircle(path[at:])
	}
	if u.stage > 0 {
		return
	}
	for _, input := range t.inputs(u) {
		t.place(input, append(path, u))
		t.inline(u, input)
	}
	u.stage = 1
	for _, input := range t.inputs(u) {
		u.stage = max(u.stage, input.stage+1)
	}
}

func (t *turn) failCircle(circle []*update) {
	circle = slices.DeleteFunc(slices.Clone(circle), func(u *update) bool { return u.Kind != play.NextState && u.Kind != play.Publish })
	var names []string
	for _, u := range append(circle, circle[0]) {
		names = append(names, "next."+u.decl.Name)
	}
	at := circle[0].decl
	if circle[0].Kind == play.Publish && circle[0].after[len(circle[0].after)-1].decl != nil {
		at = circle[0].after[len(circle[0].after)-1].decl
	}
	Fail(at.Span().Errorf("%s is defined in terms of itself: %s", names[0], strings.Join(names, " → ")).
		Fix("Let one of them read this episode's value, without next. An action's next waits for the states that its bounds read."))
}

// follow notes whether the rules follow draws or states, by way of any update.
func (t *turn) follow() {
	reached := slices.DeleteFunc(slices.Clone(t.updates), func(u *update) bool { return u.Kind != play.NextAction })
	for k := 0; k < len(reached); k++ {
		u := reached[k]
		tables := t.tablesIn(u)
		for _, state := range t.States {
			copied := u.Kind == play.Copy && !u.InProfile && (u.From == state.Now.Offset() || u.From == state.Next.Offset())
			if copied || slices.Contains(tables, state.Now) || slices.Contains(tables, state.Next) {
				t.Noisy = t.Noisy || state.Draw != nil
				tables = append(tables, state.Next)
			}
		}
		t.Noisy = t.Noisy || t.observesDraws(u)
		for _, other := range t.updates {
			if other.Kind != play.NextAction && slices.Contains(tables, other.To) && !slices.Contains(reached, other) {
				reached = append(reached, other)
				t.Remembers = true
			}
		}
	}
}

// observesDraws reports whether an update reads a slope that is seen at the episode's draws.
func (t *turn) observesDraws(u *update) bool {
	g, spec := t.symbolic.g, &t.compiled.Spec.Groups[u.Group]
	if !g.On(g.Fold(graph.Add, u.nodes...), graph.OnScratch) && t.Rules[u.Group] != play.Extragradient {
		return false
	}
	for at, o := range spec.Observed {
		seen := kernel.Used(g, o.Slopes, append(slices.Clip(u.nodes), spec.Update...)) != nil
		if seen && slices.ContainsFunc(t.tablesIn(&update{nodes: spec.Watched[at : at+1]}), t.isDraw) {
			return true
		}
	}
	return false
}

func (t *turn) isDraw(p graph.Param) bool {
	return slices.ContainsFunc(t.States, func(state play.State) bool { return state.Draw != nil && (state.Now == p || state.Next == p) })
}

// An averagedRead is a runtime parameter that a call of expect or cvar reads.
type averagedRead struct {
	call  *dsl.Expr
	table graph.Param
}

// checkMeans refuses a mean of a next state or action that the draws move. It is a number by then, which hides them.
func (t *turn) checkMeans() {
	for _, read := range t.averaged {
		for _, u := range t.updates {
			if (u.Kind == play.NextState || u.Kind == play.Publish) && u.To == read.table && t.isRandom(u) {
				Fail(read.call.Errorf("%s cannot see the draws inside next.%s", read.call.Brief(), u.decl.Name).
					Fix("Put the formula of next.%s in its place.", u.decl.Name))
			}
		}
	}
}

// isRandom reports whether an update reads a draw, directly or through the others of its episode.
func (t *turn) isRandom(u *update) bool {
	reached := []*update{u}
	for k := 0; k < len(reached); k++ {
		if slices.ContainsFunc(t.tablesIn(reached[k]), t.isDraw) || t.observesDraws(reached[k]) {
			return true
		}
		for _, input := range t.inputs(reached[k]) {
			if !slices.Contains(reached, input) {
				reached = append(reached, input)
			}
		}
	}
	return false
}

// schedule sorts the updates into stages, and hands their formulas to the game.
func (t *turn) schedule() {
	t.addPublishing()
	t.checkMeans()
	t.follow()
	for _, u := range t.updates {
		t.place(u, nil)
	}
	for _, u := range t.updates {
		spec := &t.compiled.Spec.Groups[u.Group]
		u.First, u.Count = len(spec.Update), len(u.nodes)
		spec.Update = append(spec.Update, u.nodes...)
		for len(t.Stages) < u.stage {
			t.Stages = append(t.Stages, nil)
		}
		t.Stages[u.stage-1] = append(t.Stages[u.stage-1], u.Update)
	}
	t.compiled.Dynamics = t.Dynamics
}
