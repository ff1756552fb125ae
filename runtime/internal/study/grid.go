package study

import (
	"fmt"
	"maps"
	"slices"

	"github.com/bestreply/bestreply/dsl"
	"github.com/bestreply/bestreply/runtime/internal/lower"
	"github.com/bestreply/bestreply/runtime/internal/pool"
)

// manyPoints is the number from which compiling with runtime parameters pays.
const manyPoints = 32

// A grid is the points of a sweep or an over: each combination of some values of params, T or seed.
type grid struct {
	base  lower.Model
	keys  []string
	axes  [][]lower.Value
	count int
	// shown lists the expressions that each point evaluates.
	shown []*dsl.Expr

	// origin is the first point's model, and total the number of points, both with those of the grids around.
	origin *lower.Model
	total  int
	// ranges covers all that changes from origin, or is nil unless all are numbers.
	ranges map[string]lower.Range
	// inner holds the compilations of the grids within its points, by their ranges.
	inner variants
}

// mentions reports whether what the points show uses a word of the language.
func (g *grid) mentions(word string) (found bool) {
	for _, e := range g.shown {
		g.base.Reaches(e, func(name *dsl.Expr) { found = found || name.Name == word })
	}
	return found && g.base.Get(word) == nil
}

// values gives a point's value on each axis.
func (g *grid) values(point int, to []lower.Value) {
	for k := len(g.keys) - 1; k >= 0; k-- {
		to[k] = g.axes[k][point%len(g.axes[k])]
		point /= len(g.axes[k])
	}
}

// model makes a point's, from that of the points around.
func (g *grid) model(around *lower.Model, point int) *lower.Model {
	derived := around.Snapshot()
	for k := len(g.keys) - 1; k >= 0; k-- {
		Assign(&derived, g.keys[k], g.axes[k][point%len(g.axes[k])])
		point /= len(g.axes[k])
	}
	derived.Snapshot() // other goroutines may take theirs
	return &derived
}

// eachPoint visits a grid's points in parallel, each from the same compilation, so that results do
// not depend on the number of threads.
func (w *Workspace) eachPoint(g *grid, visit func(worker *Workspace, point int, model *lower.Model)) {
	g.base = g.base.Compacted()
	adjustable := w.compileGrid(g)
	size, threads := 1, w.Pool.Threads
	if adjustable != nil && w.worthBatches(g) && adjustable.playsTogether(w) {
		size = batchSize(g.count, threads)
	}
	parts := (g.count + size - 1) / size
	workers := make([]*Workspace, threads)
	w.Pool.Each(parts, func(number, part int) {
		if workers[number] == nil {
			workers[number] = w.worker(number, max(threads/parts, 1), adjustable)
		}
		worker, first := workers[number], part*size
		worker.grid, worker.batch = g, nil
		models := make([]*lower.Model, min(size, g.count-first))
		for k := range models {
			models[k] = g.model(&g.base, first+k)
		}
		if size > 1 {
			worker.batch = &batch{models: models}
		}
		for k, model := range models {
			if number == 0 {
				w.Pool.Report("sweeping", (first+k)*min(threads, parts)%g.count, g.count)
			}
			worker.skimming = w.skimming || first+k > 0 && first+k < g.count-1
			worker.batch.moveTo(k)
			visit(worker, first+k, model)
		}
	})
	w.Studied++
}

// worker makes a workspace for a grid's points. Within a point of another grid, the last is used again.
func (w *Workspace) worker(number, threads int, adjustable *compilation) *Workspace {
	reused := number == 0 && w.grid != nil && adjustable != nil
	if old := w.inner; reused && old != nil && old.adjustable.compilation == adjustable && old.Pool.Threads == threads {
		return old
	}
	worker := w.Fork(threads)
	worker.expect(adjustable)
	if reused {
		w.inner = worker
	}
	return worker
}

