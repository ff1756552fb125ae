package tape

//go:generate go run ./generate

import (
	"math"
	"slices"

	"github.com/bestreply/bestreply/runtime/internal/graph"
)

// mostWidth is the most lanes that run together, so that the registers stay in the first-level cache.
const mostWidth = 64

// Run implements Runner, with one dispatch per instruction for many lanes.
func (p *Program) Run(m *Memory, lanes int) (flag bool) {
	if need := p.registers * p.width; len(m.Scratch) < need {
		m.Scratch = make([]float64, need)
	}
	spaces := [8][]float64{Frame: m.Frame, Data: m.Data, Uniform: m.Uniform, constants: p.constants, registers: m.Scratch}
	for {
		now := min(lanes, p.width)
		p.runLanes(&spaces, m.Inputs, now)
		flag = flag || p.flag != nil && slices.Contains(p.flag.row(&spaces, now), 1)
		lanes -= now
		if lanes == 0 {
			return flag
		}
		spaces[Frame], spaces[Data] = spaces[Frame][now:], spaces[Data][min(now, len(spaces[Data])):]
	}
}

func (o operand) row(spaces *[8][]float64, lanes int) []float64 {
	return spaces[o.space&7][o.offset:][:lanes]
}

// runCalling runs an instruction that has no loop of its own.
func (p *Program) runCalling(in *instruction, to []float64, spaces *[8][]float64, inputs *graph.Inputs) {
	switch in.op {
	case broadcast:
		value := spaces[Uniform][in.a.offset]
		for l := range to {
			to[l] = value
		}
	case graph.Call:
		p.calls[in.extra].run(to, spaces)
	case graph.Lookup:
		values := p.tables[in.extra].Values(inputs)
		for l, index := range in.a.row(spaces, len(to)) {
			to[l] = values[graph.Position(index, len(values))]
		}
	default:
		in.op.EvaluateLanes(to, in.a.row(spaces, len(to)), in.b.row(spaces, len(to)))
	}
}

func (c *hostCall) run(to []float64, spaces *[8][]float64) {
	args := make([]float64, len(c.args))
	for l := range to {
		for k, arg := range c.args {
			args[k] = spaces[arg.space][int(arg.offset)+l]
		}
		to[l] = c.function.Apply(args)
	}
}

func bits(x float64) uint64 { return math.Float64bits(x) }

// pick selects through the bits: a condition that varies by lane would defeat branch prediction.
func pick(holds bool, a, b float64) float64 {
	chosen, other := bits(b), bits(a)
	if holds {
		chosen = other
	}
	return math.Float64frombits(chosen)
}

func truth(holds bool) float64 { return pick(holds, 1, 0) }

func either(a, b float64) float64 { return math.Float64frombits(bits(a) | bits(b)) }
