package study

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/bestreply/bestreply/dsl"
	"github.com/bestreply/bestreply/runtime/internal/lower"
	"github.com/bestreply/bestreply/runtime/internal/pool"
)

// secantError is how far a secant may be off. A local slope that comes so close to it is likely the better.
const secantError = 0.01

// Sensitivity implements lower.Host. It takes differences of the expression on both sides of the param,
// and refuses where their slopes differ. An equilibrium moves along its tangent, and is solved for
// again only where it has none. For a list param it gives one derivative for each element.
func (w *Workspace) Sensitivity(_ *lower.Env, model *lower.Model, of, param *dsl.Expr, scope *lower.Scope) lower.Value {
	d := model.Get(param.Name)
	if key, known := KeyOf(model, param.Name); known && (key == lower.HorizonKey || key != param.Name) {
		lower.Fail(param.Errorf("%s is a whole number, so nothing has a derivative in it", param.Name).Fix("Compare some of its values with over or sweep."))
	}
	if d == nil || d.Kind != lower.Param {
		lower.Fail(NotAParam(model, param.Span, param.Name))
	}
	value := w.Constant(model, d, nil)
	r, ok := lower.RangeOf(value)
	if !ok {
		lower.Fail(param.Errorf("%s is %s", param.Name, lower.Describe(value)).Fix("A derivative needs a param that is a finite number, or a list of them."))
	}
	base, noise := w.sharpened(model)

	forked := w.Fork(w.Pool.Threads)
	forked.settled, w.Studied = true, w.Studied+1
	room := 1.01 * longestStep * cmp.Or(max(math.Abs(r.Lo), math.Abs(r.Hi)), 1)
	ranges := map[string]lower.Range{param.Name: {Lo: r.Lo - room, Hi: r.Hi + room}}
	forked.followTangents(forked.compileTangents(&base, ranges), w, model, &base)
	centre := forked.Eval(&base, of, scope)
	var solving *Workspace
	if w.rippled(model) {
		solving = w.Fork(w.Pool.Threads)
	}
	slope := func(at float64, with func(float64) lower.Value) lower.Value {
		in := func(w *Workspace) func(float64) (lower.Value, *dsl.Error) {
			return func(x float64) (lower.Value, *dsl.Error) {
				derived := base
				Assign(&derived, param.Name, with(x))
				return w.attempt(&derived, of, scope)
			}
		}
		var wide []float64
		if solving != nil {
			wide = secant(centre, at, in(solving))
		}
		if wide == nil {
			return differentiate(of, param, centre, at, noise, in(forked))
		}
		var local []float64
		_ = pool.Catch(func() { local, _ = lower.Numbers(differentiate(of, param, centre, at, noise, in(forked))) })
		w.Pool.Check()
		if local != nil && floats.Distance(local, wide, 2) <= secantError*floats.Norm(wide, 2) {
			return lower.Shaped(centre, local)
		}
		return lower.Shaped(centre, wide)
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

func (w *Workspace) rippled(model *lower.Model) (rough bool) {
	_ = pool.Catch(func() { // there need be no game
		view := w.View(model, 1)
		view.briefly(w, func(m *machine, _ *results) {
			rough = m.game.Rippled
		})
	})
	w.Pool.Check()
	return rough
}

// secant is a central difference whose step spans many scenarios. It is nil unless both sides slope nearly alike.
func secant(centre lower.Value, at float64, evaluate func(float64) (lower.Value, *dsl.Error)) []float64 {
	const longest, shortest, alike = 0.08, 0.001, 0.15
	middle, ok := lower.Numbers(centre)
	if !ok {
		return nil
	}
	size := paramScale(middle, at, evaluate)
	for h := longest * size; h > shortest*size; h /= 2 {
		var sides [][]float64
		for _, step := range [2]float64{-h, h} {
			value, err := evaluate(at + step)
			if numbers, _ := lower.Numbers(value); err == nil && len(numbers) == len(middle) {
				change := floats.SubTo(make([]float64, len(middle)), numbers, middle)
				floats.Scale(1/step, change)
				sides = append(sides, change)
			}
		}
		if len(sides) == 2 && floats.Distance(sides[0], sides[1], 2) < alike*floats.Norm(sides[0], 2) {
			floats.Add(sides[0], sides[1])
			floats.Scale(0.5, sides[0])
			return sides[0]
		}
	}
	return nil
}

func differentiate(of, param *dsl.Expr, centre lower.Value, at, noise float64, evaluate func(float64) (lower.Value, *dsl.Error)) lower.Value {
	middle, ok := lower.Numbers(centre)
	if !ok || slices.ContainsFunc(middle, func(x float64) bool { return math.IsInf(x, 0) }) {
		lower.Fail(of.Errorf("%s is %s, which has no derivative", of.Brief(), lower.Brief(centre)).Fix("Ask for finite numbers, as in sensitivity(equilibrium.x, %s).", param.Name))
	}
	var sides [2][]float64
	var failure *dsl.Error
	size := paramScale(middle, at, evaluate)
	ownSize := min(size, cmp.Or(math.Abs(at), 1))
	largest := floats.Norm(middle, math.Inf(1))
	for h := size * math.Sqrt(math.Sqrt(noise)); h > 0.5e-9*ownSize; h /= 10 {
		// One-sided differences of third order, and of second order to tell whether the step is short enough.
		var rough [2][]float64
		for side, step := range [2]float64{-h, h} {
			sides[side] = make([]float64, len(middle))
			rough[side] = make([]float64, len(middle))
			for k, weights := range [3][2]float64{{3, 2}, {-1.5, -0.5}, {1.0 / 3, 0}} {
				value, err := evaluate(at + float64(k+1)*step)
				numbers, _ := lower.Numbers(value)
				failure = cmp.Or(err, failure)
				if len(numbers) != len(middle) || err != nil {
					sides[side] = nil
					break
				}
				for n, x := range numbers {
					sides[side][n] += weights[0] * (x - middle[n]) / step
					rough[side][n] += weights[1] * (x - middle[n]) / step
				}
			}
		}
		agree := sides[0] != nil && sides[1] != nil
		straight := true
		slopes := make([]float64, len(middle))
		for n := 0; n < len(slopes) && sides[0] != nil && sides[1] != nil; n++ {
			slopes[n] = (sides[0][n] + sides[1][n]) / 2
			rounding := 10 * noise * (math.Abs(middle[n]) + 1e-3*largest) / h
			agree = agree && math.Abs(sides[0][n]-sides[1][n]) <= (1e-7+1e5*noise)*math.Abs(slopes[n])+rounding
			for side := range sides {
				straight = straight && math.Abs(sides[side][n]-rough[side][n]) <= max(1e-4, 1e5*noise)*math.Abs(sides[side][n])+rounding
			}
		}
		if agree && straight {
			return lower.Shaped(centre, slopes)
		}
		// A shorter step would only hide a kink in rounding, or let rounding pass for a slope.
		drowned := 100*noise*largest/h > 2e-2*max(floats.Norm(slopes, math.Inf(1)), largest/ownSize)
		if drowned && !straight {
			lower.Fail(param.Errorf("the derivative of %s in %s is lost in rounding", of.Brief(), param.Name).Of(dsl.NoAnswer).
				Fix("Compare values of %s that lie further apart, with over or sweep.", param.Name))
		}
		if straight && (h < 1e-5*size || drowned && sides[0] != nil && sides[1] != nil) {
			break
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

// paramScale is the param's own size, unless that is so small that moving by it is lost in the
// rounding of the values.
func paramScale(middle []float64, at float64, evaluate func(float64) (lower.Value, *dsl.Error)) float64 {
	size := cmp.Or(math.Abs(at), 1)
	for ; size < 1e3*max(math.Abs(at), 1); size *= 10 {
		for _, step := range [2]float64{longestStep * size, -longestStep * size} {
			value, err := evaluate(at + step)
			moved, _ := lower.Numbers(value)
			if err != nil || len(moved) != len(middle) || floats.Distance(moved, middle, 1) >= 1e-4*floats.Norm(middle, 1) {
				return size
			}
		}
	}
	return size
}
