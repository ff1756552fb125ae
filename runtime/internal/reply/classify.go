package reply

import (
	"math"

	"github.com/bestreply/bestreply/runtime/internal/argmin"
	"github.com/bestreply/bestreply/runtime/internal/extremum"
	"github.com/bestreply/bestreply/runtime/internal/game"
	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/interval"
	"github.com/bestreply/bestreply/runtime/internal/kernel"
)

// Shape is what is known of a cohort's cost in the player's own action.
type Shape struct {
	Class argmin.Class
	// Proved says that convexity was proved, and not merely never contradicted.
	Proved bool
}

const (
	// convexityWork is the budget of interval operations for one proof of convexity.
	convexityWork = 40_000
	// mostHessian is the longest action whose whole Hessian is examined.
	mostHessian = 40
)

// Classify finds the shape of a cohort's cost. Terms with kinks count as convex only
// when proved so; smooth ones also when a search of their Hessian finds nothing against it.
func Classify(c *game.Formulas) Shape {
	g, own := c.Game.Graph, graph.Leaves(c.Own)
	cost := g.Varying(c.Cost, graph.OnOwn)
	class := argmin.Kinked
	if g.Degrees(graph.OnOwn)(cost) <= 2 {
		class = argmin.Quadratic
	} else if g.Smooth(cost, graph.OnOwn) {
		class = argmin.Smooth
	}
	ruled := g.Convex(cost, own, c.Ranges)
	if ruled && !c.Ranges(cost).Has(interval.Undefined) {
		return Shape{class, true}
	}
	c = c.Unrolled()
	cost = g.Varying(c.Cost, graph.OnOwn)
	// For a smooth cost, samples of the Hessian see all that segments would.
	verdict, sampled := extremum.Undecided, class < argmin.Kinked && len(own) <= mostHessian
	switch opaque := g.Opaque(cost); {
	case opaque && g.Steps([]graph.Node{cost}, graph.OnOwn) == nil:
		class = argmin.Smooth
	case class == argmin.Kinked && !opaque:
		kinked, smooth := splitAtKinks(g, cost)
		if !g.Convex(kinked, own, c.Ranges) {
			return Shape{Class: argmin.Unknown}
		}
		if !c.Ranges(kinked).Has(interval.Undefined) {
			cost = smooth
			verdict = examineHessian(c, cost, ruled)
		}
	case class < argmin.Kinked:
		verdict = examineHessian(c, cost, ruled)
	}
	if verdict == extremum.Refuted || verdict == extremum.Undecided && !sampled && !ConvexOnSegments(c, cost) {
		return Shape{Class: argmin.Unknown}
	}
	return Shape{class, verdict == extremum.Proved}
}

// splitAtKinks sorts the terms of a sum into those with kinks and the rest.
func splitAtKinks(g *graph.Graph, cost graph.Node) (kinked, smooth graph.Node) {
	keep := func(wanted bool) graph.Node {
		return g.Rewriter(func(n graph.Node, _ func(graph.Node) graph.Node) graph.Node {
			if op := g.Op(n); op == graph.Add || op == graph.Sub || op == graph.Neg {
				return 0
			} else if g.Smooth(n, graph.OnOwn) == wanted {
				return n
			}
			return g.Const(0)
		})(cost)
	}
	return keep(false), keep(true)
}

