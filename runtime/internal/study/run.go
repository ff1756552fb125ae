package study

import (
	"slices"

	"github.com/bestreply/bestreply/dsl"
	"github.com/bestreply/bestreply/runtime/internal/game"
	"github.com/bestreply/bestreply/runtime/internal/lower"
	"github.com/bestreply/bestreply/runtime/internal/play"
)

// Run is the result "run".
type Run struct{ View }

// played is a run under one rule, with the measures taken so far.
type played struct {
	*play.Run
	reads lower.Reads

	tracking  *play.Tracking
	tracked   *[3]lower.Vector // by episode: distance, tracking error, variation
	hindsight *play.Hindsight
	variation *[]float64
}

// Kind implements lower.Record.
func (Run) Kind() string { return "run" }

func (r Run) using(w *Workspace, use func(*machine, *played)) {
	r.NeedHorizon()
	r.with(w, func(m *machine, known *results) {
		p := known.played
		if p == nil || !p.reads.Hold(r.Model) {
			p = &played{reads: lower.Reads{}}
			rule := w.ruleOf(r.Model, nil, nil, p.reads)
			p.Run = play.Play(m.shaped, rule)
			r.confirm(w, m, game.At(1, p.First))
			r.confirm(w, m, game.At(p.Episodes, p.Final))
			w.doubt(m, p.Doubts.Unproved)
			known.played = p
		}

		use(m, p)
	})
}

// Basics is the run with its cheap measures. Only its plain fields may be used.
func (r Run) Basics(w *Workspace) (basics *play.Run) {
	r.using(w, func(_ *machine, p *played) { basics = p.Run })
	return basics
}

// Each visits every episode's profile, until visit returns false.
func (r Run) Each(w *Workspace, visit func(episode int, x []float64) bool) {
	r.using(w, func(_ *machine, p *played) { p.Each(visit) })
}

// EachWithCosts is Each with the players' costs.
func (r Run) EachWithCosts(w *Workspace, visit func(episode int, x, costs []float64) bool) {
	r.using(w, func(_ *machine, p *played) { p.Costs(visit) })
}

// checkSeries refuses a series that would be too long to hold.
func (r Run) checkSeries(width int) {
	if float64(r.Episodes)*float64(width) > lower.MaxElements {
		lower.Fail(dsl.Span{}.Errorf("a series of %d episodes by %d numbers is past the limit of %d", r.Episodes, width, lower.MaxElements).
			Fix("Read run.final and the totals, or stream every episode to a file: save run to \"run.csv\""))
	}
}

// readEach collects profiles and only then reads them, since a formula may ask for more results.
func (r Run) readEach(read lower.Reading, each func(visit func(x []float64))) lower.Value {
	r.checkSeries(r.Size)
	var profiles []float64
	each(func(x []float64) { profiles = append(slices.Grow(profiles, r.Episodes*r.Size-len(profiles)), x...) })
	values := make([]lower.Value, len(profiles)/r.Size)
	for k := range values {
		values[k] = read(k+1, profiles[k*r.Size:][:r.Size:r.Size])
	}
	return lower.NewList(values)
}

// byEpisode collects one list over players for each episode.
func (r Run) byEpisode(each func(add func(episode int, byPlayer []float64))) lower.Value {
	r.checkSeries(r.Players)
	var rows lower.List
	each(func(_ int, byPlayer []float64) { rows = append(rows, lower.Vector(slices.Clone(byPlayer))) })
	return rows
}

