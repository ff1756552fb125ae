package nash

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/bestreply/bestreply/runtime/internal/argmin"
	"github.com/bestreply/bestreply/runtime/internal/game"
	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/kernel"
	"github.com/bestreply/bestreply/runtime/internal/proof"
	"github.com/bestreply/bestreply/runtime/internal/search"
)

// A descender lowers the total cost of a large planner's game, with its constraints priced and its
// kinks rounded off.
type descender struct {
	*priced
	slopes game.Symbolic
	// radius is the part of the params that holds the kinks' radius, or nil if there are none.
	radius                []float64
	x, costs, ones, slope []float64
}

func newDescender(gm *game.Evaluator) *descender {
	spec, d := gm.Spec(), &descender{}
	g, radius := spec.Graph, spec.AddParam([]float64{1}, 1e-100, 1e100)
	round := argmin.Rounder(g, graph.OnActions, func(graph.Node) graph.Node { return g.Lookup(radius.Table, g.Const(1)) })
	kinked := false
	for k := range spec.Groups {
		gr := &spec.Groups[k]
		kinked = kinked || round(gr.Cost) != gr.Cost
		gr.Cost = round(gr.Cost)
	}
	d.priced = newPriced(gm, spec, true)
	if kinked {
		d.radius = radius.In(d.params)
	}
	d.slopes = d.augmented.NewCostSlopes(1000)
	gm.Pool.Reserve(4, gm.Size)
	d.x = kernel.Floats(gm.Size)
	d.costs = make([]float64, gm.Players)
	d.ones = slices.Repeat([]float64{1}, gm.Size)
	d.slope = make([]float64, gm.Size)
	return d
}

// function is the search's objective, on profiles without their last 0.
func (d *descender) function(episode int, cost func([]float64) float64) search.Function {
	f := search.Function{Value: cost, Descents: min(2+1200/len(d.x), 12), Descend: func(point []float64) {
		x, units := append(slices.Clone(point), 0), d.original.Units()
		radius := floats.Max(units[:len(point)])
		for warm := false; !warm || d.radius != nil && radius > 1e-10*floats.Min(units); warm = true {
			radius /= 10
			kernel.Fill(d.radius, radius)
			d.begin(episode, x, warm)
			d.converge(episode, x, proof.Tolerance(d.original.Program)/10, func(float64) bool { return d.descend(episode, x) })
		}
		copy(point, x)
	}}
	if d.radius != nil {
		f.Descents = 1
	}
	if d.original.Discrete() { // a descent would leave the members
		f.Descend, f.Noise = nil, 1e-15
	}
	return f
}

// descend lowers the total from x, and reports whether it found a minimum.
func (d *descender) descend(episode int, x []float64) bool {
	d.original.Pool.Reserve(argmin.DescentVectors, len(x))
	box, descent := d.original.Box(episode), argmin.NewDescent(len(x))
	copy(descent.X, x)
	copy(descent.Lo, box.Lo)
	copy(descent.Hi, box.Hi)
	copy(descent.Unit, box.Units)
	copy(descent.Origin, box.Origins)

	left := math.MaxInt
	if d.radius != nil { // along kinks a descent crawls, and a finer radius is the quicker way
		left = max(2_000_000/len(x), 200)
	}
	for restart, last := 0, inf; restart < 8 && left > 0; restart++ {
		descent.Start(proof.Tolerance(d.original.Program) / 1000)
		for more := true; more; {
			total := d.evaluate(episode, descent.X)
			left--
			if left <= 0 && total <= descent.Value {
				descent.Value = total
				break
			}
			more = descent.Next(total, d.slope)
		}
		if !(descent.Value < last-1e-14*math.Abs(descent.Value)) {
			break
		}
		last = descent.Value
	}
	copy(x, descent.X)
	return descent.Value < inf
}

// evaluate gives the total, and sets its gradient.
func (d *descender) evaluate(episode int, x []float64) float64 {
	copy(d.x, x)
	at := game.At(episode, d.x)
	d.augmented.Costs(at, d.costs, nil)
	d.slopes.Evaluate(at)
	clear(d.slope)
	d.slopes.Apply(d.slope, d.ones, game.Whole|game.Transposed)
	return kernel.Sum(d.costs)
}
