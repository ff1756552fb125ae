package lower

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/bestreply/bestreply/dsl"
	"github.com/bestreply/bestreply/runtime/internal/chance"
	"github.com/bestreply/bestreply/runtime/internal/game"
	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/play"
)

// A turn lowers what leads from one episode to the next: the rules, and the states' next.
type turn struct {
	*lowering
	*play.Dynamics
	// group is that of the player whose rule or state is being lowered, or −1.
	group   int
	updates []*update
	// costs holds each group's cost at the episode's draws, and observed the variables for what is seen of it.
	costs    []graph.Node
	observed map[graph.Node]*game.Observation
	// published holds each group's next action, once something reads it.
	published map[int]graph.Param
	records   map[record]graph.Param
	realise   func(graph.Node) graph.Node
	// priceStep and priced are set by stepPrices.
	priceStep, priced graph.Node
	// averaged lists what expect and cvar have read of the runtime parameters.
	averaged []averagedRead
}

// An update is a play.Update with its formulas, and the statement that it comes from.
type update struct {
	play.Update
	nodes []graph.Node
	decl  *Decl
	// after lists updates that must come first, beside those whose results the formulas read.
	after []*update
	stage int
}

var anyRange = Range{math.Inf(-1), math.Inf(1)}

// ObservedNames lists the words for what a player sees in an episode.
var ObservedNames = []string{"own", "reply", "cost", "payoff", "slope"}

func (t *turn) addState(typical []float64, r Range) graph.Param {
	if params := t.compiled.Spec.Params; len(params)+len(typical) > cap(params) {
		t.symbolic.env.Pool.Reserve(1, len(params)+len(typical))
	}
	t.compiled.Spec.Params = append(t.compiled.Spec.Params, typical...)
	return t.symbolic.g.AddState(len(typical), r.Lo, r.Hi)
}

// hold gives a state or a draw its place in the runtime parameters.
func (t *turn) hold(s *StateLayout, r Range) {
	typical := s.starts
	if typical == nil {
		typical = make([]float64, s.Size())
	}
	placed := *s
	placed.Offset = t.StateSize()
	t.Layout.States = append(t.Layout.States, placed)
	state := play.State{Now: t.addState(typical, r), Next: t.addState(typical, r), Draw: s.draw, Lo: r.Lo, Hi: r.Hi}
	t.States = append(t.States, state)
}

// newTurn makes the states symbolic. Those that the game reads are assumed to stay in the given ranges.
func (c *lowering) newTurn(assumed map[string]Range) *turn {
	ev := c.symbolic
	t := &turn{lowering: c, Dynamics: &play.Dynamics{}, group: -1, published: map[int]graph.Param{}, records: map[record]graph.Param{}}
	for _, d := range ev.model.Structure().States() {
		r, read := assumed[d.Name]
		ev.reads[d.Name] = d
		if !read {
			r = anyRange
		}
		if d.Kind == State { // its start may follow a runtime parameter
			reads := Reads{}
			t.hold(ev.env.stateOf(ev.model, d, reads), r)
			for name := range reads {
				ev.lookup(name)
			}
			continue
		}
		s := ev.layoutOf(d)
		drawn := s.draw.Range()
		t.hold(s, Range{drawn.Lo, drawn.Hi})
	}
	ev.states = func(d *Decl) Value { return t.read(d, false) }
	return t
}

func (t *turn) indexOf(name string) int {
	return slices.IndexFunc(t.Layout.States, func(s StateLayout) bool { return s.Name == name })
}

// read is a state or a draw, in this episode or the next.
func (t *turn) read(d *Decl, next bool) Value {
	ev, k := t.symbolic, t.indexOf(d.Name)
	table := t.States[k].Now.Table
	if next {
		table = t.States[k].Next.Table
	}
	return ev.symbolic(&t.Layout.States[k], func(position graph.Node) graph.Node { return ev.g.Lookup(table, position) })
}

func (t *turn) standFor(group int) {
	t.lowering.standFor(group, true)
	t.group, t.symbolic.turn = group, t
	if group < 0 {
		t.symbolic.withoutPlayer = "For a state of each player, write state NAME[i] below the players line."
	}
	if group < 0 && t.whole != nil {
		t.symbolic.withoutPlayer = "Only those who move first observe it. Give the state to each of them, or name the formula with let."
	}
}

// member is the current player's number, also where the script has no i.
func (t *turn) member() graph.Node {
	if t.Layout.Groups[t.group].Single() {
		return t.symbolic.g.Const(1)
	}
	return t.symbolic.g.Player()
}

