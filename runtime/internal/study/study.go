package study

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/bestreply/bestreply/dsl"
	"github.com/bestreply/bestreply/runtime/internal/analysis"
	"github.com/bestreply/bestreply/runtime/internal/game"
	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/lower"
	"github.com/bestreply/bestreply/runtime/internal/nash"
	"github.com/bestreply/bestreply/runtime/internal/pool"
	"github.com/bestreply/bestreply/runtime/internal/stage"
)

// Study is one game, at one set of values. It never changes, so a kept result can reach it from any
// goroutine; each workspace computes on it with results of its own.
type Study struct {
	*game.Program
	Layout *lower.Layout
	// Seed stands in for the program's, which may serve several.
	Seed uint64

	model *lower.Model
	reads lower.Reads
	// quick serves for solving and playing, with these values of its runtime parameters.
	quick  *compilation
	params []float64
	// owner is the workspace that made the study, and the only one that may touch own.
	owner *Workspace
	own   results
}

// results is what one workspace has computed of a study.
type results struct {
	// exact has no runtime parameters, as the analysis needs. Both are made on demand.
	quick, exact *machine

	analysis      *analysis.Analysis
	plainlyUnique *bool
	solved        map[int]*solution
	listed        map[*nash.Point]*solution
	all           map[int]*nash.List
	planned       *planned
	played        *played
}

func (s *Study) results(w *Workspace) *results {
	if s.owner == w {
		return &s.own
	}
	if w.borrowed[s] == nil {
		w.borrowed[s] = new(results)
	}
	return w.borrowed[s]
}

// with runs work on the study's quick machine, and turns a failure of the game into an error.
func (s *Study) with(w *Workspace, work func(*machine, *results)) {
	r := s.results(w)
	if r.quick == nil && s.Staged() { // its later stages' memory is part of its program
		r.quick = w.compile(s.model, nil, nil, s.Reach, 1)
	} else if r.quick == nil {
		r.quick = w.newMachine(s.quick)
	}
	r.quick.game.SetParams(s.params)
	r.quick.game.Seed = s.Seed
	w.explaining(s.model, r.quick.Compiled, func() { work(r.quick, r) })
}

// withExact is with for a machine without runtime parameters.
func (s *Study) withExact(w *Workspace, work func(*machine, *results)) {
	if s.params == nil {
		s.with(w, work)
		return
	}
	r := s.results(w)
	if r.exact == nil {
		r.exact = w.compile(s.model, nil, nil, 0, 1)
	}
	w.explaining(s.model, r.exact.Compiled, func() { work(r.exact, r) })
}

// explaining runs work, and gives its failure in the script's own terms.
func (w *Workspace) explaining(model *lower.Model, compiled *lower.Compiled, work func()) {
	if err := pool.Catch(work); err != nil {
		pool.Fail(w.explain(model, compiled, nil, err))
	}
}

// explainingOn is explaining for a machine that may stand at some states.
func (w *Workspace) explainingOn(model *lower.Model, m *machine, work func()) {
	if err := pool.Catch(work); err != nil {
		pool.Fail(w.explain(model, m.Compiled, m.state(), err))
	}
}

func (m *machine) state() []float64 {
	if m.Dynamics == nil {
		return nil
	}
	return m.Dynamics.StateIn(nil, m.game.Inputs.Params)
}

func (w *Workspace) explain(model *lower.Model, compiled *lower.Compiled, state []float64, err error) error {
	var fault *game.Fault
	var notFound *nash.NotFound
	var later *stage.Failure

	switch {
	case errors.As(err, new(*dsl.Error)):
		return err
	case errors.As(err, &later):
		explained := w.ExplainStage(model, compiled, later, state)
		explained.Cause = later
		return explained
	case errors.As(err, &fault):
		if compiled.Stages != nil && !fault.Whole {
			fault = compiled.Stages.First.WholeFault(fault, compiled.Stages.Whole.Start())
		}

		explained := w.Explain(model, compiled.Layout, fault, state, compiled.Varies)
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
	err := dsl.Span{}.Errorf("no equilibrium was found, from %d starts", failure.Starts).Of(dsl.NoAnswer)
	layout := compiled.Layout
	if compiled.Stages != nil {
		layout = layout.FirstStage()
	}
	advice := "The game may have none in pure strategies, as happens when a cost is not convex or jumps. Try play to see what the players do."
	if failure.Proved {
		err.Message = "there is no equilibrium in pure strategies, which is proved"
		advice = "That happens when a cost is not convex or jumps, or a box is open. Try play to see what the players do."
	}
	if slices.ContainsFunc(layout.Actions(), lower.ActionLayout.Discrete) {
		advice = "That speaks of pure strategies only. For mixed ones, make each action a vector of probabilities."
	}
	err.Cause = failure

	if failure.Closest == nil {
		return err.Fix("%s", advice)
	}
	p := failure.Closest
	if compiled.Varies {
		err.Message += fmt.Sprintf(", in episode %d", p.Episode)
	}
	gain, player := p.Gain()
	group, member := layout.Member(player)
	var moves []string
	for _, a := range group.Actions {
		moves = append(moves, a.Name+" = "+lower.Brief(layout.OfMember(a, p.Replies, member)))
	}
	reason := fmt.Sprintf("gains %s by moving to %s", lower.Brief(gain), strings.Join(moves, ", "))
	if player == p.Doubts.Open {
		reason = "has no best reply: the cost is lowest just below or just above a jump, near " + strings.Join(moves, ", ")
	}
	return err.Fix("The closest profile has %s.\nThere %s %s.\n%s", lower.Point(layout, p.X, group, member), group.Who(member), reason, advice)
}

// noAnswer reports whether an error says that the game has no such result, as opposed to a
// mistake in the script or a stop.
func noAnswer(err error) bool {
	var fault *game.Fault
	return errors.As(err, new(*nash.NotFound)) || errors.As(err, &fault) && (fault.Trouble == game.Unbounded || fault.Trouble == game.Infeasible)
}

// Possibly runs work, and returns its error if that is the lack of an equilibrium.
func Possibly(work func()) error {
	err := pool.Catch(work)
	if err != nil && !noAnswer(err) {
		pool.Fail(err)
	}
	return err
}

// Driven reports whether a cost, bound or constraint reads a state.
func (s *Study) Driven() bool { return s.quick.Driven }

// NeedHorizon fails for a game that uses t and does not say for how long.
func (v View) NeedHorizon() {
	if v.Varies() && v.Model.Get(lower.HorizonKey) == nil {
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
	v.briefly(w, func(m *machine, _ *results) {
		costs = make([]float64, v.Players)
		m.whole().Costs(game.At(v.Episode, x), costs, nil)
	})
	return costs
}
