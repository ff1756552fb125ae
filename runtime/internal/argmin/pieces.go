package argmin

import (
	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/interval"
	"github.com/bestreply/bestreply/runtime/internal/kernel"
	"github.com/bestreply/bestreply/runtime/internal/tape"
)

// A piece is a stretch of a scalar action, with what its curvature is for all players and episodes.
type piece struct {
	from, to  float64
	curvature interval.Interval
}

func (p piece) convex() bool  { return p.curvature.Lo > 0 }
func (p piece) concave() bool { return p.curvature.Hi < 0 }

// joins reports whether the next piece curves alike. One of doubtful curvature must stay narrow.
func (p piece) joins(next piece, widest float64) bool {
	if p.convex() != next.convex() || p.concave() != next.concave() {
		return false
	}
	return p.convex() || p.concave() || next.to-p.from <= widest
}

// findPieces cuts the interval where the curvature may change sign. It returns nil if the cost is not
// tame enough for that to pay.
func findPieces(p Problem, plan *kernel.Plan) (pieces []piece) {
	g, y := plan.Graph, p.Variables[0].Node
	derive, whole := g.Exact([]graph.Node{y}), plan.Ranges(y)
	value := g.Varying(p.Cost, graph.OnOwn)
	curvature := g.Dense(derive(g.Dense(derive(value), 1)[0]), 1)[0]
	tame := whole.Finite() && whole.Lo < whole.Hi
	var cut func(from, to float64, depth int)
	cut = func(from, to float64, depth int) {
		if !tame || len(pieces) > mostPieces {
			return
		}

		ranges := g.Ranges(func(n graph.Node) (interval.Interval, bool) {
			if n == y {
				return interval.Action(from, to), true
			}
			return plan.Ranges(n), !g.On(n, graph.OnOwn)
		})
		here := piece{from, to, ranges(curvature)}
		sound := !here.curvature.Has(interval.Undefined) && ranges(value).Finite()
		if (!sound || !here.convex() && !here.concave()) && depth > 0 {
			cut(from, from/2+to/2, depth-1)
			cut(from/2+to/2, to, depth-1)
			return
		}
		tame = tame && sound
		if last := len(pieces) - 1; last >= 0 && pieces[last].joins(here, (whole.Hi-whole.Lo)/32) {
			pieces[last].to, pieces[last].curvature = to, interval.Hull(pieces[last].curvature, here.curvature)
		} else {
			pieces = append(pieces, here)
		}
	}
	if tame && g.Smooth(value, graph.OnOwn) {
		cut(whole.Lo, whole.Hi, pieceDepth)
	}
	if !tame || len(pieces) > mostPieces {
		return nil
	}
	return pieces
}

// NewPiecewise minimises a smooth scalar cost that is not convex, for a whole block at once. The
// minimiser is an end of the interval or the bottom of a convex piece, unless it lies in a piece
// of doubtful curvature; there the cost can sag below its chord by no more than the curvature allows. A lane
// is left pending where that, or a near tie, leaves any doubt. It returns nil for other costs.
func NewPiecewise(p Problem, plan *kernel.Plan) *Local {
	if len(p.Variables) > 1 || p.Variables[0].Discrete() || p.Numeric || p.Singular || p.Constraints != nil {
		return nil
	}
	pieces := findPieces(p, plan)
	if pieces == nil {
		return nil
	}
	g := plan.Graph
	y := p.Variables[0]
	value := plan.Graph.Varying(p.Cost, graph.OnOwn)
	variable := func() graph.Node { return plan.Variable(graph.OnScratch) }
	from := variable()
	to := variable()
	sag := variable()
	start := variable()
	played := variable()
	best := variable()
	least := variable()
	rival := variable()
	at := func(point graph.Node) graph.Node { return g.Replace(value, y.Node, point) }
	left, right := g.Clamp(from, y.Lo, y.Hi), g.Clamp(to, y.Lo, y.Hi)

	open := plan.NewProgram()
	enter := plan.NewProgram()
	keep := plan.NewProgram()
	doubt := plan.NewProgram()
	finish := plan.NewProgram()
	open.Set(start, y.Node)
	open.Set(played, g.Select(g.Equal(p.Cost, p.Cost), value, p.Cost))
	open.Set(best, g.Select(g.Less(at(y.Hi), at(y.Lo)), y.Hi, y.Lo))
	open.Set(least, g.Min(at(y.Lo), at(y.Hi)))
	open.Set(rival, g.Max(at(y.Lo), at(y.Hi)))
	enter.Set(from, left)
	enter.Set(to, right)
	enter.Set(y.Node, g.Clamp(start, left, right))
	within := p
	within.Class = Smooth
	within.Cost = value
	within.Variables = []graph.Bounded{{Node: y.Node, Lo: from, Hi: to, Unit: y.Unit, Centre: g.Origin(y)}}
	newton := newScalarNewton(within, plan)
	lower := g.Less(value, least)
	keep.Set(best, g.Select(lower, y.Node, best))
	keep.Set(least, g.Select(lower, value, least))
	keep.Set(rival, g.Select(g.Equal(y.Node, best), rival, g.Min(rival, g.Max(value, least))))
	doubt.Set(rival, g.Min(rival, g.Sub(g.Min(at(left), at(right)), sag)))
	unsure := g.Not(g.Less(g.Add(least, g.Scale(nearTie, g.Add(g.Abs(least), g.Abs(played)))), rival))
	finish.Set(y.Node, best)
	finish.Store(newton.Gain, g.Max(g.Sub(played, least), g.Const(0)))
	finish.Store(newton.Pending, unsure)
	finish.Flag(unsure)

	opened := open.Compile()
	entered := enter.Compile()
	kept := keep.Compile()
	doubted := doubt.Compile()
	finished := finish.Compile()
	fromSlot := plan.Slot(from)
	toSlot := plan.Slot(to)
	sagSlot := plan.Slot(sag)
	rivalSlot := plan.Slot(rival)
	return &Local{Gain: newton.Gain, Pending: newton.Pending, Minimize: func(m *tape.Memory, lanes int) bool {
		opened.Run(m, lanes)
		for _, piece := range pieces {
			if piece.concave() {
				continue
			}
			kernel.Fill(plan.Row(m, fromSlot, lanes), piece.from)
			kernel.Fill(plan.Row(m, toSlot, lanes), piece.to)
			if !piece.convex() {
				kernel.Fill(plan.Row(m, sagSlot, lanes), piece.curvature.Hi*(piece.to-piece.from)*(piece.to-piece.from)/8)
				doubted.Run(m, lanes)
				continue
			}
			entered.Run(m, lanes)
			if newton.Minimize(m, lanes) {
				kernel.Fill(plan.Row(m, rivalSlot, lanes), -inf)
			}
			kept.Run(m, lanes)
		}
		return finished.Run(m, lanes)
	}}
}