func (t *turn) variables(count int) (nodes []graph.Node) {
	for range count {
		nodes = append(nodes, t.symbolic.g.Scratch())
	}
	return nodes
}

// observe gives the variables for what the current player sees of a cost.
func (t *turn) observe(cost graph.Node) *game.Observation {
	if t.observed[cost] == nil {
		t.observed[cost] = &game.Observation{Value: t.symbolic.g.Scratch(), Slopes: t.variables(len(t.compiled.Spec.Groups[t.group].Columns))}
	}
	return t.observed[cost]
}

// observation is the value of one of ObservedNames.
func (t *turn) observation(word string) Value {
	g, spec, cost := t.symbolic.g, &t.compiled.Spec.Groups[t.group], t.costs[t.group]
	switch word {
	case "own":
		return t.asValue(t.own())
	case "reply":
		return t.asValue(spec.Reply)
	case "slope":
		return t.asValue(t.observe(cost).Slopes)
	}
	if t.symbolic.drawIn(cost) == nil {
		cost = t.observe(cost).Value
	}
	if word == "payoff" {
		return g.Neg(cost)
	}
	return cost
}

// own is the current player's action, column by column.
func (t *turn) own() []graph.Node {
	own := make([]graph.Node, len(t.compiled.Spec.Groups[t.group].Columns))
	for d := range own {
		own[d] = t.symbolic.g.Read(t.Layout.Groups[t.group].Actions[0].Column+d, t.member())
	}
	return own
}

// pricedStep is the primal half of primal_dual.
func (t *turn) pricedStep() (next []Value) {
	g := t.symbolic.g
	slopes := t.observe(g.Add(t.costs[t.group], t.priced)).Slopes
	for d, own := range t.own() {
		next = append(next, g.Sub(own, g.Mul(t.priceStep, slopes[d])))
	}
	return next
}

// withoutObservations has a mean see the slope of the mean cost, as the observed one is a variable that hides its draws.
func (t *turn) withoutObservations(e *dsl.Expr, n, share graph.Node) graph.Node {
	if t == nil || t.group < 0 || t.symbolic.drawIn(t.costs[t.group]) == nil {
		return n
	}
	g := t.symbolic.g
	mean := g.Replacer(t.observe(t.costs[t.group]).Slopes, t.observe(t.compiled.Spec.Groups[t.group].Cost).Slopes)(n)
	if mean != n && (share != 0 || t.symbolic.drawIn(n) != nil || g.Degrees(graph.OnScratch)(n) > 1) {
		Fail(e.Errorf("%s cannot see the draws inside slope", e.Brief()).Fix("Write expect(slope) for the mean slope, or write the slope's formula out."))
	}
	return mean
}

// withComingDraws has a mean go over the next episode's draws too, which are independent of this one's.
func (t *turn) withComingDraws(e *dsl.Expr, n graph.Node) graph.Node {
	if t == nil {
		return n
	}
	g := t.symbolic.g
	for _, table := range t.tablesIn(&update{nodes: []graph.Node{n}}) {
		t.averaged = append(t.averaged, averagedRead{e, table})
	}
	for _, state := range t.States {
		if state.Draw == nil {
			continue
		}
		coming := *state.Draw
		n = g.Rewriter(func(n graph.Node, rewrite func(graph.Node) graph.Node) graph.Node {
			if g.IsState(n) && g.ParamOf(n) == state.Next {
				return t.symbolic.integrator().Read(&coming, rewrite(g.Args(n)[0]))
			}
			return 0
		})(n)
	}
	return n
}

// upcoming is next.NAME.
func (t *turn) upcoming(e *dsl.Expr) Value {
	ev := t.symbolic
	d := ev.lookup(e.Name)
	switch {
	case d == nil || d.Kind != State && d.Kind != Random && d.Kind != Action:
		names := []string{}
		for _, d := range ev.model.All() {
			if d.Kind == State || d.Kind == Random || d.Kind == Action {
				names = append(names, d.Name)
			}
		}
		Fail(e.Errorf("next.%s is no state, draw or action", e.Name).Fix("%s", Among(e.Name, "next has", names)))
	case d.Kind != Action:
		return t.read(d, true)
	}
	a, first := t.Layout.Action(d.Name)
	if !first {
		Fail(e.Errorf("next.%s is not known yet: %[1]s settles within the next episode", e.Name).Fix("Read %s in that episode.", e.Name))
	}
	if a.By == nil {
		return t.nextAction(a)
	}
	return ev.ownedList(a, func(part ActionLayout) Value {
		if t.whole != nil { // the first stage's layout has no parts
			part = a
		}
		return t.nextAction(part)
	})
}

