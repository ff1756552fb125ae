// Package output holds the data that the plot and save commands hand to the host program, which
// draws or writes it. Package runtime has an alias for each name.
package output

// Plot is the result of the plot command: lines or heat maps, thinned and ready to draw. Every
// number in it can be placed on its axis, or is NaN for a gap. Its texts may hold TeX between dollar signs.
type Plot struct {
	// Target is nil for a plot in the terminal.
	Target *Target
	Title  string
	X, Y   Axis
	Lines  []Line
	Maps   []HeatMap
	// Plane says that the lines are curves in a plane, and not functions of X.
	Plane bool
	// Width and Height are those of a picture, in inches, or 0 for the host to choose.
	Width, Height float64
	// Legend is "top left" or another corner, "outside", "none", or "" for the host to choose.
	Legend string
}

// Axis is one axis of a Plot.
type Axis struct {
	Label string
	Log   bool
	// Min and Max are the range to show.
	Min, Max float64
	// FixedMin and FixedMax mark an end that the script set. Lines may run past it.
	FixedMin, FixedMax bool
	// Whole says that only whole numbers occur. Names, if set, stand for 1, 2, 3 and so on.
	Whole bool
	Names []string
}

// Line is one line of a Plot.
type Line struct {
	// Name is "" for a line that shares the legend entry of the one before it.
	Name string
	X, Y []float64
	Kind LineKind
	// Color and Dash count from 0, which is solid. Lines that belong together share one of them.
	Color, Dash int
}

// LineKind says how a Line is drawn.
type LineKind int

// The kinds of line.
const (
	// CurveLine joins its points.
	CurveLine LineKind = iota
	// FaintLine is one of a crowd.
	FaintLine
	// PathLine shows each step and its direction.
	PathLine
	// PointsLine marks points of interest, such as equilibria.
	PointsLine
	// ScatterLine is data shown as points, in the line's colour.
	ScatterLine
	// ArrowLine joins its points, and shows their direction.
	ArrowLine
	// BandLine is the outline of an area to shade around the line before it. A gap starts another area.
	BandLine
)

// HeatMap is one quantity over a grid.
type HeatMap struct {
	// X and Y rise, and Values holds a row over X for each Y.
	X, Y   []float64
	Values [][]float64
	Scale  Axis
}
