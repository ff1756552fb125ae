package nash

import "github.com/bestreply/bestreply/runtime/internal/game"

// A forecast guesses the next episode's active set. That is the last one or, where a plan moves on by a
// period in each episode, the last one shifted. It takes whichever would have done better last time.
type forecast struct {
	// successors is as in game.Lifted.
	successors []int
	// last and sides are −1 or +1 for an unknown on its lower or upper bound, and else 0.
	last, sides []int8
	shifting    bool
}

func newForecast(successors []int) forecast {
	return forecast{successors: successors, last: make([]int8, len(successors)), sides: make([]int8, len(successors))}
}

// guess gives the active set of z itself, unless that starts an episode after one that was solved.
func (f *forecast) guess(z []float64, box game.Box, onward bool) []int8 {
	for k, v := range z {
		switch {
		case onward && f.shifting:
			f.sides[k] = f.last[f.successors[k]]
		case onward:
			f.sides[k] = f.last[k]
		case v == box.Lo[k]:
			f.sides[k] = -1
		case v == box.Hi[k]:
			f.sides[k] = 1
		default:
			f.sides[k] = 0
		}
	}
	return f.sides
}

// learn takes in a solution.
func (f *forecast) learn(z []float64, box game.Box, onward bool) {
	lead := 0
	for k, side := range f.guess(z, box, false) {
		if side == f.last[f.successors[k]] {
			lead++
		}
		if side == f.last[k] {
			lead--
		}
	}
	f.shifting = onward && lead > 0
	copy(f.last, f.sides)
}
