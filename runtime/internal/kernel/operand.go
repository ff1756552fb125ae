package kernel

import (
	"github.com/bestreply/bestreply/runtime/internal/interval"
	"github.com/bestreply/bestreply/runtime/internal/tape"
)

// An operand is a number that a gather or a loop reads or writes for each lane.
type operand struct {
	constant bool
	space    tape.Space
	offset   int
	value    float64
}

// varies reports whether the operand has a row of lanes.
func (o *operand) varies() bool { return !o.constant && o.space != tape.Uniform }

func (o *operand) row(m *tape.Memory, lanes int) []float64 {
	if o.space == tape.Data {
		return m.Data[o.offset:][:lanes]
	}
	return m.Frame[o.offset:][:lanes]
}

func (o *operand) at(m *tape.Memory, lane int) float64 {
	switch {
	case o.constant:
		return o.value
	case o.space == tape.Frame:
		return m.Frame[o.offset+lane]
	case o.space == tape.Data:
		return m.Data[o.offset+lane]
	}
	return m.Uniform[o.offset]
}

func (o *operand) in(box *tape.Box) interval.Interval {
	switch {
	case o.constant:
		return interval.Point(o.value)
	case o.space == tape.Frame:
		return box.Frame[o.offset]
	}
	return box.Uniform[o.offset]
}
