package stage

import (
	"cmp"
	"slices"

	"github.com/bestreply/bestreply/runtime/internal/argmin"
	"github.com/bestreply/bestreply/runtime/internal/game"
	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/interval"
	"github.com/bestreply/bestreply/runtime/internal/reply"
	"github.com/bestreply/bestreply/runtime/internal/search"
)

// A follower who can be indifferent makes the leader's cost jump, and the best move then lies where several jumps
// meet. Samples find that slowly, or not at all. So the leader's problem is also written as one formula: a
// mathematical program with equilibrium constraints (Luo, Pang and Ralph, 1996). In it the leader chooses the later
// actions too, within conditions that every equilibrium of theirs meets. Branch and bound sees those jumps.

const (
	// mostInProgram is the largest game that is spelt out so.
	mostInProgram = 64
	// mostAlternatives is the most discrete choices of one follower that are all compared.
	mostAlternatives = 256
	// programWork is the budget of operations to show that no move is better, by the share programGap of its cost's scale.
	programWork = 150_000_000
	programGap  = 1e-5
	// The best move leaves followers indifferent, and rounding may tip them the wrong way. Then the program is solved
	// again for followers who slightly wish the leader harm: what even those choose, the real ones strictly prefer.
	// That spite grows until it works, or costs the leader more than the share sameCost.
	leastSpite, mostSpite = 1e-9, 100.0
	sameCost              = 1e-6
)

// An mpec is one leader's program, as a game of one player.
type mpec struct {
	*game.Evaluator
	searcher *search.Searcher
	// limits counts the leader's constraints, which come first.
	limits int
	leader int
	// own lists the leader's positions in the whole game, which come first in the program's, and held the rivals'.
	own, held []int
	// rivals holds the runtime parameter for each held position.
	rivals []graph.Param
	spite  graph.Param

	// The last answer stands while the episode and the runtime parameters do.
	episode int
	params  []float64
	move    *search.Proposal
}

// proposals gives the first stage's function for game.Settings. It is nil where a search of the cost's values will
// do: for single numbers, and for followers who are never indifferent.
func (gm *Game) proposals() func(game.Point, []float64, int) *search.Proposal {
	if len(gm.stages) != 2 || gm.Whole.Size > mostInProgram || gm.Whole.Numeric {
		return nil
	}
	programs := map[int]*mpec{}
	box := gm.Whole.Box(1)
	for mover, leader := range gm.First.Players {
		continuous := slices.DeleteFunc(gm.positions(leader, gm.stages[0]), func(k int) bool { return box.Side(k).Discrete() })
		if len(continuous) < 2 || gm.after.level().strict {
			continue
		}
		var p *mpec
		game.Attempt(func() { p = gm.newMPEC(leader) }) // a fault is for the game itself to explain
		if p != nil {
			programs[mover] = p
		}
	}
	if len(programs) == 0 {
		return nil
	}
	varies := gm.spec.ReadsEpisode()
	return func(at game.Point, params []float64, mover int) *search.Proposal {
		p := programs[mover]
		if p == nil {
			return nil
		}
		x := make([]float64, gm.Whole.Size)
		gm.First.Put(x, at.X)
		params = params[:len(gm.spec.Params)]
		given := slices.Clone(p.Inputs.Params)
		copy(given, params)
		p.spite.In(given)[0] = 0
		for k, position := range p.held {
			p.rivals[k].In(given)[0] = x[position]
		}
		if varies && at.Episode != p.episode || !slices.Equal(given, p.params) {
			p.move = gm.propose(p, at.Episode, slices.Clone(given), x)
			p.episode, p.params = at.Episode, given
		}
		return p.move
	}
}

