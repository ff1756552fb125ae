package study

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/bestreply/bestreply/dsl"
	"github.com/bestreply/bestreply/runtime/internal/lower"
	"github.com/bestreply/bestreply/runtime/internal/play"
	"github.com/bestreply/bestreply/runtime/internal/reply"
)

// Run is the result "run".
type Run struct{ View }

// played is a run under one rule, with the measures taken so far.
type played struct {
	*play.Run
	reads lower.Reads
	// stepping is the machine that plays, and measured the one in which the run is measured.
	stepping, measured *machine

	tracking  *play.Tracking
	tracked   *[3]lower.Vector // by episode: distance, tracking error, variation
	hindsight *play.Hindsight
	variation *[]float64
}

// Kind implements lower.Record.
func (Run) Kind() string { return "run" }

// using plays if need be, and calls use with the machine in which the run is measured.
func (r Run) using(w *Workspace, use func(*machine, *played)) { r.playing(w, false, use) }

// playing is using for one who will want the regret, if asked, which spares playing twice.
func (r Run) playing(w *Workspace, regret bool, use func(*machine, *played)) {
	r.NeedHorizon()
	r.with(w, func(m *machine, known *results) {
		p := known.played
		if p == nil || !p.reads.Hold(r.Model) {
			p = r.play(w, m, regret)
			r.confirmEnds(w, p)
			known.played = p
		}
		w.explainingOn(r.Model, p.stepping, func() {
			if regret {
				p.Regret()
			}
			w.doubt(p.stepping, p.Doubts.Unproved)
			use(p.measured, p)
		})
	})
}

func (r Run) confirmEnds(w *Workspace, p *played) {
	if w.skimming && r.results(w).quick.confirmed {
		return
	}
	var later [][]float64
	for _, f := range [2]play.Frame{p.Final, p.First} {
		p.Load(f)
		if !r.Driven() {
			f.State = nil
		}
		w.explainingOn(r.Model, p.stepping, func() {
			frame := p.frame(f)
			p.measured.confirm(w, r.Model, frame, later...)
			later = append(later, frame.X)
		})
	}
	r.results(w).quick.confirmed = true
}

func (p *played) frame(f play.Frame) lower.Frame {
	return lower.Frame{Point: p.measured.wholeProfile(f.Point), States: p.stepping.Layout.States, State: f.State}
}

// Basics is the run with its cheap measures. Only its plain fields may be used.
func (r Run) Basics(w *Workspace) (basics *play.Run) {
	r.using(w, func(_ *machine, p *played) { basics = p.Watched() })
	return basics
}

// Regret is each player's dynamic regret, and Doubts what is not sure of the best replies behind it.
func (r Run) Regret(w *Workspace) (regret []float64, doubts reply.Doubts) {
	r.playing(w, true, func(_ *machine, p *played) { regret, doubts = p.stepping.byPlayer(p.Regret()), p.Doubts })
	doubts.Unproved, doubts.Open = r.Player(doubts.Unproved), r.Player(doubts.Open)
	if r.Sampled || r.Staged() {
		doubts.Unproved = r.Player(0)
	}
	return regret, doubts
}

// Ends gives the last episode, and the one after.
func (r Run) Ends(w *Workspace) (final, next lower.Frame) {
	r.using(w, func(_ *machine, p *played) {
		p.Load(p.Final)
		final = p.frame(p.Final)
		p.Load(p.Next)
		next = p.frame(p.Next)
	})
	return final, next
}

// Each visits every episode, until visit returns false.
func (r Run) Each(w *Workspace, visit func(lower.Frame) bool) {
	r.using(w, func(_ *machine, p *played) { p.Each(func(f play.Frame) bool { return visit(p.frame(f)) }) })
}

// EachWithCosts is Each with the players' costs.
func (r Run) EachWithCosts(w *Workspace, visit func(f lower.Frame, costs []float64) bool) {
	costs := make([]float64, r.Players)
	r.using(w, func(m *machine, p *played) {
		p.Each(func(f play.Frame) bool {
			frame := p.frame(f)
			m.whole().Costs(frame.Point, costs, nil)
			return visit(frame, costs)
		})
	})
}

// checkSeries refuses a series that would be too long to hold.
func (r Run) checkSeries(width int) {
	if float64(r.Episodes)*float64(width) > lower.MaxElements {
		lower.Fail(dsl.Span{}.Errorf("a series of %d episodes by %d numbers is past the limit of %d", r.Episodes, width, lower.MaxElements).
			Fix("Read run.final and the totals, or stream every episode to a file: save run to \"run.csv\""))
	}
}

