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
	box       []lower.Range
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

// crawl follows a kink that runs across the params, starting again while that helps.
func (t *tuner) crawl(best setting, noise float64) setting {
	for size, tries := 0.02, 0; size > 1e-6 && tries < 12; tries++ {
		start, shares := best, make([]float64, len(best.shares))
		argmin.Simplex(len(shares), size, 120*len(shares)*len(shares), func(offsets []float64) float64 {
			for k, share := range start.shares { // the first steps lead away from the nearer end
				shares[k] = min(max(share+offsets[k]*math.Copysign(1, 0.5-share), 0), 1)
			}
			tried := t.try(shares)
			best = slices.MinFunc([]setting{best, tried}, compareSettings)
			return tried.value
		})
		if size /= 3; best.value >= start.value-10*noise*math.Abs(start.value) {
			break
		}
	}
	return best
}

// sample tries settings all over the box, and then ever closer to its point nearest 0, since an
// interval is often far wider than the part in which anything happens. It gives the three best,
// and then the best of other valleys.
func (t *tuner) sample() []setting {
	var tried, valleys []setting
	var terrain extremum.Terrain
	var values []float64
	extremum.Samples(len(t.box), 16+48*len(t.box), func(shares []float64) {
		s := t.try(extremum.TowardFaces(shares))
		tried, terrain.Points, values = append(tried, s), append(terrain.Points, s.shares), append(values, s.value)
	})
	for _, k := range terrain.Peaks(nil, values, -1, math.Inf(-1)) {
		valleys = append(valleys, tried[k])
	}
	spread := argmin.NewSequence(len(t.box))
	for scale := 0.1; scale > 1e-7; scale /= math.Pow(3, 1/float64(len(t.box))) {
		shares := slices.Clone(spread.Next())
		for k, r := range t.box {
			shares[k] = origin(r) + scale*(shares[k]-origin(r))
		}
		tried = append(tried, t.try(shares))
	}
	slices.SortStableFunc(tried, compareSettings)
	valleys = slices.DeleteFunc(valleys, func(s setting) bool { return s.value <= tried[2].value })
	return append(tried[:3], valleys[:min(len(valleys), 5)]...)
}

// origin is the share of a range at which it comes nearest 0.
func origin(r lower.Range) float64 { return min(max(-r.Lo/max(r.Hi-r.Lo, 1e-300), 0), 1) }

// polish finishes a setting on kinks, where descent stalls.
func (t *tuner) polish(best setting, noise float64) setting {
	if best = t.settle(best, noise); len(t.box) > 1 {
		if crawled := t.crawl(best, noise); crawled.value < best.value-10*noise*math.Abs(best.value) {
			return crawled
		}
	}
	return best
}

// search gives the best setting. Where that is a speck of the box, it shrinks the box around it
// and goes on, so that steps are in proportion.
func (t *tuner) search(noise float64) setting {
	best := t.sample()
	if math.IsInf(best[0].value, 1) {
		return best[0]
	}
	for k := range best {
		best[k] = t.descend(best[k], math.Cbrt(noise)/10)
	}
	// Polishing comes before shrinking, since a kink can lead far out of the speck.
	winner, shrunk := t.polish(slices.MinFunc(best, compareSettings), noise), false
	for k, r := range t.box {
		if away := math.Abs(winner.shares[k] - origin(r)); away > 1e-9 && away < 0.01 {
			from, to := max(origin(r)-30*away, 0), min(origin(r)+30*away, 1)
			narrow := lower.Range{Lo: r.Lo + from*(r.Hi-r.Lo), Hi: min(r.Lo+to*(r.Hi-r.Lo), r.Hi)}
			shares := slices.Clone(winner.shares)
			shares[k] = (shares[k] - from) / (to - from)
			// A best value of 0 is found as a speck too, and needs no closer look.
			zero := slices.Clone(winner.shares)
			if zero[k] = origin(r); t.try(zero).value > winner.value+1e3*noise*math.Abs(winner.value) {
				t.box[k], winner.shares, shrunk = narrow, shares, true
			}
		}
	}
	if shrunk {
		winner = t.polish(t.descend(t.try(winner.shares), math.Cbrt(noise)/10), noise)
	}
	return winner
}

// Tune finds the best values of the statement's params, and the objective there.
func (w *Workspace) Tune(model *lower.Model, s *dsl.Statement, scope *lower.Scope) (keys []string, values []float64, objective float64) {
	w.CheckNames(model, s, scope)
	t, ranges, tries := &tuner{Workspace: w.Fork(w.Crew.Threads), statement: s, scope: scope, keys: keysOf(model, s.Clauses)}, map[string]lower.Range{}, 0
	t.progress = func() { tries++; w.Crew.Report("tuning", tries, 0) }
	for k, clause := range s.Clauses {
		ends, _ := w.Eval(model, clause.Value, scope).(lower.Vector)
		r, finite := lower.RangeOf(ends)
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
	t.expect(t.compileAdjustable(&t.base, ranges))
	t.skimming = true
	winner := t.search(noise)
	t.skimming, t.current = false, nil
	t.try(winner.shares)
	if w.Studied++; math.IsInf(winner.value, 1) {
		lower.Fail(cmp.Or(t.failure, s.Value.Errorf("the objective has no finite value at any setting tried").Of(dsl.NoAnswer).Fix("Narrow the intervals.")))
	}
	if s.Maximize {
		winner.value = -winner.value
	}
	return t.keys, t.params(winner.shares), winner.value
}