// propose gives the best move of a program, or nil if the later stage's own answer to it costs the leader more.
func (gm *Game) propose(p *mpec, episode int, params, x []float64) *search.Proposal {
	query := search.Query{Given: []interval.Interval{interval.Whole(episode, episode)}, Start: p.Start()}
	solve := func(spite float64, goal search.Goal) search.Minimum {
		p.spite.In(params)[0] = spite
		p.SetParams(params)
		query.Goal, query.Check = goal, gm.Pool.Check
		found := p.searcher.Minimize(query)
		found.Point = slices.Clone(found.Point)
		query.Start = found.Point
		return found
	}
	// On an open box the spread may be overrated, unlike what the variables change in the cost at a good move.
	scaleAt := func(m search.Minimum) float64 {
		return min(gm.spreads[p.leader], cmp.Or(m.Rounding/search.Resolution, inf))
	}
	first := solve(0, search.Goal{Work: reply.Work})
	best := solve(0, search.Goal{Work: programWork, Gap: programGap * scaleAt(first), Certify: true})
	scale := scaleAt(best)
	found, allowed := best, sameCost*scale
	for spite := leastSpite; spite <= mostSpite; spite *= 10 {
		if !(found.Value <= best.Value+allowed) || found.Value == inf || found.Status > search.Searched {
			break // the program need not be feasible, bounded or defined
		}
		for k, position := range p.own {
			x[position] = found.Point[k]
		}
		if gm.after.answer(episode, params, x).Costs[p.leader] <= found.Value+found.Constant+firstConcern*scale {
			return &search.Proposal{
				Point: found.Point[:len(p.own)], Multipliers: best.Multipliers[:p.limits], Gap: allowed, Proved: best.Status == search.Proved,
			}
		}
		found = solve(spite, search.Goal{Work: reply.Work / 10})
	}
	return nil
}

// positions lists a player's in one of the stages.
func (gm *Game) positions(player, stage int) (all []int) {
	gr, member := gm.Whole.Member(player)
	for d, column := range gr.Columns {
		if column.Stage == stage {
			all = append(all, gr.Position(d, member))
		}
	}
	return all
}

// constraintsIn lists a player's in one of two stages, then the shared ones. Bounds that read first moves count too.
func (gm *Game) constraintsIn(joint *game.Joint, player, stage int) (kept []argmin.Constraint) {
	gr, _ := gm.Whole.Member(player)
	own, spelt := gm.spec.Groups[gr.Index].Constraints, joint.ConstraintsOn(player)
	for k, constraint := range spelt {
		binds := gm.stages[1]
		if shared := k - (len(spelt) - len(gm.spec.Shared)); shared >= 0 {
			binds = gm.stageOf(nil, gm.spec.Shared[shared])
		} else if k < len(own) {
			binds = gm.stageOf(gr, own[k])
		}
		if binds == stage {
			kept = append(kept, constraint.Constraint)
		}
	}
	return kept
}

