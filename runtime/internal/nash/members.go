package nash

import (
	"cmp"
	"slices"

	"github.com/bestreply/bestreply/runtime/internal/game"
	"github.com/bestreply/bestreply/runtime/internal/search"
)

// steppedNumbers is how many actions and links between players one search may read in steps from member to member.
const steppedNumbers = 100_000_000

// A rounder descends in a large planner's game that has discrete actions. It solves the continuous relaxation,
// rounds the solution, and then steps from member to member.
type rounder struct {
	// Function is that of the relaxation.
	search.Function
	planner *Planner
	episode int
	domain  search.Domain

	point []float64
	value float64
	// relaxed is the last solution that was rounded, and left the budget of evaluations.
	relaxed []float64
	left    int
}

func (p *Planner) newRounder(relaxation search.Function, episode int, domain search.Domain) *rounder {
	left := steppedNumbers / (p.game.Size + p.game.Links())
	return &rounder{Function: relaxation, planner: p, episode: episode, domain: domain, left: left}
}

func (r *rounder) descend(point []float64) {
	r.point, r.value = point, r.Value(point)
	relaxed := slices.Clone(point)
	if game.Attempt(func() { r.Descend(relaxed) }) { // a cost need not be defined between members
		if r.relaxed != nil && r.domain.Distance(r.relaxed, relaxed) <= sameValley {
			return
		}
		r.relaxed = relaxed
		r.offer(r.settled(r.rounded(relaxed, 0, 0)))
		for _, bias := range [3]float64{-0.499, 0, 0.499} {
			r.offer(r.settled(r.rounded(relaxed, 1, bias)))
		}
	}
	for r.left > len(point) && r.stepAll() {
		r.offer(r.settled(slices.Clone(point)))
	}
}

// offer takes a trial that is better than the point, and gives its value.
func (r *rounder) offer(trial []float64) float64 {
	value := inf
	game.Attempt(func() { value = r.Value(trial) })
	r.left--
	if value < r.value {
		r.value = value
		copy(r.point, trial)
	}
	return value
}

// rounded moves each discrete action to a member. With a carry of 1 each makes up for those before it, so that
// like players do not all round one way. A bias of ∓1/2 keeps their total below or above what it was.
func (r *rounder) rounded(relaxed []float64, carry, bias float64) []float64 {
	x, owed := slices.Clone(relaxed), bias
	for k, side := range r.domain {
		down, up := side.Beside(x[k], -1), side.Beside(x[k], 1)
		if x[k] == side.Nearest(x[k]) {
			continue
		}
		share := (x[k]-down)/(up-down) + owed
		x[k], owed = down, carry*share
		if share > 0.5 {
			x[k], owed = up, carry*(share-1)
		}
	}
	return x
}

// settled moves the continuous actions to their best at the discrete ones.
func (r *rounder) settled(x []float64) []float64 {
	if d := r.planner.descender; !r.planner.original.Finite() {
		d.holding = true
		game.Attempt(func() { r.Descend(x) })
		d.holding = false
	}
	return x
}

// A memberStep moves one discrete action to a neighbouring member. Its loss of welfare ignores the constraints.
type memberStep struct {
	side     int
	to, loss float64
}

// steps lists those from the point, the best first.
func (r *rounder) steps() (all []memberStep) {
	x, welfare := slices.Clone(r.point), r.planner.Welfare(r.episode, r.point)
	for k, side := range r.domain {
		for _, direction := range [2]float64{-1, 1} {
			if x[k] = side.Beside(r.point[k], direction); side.Discrete() && x[k] != r.point[k] {
				game.Attempt(func() { all = append(all, memberStep{k, x[k], welfare - r.planner.Welfare(r.episode, x)}) })
				r.left--
			}
		}
		x[k] = r.point[k]
	}
	slices.SortStableFunc(all, func(a, b memberStep) int { return cmp.Compare(a.loss, b.loss) })
	return all
}

// stepAll takes each step that helps, and reports whether any did. One that breaks a constraint is tried together
// with each that costs less than it gains, which may make room for it.
func (r *rounder) stepAll() bool {
	if r.value == inf {
		return false
	}
	before, steps := r.value, r.steps()
	gaining, _ := slices.BinarySearchFunc(steps, 0.0, func(s memberStep, zero float64) int { return cmp.Compare(s.loss, zero) })
	partners := steps[gaining:]
	take := func(a, b memberStep) float64 {
		trial := slices.Clone(r.point)
		trial[a.side], trial[b.side] = a.to, b.to
		return r.offer(trial)
	}
	for _, step := range steps[:gaining] {
		if r.left <= 0 || take(step, step) < inf {
			continue
		}
		for k := 0; k < len(partners) && step.loss+partners[k].loss < 0 && r.left > 0; k++ {
			if was := r.value; take(step, partners[k]) < was {
				partners = slices.Delete(partners, k, k+1)
				break
			}
		}
	}
	return r.value < before
}
