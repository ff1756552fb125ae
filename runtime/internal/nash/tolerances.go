package nash

// Budgets of Newton's method.
const (
	mostNewtonSteps    = 50
	mostFollowingSteps = 12
	mostProximalRounds = 80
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
	// nearReply is the relative distance within which a reply differs from the action only by a solver's error.
	nearReply = 1e-4
)

// The optimum.
const (
	// sameValley is the relative distance from a known minimum at which a descent is taken to lead there.
	sameValley = 0.01
	// mostRestarts is how often L-BFGS forgets its memory and goes on, while that gains.
	mostRestarts = 8
	// sumRounding is the relative rounding of a sum of costs.
	sumRounding = 1e-14
)