// examineHessian tries to prove that the own Hessian is never indefinite. If the rules have shown
// that, all that can fail is a cost with no value.
func examineHessian(c *game.Formulas, cost graph.Node, ruled bool) extremum.Verdict {
	g, dim := c.Game.Graph, len(c.Own)
	if dim > mostHessian {
		return extremum.Undecided
	}
	derive := g.Exact(graph.Leaves(c.Own))
	var outputs []graph.Node
	for _, slope := range g.Dense(derive(cost), dim) {
		outputs = append(outputs, g.Dense(derive(slope), dim)...)
	}
	outputs = append(outputs, cost)
	view := c.NewView(outputs)
	enclosure, hessian := kernel.NewEnclosure(g, view.Leaves, outputs), c.Game.Function(view.Leaves, outputs, 1)
	matrix := make([]float64, dim*dim)
	fails := func(point []float64) bool {
		for k, x := range point {
			hessian.In(k)[0] = x
		}
		hessian.Run(1)
		for k := range matrix {
			matrix[k] = hessian.Out(k)[0]
		}
		least, largest := extremum.SymmetricExtremes(matrix, dim)
		if view.Near(point) && (least == math.Inf(-1) && !ruled || math.IsNaN(hessian.Out(dim * dim)[0])) { // further out it is overflow
			return true
		}
		return !ruled && least < -1e-12*math.Abs(largest) && least < -roundingAt(enclosure, dim*dim, point)
	}
	claim := extremum.Claim{Box: view.Box, Sides: view.Used, Fails: fails, Check: c.Game.Check, Least: func(box []interval.Interval) float64 {
		bounds := enclosure.Over(box)
		if bounds[dim*dim].Has(interval.Broken | interval.Undefined) {
			return math.Inf(-1)
		}
		least := extremum.LeastEigenvalue(bounds, dim, 0)
		if dim > 1 && least > -1e-11*bounds[0].Lo && bounds[0].Finite() { // singular, up to rounding
			return 0
		}
		return least
	}}
	verdict, _, _ := claim.Prove(convexityWork / (enclosure.Cost() + dim*dim*dim/4))
	if verdict == extremum.Undecided {
		point, count := make([]float64, len(view.Leaves)), 0
		view.Explore(point, 60+3000/(dim*dim+10), func() {
			if count++; fails(point) || view.Beyond(point, math.Pow(30, float64(1+count%4))) && fails(point) {
				verdict = extremum.Refuted
			}
		})
	}
	return verdict
}

// roundingAt bounds the total error in an enclosure's first outputs at a point.
func roundingAt(enclosure *kernel.Enclosure, count int, point []float64) (total float64) {
	box := make([]interval.Interval, len(point))
	for k, x := range point {
		box[k] = interval.Point(x)
	}
	for _, z := range enclosure.Over(box)[:count] {
		total += z.Hi - z.Lo
	}
	return total
}

// ConvexOnSegments looks for a chord that passes under the cost. Values along a segment see the
// kinks and jumps that second derivatives miss.
func ConvexOnSegments(c *game.Formulas, cost graph.Node) bool {
	const points = 32
	view, dim := c.NewView([]graph.Node{cost}), len(c.Own)
	f := c.Game.Function(view.Leaves, []graph.Node{cost}, points)
	from, to, convex, count := make([]float64, len(view.Leaves)), make([]float64, len(view.Leaves)), true, 0
	other := argmin.NewSequence(len(view.Used))
	view.Explore(from, 48+8*min(len(view.Used), 24), func() {
		if count++; !convex {
			return
		}
		view.Place(to, other.Next())
		for k := range from {
			if along := dim == 1 || count%2 == 0; k >= dim || along && k != count/2%dim {
				to[k] = from[k]
			} else if along && count%3 != 0 {
				from[k], to[k] = view.Span(k, from)
			}
			for l := range points {
				f.In(k)[l] = min(from[k]+(to[k]-from[k])*float64(l)/(points-1), max(from[k], to[k]))
			}
		}
		f.Run(points)
		convex = convexSequence(f.Out(0))
	})
	return convex
}

func convexSequence(values []float64) bool {
	size := 0.0
	for _, v := range values {
		if math.IsNaN(v) {
			return false
		}
		if !math.IsInf(v, 0) {
			size = max(size, math.Abs(v))
		}
	}
	for l := 1; l+1 < len(values); l++ {
		if values[l] > (values[l-1]+values[l+1])/2+1e-13*size {
			return false
		}
	}
	return true
}
