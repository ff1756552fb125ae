package nash

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/bestreply/bestreply/runtime/internal/argmin"
	"github.com/bestreply/bestreply/runtime/internal/kernel"
	"github.com/bestreply/bestreply/runtime/internal/proof"
)

// List is the equilibria of an episode.
type List struct {
	Found []*Point
	// Complete says that there is proved to be no other. Otherwise they were found from so many starts.
	Complete bool
	Starts   int
}

func nearestTo(x []float64) func(a, b *Point) int {
	return func(a, b *Point) int { return cmp.Compare(floats.Distance(a.X, x, 2), floats.Distance(b.X, x, 2)) }
}

// enumerate has the judge branch over the profiles of a small game.
func (s *Solver) enumerate() (found []*Point, complete bool) {
	if s.game.Finite() {
		return s.tabulate()
	}
	if s.game.Size > proof.MostEnumerated || s.game.Discrete() || s.game.Staged {
		return nil, false
	}
	list := s.judge.Enumerate(s.episode, s.lift().Evaluator)
	complete = list.Complete && !s.game.Outgrown(s.episode) // the judge goes only so many units out
	for _, z := range list.Points {
		x := z[:s.game.Size]
		if slices.ContainsFunc(found, func(p *Point) bool { return slices.Equal(p.X, x) }) {
			continue
		}
		if !s.accept(x) { // only a deviation that is proved better rules it out
			complete = complete && (s.judge.Obstacle != nil || s.judge.Gap(s.at(x), nil).Better != nil)
			continue
		}
		p := s.accepted
		if s.game.Constrained() {
			p.Multipliers = s.lifted.Multipliers(z)
		} else {
			s.finish(x)
		}
		found = append(found, p)
	}
	return found, complete
}

// A collector gathers equilibria from many starts.
type collector struct {
	*Solver
	found []*Point
	// tried holds the stationary points already judged, and lastFind the work as of the last find.
	tried    [][]float64
	lastFind int64
	// patience is how much work may go by without a find.
	patience  int64
	fruitless int
}

func (c *collector) same(a, b []float64) bool {
	for k, x := range a {
		if math.Abs(x-b[k]) > sameEquilibrium*c.box.Size(k, x) || c.box.Side(k).Discrete() && x != b[k] {
			return false
		}
	}
	return true
}

func (c *collector) keep(x []float64) {
	if !slices.ContainsFunc(c.found, func(p *Point) bool { return c.same(p.X, x) }) {
		c.found = append(c.found, c.finish(x))
		c.lastFind, c.fruitless = c.searched(), 0
	}
}

// judgeOnce asks about a stationary point, unless it has before.
func (c *collector) judgeOnce(x []float64) {
	if slices.ContainsFunc(c.tried, func(known []float64) bool { return c.same(known, x) }) {
		return
	}
	c.tried = append(c.tried, x)
	if c.accept(x) {
		c.keep(x)
	}
}

// All gives the distinct equilibria. Where the judge cannot list them all, it adds those that many
// starts lead to: Newton's method is drawn to unstable equilibria as much as to stable ones. Its error
// is that of constraints that cannot be met.
func (s *Solver) All(episode int) (List, error) {
	s.aim(episode)
	c, gm := &collector{Solver: s}, s.game
	found, complete := s.enumerate()
	if complete && (found != nil || !gm.Constrained() || gm.Finite()) {
		return List{Found: found, Complete: true}, nil
	}
	x := kernel.Floats(gm.Size)
	starts := min(max(listStarts*fewCoordinates/gm.Size, 4), listStarts)
	if gm.Staged { // each start solves the later stages thousands of times
		starts = stagedStarts
	}
	c.found = found
	c.lastFind, c.patience = c.searched(), searchWork/8
	for k := 0; k < starts && (c.found != nil || !s.hopeless()); k++ {
		if c.found != nil {
			s.obstacle = nil
		}
		gm.Pool.Report("searching for equilibria", k, starts)
		if k == 0 {
			copy(x, gm.Start())
			gm.Project(episode, x)
		} else {
			s.scatter(x, k)
		}
		c.tryFrom(x, k, starts)
		if k == cornersAfter && c.tryCorners() {
			c.patience /= 16
		}
	}
	if c.found == nil && s.hopeless() {
		return List{}, s.obstacle
	}
	if c.found == nil && s.pinpoint(x) {
		c.keep(x)
	}
	return List{Found: c.found, Complete: complete && c.found == nil, Starts: starts}, nil
}

func (c *collector) refine(from []float64, solve func(x []float64) bool) {
	if x := slices.Clone(from); solve(x) {
		c.judgeOnce(x)
	}
}

func (c *collector) tryFrom(x []float64, k, starts int) {
	gm := c.game
	if gm.Discrete() && !gm.Finite() {
		c.refine(x, func(x []float64) bool {
			c.solveContinuous(x)
			return true
		})
	} else if !gm.Constrained() && !gm.Discrete() {
		c.refine(x, c.newton.finish)
		if gm.Worst() == argmin.Unknown && k%2 == 0 {
			c.refine(x, func(x []float64) bool { return c.newton.solveOnFace(x, k%4 == 0) })
		}
	}
	// Once global replies have long found nothing new, the whole table of methods stops, and then replies alone.
	spent := c.searched() - c.lastFind
	plain, rough := !gm.Constrained() && !gm.Discrete(), gm.Worst() >= argmin.Kinked
	due := !plain || k%(1+starts/20) == 0 || rough && gm.Size <= 4 && k%4 == 0
	if due && spent < c.patience && (!gm.Constrained() || c.fruitless < 10*mostFruitless) {
		if gm.Constrained() {
			c.fruitless++
		}
		if c.attempt(x, k == 0) {
			c.keep(x)
		}
	} else if plain && rough && !gm.Staged && (spent < 2*c.patience || c.fruitless < mostFruitless) {
		c.fruitless++
		c.tryReplies(x)
	}
}

// tryReplies leads into the wells that are global. Rivals who replied at once might keep entering together.
func (c *collector) tryReplies(x []float64) {
	arrived := c.iterate(x, false, (*Solver).replyApart)
	if !arrived && !c.game.Smooth() {
		arrived = c.fixedPoint(x, false)
	}
	if arrived && c.accept(x) {
		c.keep(x)
		return
	}
	c.refine(x, func(x []float64) bool { return c.newton.solveOnFace(x, false) })
}

// tryCorners solves the game of each set of coordinates with the rest at their lowest, from where an
// equilibrium has the others: with fixed costs or increasing returns, who stays out is what differs.
// It reports whether that suits the game.
func (c *collector) tryCorners() bool {
	gm := c.game
	plain := !gm.Constrained() && !gm.Discrete() && !gm.Staged
	if !plain || gm.Worst() != argmin.Unknown || gm.Size > mostCorners || slices.Contains(c.box.Lo, -inf) {
		return false
	}
	active := make([]float64, gm.Size)
	for _, p := range c.found {
		for k, x := range p.X {
			active[k] = max(active[k], x-c.box.Lo[k])
		}
	}
	for k, away := range active {
		active[k] = min(c.box.Lo[k]+cmp.Or(away, floats.Max(active), c.box.Units[k]/2), c.box.Hi[k])
	}
	for set := range 1 << gm.Size {
		gm.Pool.Check()
		x := slices.Clone(active)
		for k := range x {
			if set>>k&1 == 0 {
				x[k] = c.box.Lo[k]
			}
		}
		c.refine(x, func(x []float64) bool { return c.newton.solveOnFace(x, false) })
	}
	return true
}
