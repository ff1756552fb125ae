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

// MaxTuned is the most numbers that are tuned together.
const MaxTuned = 1000

// Tuned is the best setting that tune has found.
type Tuned struct {
	Keys      []string
	Values    []lower.Value
	Objective float64
	// Stopped is what ended the search early, such as a time-out, or nil.
	Stopped error
}

// A tuner minimises an expression over a box of params, whose numbers lie end to end in a point.
type tuner struct {
	*Workspace
	Tuned
	statement *dsl.Statement
	scope     *lower.Scope
	base      lower.Model
	// shapes holds a value of each param.
	shapes   []lower.Value
	ranges   map[string]lower.Range
	domain   search.Domain
	noise    float64
	failure  *dsl.Error
	progress func()

	// last is the model that was tried last. Around it, nearby follows tangents on the compilation open.
	last   *lower.Model
	nearby *Workspace
	open   *compilation
}

// smallestTuned is the share of an interval down to which its magnitudes are sampled.
const smallestTuned = 1e-7

func (t *tuner) valuesAt(point []float64) (values []lower.Value) {
	for _, shape := range t.shapes {
		numbers, _ := lower.Numbers(shape)
		values = append(values, lower.Shaped(shape, slices.Clone(point[:len(numbers)])))
		point = point[len(numbers):]
	}
	return values
}

func (t *tuner) modelAt(point []float64) *lower.Model {
	model := t.base
	for k, value := range t.valuesAt(point) {
		Assign(&model, t.Keys[k], value)
	}
	return &model
}

// objective is the value to minimise, and infinite where there is none.
func (t *tuner) objective(w *Workspace, model *lower.Model) float64 {
	e := t.statement.Value
	value, failure := w.attempt(model, e, t.scope)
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
	return x
}

// try is the objective at a point, which is kept if it is the best so far.
func (t *tuner) try(point []float64) float64 {
	t.progress()
	t.last = t.modelAt(point)
	x := t.objective(t.Workspace, t.last)
	if x < t.Objective {
		t.Values, t.Objective = t.valuesAt(point), x
	}
	return x
}

// newNearby makes a workspace for points near the last try.
func (t *tuner) newNearby(threads int) *Workspace {
	w := t.Fork(threads)
	w.settled, w.skimming = true, true
	if t.open == nil && t.adjustable != nil {
		w.expect(t.adjustable.compilation)
	}
	return w
}

func (t *tuner) near() func([]float64) float64 {
	t.nearby.followTangents(t.open, t.Workspace, t.last, t.last)
	return func(point []float64) float64 { return t.objective(t.nearby, t.modelAt(point)) }
}

// mostProvedSides is the most numbers for which branch and bound is worth a try.
const mostProvedSides = 30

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
	for k, key := range t.Keys {
		numbers, _ := lower.Numbers(t.shapes[k])
		for entry := range numbers {
			params = append(params, g.Lookup(formula.Params[key].Table, g.Const(float64(entry+1))))
		}
	}
	for k, side := range t.domain {
		problem.Variables = append(problem.Variables, graph.Bounded{Node: g.Own(k), Lo: g.Const(side.Lo), Hi: g.Const(side.Hi), Unit: g.Const(side.Unit)})
	}
	problem.Cost = g.Scale(1-2*graph.Truth(t.statement.Maximize), g.Replacer(params, graph.Leaves(problem.Variables))(formula.Value))
	problem.Ranges = func(n graph.Node) interval.Interval { return t.domain[g.Aux(n)].Range() }
	if len(start) > mostProvedSides || g.Deps(problem.Cost)&^graph.OnOwn != 0 || g.Opaque(problem.Cost) {
		return search.Result{Status: search.Searched}
	}
	goal := search.Goal{Work: 4 * reply.Work, Check: t.Pool.Check}
	return search.New(problem, &graph.Inputs{Check: t.Pool.Check}).Minimize(search.Query{Goal: goal, Start: start}).Result
}

// explore searches an objective that has no formula.
func (t *tuner) explore(starts [][]float64, given []float64) []float64 {
	t.open = t.compileAdjustable(&t.base, t.ranges)
	t.expect(t.open)
	if t.open == nil {
		t.open = t.compileTangents(&t.base, t.ranges)
	}
	t.skimming = true
	count := len(t.domain)
	if t.adjustable != nil && t.open.Layout.Size() > cheapTangents*count { // a few more solves cost less than a factorisation
		t.open = nil
	}
	t.nearby = t.newNearby(t.Pool.Threads)
	if count > fewSides { // samples say little here, and the script's own values more
		starts = append(starts, given)
	}
	best := t.descend(starts, given)
	for range mostDescents {
		beyond := t.leavePlateaus(best)
		if beyond == nil {
			break
		}
		best = t.descend([][]float64{beyond}, given)
	}
	return best
}

