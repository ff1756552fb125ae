package game

import (
	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/kernel"
)

// signals are the values that depend only on t. Lanes are episodes, so a run of episodes is
// computed at once when play reaches it.
type signals struct {
	nodes []graph.Node
	slots []int

	program     *kernel.Function
	values      []float64 // its outputs
	stride      int
	first, size int // the episodes that program holds
	turns       int
}

func (s *signals) compile(gm *Game, plan *kernel.Plan) {
	if len(s.nodes) == 0 {
		return
	}
	stride := 8
	if gm.Varies() && gm.deps&graph.OnKnob == 0 && len(s.nodes) < 4096 {
		stride = min(max(512/len(s.nodes), 16), 256) &^ 15
	}
	isa := gm.Backend.For(float64(gm.Episodes) / 4 * graph.Truth(stride > 8))
	s.program = kernel.NewFastFunction(gm.Graph, []graph.Node{gm.Graph.Episode()}, s.nodes, stride, plan.Ranges, isa)
	s.values, s.stride = s.program.Outputs(), stride
}

func (s *signals) read(gm *Game, uniform []float64) {
	lane := gm.episode - s.first
	if uint(lane) >= uint(s.size) || s.turns != gm.turns {
		s.compute(gm)
		lane = 0
	}
	for _, slot := range s.slots {
		uniform[slot] = s.values[lane]
		lane += s.stride
	}
}

// compute looks ahead only when play has just walked off the end of the last run of episodes.
func (s *signals) compute(gm *Game) {
	size := 1
	if gm.episode == s.first+s.size && s.turns == gm.turns && s.stride > 8 {
		size = max(1, min(s.stride, gm.Reach-gm.episode+1))
	}
	s.size = 0
	numberPlayers(s.program.In(0)[:size], nil, gm.episode-1)
	s.program.Run(size)
	s.first, s.size, s.turns = gm.episode, size, gm.turns
}
