package study

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/bestreply/bestreply/dsl"
	"github.com/bestreply/bestreply/runtime/internal/analysis"
	"github.com/bestreply/bestreply/runtime/internal/crew"
	"github.com/bestreply/bestreply/runtime/internal/game"
	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/lower"
	"github.com/bestreply/bestreply/runtime/internal/nash"
)

// Study is one game with the results computed so far.
type Study struct {
	Layout                                             *lower.Layout
	Episodes, Players, Size                            int
	Varies, Constrained, Coupled, Generalised, Numeric bool
	Tolerance                                          float64

	model *lower.Model
	reads lower.Reads
	lock  *sync.Mutex
	// quick serves for solving and playing, and may have knobs, which hold these values for this
	// study. Exact has none, as the analysis needs, and is compiled on demand.
	quick, exact *machine
	knobs        map[string]lower.Vector

	analysis              *analysis.Analysis
	convex, plainlyUnique *bool
	solved                map[int]*solution
	all                   *allEquilibria
	planned               *planned
	played                *played
}

// with runs work on the study's quick machine, and turns a failure of the game into an error.
func (s *Study) with(w *Workspace, work func(*machine)) {
	s.locked(w, func() {
		m := s.quick
		if m.lend(w); m.standing != s && s.knobs != nil {
			for name, values := range s.knobs {
				copy(m.Knobs[name].Values, values)
			}
			m.standing = s
			m.game.KnobsTurned()
		}
		work(m)
	})
}

// withExact is with for the machine without knobs.
func (s *Study) withExact(w *Workspace, work func(*machine)) {
	s.locked(w, func() {
		if s.exact == nil {
			s.exact = w.compile(s.model, nil, 0, 1)
		}
		s.exact.lend(w)
		work(s.exact)
	})
}

func (s *Study) locked(w *Workspace, work func()) {
	if !slices.Contains(w.holding, s.lock) {
		s.lock.Lock()
		w.holding = append(w.holding, s.lock)
		defer func() {
			w.holding = w.holding[:len(w.holding)-1]
			s.lock.Unlock()
		}()
	}
	w.explaining(s.model, func() *lower.Compiled { return s.quick.Compiled }, work)
}

// explaining runs work, and gives its failure in the script's own terms.
func (w *Workspace) explaining(model *lower.Model, compiled func() *lower.Compiled, work func()) {
	if err := crew.Catch(work); err != nil {
		crew.Fail(w.explain(model, compiled(), err))
	}
}

func (w *Workspace) explain(model *lower.Model, compiled *lower.Compiled, err error) error {
	var fault *game.Fault
	var notFound *nash.NotFound
	switch {
	case errors.As(err, new(*dsl.Error)):
		return err
	case errors.As(err, &fault):
		explained := w.Explain(model, compiled.Layout, fault, compiled.Varies())
		explained.Cause = fault
		return explained
	case errors.As(err, &notFound):
		return noEquilibrium(compiled, notFound)
	case errors.Is(err, graph.ErrTooLarge):
		cost := model.Structure().Groups[0].Cost
		return cost.Span().Errorf("the game is too large to compile: past the limit of %d terms, or of %d links between players", graph.MaxNodes, game.MaxLinks).
			Fix("A sum over all players is cheap when each term splits into a part in j and a part free of j. Otherwise sum over neighbours.")
	}
	return err
}

func noEquilibrium(compiled *lower.Compiled, failure *nash.NotFound) *dsl.Error {
	err, layout := dsl.Span{}.Errorf("no equilibrium was found, from %d starts", failure.Starts).Of(dsl.NoAnswer), compiled.Layout
	advice := "The game may have none in pure strategies, as happens when a cost is not convex or jumps. Try play to see what the players do."
	if err.Cause = failure; failure.Closest == nil {
		return err.Fix("%s", advice)
	}
	p := failure.Closest
	if compiled.Varies() {
		err.Message += fmt.Sprintf(", in episode %d", p.Episode)
	}
	gain, player := p.Gap()
	group, member := layout.Member(player)
	var moves []string
	for _, a := range group.Actions {
		moves = append(moves, a.Name+" = "+lower.Brief(layout.OfMember(a, p.Replies, member)))
	}
	return err.Fix("The closest profile is %s.\nThere %s gains %s by moving to %s.\n%s",
		lower.Point(layout, p.X, group, member), group.Who(member), lower.Brief(gain), strings.Join(moves, ", "), advice)
}

// noAnswer reports whether an error says that the game has no such result, as opposed to a
// mistake in the script or a stop.
func noAnswer(err error) bool {
	var fault *game.Fault
	return errors.As(err, new(*nash.NotFound)) || errors.As(err, &fault) && (fault.Trouble == game.Unbounded || fault.Trouble == game.Infeasible)
}

// Possibly runs work, and returns its error if that is the lack of an equilibrium.
func Possibly(work func()) error {
	err := crew.Catch(work)
	if err != nil && !noAnswer(err) {
		crew.Fail(err)
	}
	return err
}

// NeedHorizon fails for a game that uses t and does not say for how long.
func (v View) NeedHorizon() {
	if v.Varies && v.Model.Get(lower.HorizonKey) == nil {
		lower.Fail(dsl.Span{}.Errorf("the game uses t, so it needs a horizon").Fix("Say how many episodes there are, above this line: horizon 100"))
	}
}

// Negated is the payoffs for the given costs.
func Negated(costs []float64) []float64 {
	payoffs := make([]float64, len(costs))
	for k, cost := range costs {
		payoffs[k] = 0 - cost
	}
	return payoffs
}

func (v View) costsAt(w *Workspace, x []float64) (costs []float64) {
	v.with(w, func(m *machine) {
		costs = make([]float64, v.Players)
		m.game.At(v.Episode, x)
		m.game.Costs(costs, nil)
	})
	return costs
}

// lend has the machine run on a workspace's crew.
func (m *machine) lend(w *Workspace) {
	if m.game.Crew != w.Crew {
		m.game.Crew, m.game.Graph.Check = w.Crew, w.Crew.Check
	}
}
