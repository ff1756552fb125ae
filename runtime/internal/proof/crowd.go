package proof

import (
	"slices"

	"github.com/bestreply/bestreply/runtime/internal/game"
	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/interval"
	"github.com/bestreply/bestreply/runtime/internal/kernel"
)

// mostSums is the most aggregates that a crowd's proof solves for.
const mostSums = 16

// encloseCrowd is system.enclose for many players with one number each, in time linear in them. It is
// an interval Newton step that keeps the Jacobian's form. With σ the change in the sums, a player moves by
//
//	d = −(r + U·σ)/D, and σ = Σ W·d,
//
// where r encloses their slope with all else that they read anywhere in the box. If every d then lies
// within the box, Brouwer's theorem gives a solution there.
func encloseCrowd(gm *game.Evaluator, at game.Point, pinned []bool) []float64 {
	if gm.Aggregates() > mostSums {
		return nil
	}
	box := gm.Box(at.Episode)
	centre := gm.Surround(at, nil)
	radii := make([]float64, gm.Size)
	for _, share := range [2]float64{1e-10, 1e-7} {
		for k, x := range at.X {
			radii[k] = share * box.Size(k, x) * graph.Truth(!pinned[k])
		}
		c := &crowd{Evaluator: gm, at: at, box: box, radii: radii, centre: centre, wide: gm.Surround(at, radii), sums: gm.Aggregates()}
		c.rows = make([]interval.Interval, gm.Size*(1+2*c.sums))
		if !slices.ContainsFunc(gm.Cohorts, func(f *game.Formulas) bool { return !c.linearise(f) }) && c.solve() {
			return radii
		}
	}
	return nil
}

type crowd struct {
	*game.Evaluator
	at           game.Point
	box          game.Box
	radii        []float64
	centre, wide *game.Surroundings
	sums         int
	// rows holds, by player, −r/D, then −U/D and W by sum. Those of a player who is held are 0.
	rows []interval.Interval
}

func (c *crowd) row(k int) (shift *interval.Interval, pull, weight []interval.Interval) {
	row := c.rows[k*(1+2*c.sums):]
	return &row[0], row[1:][:c.sums], row[1+c.sums:][:c.sums]
}

// linearise sets the rows of a cohort.
func (c *crowd) linearise(f *game.Formulas) bool {
	g, own := c.Graph, f.Own[0].Node
	read, added := f.Sums()
	derive := func(n, in graph.Node) graph.Node { return g.Dense(g.Exact([]graph.Node{in})(n), 1)[0] }
	slope := derive(f.Cost, own)
	outputs := []graph.Node{slope, derive(slope, own)}
	for _, sum := range read {
		outputs = append(outputs, derive(slope, f.Inputs[sum.Port]))
	}
	for _, sum := range added {
		outputs = append(outputs, derive(sum.Term, own), sum.Term)
	}
	leaves := append(slices.Clone(f.Inputs), own)
	residual := kernel.NewEnclosure(g, leaves, outputs[:1])
	slopes := kernel.NewEnclosure(g, leaves, outputs)
	sound := make([]bool, stretches(f.Cohort))
	c.Pool.Each(len(sound), func(_, stretch int) {
		residual := residual.Bind(&c.wide.Inputs)
		slopes := slopes.Bind(&c.wide.Inputs)
		var wide, centre []interval.Interval
		for k := stretch * stretchLength; k < min((stretch+1)*stretchLength, f.Count); k++ {
			at := f.Group.Position(0, f.Member(k))
			wide = append(c.wide.Given(wide[:0], f.Cohort, k), c.wide.Action(at))
			centre = c.centre.Given(centre[:0], f.Cohort, k)
			bounds := slopes.Over(wide)
			for _, sum := range read {
				wide[sum.Port] = centre[sum.Port]
			}
			wide[len(wide)-1] = c.centre.Action(at)
			if !c.setRow(at, residual.Over(wide)[0], bounds, read, added) {
				return
			}
		}
		sound[stretch] = true
	})
	return !slices.Contains(sound, false)
}

func (c *crowd) setRow(k int, residual interval.Interval, bounds []interval.Interval, read, added []game.Sum) bool {
	x, lo, hi := c.at.X[k], c.box.Lo[k], c.box.Hi[k]
	if c.radii[k] == 0 || x == lo && bounds[0].Lo > 0 || x == hi && bounds[0].Hi < 0 || lo == hi {
		return true
	}
	shift, pull, weight := c.row(k)
	for at, sum := range added {
		weight[sum.Index] = bounds[2+len(read)+2*at]
		if bounds[3+len(read)+2*at].Has(interval.Rough) {
			return false
		}
	}
	diagonal := bounds[1]
	for at, sum := range read {
		pull[sum.Index] = interval.Add(pull[sum.Index], bounds[2+at])
		if sum.Exclusive {
			diagonal = interval.Sub(diagonal, interval.Mul(bounds[2+at], weight[sum.Index]))
		}
	}
	factor := interval.Div(interval.Point(-1), diagonal)
	if x-c.radii[k] <= lo || x+c.radii[k] >= hi { // a bound may cut the move short
		factor = interval.Hull(factor, interval.Point(0))
		if c.Singular || diagonal.Lo <= 0 {
			return false
		}
	}
	*shift = interval.Mul(factor, residual)
	for sum := range pull {
		pull[sum] = interval.Mul(factor, pull[sum])
	}
	return !bounds[0].Has(interval.Rough) && !diagonal.Contains(0)
}

// solve eliminates the players, solves for the sums, and replaces the radii by the moves.
func (c *crowd) solve() bool {
	n := c.sums
	rows := make([][]interval.Interval, n) // of (I − Σ W·pull)·σ = Σ W·shift
	for a := range rows {
		rows[a] = make([]interval.Interval, n+1)
		rows[a][a] = interval.Point(1)
		for k := range c.radii {
			shift, pull, weight := c.row(k)
			for b := range pull {
				rows[a][b] = interval.Sub(rows[a][b], interval.Mul(weight[a], pull[b]))
			}
			rows[a][n] = interval.Add(rows[a][n], interval.Mul(weight[a], *shift))
		}
	}
	for p, pivot := range rows {
		if pivot[p].Contains(0) {
			return false
		}
		for r, row := range rows {
			factor := interval.Div(row[p], pivot[p])
			for k := p + 1; k <= n && r != p; k++ {
				row[k] = interval.Sub(row[k], interval.Mul(factor, pivot[k]))
			}
		}
	}
	for k, radius := range c.radii {
		shift, pull, _ := c.row(k)
		move := *shift
		for a, row := range rows {
			move = interval.Add(move, interval.Mul(pull[a], interval.Div(row[n], row[a])))
		}
		c.radii[k] = move.Magnitude()
		if c.radii[k] > radius/1.001 {
			return false
		}
	}
	return true
}
