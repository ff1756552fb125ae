package nash

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/bestreply/bestreply/runtime/internal/argmin"
	"github.com/bestreply/bestreply/runtime/internal/game"
	"github.com/bestreply/bestreply/runtime/internal/kernel"
)

// contraction is the memory of accelerate: the current point, and the last round's image and moves.
type contraction struct {
	x, image, moves []float64
	failures        int
}

// contract seeks a fixed point of the replies in a large smooth game, where a round of them costs
// a small part of a Newton step.
func (s *Solver) contract(start []float64) bool {
	gm := s.game
	large := gm.Size*(gm.Size/gm.Players) > cheapNewton
	tame := gm.Worst() <= argmin.Smooth && !gm.Singular && !gm.Stiff && !gm.Numeric
	if !large || !tame {
		return false
	}
	return s.accelerate(start, 0, func(x []float64) []float64 {
		if !s.reply(x, nil) {
			return nil
		}
		return s.judge.Replies
	})
}

// jacobi is the Jacobi–Newton method, which needs no Jacobian. It serves a smooth game where that is large.
func (s *Solver) jacobi(start []float64) bool {
	gm := s.game
	if gm.Constrained() || gm.Singular || gm.Numeric || gm.Staged || !gm.DenselyCoupled() || !gm.Smooth() {
		return false
	}
	next := kernel.Floats(gm.Size)
	return s.accelerate(start, jacobiPatience, func(x []float64) []float64 {
		gm.JacobiStep(s.at(x), next)
		return next
	})
}

// accelerate iterates a map, with Anderson's mixing of the last two rounds to cancel the slowest mode. After
// so many rounds of patience it gives up as soon as progress is slow. It moves start only on success.
func (s *Solver) accelerate(start []float64, patience int, mapping func(x []float64) []float64) bool {
	c := &s.contraction
	if c.failures >= mostFailedContractions {
		return false
	}
	if c.x == nil {
		c.x = kernel.Floats(len(start))
		c.image = kernel.Floats(len(start))
		c.moves = kernel.Floats(len(start))
	}
	copy(c.x, start)
	allowed, last := inf, 0.0
	for round := 0; ; round++ {
		image := mapping(c.x)
		if image == nil || floats.HasNaN(image) {
			break
		}
		apart, weight := c.compare(image, s.box)
		if apart <= s.newton.tolerance()/100 {
			copy(start, image)
			c.failures = 0
			return true
		}
		moved := length(c.moves)
		if !(moved < allowed) {
			break
		}
		if round >= patience {
			allowed = slowestContraction * min(allowed, 2*moved)
		}
		if moved >= mixedContraction*last {
			weight = 0
		}
		last = moved
		c.mix(image, weight, s.box.Lo, s.box.Hi)
	}
	c.failures++
	return false
}

// compare gives how far the image lies from x, as Box.Distance does, and the weight on the last round
// that makes the mixed move shortest.
func (c *contraction) compare(image []float64, box game.Box) (apart, weight float64) {
	var along, squares float64
	for k, x := range c.x {
		move := image[k] - x
		change := move - c.moves[k]
		c.moves[k] = move
		along += move * change
		squares += change * change
		if size := box.Fine(k, x); math.Abs(move) > apart*size {
			apart = math.Abs(move) / size
		}
	}
	return apart, along / (squares + argmin.Tiny)
}

func (c *contraction) mix(image []float64, weight float64, lo, hi []float64) {
	for k, mapped := range image {
		x := mapped + weight*(c.image[k]-mapped)
		if x < lo[k] {
			x = lo[k]
		} else if x > hi[k] {
			x = hi[k]
		}
		c.x[k], c.image[k] = x, mapped
	}
}