var runFields = []field[Run]{
	{name: "final", get: func(w *Workspace, r Run) lower.Value {
		return profile{View{r.Study, r.Model, r.Basics(w).Episodes}, "run.final", r.Basics(w).Final}
	}},
	{name: "next", get: func(w *Workspace, r Run) lower.Value {
		return profile{View{r.Study, r.Model, r.Basics(w).NextEpisode()}, "run.next", r.Basics(w).Next}
	}},
	{name: "outcome", get: func(w *Workspace, r Run) lower.Value { return r.Basics(w).Kind }},
	{name: "basis", yields: true, get: func(w *Workspace, r Run) lower.Value { return Basis(r.Basics(w).Doubts.Unproved < 0) }},
	{name: "period", get: func(w *Workspace, r Run) lower.Value {
		if period := r.Basics(w).Period; period > 0 {
			return float64(period)
		}
		return nil
	}},
	{name: "violation", get: func(w *Workspace, r Run) lower.Value { return r.Basics(w).Violation }},
	{name: "costs", get: func(w *Workspace, r Run) lower.Value { return r.costSeries(w, slices.Clone) }},
	{name: "payoffs", get: func(w *Workspace, r Run) lower.Value { return r.costSeries(w, Negated) }},
	{name: "distance", get: func(w *Workspace, r Run) lower.Value { return r.trackedSeries(w)[0] }},
	{name: "equilibria", get: func(_ *Workspace, r Run) lower.Value { return movingEquilibria{r} }},
	{name: "tracking_error", get: func(w *Workspace, r Run) lower.Value { return r.Tracking(w).Error }},
	{name: "equilibrium_variation", get: func(w *Workspace, r Run) lower.Value { return r.Tracking(w).Variation }},
	{name: "dynamic_regret", get: func(w *Workspace, r Run) lower.Value { return vector(r.Basics(w).Regret) }},
	{name: "static_regret", get: func(w *Workspace, r Run) lower.Value { return vector(r.StaticRegret(w)) }},
	{name: "function_variation", get: func(w *Workspace, r Run) lower.Value { return vector(r.FunctionVariation(w)) }},
	{name: "series", get: func(_ *Workspace, r Run) lower.Value { return series{r} }},
	{name: "bounds", get: func(_ *Workspace, r Run) lower.Value { return Bounds{r} }},
}

// Field implements lower.Record.
func (r Run) Field(env *lower.Env, at dsl.Span, name string) lower.Value {
	return readField(env, at, name, r, r.View, runFields, func(read lower.Reading) lower.Value {
		return r.readEach(read, func(visit func([]float64)) {
			r.Each(workspaceOf(env), func(_ int, x []float64) bool { visit(x); return true })
		})
	})
}

func (r Run) costSeries(w *Workspace, convert func([]float64) []float64) lower.Value {
	return r.byEpisode(func(add func(int, []float64)) {
		r.EachWithCosts(w, func(episode int, _, costs []float64) bool { add(episode, convert(costs)); return true })
	})
}

// profile is run.final or run.next.
type profile struct {
	View
	kind string
	x    []float64
}

func (p profile) Kind() string { return p.kind }

var profileFields = []field[profile]{
	{name: "costs", get: func(w *Workspace, p profile) lower.Value { return vector(p.costsAt(w, p.x)) }},
	{name: "payoffs", get: func(w *Workspace, p profile) lower.Value { return vector(Negated(p.costsAt(w, p.x))) }},
}

func (p profile) Field(env *lower.Env, at dsl.Span, name string) lower.Value {
	return readField(env, at, name, p, p.View, profileFields, func(read lower.Reading) lower.Value { return read(p.Episode, p.x) })
}

// movingEquilibria is run.equilibria.
type movingEquilibria struct{ Run }

func (movingEquilibria) Kind() string { return "run.equilibria" }

func (e movingEquilibria) Field(env *lower.Env, at dsl.Span, name string) lower.Value {
	return readField(env, at, name, e, e.View, nil, func(read lower.Reading) lower.Value {
		return e.readEach(read, func(visit func([]float64)) { e.EachEquilibrium(workspaceOf(env), visit) })
	})
}

// EachEquilibrium visits the equilibrium of every episode.
func (r Run) EachEquilibrium(w *Workspace, visit func(x []float64)) {
	r.track(w, func(_ int, x []float64, _ play.Tracking) { visit(x) })
}

// ViewOf is the view that a record reads.
func ViewOf(record lower.Record) View {
	viewer, _ := record.(interface{ view() View })
	return viewer.view()
}

func (v View) view() View { return v }
