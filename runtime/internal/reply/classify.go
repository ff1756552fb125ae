package reply

import (
	"math"
	"slices"

	"github.com/bestreply/bestreply/runtime/internal/argmin"
	"github.com/bestreply/bestreply/runtime/internal/game"
	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/interval"
	"github.com/bestreply/bestreply/runtime/internal/kernel"
	"github.com/bestreply/bestreply/runtime/internal/search"
)

// Shape is what is known of a cohort's cost in the player's own action.
type Shape struct {
	Class argmin.Class
	// Convex is the verdict on convexity. A class other than Unknown has it proved, unless the cost
	// calls a Go function.
	Convex search.Verdict
}

// The budgets of interval operations for a proof of convexity: the least, what each reply that it would
// spare a search adds, and the most.
const (
	leastConvexityWork = 40_000
	convexityWorkSaved = 200
	mostConvexityWork  = 4_000_000
)

// The longest actions whose whole Hessian is examined: one that varies with the action, and a constant one.
const (
	mostHessian         = 100
	mostConstantHessian = 1500
)

// Classify finds the shape of a cohort's cost.
func Classify(c *game.Formulas) Shape {
	g := c.Game.Graph
	cost := g.Varying(c.Cost, graph.OnOwn)
	if c.Group.Discrete() || c.Game.Staged {
		return Shape{Class: argmin.Unknown}
	}
	if g.Opaque(cost) {
		c = c.Unrolled()
		// No weight can be put on a kink that is hidden in a Go function, and slopes stall there.
		needsSearch := func(line chord) bool { return line.passesUnder() || line.kinked() }
		if g.Steps([]graph.Node{cost}, graph.OnOwn) != nil || anyChord(c, g.Varying(c.Cost, graph.OnOwn), needsSearch) {
			return Shape{Class: argmin.Unknown}
		}
		return Shape{Class: argmin.Smooth}
	}
	work := min(leastConvexityWork+convexityWorkSaved*float64(c.Game.Rounds)*float64(c.Count), mostConvexityWork)
	switch verdict := proveConvex(c, cost, int(work)); {
	case verdict != search.Holds:
		return Shape{argmin.Unknown, verdict}
	case g.Degrees(graph.OnOwn)(cost) <= 2:
		return Shape{argmin.Quadratic, verdict}
	case g.Smooth(cost, graph.OnOwn):
		return Shape{argmin.Smooth, verdict}
	}
	return Shape{argmin.Kinked, search.Holds}
}

// proveConvex goes by the rules of composition and, for the quadratic terms or all without kinks, by
// their Hessian.
func proveConvex(c *game.Formulas, cost graph.Node, work int) search.Verdict {
	g, own := c.Game.Graph, graph.Leaves(c.Own)
	defined := g.WithFormsClamped(cost, own, c.Ranges)
	if g.Convex(cost, own, c.Ranges) {
		if !c.Ranges(defined).Has(interval.Partial) {
			return search.Holds
		}
		return examineHessian(c, defined, g.Const(0), work)
	}
	degree := g.Degrees(graph.OnOwn)
	rest, quadratic := g.SplitTerms(cost, graph.OnOwn, func(n graph.Node) bool { return degree(n) <= 2 })
	if quadratic != cost && g.Convex(rest, own, c.Ranges) && examineHessian(c, defined, quadratic, work) == search.Holds {
		return search.Holds
	}
	kinked, smooth := g.SplitTerms(cost, graph.OnOwn, func(n graph.Node) bool { return g.Smooth(n, graph.OnOwn) })

	if !g.Convex(kinked, own, c.Ranges) {
		return search.Undecided
	}
	verdict := examineHessian(c, defined, smooth, work)

	if verdict == search.Refuted && smooth != cost { // the other terms may make up for it
		return search.Undecided
	}
	return verdict
}