// newMPEC is nil where the conditions cannot be written.
func (gm *Game) newMPEC(leader int) *mpec {
	p := &mpec{leader: leader, own: gm.positions(leader, gm.stages[0])}
	c := gm.newConditions()
	spec := c.game.Spec()
	spec.Graph = c.g
	g := spec.Graph
	p.spite = spec.AddParam([]float64{0}, 0, mostSpite)
	harm := g.Mul(g.Lookup(p.spite.Table, g.Const(1)), c.joint.Costs[leader])
	c.all = gm.constraintsIn(c.joint, leader, gm.stages[0])
	p.limits = len(c.all)
	for _, follower := range gm.after.level().Players {
		own := argmin.Problem{Cost: c.joint.Costs[follower], Constraints: gm.constraintsIn(c.joint, follower, gm.stages[1])}
		bias := g.Scale(-gm.spreads[follower]/gm.spreads[leader], harm)
		if !c.addFollower(own, gm.positions(follower, gm.stages[1]), bias) {
			return nil
		}
	}

	var from, to []graph.Node
	for _, position := range gm.First.Positions {
		if leaf := c.variables[position].Node; !slices.Contains(p.own, position) {
			z := c.joint.Ranges(leaf)
			param := spec.AddParam([]float64{c.start[position]}, z.Lo, z.Hi)
			p.held, p.rivals = append(p.held, position), append(p.rivals, param)
			from, to = append(from, leaf), append(to, g.Lookup(param.Table, g.Const(1)))
		}
	}
	chosen := slices.Concat(p.own, gm.after.level().Positions)
	for k := gm.Whole.Size; k < len(c.variables); k++ {
		chosen = append(chosen, k)
	}
	player := game.GroupSpec{Size: 1}
	for column, k := range chosen {
		v := c.variables[k]
		from, to = append(from, v.Node), append(to, g.Read(column, g.Player()))
		player.Columns = append(player.Columns, game.Column{Lo: v.Lo, Hi: v.Hi, Start: g.Const(c.start[k]), Unit: v.Unit, Centre: v.Centre, Set: v.Set})
	}
	rewrite := g.Replacer(from, to)
	player.Cost = rewrite(c.joint.Costs[leader])
	for _, constraint := range c.all {
		constraint.Excess = rewrite(constraint.Excess)
		player.Constraints = append(player.Constraints, game.Constraint{Constraint: constraint, Source: -1})
	}
	spec.Groups, spec.Shared = []game.GroupSpec{player}, nil
	p.Evaluator = game.New(spec, gm.Pool).NewEvaluator(gm.Pool)
	spelt := p.Joint()
	problem := spelt.Problem(spelt.Costs[0])
	problem.Target = p.Backend.For(reply.SearchRuns)
	p.searcher = search.New(problem, p.Inputs)
	return p
}

// conditions collects those of the last stage's equilibria, on the whole game spelt out.
type conditions struct {
	game  *game.Evaluator
	joint *game.Joint
	g     *graph.Graph
	// variables holds the whole profile and then the multipliers, and start their typical values.
	variables []graph.Bounded
	start     []float64
	// atStart puts those values in place of the profile.
	atStart func(graph.Node) graph.Node
	// multipliers gives that of each constraint met so far, as followers who share one face one price.
	multipliers map[argmin.Constraint]graph.Node
	all         []argmin.Constraint
}

func (gm *Game) newConditions() *conditions {
	whole := gm.Joint().Evaluator
	joint := whole.Joint()
	c := &conditions{
		game: whole, joint: joint, g: whole.Graph, variables: slices.Clone(joint.Variables), start: whole.Start(),
		multipliers: map[argmin.Constraint]graph.Node{},
	}
	var typical []graph.Node
	for _, x := range c.start {
		typical = append(typical, c.g.Const(x))
	}
	c.atStart = c.g.Replacer(graph.Leaves(joint.Variables), typical)
	return c
}

// addFollower reports whether it could add the conditions of a follower, whose cost has a further term.
func (c *conditions) addFollower(own argmin.Problem, positions []int, bias graph.Node) bool {
	var continuous, discrete []graph.Bounded
	for _, position := range positions {
		if v := c.variables[position]; v.Discrete() {
			discrete = append(discrete, v)
		} else {
			continuous = append(continuous, v)
		}
	}
	formulas := []graph.Node{own.Cost}
	for _, constraint := range own.Constraints {
		formulas = append(formulas, constraint.Excess)
		if !slices.Contains(c.all, constraint) {
			c.all = append(c.all, constraint)
		}
	}
	kinked := func(n graph.Node) bool { return c.g.IsRough(n) && c.reads(n, continuous) }
	if c.g.Find(formulas, graph.OnOwn, kinked) != nil { // a least cost on a kink need not be stationary
		return false
	}
	own.Cost = c.g.Add(own.Cost, bias)
	own.Variables = discrete
	c.addIncentives(own)
	own.Variables = continuous
	c.addStationarity(own)
	return true
}

func (c *conditions) reads(n graph.Node, variables []graph.Bounded) bool {
	leaves := graph.Leaves(variables)
	return c.g.Find([]graph.Node{n}, graph.OnOwn, func(n graph.Node) bool { return slices.Contains(leaves, n) }) != nil
}

