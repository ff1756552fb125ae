package tape

import (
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
		case mulAdd, mulSub, subMul, mulMul:
			productAndSum(in.op, to, spaces[in.a.space&7][in.a.offset:], spaces[in.b.space&7][in.b.offset:], spaces[in.c.space&7][in.c.offset:])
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