// examineHessian claims, for every player and episode, that a cost is defined and that the Hessian of
// its smooth part is semidefinite.
func examineHessian(c *game.Formulas, cost, smooth graph.Node, work int) search.Verdict {
	g, dim := c.Game.Graph, len(c.Own)
	if dim > mostConstantHessian || dim > mostHessian && g.Degrees(graph.OnOwn)(smooth) > 2 {
		return search.Undecided
	}
	if outgrows(c, smooth, work) && anyOfChords(c, smooth, 8+2*dim, chord.passesUnder) {
		return search.Refuted
	}
	derive := g.Exact(graph.Leaves(c.Own))
	var outputs []graph.Node
	for _, slope := range g.Dense(derive(smooth), dim) {
		outputs = append(outputs, g.Dense(derive(slope), dim)...)
	}
	if c.Ranges(cost).Has(interval.Partial) {
		outputs = append(outputs, cost)
	}
	view := c.NewView(outputs)
	enclosure := kernel.NewEnclosure(g, view.Leaves, outputs)
	at := view.NewSpot()
	matrix, undefined := make([]float64, dim*dim), false
	claim := search.Claim{Domain: view.Domain, Sides: view.Used}
	claim.Lower = func(box []interval.Interval) float64 {
		bounds := enclosure.Over(view.Narrowed(box))
		for _, z := range bounds[dim*dim:] {
			if z.Has(interval.Partial) {
				return math.Inf(-1)
			}
		}
		if dim > 1 && interval.Semidefinite(bounds[:dim*dim], dim) {
			return 0
		}
		return interval.LeastEigenvalue(bounds[:dim*dim], dim, 0)
	}
	claim.Fails = func(point []float64) bool {
		bounds, radius := enclosure.Over(at(point)), 0.0
		for k, z := range bounds {
			undefined = z.Has(interval.Partial) && z.Lo == math.Inf(-1) && z.Hi == math.Inf(1) && k == dim*dim
			if k < len(matrix) {
				matrix[k], radius = z.Lo/2+z.Hi/2, radius+(z.Hi-z.Lo)
			}
		}
		least, largest := interval.SymmetricExtremes(matrix, dim)
		return undefined || least < -radius-1e-12*math.Abs(largest)
	}
	verdict, _ := search.Prove(claim, search.Goal{Work: work / (enclosure.Cost() + dim*dim*dim/4 + 20), Check: c.Game.Check})
	if undefined {
		return search.Undecided
	}
	return verdict
}

// outgrows reports whether even one enclosure of a cost's Hessian would be over the budget. Plain numbers
// then have the first word.
func outgrows(c *game.Formulas, cost graph.Node, work int) bool {
	if c.ReadsProfile() {
		return false
	}
	roots := []graph.Node{cost}
	value := kernel.NewEnclosure(c.Game.Graph, c.NewView(roots).Leaves, roots)
	return value.Cost()*(len(c.Own)+1)*(len(c.Own)+1) > work
}

// Convex is the verdict on whether every cost is convex in the player's own action. It tries harder
// than Classify, and looks for a counter-example where that had none.
func (gm *Game) Convex() search.Verdict {
	if gm.convex != nil {
		return *gm.convex
	}
	all := search.Holds
	for k, c := range gm.Cohorts {
		verdict := gm.Shapes[k].Convex
		if verdict == search.Holds {
			continue
		}
		if c.Group.Discrete() {
			all = min(all, search.Undecided)
			continue
		}
		unrolled := c.Unrolled()

		if verdict == search.Undecided {
			verdict = reconsider(unrolled)
		}
		if verdict == search.Refuted && unrolled.Tangled(unrolled.Cost) != nil && !gm.chordAtProfile(c) {
			verdict = search.Undecided
		}
		if verdict == search.Refuted {
			gm.NotConvex = c.Group.FirstPlayer + c.Member(0)
		}
		all = min(all, verdict)
	}
	gm.convex = &all
	return all
}

func reconsider(c *game.Formulas) search.Verdict {
	g := c.Game.Graph
	cost := g.Varying(c.Cost, graph.OnOwn)
	if anyChord(c, cost, chord.passesUnder) {
		return search.Refuted
	}
	if g.Opaque(cost) {
		return search.Undecided
	}
	inside := g.WithinWalls(cost, graph.Leaves(c.Own), c.Ranges)
	verdict := proveConvex(c, inside, 4*mostConvexityWork)
	if verdict == search.Refuted && inside != cost { // it may lie beyond a wall
		return search.Undecided
	}
	return verdict
}

// Strict reports whether best replies seldom tie: each cost is convex and curves in every coordinate of the own action,
// or is a quotient with exponentials, such as logit profit, whose minimiser has a closed form.
func (gm *Game) Strict() bool {
	return !slices.ContainsFunc(gm.Cohorts, func(c *game.Formulas) bool { return !gm.strict(c) })
}

func (gm *Game) strict(c *game.Formulas) bool {
	g := gm.Graph
	if class := gm.Shapes[c.Index].Class; class > argmin.Smooth {
		return class == argmin.Unknown && len(c.Excess) == 0 && nil != g.RatioMinimizer(g.Varying(c.Cost, graph.OnOwn), g.Scratch(), c.Own, c.Ranges)
	}
	derive := g.Exact(graph.Leaves(c.Own))
	for d, slope := range g.Dense(derive(c.Cost), len(c.Own)) {
		if curvature := g.Dense(derive(slope), len(c.Own))[d]; !g.On(curvature, graph.OnOwn) && !(c.Ranges(curvature).Lo > 0) {
			return false
		}
	}
	return true
}