// require adds that an excess is at most 0 where a condition holds.
func (c *conditions) require(when, excess graph.Node) {
	c.all = append(c.all, argmin.Constraint{Excess: c.g.Select(when, excess, c.g.Const(0))})
}

// addIncentives adds that no other allowed choice of discrete variables costs less.
func (c *conditions) addIncentives(p argmin.Problem) {
	g := c.g
	for _, choice := range c.alternatives(p.Variables) {
		instead := g.Replacer(graph.Leaves(p.Variables), choice)
		allowed := g.Const(1)
		if c.joint.Ranges(p.Cost).Has(interval.Infinite) {
			allowed = g.Less(instead(p.Cost), g.Const(inf))
		}
		for _, constraint := range p.Constraints {
			if c.reads(constraint.Excess, p.Variables) {
				allowed = g.And(allowed, g.AtMost(instead(constraint.Breach(g)), g.Const(0)))
			}
		}
		c.require(allowed, g.Sub(p.Cost, instead(p.Cost)))
	}
}

// alternatives lists all choices of some discrete variables or, if those are many, the ones that change one.
func (c *conditions) alternatives(variables []graph.Bounded) (choices [][]graph.Node) {
	if variables == nil {
		return nil
	}
	var single [][]graph.Node
	choices = [][]graph.Node{nil}
	for k, v := range variables {
		var longer [][]graph.Node
		for _, value := range c.members(v) {
			changed := graph.Leaves(variables)
			changed[k] = value
			single = append(single, changed)
			for _, choice := range choices {
				longer = append(longer, append(slices.Clip(choice), value))
			}
		}
		choices = longer
		if len(choices) > mostAlternatives {
			choices = nil
		}
	}
	if choices == nil {
		return single
	}
	return choices
}

// members lists a discrete variable's values or, if those are many, its two neighbours.
func (c *conditions) members(v graph.Bounded) (values []graph.Node) {
	g, z := c.g, c.joint.Ranges(v.Node)
	if v.Values != nil {
		return v.Values
	}
	if z.Hi-z.Lo >= mostAlternatives {
		return []graph.Node{g.Max(g.Sub(v.Node, g.Const(1)), v.Lo), g.Min(g.Add(v.Node, g.Const(1)), v.Hi)}
	}
	for step := range int(z.Hi-z.Lo) + 1 {
		values = append(values, g.Min(g.Add(v.Lo, g.Const(float64(step))), v.Hi))
	}
	return values
}

// addStationarity adds the Karush–Kuhn–Tucker conditions of continuous variables.
func (c *conditions) addStationarity(p argmin.Problem) {
	g, lagrangian := c.g, p.Cost
	for _, constraint := range p.Constraints {
		if c.reads(constraint.Excess, p.Variables) {
			lagrangian = g.Add(lagrangian, g.Mul(c.multiplier(p, constraint), constraint.Excess))
		}
	}
	for k, slope := range g.Dense(g.Exact(graph.Leaves(p.Variables))(lagrangian), len(p.Variables)) {
		v := p.Variables[k]
		c.require(g.Less(v.Lo, v.Node), slope)
		c.require(g.Less(v.Node, v.Hi), g.Neg(slope))
	}
}

// multiplier gives a constraint's. It is a further variable, which is 0 where an inequality has slack.
func (c *conditions) multiplier(p argmin.Problem, constraint argmin.Constraint) graph.Node {
	if known, met := c.multipliers[constraint]; met {
		return known
	}
	g, zero := c.g, c.g.Const(0)
	unit := c.atStart(g.Div(argmin.Typical(g, p, p.Cost), argmin.Typical(g, p, constraint.Excess)))
	v := graph.Bounded{Node: g.Own(len(c.variables)), Lo: g.Const(-inf), Hi: g.Const(inf), Unit: unit}
	if !constraint.Equality {
		v.Lo = zero
		c.require(g.Less(zero, v.Node), g.Neg(constraint.Excess))
	}
	c.variables, c.start = append(c.variables, v), append(c.start, 0)
	c.multipliers[constraint] = v.Node
	return v.Node
}
