package tape

import (
	"math"
	"slices"

	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/interval"
)

// Run implements Runner, with one dispatch per instruction for all lanes.
func (p *Program) Run(m *Memory, lanes int) bool {
	if need := p.registers * p.stride; len(m.Scratch) < need {
		m.Scratch = make([]float64, need)
	}
	spaces := [8][]float64{Frame: m.Frame, Data: m.Data, Uniform: m.Uniform, constants: p.constants, registers: m.Scratch}
	for k := range p.code {
		in := &p.code[k]
		to := spaces[in.to.space&7][in.to.offset:][:lanes]
		switch in.op {
		case broadcast:
			value := m.Uniform[in.a.offset]
			for l := range to {
				to[l] = value
			}
		case graph.Call:
			p.calls[in.extra].run(to, &spaces)
		case graph.Select:
			choose(to, spaces[in.a.space&7][in.a.offset:], spaces[in.b.space&7][in.b.offset:], spaces[in.c.space&7][in.c.offset:])
		case graph.Lookup:
			table := p.tables[in.extra]
			for l, index := range spaces[in.a.space&7][in.a.offset:][:lanes] {
				to[l] = table.At(index)
			}
		default:
			apply(in.op, to, spaces[in.a.space&7][in.a.offset:], spaces[in.b.space&7][in.b.offset:])
		}
	}
	return p.flag != nil && slices.Contains(spaces[p.flag.space][p.flag.offset:][:lanes], 1)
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

// choose selects through the bits: a condition that varies by lane would defeat branch prediction.
func choose(to, conditions, a, b []float64) {
	conditions, a, b = conditions[:len(to)], a[:len(to)], b[:len(to)]
	for l := range to {
		bits, other := math.Float64bits(b[l]), math.Float64bits(a[l])
		if math.Float64bits(conditions[l]) != 0 {
			bits = other
		}
		to[l] = math.Float64frombits(bits)
	}
}

func truth(holds bool) float64 {
	var bits uint64
	if holds {
		bits = 0x3ff << 52
	}
	return math.Float64frombits(bits)
}

// apply has loops for the operations that cost less than a call. The rest go through the table.
func apply(op graph.Op, to, a, b []float64) {
	a, b = a[:len(to)], b[:len(to)]
	switch op {
	case move:
		copy(to, a)
	case graph.Add:
		for l := range to {
			to[l] = a[l] + b[l]
		}
	case graph.Sub:
		for l := range to {
			to[l] = a[l] - b[l]
		}
	case graph.Mul, graph.And:
		for l := range to {
			to[l] = a[l] * b[l]
		}
	case graph.Div:
		for l := range to {
			to[l] = a[l] / b[l]
		}
	case graph.Neg:
		for l := range to {
			to[l] = -a[l]
		}
	case graph.Abs:
		for l := range to {
			to[l] = math.Abs(a[l])
		}
	case graph.Sqrt:
		for l := range to {
			to[l] = math.Sqrt(a[l])
		}
	case graph.Min:
		for l := range to {
			to[l] = min(a[l], b[l])
		}
	case graph.Max:
		for l := range to {
			to[l] = max(a[l], b[l])
		}
	case graph.Or:
		for l := range to {
			to[l] = math.Float64frombits(math.Float64bits(a[l]) | math.Float64bits(b[l]))
		}
	case graph.Not:
		for l := range to {
			to[l] = 1 - a[l]
		}
	case graph.Less:
		for l := range to {
			to[l] = truth(a[l] < b[l])
		}
	case graph.AtMost:
		for l := range to {
			to[l] = truth(a[l] <= b[l])
		}
	case graph.Equal:
		for l := range to {
			to[l] = truth(a[l] == b[l])
		}
	default:
		value := op.Scalar()
		for l := range to {
			to[l] = value(a[l], b[l])
		}
	}
}

// Box is the memory for running a program of stride 1 over intervals.
type Box struct {
	Frame []interval.Interval

	constants, registers []interval.Interval
}

// NewBox makes the memory for Enclose, with the given number of frame slots.
func (p *Program) NewBox(slots int) *Box {
	box := &Box{Frame: make([]interval.Interval, slots), registers: make([]interval.Interval, p.registers)}
	for _, value := range p.constants {
		box.constants = append(box.constants, interval.Point(value))
	}
	return box
}

// Enclose runs the program over intervals.
func (p *Program) Enclose(box *Box) {
	spaces := [8][]interval.Interval{Frame: box.Frame, constants: box.constants, registers: box.registers}
	at := func(o operand) *interval.Interval { return &spaces[o.space&7][o.offset] }
	for k := range p.code {
		switch in := &p.code[k]; in.op {
		case move:
			*at(in.to) = *at(in.a)
		case graph.Call:
			var flags interval.Flags
			for _, arg := range p.calls[in.extra].args {
				flags |= at(arg).Flags
			}
			*at(in.to) = interval.Anything(flags)
		case graph.Select:
			*at(in.to) = interval.Select(*at(in.a), *at(in.b), *at(in.c))
		case graph.Lookup:
			*at(in.to) = p.tables[in.extra].Enclose(*at(in.a))
		default:
			*at(in.to) = in.op.Enclose(*at(in.a), *at(in.b))
		}
	}
}
