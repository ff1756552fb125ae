package runtime

import (
	"context"

	"github.com/bestreply/bestreply/dsl"
	"github.com/bestreply/bestreply/runtime/internal/pool"
	"github.com/bestreply/bestreply/runtime/output"
)

// Output is what one command produced.
type Output struct {
	// Command is the statement's keyword. Three more are no results, but remarks for people:
	// "note" and "warning" with a string, and "forecast" with the *Analysis that precedes a play.
	Command string
	// Span is the statement's place.
	Span dsl.Span
	// Result is a []any of values for print, an *Analysis, *Equilibrium, *Run, *Table or *Tuning
	// for the command that makes one, and true for assert.
	Result any
}

// Plot is the Output of the plot command: lines or heat maps, thinned and ready to draw.
// Package [output] documents its fields, and those of the other types of plots and saves.
type Plot = output.Plot

// Axis is one axis of a Plot; see [output.Axis].
type Axis = output.Axis

// Line is one line of a Plot; see [output.Line].
type Line = output.Line

// LineKind says how a Line is drawn.
type LineKind = output.LineKind

// The kinds of line.
const (
	// CurveLine joins its points.
	CurveLine LineKind = output.CurveLine
	// FaintLine is one of a crowd.
	FaintLine LineKind = output.FaintLine
	// PathLine shows each step and its direction.
	PathLine LineKind = output.PathLine
	// PointsLine marks points of interest, such as equilibria.
	PointsLine LineKind = output.PointsLine
	// ScatterLine is data shown as points, in the line's colour.
	ScatterLine LineKind = output.ScatterLine
	// ArrowLine joins its points, and shows their direction.
	ArrowLine LineKind = output.ArrowLine
	// BandLine is the outline of an area to shade around the line before it.
	BandLine LineKind = output.BandLine
)

// HeatMap is one quantity over a grid; see [output.HeatMap].
type HeatMap = output.HeatMap

// Target is a file that a command asks the host to write; see [output.Target].
type Target = output.Target

// Save is the Output of the save command. It is valid until Options.Output returns; see [output.Save].
type Save = output.Save

func (s *Session) emit(command string, at dsl.Span, result any) {
	if s.output == nil {
		return
	}
	var err error
	heard := s.callHost(func() { err = s.output(Output{command, at, result}) })
	if !heard {
		pool.Fail(context.Canceled)
	}
	if err != nil {
		pool.Fail(err)
	}
}
