package tape

import (
	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/interval"
)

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
