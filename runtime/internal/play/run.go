package play

import (
	"math"
	"slices"

	"github.com/bestreply/bestreply/runtime/internal/game"
	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/kernel"
	"github.com/bestreply/bestreply/runtime/internal/proof"
	"github.com/bestreply/bestreply/runtime/internal/reply"
)

// Numbers of history that a run keeps: from the start, and once it has had to be replayed.
const (
	keptAtFirst  = 1 << 17
	keptOnReplay = 1 << 23
)

// Run is the play of a game to its horizon.
type Run struct {
	// Episodes is the number played: the horizon, unless play diverged.
	Episodes           int
	First, Final, Next []float64
	// Regret is each player's dynamic regret.
	Regret []float64
	// Violation is the largest breach of a constraint.
	Violation float64
	Outcome
	// Doubts is what is not sure of the best replies along the way.
	Doubts reply.Doubts

	game    *reply.Game
	stepper *Stepper
	// last is the episode whose game stands for the one after the horizon.
	last    int
	history []float64
}

// Play runs a rule from the game's start.
func Play(gm *reply.Game, rule Rule) *Run {
	r := &Run{game: gm, stepper: NewStepper(gm, rule), Episodes: gm.Episodes, First: gm.Start(), Regret: make([]float64, gm.Players)}
	clear(r.Regret) // a fresh page that is read first faults twice
	gm.Admit(1, r.First)
	gm.Best().Doubts()

	r.last = lastEpisode(gm, r.First)
	watch, constrained := newWatcher(gm.Evaluator, r.First, gm.Episodes), gm.Constrained()
	r.Final, r.Next = r.play(keptAtFirst, r.Regret, func(episode int, x, next []float64) bool {
		if constrained {
			r.Violation = max(r.Violation, gm.Breach(game.At(episode, x), true).Amount)
		}
		if !watch.see(episode, x, next) {
			r.Episodes = episode
		}
		return r.Episodes > episode
	})
	r.Outcome, r.Doubts = watch.outcome(), gm.Best().Doubts()
	if r.Kind == Converged {
		r.Gainer = proof.NewJudge(gm).Stalled(game.At(r.Episodes, r.Final))
		if r.Gainer >= 0 {
			r.Kind = Stalled
		}
	}

	return r
}

// lastEpisode is T+1, or T where the data ends there.
func lastEpisode(gm *reply.Game, start []float64) int {
	if !gm.Varies() {
		return gm.Episodes + 1
	}
	undefined := slices.ContainsFunc(gm.Cohorts, func(c *game.Formulas) bool {
		return slices.ContainsFunc(append([]graph.Node{c.Cost}, c.Excess...), func(n graph.Node) bool { return !c.Ranges(n).Finite() })
	})
	defined := game.Attempt(func() {
		if gm.BoxMoves() {
			gm.Bounds(gm.Episodes + 1)
		}
		if undefined {
			x := slices.Clone(start)
			gm.Project(gm.Episodes+1, x)
			gm.Costs(game.At(gm.Episodes+1, x), make([]float64, gm.Players), nil)
		}
	})
	if !defined {
		return gm.Episodes
	}
	return gm.Episodes + 1
}

// play calls visit after each episode, until it returns false, and gives the last two profiles.
// It keeps the history if that fits the budget.
func (r *Run) play(budget int, regret []float64, visit func(episode int, x, next []float64) bool) (final, next []float64) {
	gm := r.game
	x, next := kernel.Floats(gm.Size), kernel.Floats(gm.Size)
	copy(x, r.First)
	var history []float64
	if (r.Episodes+1)*gm.Size <= budget {
		history = append(make([]float64, 0, (r.Episodes+1)*gm.Size), x...)
	}
	r.stepper.Restart()
	if gm.Singular && regret != nil {
		r.chargeInfiniteStart(x, regret)
	}
	moves, every := gm.BoxMoves() || gm.Constrained(), max(2000/gm.Size, 1)
	for episode, quiet := 1, 0; ; episode++ {
		quiet--
		if quiet <= 0 {
			gm.Pool.Report("playing", episode-1, r.Episodes)
			quiet = every
		}
		r.stepper.Step(episode, x, next, regret)
		if moves {
			r.admit(episode+1, next)
		}
		if history != nil {
			history = append(history, next...)
		}
		if !visit(episode, x, next) {
			if episode == r.Episodes {
				r.history = history
			}
			return x, next
		}
		x, next = next, x
	}
}

// admit fits a reply to the next episode, whose constraints matter only if it is played.
func (r *Run) admit(episode int, x []float64) {
	if episode <= r.game.Episodes {
		r.game.Admit(episode, x)
	} else {
		game.Attempt(func() { r.game.Admit(r.last, x) })
	}
}

// chargeInfiniteStart sees what the approach from inside hides: a start that costs infinity.
func (r *Run) chargeInfiniteStart(x, regret []float64) {
	lo, hi := r.game.Bounds(1)
	onBoundary := false
	for k, v := range x {
		onBoundary = onBoundary || v == lo[k] || v == hi[k]
	}
	if !onBoundary {
		return
	}
	played, best, replies := make([]float64, len(regret)), make([]float64, len(regret)), kernel.Floats(len(x))
	at := game.At(1, x)
	r.game.Costs(at, played, nil)
	if slices.Contains(played, inf) {
		r.game.Best().Reply(at, replies, nil, nil)
		r.game.Costs(at, best, replies)
		for player, cost := range played {
			if cost == inf && best[player] < inf {
				regret[player] = inf
			}
		}
	}
}

var inf = math.Inf(1)

// Each visits the episodes' profiles, from memory or by playing again, until visit returns false.
// The visitor may use the game, and must not keep or change x.
func (r *Run) Each(visit func(episode int, x []float64) bool) {
	if r.history == nil {
		r.play(keptOnReplay, nil, func(episode int, x, _ []float64) bool { return visit(episode, x) && episode < r.Episodes })
		return
	}
	for episode := 1; episode <= r.Episodes && visit(episode, r.history[(episode-1)*r.game.Size:][:r.game.Size]); episode++ {
		if episode&63 == 0 || r.game.Size > 100 {
			r.game.Pool.Report("measuring", episode, r.Episodes)
		}
	}
}

// NextEpisode is the episode whose game Next belongs to.
func (r *Run) NextEpisode() int { return min(r.Episodes+1, r.last) }

// Costs is Each with the players' costs.
func (r *Run) Costs(visit func(episode int, x, costs []float64) bool) {
	costs := make([]float64, r.game.Players)
	r.Each(func(episode int, x []float64) bool {
		r.game.Costs(game.At(episode, x), costs, nil)
		return visit(episode, x, costs)
	})
}

// RunningRegret visits the dynamic regret up to each episode.
func (r *Run) RunningRegret(visit func(episode int, regret []float64)) {
	regret := make([]float64, r.game.Players)
	r.play(keptOnReplay, regret, func(episode int, _, _ []float64) bool {
		visit(episode, regret)
		return episode < r.Episodes
	})
}
