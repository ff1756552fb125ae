package nash

import (
	"math"

	"github.com/bestreply/bestreply/runtime/internal/argmin"
	"github.com/bestreply/bestreply/runtime/internal/game"
	"github.com/bestreply/bestreply/runtime/internal/kernel"
)

// contraction is the memory of contract: the current point, and the last round's replies and moves.
type contraction struct {
	x, replies, moves []float64
	failures          int
}

// contract seeks a fixed point of the replies in a large smooth game, where a round of them costs
// a small part of a Newton step. Anderson's mixing of the last two rounds cancels the slowest
// mode. It gives up as soon as progress is slow, and moves start only on success.
func (s *Solver) contract(start []float64) bool {
	gm, c := s.game, &s.contraction
	large := gm.Size*(gm.Size/gm.Players) > cheapNewton
	tame := gm.Worst() <= argmin.Smooth && !gm.Singular && !gm.Stiff && !gm.Numeric
	if !large || !tame || c.failures >= mostFailedContractions {
		return false
	}
	if c.x == nil {
		c.x = kernel.Floats(gm.Size)
		c.replies = kernel.Floats(gm.Size)
		c.moves = kernel.Floats(gm.Size)
	}
	copy(c.x, start)
	allowed := inf
	for round := 0; s.reply(c.x, nil); round++ {
		apart, weight := c.compare(s.judge.Replies, s.box)
		if apart <= s.newton.tolerance()/100 {
			copy(start, s.judge.Replies)
			c.failures = 0
			return true
		}
		moved := length(c.moves)
		if !(moved < allowed) {
			break
		}
		allowed = slowestContraction * min(allowed, 2*moved)
		if round == 0 {
			weight = 0
		}
		c.mix(s.judge.Replies, weight, s.box.Lo, s.box.Hi)
	}
	c.failures++
	return false
}

// compare gives how far the replies lie from x, as Box.Distance does, and the weight on the last round
// that makes the mixed move shortest.
func (c *contraction) compare(replies []float64, box game.Box) (apart, weight float64) {
	var along, squares float64
	for k, x := range c.x {
		move := replies[k] - x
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

func (c *contraction) mix(replies []float64, weight float64, lo, hi []float64) {
	for k, reply := range replies {
		x := reply + weight*(c.replies[k]-reply)
		if x < lo[k] {
			x = lo[k]
		} else if x > hi[k] {
			x = hi[k]
		}
		c.x[k], c.replies[k] = x, reply
	}
}