// leavePlateaus scans the whole line of each number that has no slope at a point, such as the cost of a firm
// that sells nothing, or one that moves only discrete choices. It gives a better point, or nil.
func (t *tuner) leavePlateaus(point []float64) []float64 {
	const cells, step = 32, 1e-4
	if point == nil || t.try(point) == math.Inf(1) {
		return nil
	}
	near := t.near()
	level, moved := near(point), slices.Clone(point)
	rounding := 10 * t.noise * math.Abs(level)
	var flat []int
	for k, side := range t.domain {
		moved[k] += math.Copysign(step*(side.Hi-side.Lo), side.Lo/2+side.Hi/2-point[k])
		if side.Lo < side.Hi && math.Abs(near(moved)-level) <= rounding {
			flat = append(flat, k)
		}
		moved[k] = point[k]
	}
	if flat == nil {
		return nil
	}
	found := search.Scan(search.Function{Value: t.try}, t.domain, t.thorough(), point, flat, cells)
	if found.Value < level-rounding-t.noise {
		return found.Point
	}
	return nil
}

// descend gives the best minimum that the starts and samples lead to.
func (t *tuner) descend(starts [][]float64, given []float64) []float64 {
	best, arrived := t.leastSquares(starts, given)
	if arrived {
		return best
	}
	if best != nil {
		starts = [][]float64{best}
	}
	f := search.Function{Value: t.try, Near: t.near, Descents: mostDescents, Noise: t.noise}
	return search.Minimize(f, t.domain, t.thorough(), starts...).Point
}

const (
	// fewSides is the most numbers whose box is always sampled in full.
	fewSides = 4
	// cheapTangents is the most decisions for each tuned number at which tangents pay.
	cheapTangents = 50
	// mostDescents is the number of valleys that are descended.
	mostDescents = 6
)

func (t *tuner) thorough() search.Goal {
	return search.Goal{Work: 3000 * len(t.domain) * min(len(t.domain), fewSides), Check: t.Pool.Check}
}

func (t *tuner) search(middle, given []float64) {
	found := t.searchFormula(middle)
	if found.Status != search.Proved || t.try(found.Point) == math.Inf(1) {
		var starts [][]float64
		if found.Point != nil {
			starts = append(starts, found.Point)
		}
		found.Point = t.explore(starts, given)
	}
	t.skimming, t.current = false, nil
	checked := t.objective(t.Workspace, t.modelAt(found.Point)) // a time-out here leaves the best so far
	t.Values, t.Objective = t.valuesAt(found.Point), checked
}

// addParam adds the sides of a clause to the domain, and gives the param's present numbers within them.
func (t *tuner) addParam(model *lower.Model, key string, clause dsl.Clause) (given []float64) {
	shape := lower.Value(0.0)
	if d := model.Get(key); d != nil && d.Kind == lower.Param {
		value := t.Constant(model, d, nil)
		if numbers, ok := lower.Numbers(value); ok && len(numbers) > 0 {
			shape = value
		}
	}
	numbers, _ := lower.Numbers(shape)
	if len(t.domain)+len(numbers) > MaxTuned {
		lower.Fail(clause.Name.Errorf("tune would set more than %d numbers, the limit", MaxTuned).Fix("Tune a few params, and work %s out from them.", clause.Name.Name))
	}
	lo, hi := t.ends(model, clause, len(numbers))
	for k, x := range numbers {
		side := search.Side{Lo: lo[k], Hi: hi[k], Unit: cmp.Or(smallestTuned*(hi[k]-lo[k]), 1)}
		t.domain = append(t.domain, side)
		given = append(given, side.Nearest(x))
	}
	t.shapes = append(t.shapes, shape)
	t.ranges[key] = lower.Range{Lo: slices.Min(lo), Hi: slices.Max(hi)}
	return given
}

// ends gives the bounds on each of a param's numbers.
func (t *tuner) ends(model *lower.Model, clause dsl.Clause, count int) (lo, hi []float64) {
	e, name := clause.Value, clause.Name.Name
	invalid := e.Errorf("tune needs a finite interval for %s", name).Fix("Write [LO, HI], lower end first. To try whole numbers, use sweep.")
	items, _ := lower.Items(t.Eval(model, e, t.scope))
	if len(items) != 2 || e.Is("..") {
		lower.Fail(invalid)
	}
	var ends [2][]float64
	for k, item := range items {
		numbers, ok := lower.Numbers(item)
		switch {
		case !ok:
			lower.Fail(invalid)
		case len(numbers) == 1:
			numbers = slices.Repeat(numbers, count)
		case len(numbers) != count:
			lower.Fail(e.Errorf("a bound on %s lists %d numbers, but %[1]s has %[3]d", name, len(numbers), count).Fix("Give one number, or one for each entry."))
		}
		ends[k] = numbers
	}
	for k := range count {
		if width := ends[1][k] - ends[0][k]; !(width >= 0) || math.IsInf(width, 0) {
			lower.Fail(invalid)
		}
	}
	return ends[0], ends[1]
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
	t.base, t.noise = w.sharpened(model)
	var middle, given []float64
	for k, clause := range s.Clauses {
		given = append(given, t.addParam(model, t.Keys[k], clause)...)
	}
	for _, side := range t.domain {
		middle = append(middle, side.Lo/2+side.Hi/2)
	}
	t.base = t.modelAt(middle).Snapshot()
	t.Stopped = pool.Catch(func() { t.search(middle, given) })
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
