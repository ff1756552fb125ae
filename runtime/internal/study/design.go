package study

import (
	"cmp"
	"math"
	"slices"

	"github.com/bestreply/bestreply/dsl"
	"github.com/bestreply/bestreply/runtime/internal/argmin"
	"github.com/bestreply/bestreply/runtime/internal/extremum"
	"github.com/bestreply/bestreply/runtime/internal/lower"
)

// sharpened is a model that solves more exactly, so that differences of its results mean something.
func (w *Workspace) sharpened(model *lower.Model) (derived lower.Model, noise float64) {
	derived, options := model.Snapshot(), w.Options(model, nil)
	if options.Numeric || len(w.Functions) > 0 {
		return derived, 1e-8
	}
	Assign(&derived, lower.OptionPrefix+"tolerance", min(options.Tolerance, 1e-11))
	return derived.Snapshot(), 1e-12
}

// A tuner minimises an expression of results over a box of params, given as shares of the box.
type tuner struct {
	*Workspace
	statement *dsl.Statement
	scope     *lower.Scope
	base      lower.Model
	keys      []string
	box       []Range
	failure   *dsl.Error
	progress  func()
}

type setting struct {
	value  float64
	shares []float64
}

func compareSettings(a, b setting) int { return cmp.Compare(a.value, b.value) }

func (t *tuner) params(shares []float64) []float64 {
	values := make([]float64, len(shares))
	for k, share := range shares {
		values[k] = min(t.box[k].Lo+share*(t.box[k].Hi-t.box[k].Lo), t.box[k].Hi)
	}
	return values
}

