package nash

import "github.com/bestreply/bestreply/runtime/internal/threshold"

// Sizes at which the method changes.
const (
	// fewCoordinates is the largest profile that does not count as a crowd's.
	fewCoordinates = 30
	// mostDense is the largest system that is factored as a full matrix, and mostFactored the same for a Tangent.
	mostDense    = 150
	mostFactored = 1000
	// mostInBlock is the most entries of a player's own block that are worth writing out.
	mostInBlock = 40_000
	// cheapNewton is the number of entries in all those blocks up to which replies never beat Newton's method.
	cheapNewton = 2000
)

// mostLifted is the largest profile of a smooth convex game that is lifted. The factors take a kilobyte for
// each number, and the method of multipliers half that.
var mostLifted = threshold.New("lifted", 50_000, 4)

// Starts and budgets.
const (
	// Solve tries starts of startCoordinates in all, within limits. It makes obstructedStarts after a sign that
	// there is no answer, and stagedStarts where costs solve later stages. All tries listStarts in a small game.
	startCoordinates = 600
	fewestStarts     = 3
	mostStarts       = 120
	obstructedStarts = 10
	stagedStarts     = 12
	listStarts       = 1200
	// mostFruitless is how many starts in a row may find nothing, however much work they take.
	mostFruitless = 6
	// Of at most mostCorners coordinates every subset is tried out, after cornersAfter starts.
	mostCorners  = 12
	cornersAfter = 3
	// searchWork is the number of operations in global replies after which no new start is tried, and
	// methodWork that after which one method stops.
	searchWork = 50_000_000
	methodWork = searchWork / 4
	// Replies are iterated for so many rounds, and some more for each player.
	quickRounds    = 6
	thoroughRounds = 30
	// mostLeads is how often in a row the first-order conditions are solved again from a player's better action.
	mostLeads = 4
	// Each of at most mostPlanners players descends from planStarts starts. Those are enough to try the other
	// ways around a few obstacles: around mostContacts points where a constraint that is not convex binds.
	mostPlanners = 100
	planStarts   = 12
	mostContacts = 4
)

// Distances, relative to the actions' sizes.
const (
	// sameEquilibrium is how close two that were merely found count as one.
	sameEquilibrium = 1e-6
	// nearReply is how far a solver's error, or a tie that rounding broke, may put a reply from the action.
	nearReply = 1e-4
	// stagedStillness is the accuracy of a search that compares solved costs, which has half their digits.
	stagedStillness = 1e-7
	// Within onBoundShare a coordinate stands on its bound, and within nearBoundary a singularity there may hold
	// it. At insideShare the slope is seen clear of one.
	onBoundShare = 1e-12
	nearBoundary = 1e-9
	insideShare  = 1e-6
	// mostUnits is how far from its origin a coordinate may lie before rounding alone could make it stationary.
	mostUnits = 1e6
	// coarse is how many times its size an action must lie from 0, for its rounding to matter to others. More
	// players are let go to absorb it mostReleases times.
	coarse       = 1e3
	mostReleases = 4
)

// Newton's method.
const (
	// The most steps: from afar, from the last episode's equilibrium, to one nearby, and in a proximal round.
	mostNewtonSteps    = 50
	mostFollowingSteps = 12
	mostNearbySteps    = 8
	mostProximalSteps  = 15
	mostProximalRounds = 80
	// A line search wants the share armijo of the promised fall, and shortens a step by backtrack. It gives up
	// sooner where steps are expensive, or where pinning more coordinates is the alternative.
	armijo                 = 1e-4
	backtrack              = 0.4
	shortestFraction       = 1e-5
	shortestStagedFraction = 0.05
	shortestWaryFraction   = 0.3
	// Below quadraticStride, steps are trusted to go on shrinking as they did. Below roundingStride they are noise.
	quadraticStride = 1e-6
	roundingStride  = 1e-15
	// distantShare of its size is too far for one of a crowd to jump to a bound.
	distantShare = 0.01
	// A cost is linear in an action if a move by its size changes the slope by less than flatShare.
	flatShare = 1e-6
	// leastForce scales a row that is 0 throughout.
	leastForce = 1e-100
	// The weight of a proximal term, relative to the diagonal. The least makes a singular block invertible.
	leastPull = 1e-8
	mostPull  = 1e9
	// steepPull times the slope caps that diagonal, which is huge beside a singularity.
	steepPull = 1000
	// leastPivot is that of a scaled Jacobian that still leaves a Tangent five digits.
	leastPivot = 1e-11
	// GMRES leaves a share of the residual between these, and need not go below lastKrylov of the tolerance. Its
	// basis holds at most krylovNumbers. A new direction shorter than breakdown is rounding.
	lastKrylov     = 1e-4
	tightestKrylov = 1e-8
	loosestKrylov  = 1e-3
	krylovNumbers  = 20_000_000
	breakdown      = 1e-13
)

