package argmin

// Far is where an unbounded interval is taken to end. A minimiser there is no minimiser.
const Far = 1e50

// NearZero is the share of a variable's unit below which accuracy is absolute.
const NearZero = 1e-3

// Tiny stands for 0 where a number divides.
const Tiny = 1e-300

// NoiseFloor is the best relative accuracy that a minimiser of numerical gradients can have.
const NoiseFloor = 1e-10

// The method of multipliers.
const (
	// FirstPenalty is that of one player's constraint, relative to the sizes of the cost and the constraint.
	FirstPenalty = 100
	// FirstRadius is the width over which kinks are rounded at first, relative to their size.
	FirstRadius = 0.1
	// scheduleFactor is by how much a penalty rises, and a radius falls.
	scheduleFactor = 10
	// mostStrength leaves the cost about half its digits beside the penalty. Up to utmostStrength, raises go on
	// while each halves the residual.
	mostStrength   = 1e7
	utmostStrength = 1e19
	// An update that leaves more than slowRate of the residual raises the penalty. One that leaves more than
	// stalledRate, at the highest penalty, ends the method.
	slowRate    = 0.09
	stalledRate = 0.9
	// noiseMargin times the noise is where a slow update no longer raises the penalty.
	noiseMargin = 100
	// A run has at most mostUpdates. It is repeated if a constraint's size has fallen by mostShrinkage.
	mostUpdates   = 60
	mostShrinkage = 100
	mostRuns      = 9
)
