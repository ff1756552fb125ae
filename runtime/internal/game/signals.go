package game

import (
	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/kernel"
)

// signalCode computes the values that depend only on t and the runtime parameters. Lanes are
// episodes, so a run of episodes is computed at once when play reaches it.
type signalCode struct {
	nodes []graph.Node
	slots []int
	code  *kernel.Code
}

// compile is told whether the runtime parameters stand still, so that looking ahead can pay.
func (s *signalCode) compile(c *Compiler, ranges graph.Ranges, ahead bool) {
	if len(s.nodes) == 0 {
		return
	}
	stride := 8
	if ahead && len(s.nodes) < 4096 {
		stride = min(max(512/len(s.nodes), 16), 256) &^ 15
	}
	target := c.Backend.For(float64(c.Episodes) / 4 * graph.Truth(stride > 8))
	s.code = kernel.CompileFor(target, c.Graph, []graph.Node{c.Graph.Episode()}, s.nodes, stride, ranges)
}

// signals is an evaluator's values of a signalCode.
type signals struct {
	slots    []int
	function *kernel.Function
	values   []float64 // its outputs
	stride   int
	// The function holds size episodes from first, for one version of the runtime parameters.
	first, size, version int
}

func (s *signalCode) bind(e *Evaluator) signals {
	if s.code == nil {
		return signals{}
	}
	f := s.code.Bind(e.Inputs)
	return signals{slots: s.slots, function: f, values: f.Outputs(), stride: f.Stride}
}

func (s *signals) read(now moment, reach int, uniform []float64) {
	lane := now.episode - s.first
	if uint(lane) >= uint(s.size) || s.version != now.version {
		s.compute(now, reach)
		lane = 0
	}
	for _, slot := range s.slots {
		uniform[slot] = s.values[lane]
		lane += s.stride
	}
}

// compute looks ahead only when play has just walked off the end of the last run of episodes.
func (s *signals) compute(now moment, reach int) {
	size := 1
	if now.episode == s.first+s.size && s.version == now.version && s.stride > 8 {
		size = max(1, min(s.stride, reach-now.episode+1))
	}
	s.size = 0
	kernel.Count(s.function.In(0)[:size], float64(now.episode))
	s.function.Run(size)
	s.first, s.size, s.version = now.episode, size, now.version
}
