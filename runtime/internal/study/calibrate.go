package study

import (
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/bestreply/bestreply/dsl"
	"github.com/bestreply/bestreply/runtime/internal/lower"
	"github.com/bestreply/bestreply/runtime/internal/pool"
	"github.com/bestreply/bestreply/runtime/internal/search"
)

// mostJacobian is the most entries of the residuals' Jacobian.
const mostJacobian = 1 << 24

// A calibration tunes an objective that is a sum of squares, by Gauss–Newton.
type calibration struct {
	*tuner
	// The workers take the Jacobian's columns, on a pool of their own.
	workers []*Workspace
	sharing *pool.Pool
	minima  []minimum
	// first is the objective where the first descent began.
	first float64
	// mistaken says that the residuals have failed to add up to the objective.
	mistaken bool
}

// A minimum is where a descent has ended.
type minimum struct {
	point   []float64
	arrived bool
}

// leastSquares gives the best point that it finds, and whether that is a minimum. It gives none for an
// objective of another form.
func (t *tuner) leastSquares(starts [][]float64, given []float64) (best []float64, arrived bool) {
	c := &calibration{tuner: t}
	if t.statement.Maximize {
		return nil, false
	}
	c.try(given)
	if c.mistaken {
		return nil, false
	}
	f := search.Function{Value: t.try, Descend: c.descend, Descents: mostDescents, Noise: t.noise}
	quick := f
	quick.Descents = 1
	count := len(t.domain)
	found := search.Minimize(quick, t.domain, search.Goal{Work: 3 * min(max(count, 8), 32), Check: t.Pool.Check}, starts...)
	exact := found.Point != nil && c.first < math.Inf(1) && found.Value <= 1e-18*c.first // no other minimum can be lower
	// Among many sides, the script's values and the best of a few samples suffice where both lead to one minimum.
	agreed := count > fewSides && len(c.minima) == 1 && c.minima[0].arrived
	if !exact && !agreed {
		found = search.Minimize(f, t.domain, t.thorough(), found.Point)
	}
	return found.Point, !c.mistaken && c.known(found.Point)
}

func (c *calibration) descend(point []float64) {
	if c.mistaken {
		return
	}
	if c.minima == nil {
		c.first = c.tuner.try(point)
	}
	arrived := search.Squares{Residuals: c.try, Near: c.near, Known: c.known, Noise: c.noise}.Fit(c.domain, point)
	if !c.known(point) {
		c.minima = append(c.minima, minimum{slices.Clone(point), arrived})
	}
}

// known reports whether a point is close beside a minimum that a descent has arrived at.
func (c *calibration) known(point []float64) bool {
	return slices.ContainsFunc(c.minima, func(m minimum) bool {
		for k, side := range c.domain {
			if math.Abs(point[k]-m.point[k]) > 1e-3*min(side.Size(m.point[k]), side.Hi-side.Lo) {
				return false
			}
		}
		return m.arrived
	})
}

// try gives the residuals at a point, once it has checked them against the objective itself.
func (c *calibration) try(point []float64) []float64 {
	value := c.tuner.try(point)
	if value == math.Inf(1) {
		return nil
	}
	residuals := c.residuals(c.Workspace, c.last)
	norm := floats.Norm(residuals, 2)
	agrees := func(x float64) bool { return math.Abs(x-value) <= 1e-9*value }
	if len(residuals) == 0 || len(residuals)*len(point) > mostJacobian || !agrees(norm*norm) && !agrees(norm) {
		c.mistaken = true
		return nil
	}
	return residuals
}

// leastColumns is the number of the Jacobian's columns that repay a worker's own tangents.
const leastColumns = 4

// near shares the points among workers, in which the equilibria of the last try move along their tangents.
func (c *calibration) near(points [][]float64) [][]float64 {
	if c.workers == nil {
		c.sharing = pool.New(c.Pool.Context, min(c.Pool.Threads, max(len(points)/leastColumns, 1)))
		for range c.sharing.Threads {
			c.workers = append(c.workers, c.newNearby(c.Pool.Threads/c.sharing.Threads))
		}
	}
	for _, w := range c.workers {
		w.followTangents(c.open, c.Workspace, c.last, c.last)
	}
	residuals := make([][]float64, len(points))
	c.sharing.Each(len(points), func(worker, k int) { residuals[k] = c.residuals(c.workers[worker], c.modelAt(points[k])) })
	return residuals
}

// residuals is nil where the objective has no value.
func (c *calibration) residuals(w *Workspace, model *lower.Model) (residuals []float64) {
	err := pool.Catch(func() { residuals = w.Residuals(model, c.statement.Value, c.scope) })
	w.Pool.Check()
	if err != nil && !errors.As(err, new(*dsl.Error)) {
		pool.Fail(err)
	}
	return residuals
}
