package study

import (
	"math"

	"github.com/bestreply/bestreply/dsl"
	"github.com/bestreply/bestreply/runtime/internal/argmin"
	"github.com/bestreply/bestreply/runtime/internal/lower"
	"github.com/bestreply/bestreply/runtime/internal/play"
)

// shortRun is the longest run whose tracking series are kept without being asked for.
const shortRun = 1 << 16

func (r Run) track(w *Workspace, visit func(play.Frame, play.Tracking)) {
	r.using(w, func(m *machine, p *played) {
		var known *play.Path
		if !m.game.ReadsParams() && m.ranges != nil {
			known = &m.path
		}
		p.tracking = new(p.Track(m.equilibria(), func() []float64 { return r.first().solution(w).own.X }, known, visit))
	})
}

func (r Run) trackedSeries(w *Workspace) (tracked [3]lower.Vector) {
	r.checkSeries(1)
	r.using(w, func(_ *machine, p *played) {
		if p.tracked == nil {
			for k := range tracked {
				tracked[k] = make(lower.Vector, p.Episodes)
			}
			r.track(w, func(f play.Frame, soFar play.Tracking) {
				k := f.Episode - 1
				tracked[0][k], tracked[1][k], tracked[2][k] = soFar.Distance, soFar.Error, soFar.Variation
			})
			p.tracked = new(tracked)
		}
		tracked = *p.tracked
	})
	return tracked
}

// Tracking is the tracking error and the equilibrium variation.
func (r Run) Tracking(w *Workspace) (tracking play.Tracking) {
	r.using(w, func(_ *machine, p *played) {
		if p.tracking == nil && r.Episodes <= shortRun && w.batch == nil {
			r.trackedSeries(w)
		} else if p.tracking == nil {
			r.track(w, nil)
		}
		tracking = *p.tracking
	})
	return tracking
}

func (r Run) withHindsight(w *Workspace, use func(*play.Hindsight)) {
	r.using(w, func(m *machine, p *played) {
		if play.FixedSets(m.game) {
			if p.hindsight == nil {
				p.hindsight = p.Hindsight()
			}
			use(p.hindsight)
		}
	})
}

// StaticRegret is by player, or nil where the feasible sets move.
func (r Run) StaticRegret(w *Workspace) (regret []float64) {
	r.withHindsight(w, func(h *play.Hindsight) { regret = r.quick.byPlayer(h.Regret) })
	return regret
}

// FunctionVariation is by player, or nil where the feasible sets move.
func (r Run) FunctionVariation(w *Workspace) (variation []float64) {
	r.using(w, func(m *machine, p *played) {
		if p.variation == nil {
			totals := make([]float64, r.Players)
			if r.Driven() || !play.FixedSets(m.game) || !p.FunctionVariation(func(player, _ int, change float64) { totals[r.Player(player)] += change }) {
				totals = nil
			}
			p.variation = &totals
		}
		variation = *p.variation
	})
	return variation
}

// Cheap reports which of the more expensive measures take no more than a moment.
func (r Run) Cheap(w *Workspace) (tracking, static, variation bool) {
	r.using(w, func(m *machine, p *played) {
		work := float64(p.Episodes) * float64(r.Size)
		if m.shaped.Worst() == argmin.Unknown || r.Constrained() || r.Numeric {
			work *= 20
		}
		if r.Staged() {
			work *= 200
		}
		tracking = p.tracking != nil || work <= 2e6 || !m.game.Varies() && work <= 1e8
		if dim := float64(r.Size) / float64(r.Players); !m.game.Smooth() {
			work *= dim * dim
		}
		static = p.hindsight != nil || work <= 4e5
		variation = p.variation != nil || !r.Varies() || p.Episodes*r.Players <= 1e5 && r.Size <= 20*r.Players && !r.Staged()
	})
	return tracking, static, variation
}

// series is run.series.
type series struct{ Run }

func (series) Kind() string { return "run.series" }

var seriesFields = []field[series]{
	{name: "tracking_error", get: func(w *Workspace, s series) lower.Value { return s.trackedSeries(w)[1] }},
	{name: "equilibrium_variation", get: func(w *Workspace, s series) lower.Value { return s.trackedSeries(w)[2] }},
	{name: "dynamic_regret", get: func(w *Workspace, s series) lower.Value {
		return s.byEpisode(func(add func(int, []float64)) {
			s.using(w, func(_ *machine, p *played) { p.RunningRegret(s.amongAll(add)) })
		})
	}},
	{name: "static_regret", get: func(w *Workspace, s series) (rows lower.Value) {
		s.withHindsight(w, func(h *play.Hindsight) {
			rows = s.byEpisode(func(add func(int, []float64)) { h.Running(s.amongAll(add)) })
		})
		return rows
	}},
	{name: "function_variation", get: func(w *Workspace, s series) lower.Value { return s.variationSeries(w) }},
}

