package argmin

// Far is where an unbounded interval is taken to end. A minimiser there is no minimiser.
const Far = 1e50

// NearZero is the share of a variable's unit below which accuracy is absolute.
const NearZero = 1e-3

// Tiny stands for 0 where a number divides.
const Tiny = 1e-300

// NoiseFloor is the best relative accuracy that a minimiser of numerical gradients can have.
const NoiseFloor = 1e-10

// Budgets, and sizes at which the method changes.
const (
	// mostScalarSteps is enough to bisect any interval down to rounding, and MostRatioSteps for a level that
	// must work its way through every magnitude of an exponential.
	mostScalarSteps = 250
	MostRatioSteps  = 400
	mostVectorSteps = 400
	// mostDense is the most variables whose Hessian is factored, and mostTotals the highest rank of coupling
	// that is solved for directly.
	mostDense  = 100
	mostTotals = 3
	// An interval is halved pieceDepth times toward a change in the sign of the curvature, into mostPieces.
	pieceDepth = 9
	mostPieces = 64
)

// The limits of floats.
const (
	// rounding is that of a few operations, and valueRounding that of a cost whose terms may cancel.
	rounding      = 1e-15
	valueRounding = 1e-10
	// nearTie is the share of their size within which only a search may choose between two values.
	nearTie = 1e-9
	// A slope or curvature below fadedAway is about to underflow, and a square above hugeSquare to overflow.
	fadedAway  = 1e-290
	hugeSquare = 1e200
	// leastWidth of a rounded kink still has a square.
	leastWidth = 1e-140
)

// Steps, relative to the variables' sizes.
const (
	// A step must gain the share armijo of what it promised or, within rounding, keep at most wolfe of its slope.
	armijo = 1e-4
	wolfe  = 0.9
	// Below shortStep, a smooth cost's slopes say more than its values.
	shortStep = 1e-4
	// A step cut to misledFraction blames the memory of L-BFGS, and one cut to spoiltFraction the pinned
	// coordinates. At stalledFraction it has met rounding.
	misledFraction  = 1e-3
	spoiltFraction  = 1e-4
	stalledFraction = 1e-6
	// firstStep is that of a Descent that knows no curvature yet.
	firstStep = 0.01
	// leastRatio is the error that an inexact linear solve leaves of a step.
	leastRatio = 1e-5
	// conjugateShare is what conjugate gradients leave of the residual's square.
	conjugateShare = 1e-12
	// A single variable has arrived at a step of arrivedShare of the tolerance, or a bracket of bracketShare.
	arrivedShare = 1e-3
	bracketShare = 1e-4
	// The damping of a dense Hessian, relative to its rows: at first, once that has failed, and at most.
	leastDamping  = 1e-13
	raisedDamping = 1e-4
	mostDamping   = 1e10
	// Along a flat direction a dense step is at most longestStep, and any other 1/flatDamping.
	longestStep = 1000
	flatDamping = 0.01
)

// Bounds, and singularities on them.
const (
	// closeBound is the reach with which steps nearly always lead downhill. A well-behaved cost starts
	// with 1, which saves a round when it works, and falls back at the first rejection.
	closeBound = 1e-6
	// A Descent takes a point within boundMargin to be on the bound. A step that leaves the share landing of the
	// way there was meant to reach it.
	boundMargin = 1e-9
	landing     = 1e-12
	// steepness times the usual slope marks a singularity, and so may a curvature above steepCurvature.
	steepness      = 1000
	steepCurvature = 1e9
	// A step off one is between firstHop and leastHop, and is lengthened by up to longestFraction.
	firstHop        = 1e-4
	leastHop        = 1e-14
	longestFraction = 1e30
	// leastSize is the share of its usual size that a variable keeps beside one.
	leastSize = 1e-12
	// CornerInset is how near one a vector may end only if its tangent plane gains less than the share cornerGain of the cost.
	CornerInset = 1e-8
	cornerGain  = 1e-4
)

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