// readEach collects frames and only then reads them, since a formula may ask for more results.
func (r Run) readEach(w *Workspace, read lower.Reading, each func(visit func(lower.Frame))) lower.Value {
	r.checkSeries(r.Size) // before the run is played
	f, _ := r.Ends(w)
	width := r.Size + len(f.State)
	r.checkSeries(width)
	rows := make([]float64, 0, f.Episode*width)
	each(func(f lower.Frame) { rows = append(append(rows, f.X...), f.State...) })
	values := make([]lower.Value, len(rows)/width)
	for k := range values {
		f.Episode, f.X = k+1, rows[k*width:][:r.Size:r.Size]
		if f.State != nil {
			f.State = rows[k*width+r.Size : (k+1)*width]
		}
		values[k] = read(f)
	}
	return lower.NewList(values)
}

func (r Run) series(w *Workspace, read lower.Reading) lower.Value {
	return r.readEach(w, read, func(visit func(lower.Frame)) {
		r.Each(w, func(f lower.Frame) bool {
			visit(f)
			return true
		})
	})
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
		final, _ := r.Ends(w)
		return profile{Run{View{r.Study, r.Model, final.Episode}}, "run.final", final}
	}},
	{name: "next", get: func(w *Workspace, r Run) lower.Value {
		_, next := r.Ends(w)
		return profile{Run{View{r.Study, r.Model, next.Episode}}, "run.next", next}
	}},
	{name: "outcome", get: func(w *Workspace, r Run) lower.Value { return r.Basics(w).Kind }},
	{name: "basis", yields: true, get: func(w *Workspace, r Run) lower.Value {
		_, doubts := r.Regret(w)
		return Basis(doubts.Unproved < 0)
	}},
	{name: "multipliers", yields: true, get: func(_ *Workspace, r Run) lower.Value { return prices{r} }},
	{name: "period", get: func(w *Workspace, r Run) lower.Value {
		if period := r.Basics(w).Period; period > 0 {
			return float64(period)
		}
		return nil
	}},
	{name: "violation", get: func(w *Workspace, r Run) lower.Value { return r.Basics(w).Violation }},
	{name: "costs", get: func(w *Workspace, r Run) lower.Value { return r.costSeries(w, false).List() }},
	{name: "payoffs", get: func(w *Workspace, r Run) lower.Value { return r.costSeries(w, true).List() }},
	{name: "distance", get: func(w *Workspace, r Run) lower.Value { return r.trackedSeries(w)[0] }},
	{name: "equilibria", get: func(_ *Workspace, r Run) lower.Value { return movingEquilibria{r} }},
	{name: "tracking_error", get: func(w *Workspace, r Run) lower.Value { return r.Tracking(w).Error }},
	{name: "equilibrium_variation", get: func(w *Workspace, r Run) lower.Value { return r.Tracking(w).Variation }},
	{name: "dynamic_regret", get: func(w *Workspace, r Run) lower.Value {
		regret, _ := r.Regret(w)
		return vector(regret)
	}},
	{name: "static_regret", get: func(w *Workspace, r Run) lower.Value { return vector(r.StaticRegret(w)) }},
	{name: "function_variation", get: func(w *Workspace, r Run) lower.Value { return vector(r.FunctionVariation(w)) }},
	{name: "series", get: func(_ *Workspace, r Run) lower.Value { return series{r} }},
	{name: "bounds", get: func(_ *Workspace, r Run) lower.Value { return Bounds{r} }},
}

// Field implements lower.Record.
func (r Run) Field(env *lower.Env, at dsl.Span, name string) lower.Value {
	return readField(env, at, name, r, r.View, runFields, func(read lower.Reading) lower.Value {
		if table := r.columns(workspaceOf(env), name); table != nil {
			return table.List()
		}
		return r.series(workspaceOf(env), read)
	})
}

// Table implements lower.Tabular.
func (r Run) Table(env *lower.Env, of lower.Record, name string) *lower.Table {
	switch d := r.Model.Get(name); {
	case of.Kind() != r.Kind():
		return nil
	case d == nil && (name == "costs" || name == "payoffs"):
		return r.costSeries(workspaceOf(env), name == "payoffs")
	case d == nil || slices.ContainsFunc(runFields, func(f field[Run]) bool { return f.name == name }):
		return nil
	}
	return r.columns(workspaceOf(env), name)
}

