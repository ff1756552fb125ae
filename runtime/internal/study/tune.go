package study

import (
	"cmp"
	"math"
	"slices"

	"github.com/bestreply/bestreply/dsl"
	"github.com/bestreply/bestreply/runtime/internal/argmin"
	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/interval"
	"github.com/bestreply/bestreply/runtime/internal/lower"
	"github.com/bestreply/bestreply/runtime/internal/pool"
	"github.com/bestreply/bestreply/runtime/internal/reply"
	"github.com/bestreply/bestreply/runtime/internal/search"
)

// sharpened is a model that solves more exactly, so that differences of its results mean something.
func (w *Workspace) sharpened(model *lower.Model) (derived lower.Model, noise float64) {
	derived, options := model.Snapshot(), w.Options(model, nil)
	if options.Numeric || len(w.Functions) > 0 || model.Structure().Staged() {
		return derived, 1e-8
	}
	Assign(&derived, lower.OptionPrefix+"tolerance", min(options.Tolerance, 1e-11))
	return derived.Snapshot(), 1e-12
}

// Tuned is the best setting that tune has found.
type Tuned struct {
	Keys      []string
	Values    []float64
	Objective float64
	// Stopped is what ended the search early, such as a time-out, or nil.
	Stopped error
}

// A tuner minimises an expression over a box of params.
type tuner struct {
	*Workspace
	Tuned
	statement *dsl.Statement
	scope     *lower.Scope
	base      lower.Model
	ranges    map[string]lower.Range
	domain    search.Domain
	failure   *dsl.Error
	progress  func()
}

// smallestTuned is the share of an interval down to which its magnitudes are sampled.
const smallestTuned = 1e-7

// try is the objective to minimise, and infinite where it has no value.
func (t *tuner) try(values []float64) float64 {
	t.progress()
	model, e := t.base, t.statement.Value
	for k, value := range values {
		Assign(&model, t.Keys[k], value)
	}
	value, failure := t.attempt(&model, e, t.scope)
	if list, ok := value.(lower.Vector); ok && len(list) == 1 {
		value = list[0]
	}
	x, ok := value.(float64)
	switch {
	case failure != nil || value == nil:
		x, t.failure = math.Inf(1), cmp.Or(t.failure, failure)
	case !ok:
		lower.Fail(e.Errorf("tune needs one number, but this is %s", lower.Describe(value)).Fix("Add it up, as in sum((equilibrium.x - observed)^2)."))
	case t.statement.Maximize:
		x = -x
	}
	if x < t.Objective {
		t.Values, t.Objective = slices.Clone(values), x
	}
	return x
}

// searchFormula runs branch and bound on an objective that reads no result. For any other it gives no point.
func (t *tuner) searchFormula(start []float64) (found search.Result) {
	var formula *lower.Objective
	err := pool.Catch(func() { formula = t.LowerObjective(&t.base, t.statement.Value, t.scope, t.ranges) })
	t.Pool.Check()
	if err != nil {
		return search.Result{Status: search.Searched}
	}
	g := formula.Graph
	problem := search.Problem{Graph: g, Problem: argmin.Problem{Class: argmin.Unknown, Numeric: g.Opaque(formula.Value), Tolerance: 1e-11}}
	var params []graph.Node
	for k, side := range t.domain {
		params = append(params, g.Lookup(formula.Params[t.Keys[k]].Table, g.Const(1)))
		problem.Variables = append(problem.Variables, graph.Bounded{Node: g.Own(k), Lo: g.Const(side.Lo), Hi: g.Const(side.Hi), Unit: g.Const(side.Unit)})
	}
	problem.Cost = g.Scale(1-2*graph.Truth(t.statement.Maximize), g.Replacer(params, graph.Leaves(problem.Variables))(formula.Value))
	problem.Ranges = func(n graph.Node) interval.Interval { return t.domain[g.Aux(n)].Range() }
	if g.Deps(problem.Cost)&^graph.OnOwn != 0 || g.Opaque(problem.Cost) {
		return search.Result{Status: search.Searched}
	}
	goal := search.Goal{Work: 4 * reply.Work, Check: t.Pool.Check}
	return search.New(problem, &graph.Inputs{Check: t.Pool.Check}).Minimize(search.Query{Goal: goal, Start: start}).Result
}

func (t *tuner) search(start []float64, noise float64) {
	found := t.searchFormula(start)
	if found.Status != search.Proved || t.try(found.Point) == math.Inf(1) {
		var starts [][]float64
		if found.Point != nil {
			starts = append(starts, found.Point)
		}
		t.expect(t.compileAdjustable(&t.base, t.ranges))
		t.skimming = true
		goal := search.Goal{Work: 3000 * len(start) * len(start), Check: t.Pool.Check}
		found = search.Minimize(search.Function{Value: t.try, Descents: 6, Noise: noise}, t.domain, goal, starts...)
	}
	t.skimming, t.current, t.Objective = false, nil, math.Inf(1)
	t.try(found.Point)
}

// Tune finds the best values of the statement's params.
func (w *Workspace) Tune(model *lower.Model, s *dsl.Statement, scope *lower.Scope) Tuned {
	w.CheckNames(model, s, scope)
	t := &tuner{Workspace: w.Fork(w.Pool.Threads), statement: s, scope: scope, ranges: map[string]lower.Range{}}
	t.Keys, t.Objective = keysOf(model, s.Clauses), math.Inf(1)
	tries := 0
	t.progress = func() {
		tries++
		w.Pool.Report("tuning", tries, 0)
	}
	var start []float64
	var noise float64
	t.base, noise = w.sharpened(model)
	for k, clause := range s.Clauses {
		ends, _ := w.Eval(model, clause.Value, scope).(lower.Vector)
		r, finite := lower.RangeOf(ends)
		if !finite || len(ends) != 2 || ends[0] > ends[1] || clause.Value.Is("..") {
			lower.Fail(clause.Value.Errorf("tune needs a finite interval for %s", clause.Name.Name).Fix("Write [LO, HI], lower end first. To try whole numbers, use sweep."))
		}
		t.domain = append(t.domain, search.Side{Lo: r.Lo, Hi: r.Hi, Unit: cmp.Or(smallestTuned*(r.Hi-r.Lo), 1)})
		t.ranges[t.Keys[k]], start = r, append(start, r.Lo/2+r.Hi/2)
		Assign(&t.base, t.Keys[k], start[k])
	}
	t.base = t.base.Snapshot()
	t.Stopped = pool.Catch(func() { t.search(start, noise) })
	w.Studied++
	switch {
	case t.Stopped != nil && (w.Pool.Context.Err() == nil || t.Values == nil):
		pool.Fail(t.Stopped)
	case math.IsInf(t.Objective, 1):
		lower.Fail(cmp.Or(t.failure, s.Value.Errorf("the objective has no finite value at any setting tried").Of(dsl.NoAnswer).Fix("Narrow the intervals.")))
	case s.Maximize:
		t.Objective = -t.Objective
	}
	return t.Tuned
}
