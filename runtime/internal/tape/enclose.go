package tape

import (
	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/interval"
)

// Box is the memory for running programs of stride 1 over intervals.
type Box struct {
	Frame, Uniform []interval.Interval
	// Inputs may be nil, or leave a part out, to enclose all that the part can be.
	Inputs *graph.Inputs
	// Inner is the memory of a loop's body, made on demand.
	Inner *Box

	registers []interval.Interval
}

// Encloser is a compiled program of stride 1.
type Encloser interface {
	Enclose(box *Box)
}

// Enclose runs the program over intervals.
func (p *Program) Enclose(box *Box) {
	if len(box.registers) < p.registers {
		box.registers = make([]interval.Interval, p.registers)
	}
	spaces := [8][]interval.Interval{Frame: box.Frame, Uniform: box.Uniform, constants: p.points, registers: box.registers}
	at := func(o operand) *interval.Interval { return &spaces[o.space&7][o.offset] }
	for k := range p.code {
		switch in := &p.code[k]; in.op {
		case move, broadcast:
			*at(in.to) = *at(in.a)
		case graph.Call:
			*at(in.to) = p.calls[in.extra].enclose(at)
		case graph.Select:
			*at(in.to) = interval.Select(*at(in.a), *at(in.b), *at(in.c))
		case graph.Lookup:
			*at(in.to) = p.tables[in.extra].Enclose(*at(in.a), box.Inputs)
		default:
			*at(in.to) = in.op.Enclose(*at(in.a), *at(in.b))
		}
	}
}

func (c *hostCall) enclose(at func(operand) *interval.Interval) interval.Interval {
	var flags interval.Flags
	args := make([]interval.Interval, len(c.args))
	for k, arg := range c.args {
		args[k] = *at(arg)
		flags |= args[k].Flags
	}
	if c.function.Enclose == nil {
		return interval.Anything(flags)
	}
	return c.function.Enclose(args)
}