// columns is the series of an action or a state that play itself holds as one number or a plain list, or nil.
func (r Run) columns(w *Workspace, name string) (table *lower.Table) {
	if d := r.Model.Get(name); r.Staged() || !d.IsRead() || d.Kind == lower.Formula {
		return nil
	}
	r.checkSeries(r.Size) // before the run is played
	r.using(w, func(_ *machine, p *played) {
		if first, width, ok := r.Layout.Columns(name, p.stepping.Layout.States); ok {
			r.checkSeries(r.Size + len(p.First.State))
			table = &lower.Table{Numbers: p.Columns(first, max(width, 1)), Width: width}
		}
	})
	if table != nil && floats.HasNaN(table.Numbers) {
		return nil
	}
	return table
}

func (r Run) costSeries(w *Workspace, negated bool) *lower.Table {
	r.checkSeries(r.Players)
	table := &lower.Table{Width: r.Players}
	r.using(w, func(_ *machine, p *played) { table.Numbers = p.Costs() })
	if table.Numbers == nil {
		r.EachWithCosts(w, func(_ lower.Frame, costs []float64) bool {
			table.Numbers = append(table.Numbers, costs...)
			return true
		})
	}
	if negated {
		table.Numbers = Negated(table.Numbers)
	}
	return table
}

// profile is run.final or run.next.
type profile struct {
	Run
	kind  string
	frame lower.Frame
}

func (p profile) Kind() string { return p.kind }

var profileFields = []field[profile]{
	{name: "costs", get: func(w *Workspace, p profile) lower.Value { return vector(p.costs(w)) }},
	{name: "payoffs", get: func(w *Workspace, p profile) lower.Value { return vector(Negated(p.costs(w))) }},
}

func (p profile) costs(w *Workspace) []float64 {
	costs := make([]float64, p.Players)
	p.using(w, func(m *machine, run *played) {
		run.Load(play.Frame{Point: p.frame.Point, State: p.frame.State})
		m.whole().Costs(p.frame.Point, costs, nil)
	})
	return costs
}

// prices is run.multipliers.
type prices struct{ Run }

func (prices) Kind() string { return "run.multipliers" }

func (p prices) names() (names []string) {
	for _, d := range p.Model.Structure().Shared {
		names = append(names, d.Name)
	}
	return names
}

func (p prices) Field(env *lower.Env, at dsl.Span, name string) lower.Value {
	w := workspaceOf(env)
	if !slices.Contains(p.names(), name) {
		lower.Fail(at.Errorf("%s is no shared constraint", name).Fix("%s", lower.Among(name, "A run has the multipliers of", p.names())))
	}
	final, _ := p.Ends(w)
	held, _ := final.Held(lower.PricePrefix + name)
	if held == nil && p.Staged() {
		lower.Fail(at.Errorf("this play has no multipliers of %s", name).
			Fix("The rules primal_dual and equilibrium keep those of the first stage alone. Read equilibrium.multipliers.%s.", name))
	}
	if held == nil {
		lower.Fail(at.Errorf("play under this rule has no multipliers").Fix("Write rule primal_dual(0.1) or rule equilibrium, or read equilibrium.multipliers.%s.", name))
	}
	constraint := p.Layout.Constraints[slices.IndexFunc(p.Layout.Constraints, func(c lower.ConstraintLayout) bool { return c.Name == name })]
	return p.series(w, func(f lower.Frame) lower.Value {
		_, numbers := f.Held(lower.PricePrefix + name)
		return constraint.Multipliers(0, numbers)
	})
}

func (p profile) Field(env *lower.Env, at dsl.Span, name string) lower.Value {
	return readField(env, at, name, p, p.View, profileFields, func(read lower.Reading) lower.Value { return read(p.frame) })
}

// movingEquilibria is run.equilibria.
type movingEquilibria struct{ Run }

func (movingEquilibria) Kind() string { return "run.equilibria" }

func (e movingEquilibria) Field(env *lower.Env, at dsl.Span, name string) lower.Value {
	return readField(env, at, name, e, e.View, nil, func(read lower.Reading) lower.Value {
		return e.readEach(workspaceOf(env), read, func(visit func(lower.Frame)) { e.EachEquilibrium(workspaceOf(env), visit) })
	})
}

// EachEquilibrium visits the equilibrium of every episode.
func (r Run) EachEquilibrium(w *Workspace, visit func(lower.Frame)) {
	r.using(w, func(_ *machine, p *played) {
		r.track(w, func(f play.Frame, _ play.Tracking) { visit(p.frame(f)) })
	})
}

// ViewOf is the view that a record reads.
func ViewOf(record lower.Record) View {
	viewer, _ := record.(interface{ view() View })
	return viewer.view()
}

func (v View) view() View { return v }