func (s series) Field(env *lower.Env, at dsl.Span, name string) lower.Value {
	return readField(env, at, name, s, s.View, seriesFields, nil)
}

func (s series) amongAll(add func(int, []float64)) func(int, []float64) {
	return func(episode int, values []float64) { add(episode, s.quick.byPlayer(values)) }
}

func (s series) variationSeries(w *Workspace) (rows lower.Value) {
	s.checkSeries(s.Players)
	s.using(w, func(m *machine, p *played) {
		changes := make([]float64, p.Episodes*s.Players)
		if s.Driven() || !play.FixedSets(m.game) || !p.FunctionVariation(func(player, episode int, change float64) { changes[(episode-1)*s.Players+s.Player(player)] = change }) {
			return
		}
		for k := s.Players; k < len(changes); k++ {
			changes[k] += changes[k-s.Players]
		}
		rows = s.byEpisode(func(add func(int, []float64)) {
			for k := range p.Episodes {
				add(k+1, changes[k*s.Players:][:s.Players])
			}
		})
	})
	return rows
}

// Bounds is run.bounds: what the paper's theorems promise of this run.
type Bounds struct{ Run }

// Kind implements lower.Record.
func (Bounds) Kind() string { return "run.bounds" }

var boundFields = []field[Bounds]{
	{name: "distance", get: func(w *Workspace, b Bounds) lower.Value {
		if b.Distance(w, 1) == nil {
			return nil
		}
		b.checkSeries(1)
		bounds := make(lower.Vector, b.Basics(w).Episodes)
		rho := b.Paper(w).Rho
		opening := *b.Distance(w, 1)
		for k := range bounds {
			bounds[k] = opening * math.Pow(rho, float64(k))
		}
		return bounds
	}},
	{name: "tracking_error", get: func(w *Workspace, b Bounds) lower.Value { return Optional(b.TrackingError(w)) }},
	{name: "dynamic_regret", get: func(w *Workspace, b Bounds) lower.Value { return vector(b.DynamicRegret(w)) }},
	{name: "static_regret", get: func(w *Workspace, b Bounds) lower.Value { return vector(b.StaticRegret(w)) }},
}

// Field implements lower.Record.
func (b Bounds) Field(env *lower.Env, at dsl.Span, name string) lower.Value {
	return readField(env, at, name, b, b.View, boundFields, nil)
}

// Apply reports whether the theorems' assumptions hold.
func (b Bounds) Apply(w *Workspace) (apply bool) {
	b.with(w, func(m *machine, _ *results) { apply = play.FixedSets(m.game) })
	return apply && b.Tested(w) && b.Paper(w).Condition()
}

// Distance is Proposition 1's bound in an episode, or nil.
func (b Bounds) Distance(w *Workspace, episode int) *float64 {
	if b.Varies() || !b.Apply(w) {
		return nil
	}
	return new(b.Tracking(w).Opening * math.Pow(b.Paper(w).Rho, float64(episode-1)))
}

// TrackingError is Theorem 1's bound, or nil.
func (b Bounds) TrackingError(w *Workspace) *float64 {
	if !b.Apply(w) {
		return nil
	}
	tracking, room := b.Tracking(w), 1-b.Paper(w).Rho
	return new(tracking.Opening*tracking.Opening/room + tracking.Variation/(room*room))
}

// regret is the telescoped costs plus L0·(1+ρ) times a bound on the sum of distances.
func (b Bounds) regret(w *Workspace, distances float64) (bounds []float64) {
	b.using(w, func(_ *machine, p *played) { bounds = p.Ends() })

	for player := range bounds {
		if distances > 0 {
			bounds[player] += b.L0(w) * (1 + b.Paper(w).Rho) * distances
		}
	}
	return b.quick.byPlayer(bounds)
}

// StaticRegret is Proposition 2's bound by player, or nil.
func (b Bounds) StaticRegret(w *Workspace) []float64 {
	if b.Varies() || !b.Apply(w) {
		return nil
	}
	return b.regret(w, b.Tracking(w).Opening/(1-b.Paper(w).Rho))
}

// DynamicRegret is Theorem 2's bound by player, or nil.
func (b Bounds) DynamicRegret(w *Workspace) []float64 {
	if !b.Apply(w) || b.FunctionVariation(w) == nil {
		return nil
	}
	bounds := b.regret(w, math.Sqrt(float64(b.Episodes)**b.TrackingError(w)))
	for player, variation := range b.FunctionVariation(w) {
		bounds[player] += variation
	}
	return bounds
}