// try is the objective to minimise, and infinite where it has no value.
func (t *tuner) try(shares []float64) setting {
	t.progress()
	model, e := t.base, t.statement.Value
	for k, value := range t.params(shares) {
		Assign(&model, t.keys[k], value)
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
	return setting{x, slices.Clone(shares)}
}

func (t *tuner) descend(from setting, step float64) setting {
	descent, gradient := argmin.NewDescent(len(from.shares)), make([]float64, len(from.shares))
	for k, share := range from.shares {
		descent.X[k], descent.Hi[k], descent.Unit[k] = share, 1, 1
	}
	descent.Start(1e-10)
	for steps, more := 0, true; more && steps < 60+30*len(gradient); steps++ {
		here := t.try(descent.X)
		if here.value <= from.value+1e-13*math.Abs(from.value) {
			from = here
		}
		for k, share := range here.shares {
			ends := [2]setting{here, here}
			for side, to := range [2]float64{max(share-step, 0), min(share+step, 1)} {
				descent.X[k] = to
				if tried := t.try(descent.X); !math.IsInf(tried.value, 0) {
					ends[side] = tried
				}
			}
			descent.X[k], gradient[k] = share, (ends[1].value-ends[0].value)/max(ends[1].shares[k]-ends[0].shares[k], step/2)
		}
		more = descent.Next(here.value, gradient)
	}
	return from
}

// settle searches each param by itself, which finds a best value that sits on a kink.
func (t *tuner) settle(best setting, noise float64) setting {
	for round, improved := 0, true; improved && round < 10; round++ {
		improved = false
		for k, share := range best.shares {
			shares := slices.Clone(best.shares)
			tried := argmin.GoldenSection(max(share-0.03, 0), share, min(share+0.03, 1), 1e7, func(to float64) setting {
				shares[k] = to
				return t.try(shares)
			}, compareSettings)
			if tried.value < best.value-10*noise*math.Abs(best.value) {
				best, improved = tried, len(shares) > 1
			}
		}
	}
	return best
}

// Tune finds the best values of the statement's params, and the objective there.
func (w *Workspace) Tune(model *lower.Model, s *dsl.Statement, scope *lower.Scope) (keys []string, values []float64, objective float64) {
	w.CheckNames(model, s, scope)
	t, ranges, tries := &tuner{Workspace: w.Fork(w.Crew.Threads), statement: s, scope: scope, keys: keysOf(model, s.Clauses)}, map[string]Range{}, 0
	t.progress = func() { tries++; w.Crew.Report("tuning", tries, 0) }
	for k, clause := range s.Clauses {
		ends, _ := w.Eval(model, clause.Value, scope).(lower.Vector)
		r, finite := RangeOf(ends)
		if !finite || len(ends) != 2 || ends[0] > ends[1] || clause.Value.Is("..") {
			lower.Fail(clause.Value.Errorf("tune needs a finite interval for %s", clause.Name.Name).Fix("Write [LO, HI], lower end first. To try whole numbers, use sweep."))
		}
		t.box, ranges[t.keys[k]] = append(t.box, r), r
	}
	var noise float64
	t.base, noise = w.sharpened(model)
	for k, key := range t.keys {
		Assign(&t.base, key, t.box[k].Lo/2+t.box[k].Hi/2)
	}
	t.base = t.base.Snapshot()
	t.Expect(&t.base, ranges)
	var tried []setting
	extremum.Samples(len(t.keys), 16+32*len(t.keys), func(shares []float64) { tried = append(tried, t.try(shares)) })
	slices.SortStableFunc(tried, compareSettings)
	if w.Studied++; math.IsInf(tried[0].value, 1) {
		lower.Fail(cmp.Or(t.failure, s.Value.Errorf("the objective has no finite value at any setting tried").Of(dsl.NoAnswer).Fix("Narrow the intervals.")))
	}
	best := tried[:3]
	for k := range best {
		best[k] = t.descend(best[k], math.Cbrt(noise)/10)
	}
	winner := t.settle(slices.MinFunc(best, compareSettings), noise)
	if s.Maximize {
		winner.value = -winner.value
	}
	return t.keys, t.params(winner.shares), winner.value
}

// Sensitivity implements lower.Host. It solves again on both sides of the param, so bounds and
// constraints that hold stay held, and it refuses where the two sides' slopes differ. For a list
// param it gives one derivative for each element.
func (w *Workspace) Sensitivity(_ *lower.Env, model *lower.Model, of, param *dsl.Expr, scope *lower.Scope) lower.Value {
	d := model.Get(param.Name)
	if d == nil || d.Kind != lower.Param {
		lower.Fail(NotAParam(model, param.Span, param.Name))
	}
	value := w.Constant(model, d, nil)
	if _, ok := RangeOf(value); !ok {
		lower.Fail(param.Errorf("%s is %s", param.Name, lower.Describe(value)).Fix("A derivative needs a param that is a finite number, or a list of them."))
	}
	base, noise := w.sharpened(model)
	forked := w.Fork(w.Crew.Threads)
	forked.noKnobs, w.Studied = true, w.Studied+1
	centre := forked.Eval(&base, of, scope)
	slope := func(at float64, with func(float64) lower.Value) lower.Value {
		return differentiate(of, param, centre, at, noise, func(x float64) (lower.Value, *dsl.Error) {
			derived := base
			Assign(&derived, param.Name, with(x))
			return forked.attempt(&derived, of, scope)
		})
	}
	numbers, isList := value.(lower.Vector)
	if x, _ := value.(float64); !isList {
		return slope(x, func(x float64) lower.Value { return x })
	}
	slopes := make([]lower.Value, len(numbers))
	for k, x := range numbers {
		slopes[k] = slope(x, func(x float64) lower.Value {
			moved := slices.Clone(numbers)
			moved[k] = x
			return moved
		})
	}
	return lower.NewList(slopes)
}

func differentiate(of, param *dsl.Expr, centre lower.Value, at, noise float64, evaluate func(float64) (lower.Value, *dsl.Error)) lower.Value {
	middle, ok := lower.Numbers(centre)
	if !ok || slices.ContainsFunc(middle, func(x float64) bool { return math.IsInf(x, 0) }) {
		lower.Fail(of.Errorf("%s is %s, which has no derivative", of.Brief(), lower.Brief(centre)).Fix("Ask for finite numbers, as in sensitivity(equilibrium.x, %s).", param.Name))
	}
	var sides [2][]float64
	var failure *dsl.Error
	size := cmp.Or(math.Abs(at), 1)
	for _, h := range []float64{1e-3 * size, 1e-4 * size, 1e-5 * size, 1e-6 * size} {
		for side, step := range [2]float64{-h, h} {
			// A one-sided difference of third order.
			sides[side] = make([]float64, len(middle))
			for k, weight := range [3]float64{3, -1.5, 1.0 / 3} {
				value, err := evaluate(at + float64(k+1)*step)
				numbers, _ := lower.Numbers(value)
				if failure = cmp.Or(err, failure); len(numbers) != len(middle) || err != nil {
					sides[side] = nil
					break
				}
				for n, x := range numbers {
					sides[side][n] += weight * (x - middle[n]) / step
				}
			}
		}
		agree, slopes := sides[0] != nil && sides[1] != nil, make([]float64, len(middle))
		for n := 0; agree && n < len(slopes); n++ {
			slopes[n] = (sides[0][n] + sides[1][n]) / 2
			agree = math.Abs(sides[0][n]-sides[1][n]) <= (1e-7+1e4*noise)*math.Abs(slopes[n])+10*noise*(math.Abs(middle[n])+1e-3*slices.Max(middle))/h
		}
		if agree {
			return lower.Shaped(centre, slopes)
		}
	}
	err := param.Errorf("%s has no derivative in %s at %s", of.Brief(), param.Name, lower.Brief(at)).Of(dsl.NoAnswer)
	if sides[0] == nil || sides[1] == nil {
		err.Remedy = "It has no value on one side. For a param that counts things, use sweep."
		if failure != nil {
			err.Remedy = "On one side, " + failure.Message + ". For a param that counts things, use sweep."
		}
		lower.Fail(err)
	}
	lower.Fail(err.Fix("Its slope is %s from below and %s from above: a bound or constraint starts to bind here, or the equilibrium jumps. Move %s a little.",
		lower.Brief(lower.Shaped(centre, sides[0])), lower.Brief(lower.Shaped(centre, sides[1])), param.Name))
	return nil
}