// compileGrid gives the compilation with runtime parameters that serves all points, or nil. It prefers one that
// serves the points of the grid around too, unless only its own lets the runs be played together.
func (w *Workspace) compileGrid(g *grid) *compilation {
	first, own := g.model(&g.base, 0), w.rangesOf(g)
	g.origin, g.total, g.ranges = first, g.count, own
	if own == nil {
		return nil
	}
	var around *compilation
	if outer := w.grid; outer != nil && outer.ranges != nil {
		around = w.compileNested(outer, g)
	} else if outer := w.adjustable; w.settled && outer != nil && outer.covers(own) {
		around = outer.compilation
	}
	serves := around != nil && around.Reads.Hold(first)
	if serves && (!w.worthBatches(g) || around.playsTogether(w)) {
		return around
	}
	g.origin, g.total, g.ranges = first, g.count, own
	if serves && !w.worthBatches(g) {
		return around
	}
	return w.Fork(1).compileFor(g)
}

// compileNested extends a grid by the one around, and compiles it once for all points of that.
func (w *Workspace) compileNested(outer, g *grid) *compilation {
	ranges := maps.Clone(outer.ranges)
	for name, r := range g.ranges {
		if around, both := ranges[name]; both {
			r = r.Join(around)
		}
		ranges[name] = r
	}
	g.origin, g.total, g.ranges = g.model(outer.origin, 0), min(outer.total*g.count, MaxSweep), ranges
	firsts := make([]lower.Value, len(g.keys))
	g.values(0, firsts)
	v := outer.inner.variant([]byte(fmt.Sprint(g.keys, firsts, ranges, g.total, g.mentions("run"), g.mentions("over"))))
	return v.get(w, func(fork *Workspace) *compilation { return fork.compileFor(g) })
}

// compileFor is compileAdjustable for a grid that has enough points.
func (w *Workspace) compileFor(g *grid) *compilation {
	if g.total < manyPoints && !w.worthBatches(g) {
		return nil
	}
	return w.compileAdjustable(g.origin, g.ranges)
}

func (c *compilation) covers(ranges map[string]lower.Range) bool {
	for name, r := range ranges {
		if known, ok := c.ranges[name]; !ok || !known.Holds(r) {
			return false
		}
	}
	return true
}

// rangesOf gives the ranges of the params that a grid changes, or nil unless all are numbers. The seed has
// an empty one, and brings those of the params that are drawn from it.
func (w *Workspace) rangesOf(g *grid) map[string]lower.Range {
	ranges := map[string]lower.Range{}
	for k, key := range g.keys {
		r, ok := lower.RangeOf(lower.NewList(g.axes[k]))
		if d := g.base.Get(key); !ok || key != lower.SeedKey && (d == nil || d.Kind != lower.Param) {
			return nil
		}
		ranges[key] = r
	}
	if slices.Contains(g.keys, lower.SeedKey) {
		ranges[lower.SeedKey] = lower.Range{}
		fork := w.Fork(1)
		for _, d := range g.base.All() {
			if d.Kind == lower.Param && d.Expr != nil && !slices.Contains(g.keys, d.Name) {
				_ = pool.Catch(func() { fork.addDrawn(ranges, g, d) }) // its points meet the error again
			}
		}
		w.Pool.Check()
	}
	return ranges
}

// mostDrawn is the most numbers in a param that is worked out for all points beforehand.
const mostDrawn = 1000

// addDrawn gives a param a range, if it follows the seed and is always numbers.
func (w *Workspace) addDrawn(ranges map[string]lower.Range, g *grid, d *lower.Decl) {
	var all lower.Range
	for point := range g.count {
		reads := lower.Reads{}
		value := w.Constant(g.model(&g.base, point), d, reads)
		r, ok := lower.RangeOf(value)
		if _, drawn := reads[lower.SeedKey]; !drawn || !ok || lower.Size(value) > mostDrawn {
			return
		}
		if point == 0 {
			all = r
		}
		all = all.Join(r)
		w.Pool.Check()
	}
	ranges[d.Name] = all
}
