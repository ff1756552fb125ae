package nash

import (
	"cmp"
	"math"
	"slices"

	"github.com/bestreply/bestreply/runtime/internal/game"
	"github.com/bestreply/bestreply/runtime/internal/search"
)

const (
	// steppedNumbers is how many actions and links between players one search may read in its steps.
	steppedNumbers = 100_000_000
	// steppedCells is the grid on which a continuous action looks for another valley.
	steppedCells = 12
	// mostFruitlessSteps is how many steps are followed by a descent in vain.
	mostFruitlessSteps = 4
)

// A stepper searches a large planner's game where slopes do not suffice: it moves one action at a time, or two.
type stepper struct {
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

func (p *Planner) newStepper(relaxation search.Function, episode int, domain search.Domain) *stepper {
	left := steppedNumbers / (p.game.Size + p.game.Links())
	return &stepper{Function: relaxation, planner: p, episode: episode, domain: domain, left: left}
}

// descend solves the continuous relaxation of a discrete game, rounds the solution, and improves it.
func (s *stepper) descend(point []float64) {
	s.point, s.value = point, s.Value(point)
	relaxed := slices.Clone(point)
	if game.Attempt(func() { s.Descend(relaxed) }) { // a cost need not be defined between members
		if s.relaxed != nil && s.domain.Distance(s.relaxed, relaxed) <= sameValley {
			return
		}
		s.relaxed = relaxed
		s.offer(s.settled(s.rounded(relaxed, 0, 0)))
		for _, bias := range [3]float64{-0.499, 0, 0.499} {
			s.offer(s.settled(s.rounded(relaxed, 1, bias)))
		}
	}
	s.improve(point)
}

// improve takes steps from a point while they help.
func (s *stepper) improve(point []float64) {
	s.point, s.value = point, s.Value(point)
	s.offer(s.settled(slices.Clone(point)))
	for before := inf; s.value+sumRounding*math.Abs(s.value) < before && s.left > len(point); {
		before = s.value
		steps := s.steps()
		s.takeGaining(steps)
		switch {
		case s.value < before:
			s.offer(s.settled(slices.Clone(point)))
		case s.planner.original.Finite():
			s.takePairs(steps)
		default:
			s.takeSettled(steps)
		}
	}
}

// offer takes a trial that is better than the point, and gives its value.
func (s *stepper) offer(trial []float64) float64 {
	value := inf
	game.Attempt(func() { value = s.Value(trial) })
	s.left--
	if value < s.value {
		s.value = value
		copy(s.point, trial)
	}
	return value
}

// rounded moves each discrete action to a member. With a carry of 1 each makes up for those before it, so that
// like players do not all round one way. A bias of ∓1/2 keeps their total below or above what it was.
func (s *stepper) rounded(relaxed []float64, carry, bias float64) []float64 {
	x, owed := slices.Clone(relaxed), bias
	for k, side := range s.domain {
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
func (s *stepper) settled(x []float64) []float64 {
	if d := s.planner.descender; !s.planner.original.Finite() {
		d.holding = true
		game.Attempt(func() { s.Descend(x) })
		d.holding = false
	}
	return x
}

// A move moves one action to a neighbouring member, or to another valley. Its loss of welfare ignores the constraints.
type move struct {
	side     int
	to, loss float64
}

// steps lists those from the point, the best first.
func (s *stepper) steps() (all []move) {
	x, welfare := slices.Clone(s.point), s.planner.Welfare(s.episode, s.point)
	for k, side := range s.domain {
		from := s.point[k]
		line := []float64{side.Beside(from, -1), from, side.Beside(from, 1)}
		if !side.Discrete() {
			line = append(side.Grid(from, steppedCells), from)
			slices.Sort(line)
		}
		here, losses := slices.Index(line, from), make([]float64, len(line))
		for n, to := range line {
			if x[k] = to; to != from {
				losses[n] = inf
				game.Attempt(func() { losses[n] = welfare - s.planner.Welfare(s.episode, x) })
				s.left--
			}
		}
		x[k] = from
		for n, to := range line {
			downhill := losses[n] < losses[n+cmp.Compare(here, n)]
			if to != from && losses[n] < inf && (side.Discrete() || downhill) {
				all = append(all, move{k, to, losses[n]})
			}
		}
	}
	slices.SortStableFunc(all, func(a, b move) int { return cmp.Compare(a.loss, b.loss) })
	return all
}

// after is the point after some steps.
func (s *stepper) after(steps ...move) []float64 {
	x := slices.Clone(s.point)
	for _, step := range steps {
		x[step.side] = step.to
	}
	return x
}

// takeGaining takes each step that helps. One that breaks a constraint is tried together with each that costs
// less than it gains, which may make room for it.
func (s *stepper) takeGaining(steps []move) {
	gaining, _ := slices.BinarySearchFunc(steps, 0.0, func(m move, zero float64) int { return cmp.Compare(m.loss, zero) })
	partners := slices.Clone(steps[gaining:])
	for _, step := range steps[:gaining] {
		if s.left <= 0 || s.offer(s.after(step)) < inf {
			continue
		}
		for k := 0; k < len(partners) && step.loss+partners[k].loss < 0 && s.left > 0; k++ {
			if was := s.value; s.offer(s.after(step, partners[k])) < was {
				partners = slices.Delete(partners, k, k+1)
				break
			}
		}
	}
}

// takePairs tries all pairs of steps, if the budget allows. Two may help where each alone hurts, as at a quorum.
func (s *stepper) takePairs(steps []move) {
	if len(steps)*len(steps)/2 > s.left {
		return
	}
	for k, step := range steps {
		for _, other := range steps[:k] {
			s.offer(s.after(step, other))
		}
	}
}

// takeSettled tries the cheapest steps, which may help once the continuous actions have followed.
func (s *stepper) takeSettled(steps []move) {
	for k, fruitless := 0, 0; k < len(steps) && fruitless < mostFruitlessSteps && s.left > 0; k++ {
		s.left -= slowDescent
		if was := s.value; !(s.offer(s.settled(s.after(steps[k]))) < was-sumRounding*math.Abs(was)) {
			fruitless++
		}
	}
}
