package runtime

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/bestreply/bestreply/runtime/internal/lower"
	"github.com/bestreply/bestreply/runtime/internal/play"
	"github.com/bestreply/bestreply/runtime/internal/study"
)

// The values of Run.Outcome.
const (
	// OutcomeConverged says that play stands still at an equilibrium.
	OutcomeConverged = play.Converged
	// OutcomeStalled says that play stands still where a player can gain.
	OutcomeStalled = play.Stalled
	// OutcomeCycle says that play repeats, every Run.Period episodes.
	OutcomeCycle = play.Cycle
	// OutcomeDiverged says that actions grew without limit.
	OutcomeDiverged = play.Diverged
	// OutcomeUnsettled says that play was still moving at the horizon.
	OutcomeUnsettled = play.Unsettled
	// OutcomeTimeVarying is for a game that changes with t or with its states.
	OutcomeTimeVarying = play.TimeVarying
)

// Run is the play of a game to its horizon. Per-player fields follow Game's order.
type Run struct {
	// Final is the last episode's profile, and Next the answer to it.
	Final Profile `json:"final"`
	Next  Profile `json:"next"`
	// Outcome is one of the Outcome constants.
	Outcome string `json:"outcome"`
	// Basis is BasisProved where every best reply was proved global, and otherwise BasisEstimated.
	Basis string `json:"basis"`
	// Period is nil unless play cycles.
	Period *int `json:"period"`
	// Played is the number of episodes: the horizon, unless play diverged.
	Played int `json:"episodes"`
	// Violation is the largest breach of a constraint.
	Violation     float64   `json:"violation"`
	DynamicRegret []float64 `json:"dynamic_regret"`

	// These are nil until Measure, and where they do not apply.
	TrackingError        *float64  `json:"tracking_error"`
	EquilibriumVariation *float64  `json:"equilibrium_variation"`
	Distance             *float64  `json:"final_distance"`
	StaticRegret         []float64 `json:"static_regret"`
	FunctionVariation    []float64 `json:"function_variation"`
	Bounds               Bounds    `json:"bounds"`
	// Omitted names the measures that the play command left out as too expensive.
	Omitted []string `json:"omitted,omitempty"`

	Game *Game `json:"-"`
	// Untracked says why there is no equilibrium to track, if that is so.
	Untracked string `json:"-"`
	// Settled is the episode from which converged play stood still.
	Settled int `json:"-"`
	// Gainer is the player who gains by moving from stalled play.
	Gainer int `json:"-"`
	// Unproved is the first player whose reply was only searched, and Open the first whose reply was the
	// last number before a jump, or −1.
	Unproved, Open int `json:"-"`
	// Step is the last step's length, and Rate the factor by which steps were changing, or 0.
	Step, Rate float64 `json:"-"`
	// Noisy says that a rule follows draws.
	Noisy bool `json:"-"`
	// Advice is as in Analysis, for best response that did not settle.
	Advice string `json:"-"`

	session *Session
	record  study.Run
}

// Bounds holds what the theorems promise of a run's measures, and nil where they do not apply.
type Bounds struct {
	Distance      *float64  `json:"final_distance"`
	TrackingError *float64  `json:"tracking_error"`
	DynamicRegret []float64 `json:"dynamic_regret"`
	StaticRegret  []float64 `json:"static_regret"`
}

func (s *Session) run(record study.Run) *Run {
	regret, doubts := record.Regret(s.workspace)
	basics := record.Basics(s.workspace)
	final, next := record.Ends(s.workspace)
	r := &Run{
		Final: frameOf(record.Layout, final), Next: frameOf(record.Layout, next), Outcome: basics.Kind, Played: basics.Episodes,
		Violation: basics.Violation, DynamicRegret: slices.Clone(regret), Game: gameOf(record.View),
		Basis: study.Basis(doubts.Unproved < 0), Gainer: record.Player(basics.Gainer), Unproved: doubts.Unproved, Open: doubts.Open,
		Settled: basics.Settled, Step: basics.Step, Rate: basics.Rate, Noisy: basics.Noisy, session: s, record: record,
	}
	if basics.Period > 0 {
		r.Period = new(basics.Period)
	}
	return r
}