// Josephy's method. These are in units of the sizes and forces.
const (
	// The weight of the proximal term: at least, as a rule, after a step has failed, at a cautious start, and
	// at most. Where solutions are not isolated, a step strays among them by rounding over that weight.
	leastShift    = 1e-10
	usualShift    = 1e-5
	raisedShift   = 1e-3
	cautiousShift = 0.1
	mostShift     = 1e4
	// longestStep is beyond any step to a solution: the linearised constraints cannot be met.
	longestStep = 1e6
	// noise is the most that rounding leaves of a residual, and rounding what it leaves as a rule.
	noise    = 1e-13
	rounding = 2e-15
	// pathShare is how closely an interior point solves a linear problem, against the residual's square.
	pathShare = 1e-5
	// roughPath is the same for a step of approach, and nearStep the step at which that ends.
	roughPath = 1e-7
	nearStep  = 0.01
	// drift is by how much sizes may change before the matrix is scaled again.
	drift = 16
	// mostFaded is the same for a force that falls.
	mostFaded = 1e3
)

// Its most steps: in all; in a row without progress; that raise the merit, as a good step may along a curved
// constraint or from weights far off; and of approach.
const (
	mostSteps      = 150
	mostStalled    = 12
	mostLeaps      = 3
	mostApproaches = 20
)

// Fixed points of the replies.
const (
	// slowestContraction is the least gain a round at which replying beats Newton's method. After
	// mostFailedContractions in a row it is not tried again.
	slowestContraction     = 0.6
	mostFailedContractions = 3
	// mixedContraction is the least gain a round at which the last two show the slowest mode.
	mixedContraction = 0.9
	// jacobiPatience is how many Jacobi steps may be slow, as they are from a distant start.
	jacobiPatience = 60
	// These are as above, for Newton's method on differences of replies, which are expensive and have few digits.
	mostDifferencedSteps        = 40
	shortestDifferencedFraction = 0.005
	tightestDifferenced         = 1e-4
	loosestDifferenced          = 0.02
	// replyNoise is the most that inexact replies may leave of the residual.
	replyNoise = 1e-5
)

// The spectrum of the replies' Jacobian.
const (
	// The steps of differences. A search compares values, which change by the step's square, and those of solved
	// costs have fewer digits.
	searchedStep = 1e-5
	stagedStep   = 1e-3
	// A reply that such a step moves by jumpShare of its size has jumped. A move by replyRounding is none.
	jumpShare     = 0.01
	replyRounding = 1e-12
	// slopeError is that of those differences, and numericSlopeError that where replies rest on differences too.
	slopeError        = 1e-3
	numericSlopeError = 0.1
	// unevenShare is by how much the answers to a disturbance and its opposite differ at a kink.
	unevenShare = 0.05
	// asymmetry is the most that rounding and differences give a symmetric matrix.
	asymmetry = 1e-6
	// A Krylov space has closed on itself if less than invariantShare of a vector is new. It holds ritzNumbers.
	invariantShare = 1e-9
	ritzNumbers    = 4_000_000
	// propagationWork is the budget of entries for following influence down a chain, and mostTraced the
	// largest operator whose links are traced one by one.
	propagationWork = 100_000_000
	mostTraced      = 2000
)

// The method of multipliers.
const (
	// sharedPenalty is lower than argmin.FirstPenalty, since all players answer it at once. With
	// negligiblePenalty, Newton's method moves the multiplier instead.
	sharedPenalty     = 10
	negligiblePenalty = 1e-11
	// inexactness is the share of the last residual to which an expensive inner problem is solved.
	inexactness = 0.005
	// numericNoise is the residual that differences may leave, as they blur the kink of a steep penalty.
	numericNoise = 1e-6
	// finestRadius is where the rounding of a planner's kinks ends, relative to the least unit.
	finestRadius = 1e-10
	// clearBreach is more than a finite penalty leaves of a curved constraint that only one point meets. No
	// multiplier holds a player there, so a smaller breach does not show an empty set.
	clearBreach = 1e-4
	// widestParam bounds the weights and penalties, so that their squares stay finite.
	widestParam = 1e100
)

// The optimum.
const (
	// It is sought by branch and bound where players times decisions are at most mostSpelt, and the decisions
	// fall into independent sets of at most mostPlanned. Otherwise samples hold about sampledNumbers in all.
	mostSpelt      = 100_000
	mostPlanned    = 100
	sampledNumbers = 1_200_000
	// optimumWork is the budget of operations for a search, and for its proof.
	optimumWork = 20_000_000
	// optimumGap is the share of what actions change in welfare by which a proved optimum may fall short.
	optimumGap = 1e-6
	// sameValley is the relative distance from a known minimum at which a descent is taken to lead there.
	sameValley = 0.01
	// plausibleUnits caps the size of a move that measures the welfare's scale.
	plausibleUnits = 1000
	// slowDescent is the number of evaluations after which Newton's method may take over.
	slowDescent = 300
	// differenceError is what differences may get wrong of a Hessian, relative to its largest entry.
	differenceError = 1e-5
	// mostRestarts is how often L-BFGS forgets its memory and goes on, while that gains.
	mostRestarts = 8
	// sumRounding is the relative rounding of a sum of costs.
	sumRounding = 1e-14
)