func (t *turn) nextAction(a ActionLayout) Value {
	ev := t.symbolic
	group := &t.Layout.Groups[a.Group]
	if _, known := t.published[a.Group]; !known {
		t.published[a.Group] = t.addState(make([]float64, group.Size*len(t.compiled.Spec.Groups[a.Group].Columns)), anyRange)
	}
	s := &StateLayout{Shape: 0.0}
	if a.Dim > 0 {
		s.Shape = make(Vector, a.Dim)
	}
	if !group.Single() {
		s.Members = group.Size
	}
	before := ev.g.Const(float64(a.Offset - group.Actions[0].Offset))
	return ev.symbolic(s, func(position graph.Node) graph.Node {
		return ev.g.Lookup(t.published[a.Group].Table, ev.g.Add(before, position))
	})
}

func (t *turn) add(u play.Update, nodes []graph.Node, decl *Decl) *update {
	t.updates = append(t.updates, &update{Update: u, nodes: graph.Map(nodes, t.realise), decl: decl})
	return t.updates[len(t.updates)-1]
}

func (t *turn) addNext(state int, nodes []graph.Node) {
	s, held := &t.Layout.States[state], t.States[state]
	t.add(play.Update{Kind: play.NextState, Group: max(s.Group, 0), Shared: s.Group < 0, To: held.Next, From: held.Now.Offset(), Source: state}, nodes, s.Decl)
}

// lowerNexts lowers the next of a group's states, or of those that are no group's.
func (t *turn) lowerNexts() {
	ev := t.symbolic
	for k := range t.Layout.States {
		if s := &t.Layout.States[k]; s.Group == t.group && s.starts != nil {
			checkOwnValue(s, s.Expr)
			t.addNext(k, ev.poisoned(func() []Value { return ev.conformed(s, s.Expr, ev.eval(s.Expr, s.Scope)) }))
		}
	}
}

// finish lowers all updates, once the game itself has been.
func (t *turn) finish() {
	ev, spec := t.symbolic, &t.compiled.Spec
	t.realise = ev.integrator().Realiser(func(d *chance.Draw) int { return t.States[t.indexOf(d.Name)].Now.Table })
	common := ev.lookup(RuleKey)
	if name := RuleName(common); name == play.PrimalDual || name == play.Equilibrium {
		t.addPrices()
	}
	if RuleName(common) == play.PrimalDual {
		t.stepPrices(common)
	}
	t.standFor(-1)
	t.lowerNexts()
	for k := range spec.Groups {
		t.standFor(k)
		t.observed = map[graph.Node]*game.Observation{}
		spec.Groups[k].Reply = t.variables(len(spec.Groups[k].Columns))
		t.lowerNexts()
		rule := ev.model.RuleOf(t.Layout.Groups[k].Name, ev.reads)
		t.add(play.Update{Kind: play.NextAction, Group: k, Source: -1}, t.rule(rule), rule)
		t.Rules = append(t.Rules, RuleName(rule))
		if RuleName(rule) == play.Extragradient {
			spec.Groups[k].Update = slices.Clone(t.observe(t.costs[k]).Slopes)
		}
		t.keepObservations()
	}
	t.schedule()
}

// keepObservations has the game watch the costs whose variables the current group's formulas read.
func (t *turn) keepObservations() {
	g, spec := t.symbolic.g, &t.compiled.Spec.Groups[t.group]
	roots := slices.Clone(spec.Update)
	for _, u := range t.updates {
		if u.Group == t.group {
			roots = append(roots, u.nodes...)
		}
	}
	read := g.Find(roots, graph.OnScratch, func(n graph.Node) bool { return g.Op(n) == graph.Variable })
	isRead := func(n graph.Node) bool { return slices.Contains(read, n) }
	for _, o := range t.observed {
		if slices.ContainsFunc(o.Slopes, isRead) {
			t.requireContinuous(&dsl.Expr{Span: cmp.Or(t.symbolic.model.RuleOf(t.symbolic.group.Name, nil), t.symbolic.group.Players).Span()}, "slope")
		}
	}
	for _, cost := range slices.Sorted(maps.Keys(t.observed)) {
		if o := t.observed[cost]; isRead(o.Value) || slices.ContainsFunc(o.Slopes, isRead) {
			spec.Watched = append(spec.Watched, t.realise(cost))
			spec.Observed = append(spec.Observed, *o)
		}
	}
	t.Replying = append(t.Replying, t.Rules[t.group] == play.BestResponse || slices.ContainsFunc(spec.Reply, isRead))
}
