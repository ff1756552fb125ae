package game

import (
	"slices"

	"github.com/bestreply/bestreply/runtime/internal/pool"
	"github.com/bestreply/bestreply/runtime/internal/threshold"
)

// Point is an episode and a profile in its box. No call keeps X once it has returned.
type Point struct {
	Episode int
	X       []float64
}

// At makes a Point.
func At(episode int, x []float64) Point { return Point{episode, x} }

// Evaluator is one goroutine's memory for a Program. That goroutine leads its pool.
type Evaluator struct {
	// Compiler makes the code that no other evaluator shares.
	*Compiler
	Pool *pool.Pool
	// Seed stands in for the program's, so that another needs no compiling.
	Seed uint64

	// version counts the changes to the runtime parameters.
	version int
	episode int
	moving  movingBox
	growth  growth
	sums    []sums // by aggregate
	// aims holds the positions of the roaming ports, which are those of aimedAt.
	aims     map[*port]*aim
	aimedAt  moment
	totaler  totaler
	symbolic Symbolic

	prober                               *prober
	breaches                             *breachMeter
	priceTests                           *Outputs
	costs, varying, field, jacobi, spots *Outputs
	fieldTo                              []float64
	storeField                           func(l *Lanes, first int)
}

// A moment tells apart the values of expressions of t and the runtime parameters.
type moment struct{ episode, version int }

// NewEvaluator starts with the typical values of the runtime parameters.
func (p *Program) NewEvaluator(leader *pool.Pool) *Evaluator {
	e := &Evaluator{Compiler: p.newCompiler(p.graph.Clone(), leader), Pool: leader, Seed: p.Seed}
	leader.Reserve(1, len(p.params))
	e.Inputs.Params = slices.Clone(p.params)
	e.sums = make([]sums, len(p.aggregates))
	for _, roaming := range p.roaming {
		if e.aims == nil {
			e.aims = map[*port]*aim{}
		}
		e.aims[roaming] = e.newAim(roaming)
	}
	return e
}

// Spec is the program's, at the evaluator's seed.
func (e *Evaluator) Spec() Spec {
	spec := e.Program.Spec()
	spec.Seed = e.Seed
	return spec
}

// SetParams copies in the values of the runtime parameters.
func (e *Evaluator) SetParams(params []float64) {
	if !slices.Equal(e.Inputs.Params, params) {
		copy(e.Inputs.Params, params)
		e.version++
	}
}

// ParamsChanged says that Inputs.Params has been written to.
func (e *Evaluator) ParamsChanged() { e.version++ }

// Params appends the values of the runtime parameters.
func (e *Evaluator) Params(to []float64) []float64 { return append(to, e.Inputs.Params...) }

// enter works out all that passes share at a point: the roaming ports, and the aggregates.
func (e *Evaluator) enter(at Point) {
	e.episode, e.Inputs.Profile = at.Episode, at.X
	if e.BoxTurns() {
		e.Bounds(at.Episode) // an empty interval is a fault, whatever is evaluated
	}
	if now := (moment{at.Episode, e.version}); e.aims != nil && e.aimedAt != now {
		for _, a := range e.aims {
			a.point(at.Episode)
		}
		e.aimedAt = now
	}
	if len(e.sums) > 0 && !e.totaler.idle {
		e.total()
	}
}

// leave lets go of the caller's profile.
func (e *Evaluator) leave() { e.Inputs.Profile = nil }

// mostOnOneThread is the work in a round up to which sharing it does not pay.
var mostOnOneThread = threshold.New("work on one thread", 300_000, 0)

// eachBlock shares the blocks among the pool, unless a round is too short to repay that.
// Size is about the number of operations for a player.
func (e *Evaluator) eachBlock(size int, work func(worker, block int)) {
	if e.Players*size+20*e.links >= mostOnOneThread.Get() {
		e.Pool.Each(len(e.blocks), work)
		return
	}
	for block := range e.blocks {
		work(0, block)
	}
}
