package search

import "github.com/bestreply/bestreply/runtime/internal/argmin"

// Values. The search tells them apart by their rounding, and so needs no scale.
const (
	// Resolution is the share of a number by which a local method's rounding may leave it off.
	Resolution = 1e-15
	// oneFloat is the share that reaches the next number. Rounding excuses no longer move than that, or than mostBlur strides.
	oneFloat = 1.2e-16
	mostBlur = 1e-6
	// Below leastHeadroom, floats lie a hundredth of a stride apart, and their rounding is no tie.
	leastHeadroom = 1e-5
	// tieNoise times their rounding is how far apart values may tie. A cell closes within slackNoise times.
	tieNoise   = 32
	slackNoise = 1e4
	// mostSlack is the share of the values' spread that rounding may excuse. Beyond it, floats cannot tell the least.
	mostSlack = 1e-5
	// negligible is the share of a value that matters to no one.
	negligible = 1e-9
	// Values that differ by a share vanishing of that at the start are all but 0, and each has its own rounding.
	vanishing = 1e-20
	// poleDepth times the value at the start, with no lower bound, shows a pole.
	poleDepth = 1e10
	// upward covers the rounding of a few operations on numbers of one sign.
	upward = 1 + 1e-13
)

// Constraints and switches, relative to their scale.
const (
	// exactly is how far a sample may break one, and numericBreach how far a descent on differences may.
	exactly       = 1e-15
	numericBreach = 1000 * argmin.NoiseFloor
	// A point crosses a switch by growing steps: from leastCrossing, to crossingMargin times a solver's error.
	leastCrossing  = 1e-18
	crossingMargin = 1000
)

// Points, relative to their size.
const (
	// Within samePoint two differ by rounding. Beyond distinct, minimisers are not one that rounding has blurred.
	samePoint = 1000 * Resolution
	distinct  = 1e-3
	// Farthest is how many times the best point's size a search goes out along an open side, at least.
	Farthest = 1e12
	// magnitudeStep lies between the points that tell whether a cost has a limit toward an open end. Over the last
	// such step, it falls by at most levelShare of its whole fall.
	magnitudeStep = 1e6
	levelShare    = 1e-3
	// finest is the share of a unit below which a range is not cut. One wider than wideUnits is cut at its origin.
	finest    = 1e-60
	wideUnits = 1000
	// mostEvenMembers is the most whole numbers on a side that count alike, and not by their magnitude.
	mostEvenMembers = 1e6
)

// These are the sizes of the boxes around a minimiser in which its curvature is enclosed: to bound a convex
// cell, and to isolate it. A smaller box has a tighter enclosure, but leaves less room for error.
var (
	nearbyShares    = [2]float64{1e-4, 1e-8}
	isolatingShares = [3]float64{1e-2, 1e-4, 1e-6}
)

// Branch and bound.
const (
	// leastBlockWork is the budget of a block, however many there are.
	leastBlockWork = 400_000
	// hardShare is the part of a budget that goes to the cells, except for convex pieces of several variables.
	// One variable needs no more. Other cells seldom all close, and descents from samples then find more.
	hardShare = 8
	// fewestCells is the least with which cells might close around a cost that is not convex.
	fewestCells = 32
	// From fewestStalling variables, cells that have not begun to close never do. Progress is reviewed from one
	// part in firstReview of the budget, and has stalled if stalledShare of what was open still is.
	fewestStalling = 4
	firstReview    = 32
	stalledShare   = 0.98
	// diveEvery is how often the search follows a cell down to a leaf, which finds good points early.
	diveEvery = 32
	// doubtedDepth is how deep a cell is kept, however high it lies, while it may hold an undefined point.
	doubtedDepth = 7
	// mostNarrowings limits the passes over a cell, each of which may let the next narrow it more.
	mostNarrowings = 6
	// mostTies ends the search for a nearer minimiser, on ground that is level within rounding.
	mostTies = 1000
	// MostCurved is the most variables whose Hessian is enclosed in every cell, and mostHessian in any.
	MostCurved  = 24
	mostHessian = 200
	// leastRounds is how many rounds a local method gets, however small the budget. Under constraints it is
	// leastFirstRounds until one has converged: the method of multipliers makes about ten descents in turn,
	// and one that is cut short ends outside the constraints, with nothing to show.
	leastRounds      = 300
	leastFirstRounds = 10 * leastRounds
	// A part of a loop's terms is worth a table from leastHoisted operations, and up to mostHoistedTerms.
	leastHoisted     = 12
	mostHoistedTerms = 1 << 20
	// A claim tries mostLookahead sides before it splits one, but none that is narrowSide of the broadest. A
	// bound counts as settled at scoreResolution of the cell's.
	mostLookahead   = 4
	narrowSide      = 1e-4
	scoreResolution = 1e-3
)

// Samples and descents.
const (
	// The calls for samples, which also set the number of descents, and the most rounds of coordinate descent.
	leastCalls = 80
	mostCalls  = 1500
	mostSweeps = 20
	// valleyShare of a side's size is how far a valley is taken to reach.
	valleyShare = 0.1
	// landmarkShare is the same for a landmark, whose valley may be narrow.
	landmarkShare = 0.01
	// mostSampledApart is the most sides that samples move one by one. Beyond, random points all have
	// middling averages, and the sides move in a few classes.
	mostSampledApart = 32
	// mostTried is the most points of a finite domain that are tried one by one.
	mostTried = 4096
	// Lines through mostScannedMinima local minima are scanned, for up to mostScanned variables.
	mostScannedMinima = 3
	// A line gets fineCells, or coarseCells if the formula is expensive. Where a cost may jump, they are halved
	// mostHalvings times, down to finestScan of its size.
	mostScanned  = 100
	coarseCells  = 16
	fineCells    = 48
	mostHalvings = 400
	finestScan   = 1e-6
	// Second differences at roughStep of the size show a kink, if they exceed the noise of a solved cost.
	roughStep  = 1e-3
	roughNoise = 1e-10
	// mostEvolved is the most sides for which the calls of evolve, which grow with their square, are affordable.
	// It runs up to mostEvolutions times, while it gains the share leastGain. A simplex ends at simplexGain.
	mostEvolved    = 8
	mostEvolutions = 6
	leastGain      = 1e-11
	simplexGain    = 1e-12
	// A fit starts with nearly Gauss–Newton steps. At mostDamping it has met a kink.
	firstDamping = 1e-4
	mostDamping  = 1e6
	mostFitSteps = 200
)