// Measure takes all the remaining measures and bounds, however long that takes. Should a measure
// exceed its bound, which means that an estimate was wrong, it says so in an error.
func (r *Run) Measure(ctx context.Context) error {
	measured := *r
	warnings, err := ask(ctx, r.session, func() []string { return measured.measure(true) })
	if err != nil {
		return err
	}
	*r = measured
	if warnings == nil {
		return nil
	}
	return &Error{Message: warnings[0]}
}

// measure takes the cheap measures, or all of them, and the bounds on those that it took.
func (r *Run) measure(all bool) (warnings []string) {
	w, record := r.session.workspace, r.record
	tracking, static, variation := record.Cheap(w)
	r.Omitted = nil
	if all || tracking {
		err := study.Possibly(func() {
			tracked := record.Tracking(w)
			r.TrackingError = &tracked.Error
			r.EquilibriumVariation = &tracked.Variation
			r.Distance = &tracked.Distance
		})
		var failure *Error
		if errors.As(err, &failure) {
			r.Untracked = failure.Message
		}
	} else {
		r.Omitted = append(r.Omitted, "tracking_error", "equilibrium_variation")
	}
	if all || static {
		r.StaticRegret = slices.Clone(record.StaticRegret(w))
	} else {
		r.Omitted = append(r.Omitted, "static_regret")
	}
	if all || variation {
		r.FunctionVariation = slices.Clone(record.FunctionVariation(w))
	} else {
		r.Omitted = append(r.Omitted, "function_variation")
	}
	if r.Outcome != play.Converged && r.Outcome != play.TimeVarying && record.BestResponse() && !r.Game.Coupled && r.Untracked == "" {
		if r.Outcome != play.Unsettled || r.Rate > 0.98 {
			r.Advice = r.session.advice(record.View)
		}
	}
	if r.TrackingError == nil {
		return nil
	}
	bounds := study.Bounds{Run: record}
	r.Bounds = Bounds{Distance: bounds.Distance(w, r.Played), TrackingError: bounds.TrackingError(w), StaticRegret: bounds.StaticRegret(w)}
	if r.FunctionVariation != nil {
		r.Bounds.DynamicRegret = bounds.DynamicRegret(w)
	}
	return r.exceeded()
}

// exceeded describes each measure that is above its bound.
func (r *Run) exceeded() (warnings []string) {
	size, slack := 1.0, max(r.record.Tolerance, 1e-9)
	if r.record.Numeric {
		slack = max(slack, 1e-6)
	}
	for _, action := range r.Final {
		if !action.State {
			size = math.Hypot(size, floats.Norm(action.Values, 2))
		}
	}
	check := func(name string, measured, bounds []float64, scale float64) {
		for k := range min(len(measured), len(bounds)) {
			if measured[k] > bounds[k]+10*slack*(math.Abs(bounds[k])+scale) {
				warnings = append(warnings, fmt.Sprintf(
					"WARNING: the %s is %g, above its bound of %g. An estimate of m, L or L0 is wrong, or the engine is: do not trust this analysis.",
					name, measured[k], bounds[k]))
				return
			}
		}
	}
	if r.Bounds.Distance != nil {
		check("final distance", []float64{*r.Distance}, []float64{*r.Bounds.Distance}, size)
	}
	if r.Bounds.TrackingError != nil {
		check("tracking error", []float64{*r.TrackingError}, []float64{*r.Bounds.TrackingError}, size)
	}
	check("dynamic regret", r.DynamicRegret, r.Bounds.DynamicRegret, size)
	check("static regret", r.StaticRegret, r.Bounds.StaticRegret, size)
	return warnings
}

// Episode is one episode of a run. Its slices are overwritten by the next.
type Episode struct {
	// T counts from 1.
	T       int
	Actions Profile
	Costs   []float64
}

// Episodes goes through the run, from memory or by playing again, in constant memory. The loop's
// body must not use the session. An error ends the sequence.
func (r *Run) Episodes(ctx context.Context) iter.Seq2[Episode, error] {
	session, record := r.session, r.record
	return stream(ctx, session, record.Size, func(visit func(Episode) bool) {
		var actions Profile
		record.EachWithCosts(session.workspace, func(f lower.Frame, costs []float64) bool {
			if actions == nil {
				actions = frameOf(record.Layout, f)
			} else {
				actions.fill(f)
			}
			return visit(Episode{f.Episode, actions, costs})
		})
	})
}
