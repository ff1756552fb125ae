package interval

import "math"

const (
	largest = math.MaxFloat64
	tiniest = math.SmallestNonzeroFloat64
	// ulp is the most that one unit in the last place can be, relative to a normal number.
	ulp = 0x1p-52
	// subnormalError covers the absolute error of functions whose result is subnormal.
	subnormalError = 16 * tiniest
)

// roundedDown is the float below x if the residual, the true value less x, is negative, and else x.
// It reads the sign bit, which survives where a residual underflows. An overflow to +∞ leaves a
// residual of −∞ and so steps to the largest float, while a true infinity leaves NaN and stays.
// Whole-number operations spare a branch that no processor could predict.
func roundedDown(x, residual float64) float64 {
	const negativeInfinity = -1 << 52 // its bits: the other negative numbers lie below, and NaN above
	bits := int64(math.Float64bits(x))
	step := bits>>63 | 1
	if int64(math.Float64bits(residual)) > negativeInfinity {
		step = 0
	}
	return math.Float64frombits(uint64(bits - step))
}

// sumResidual is a + b − sum, exactly (Knuth's TwoSum), and NaN where something overflows.
func sumResidual(a, b, sum float64) float64 {
	part := sum - a
	return (a - (sum - part)) + (b - part)
}

// sumDown and the like round toward −∞, stepping only when the operation was inexact.
func sumDown(a, b float64) float64 {
	if math.Abs(a) < math.Abs(b) {
		a, b = b, a
	}
	sum := a + b
	return roundedDown(sum, b-(sum-a)+0) // Dekker's Fast2Sum, which overflows only with the sum; adding 0 clears a −0
}

func sumUp(a, b float64) float64 { return -sumDown(-a, -b) }

func productDown(a, b float64) float64 {
	product := a * b
	return roundedDown(product, math.FMA(a, b, -product))
}

func productUp(a, b float64) float64 { return -productDown(-a, b) }

// quotientDown needs b > 0.
func quotientDown(a, b float64) float64 {
	quotient := a / b
	return roundedDown(quotient, math.FMA(-quotient, b, a))
}

func quotientUp(a, b float64) float64 { return -quotientDown(-a, b) }

// rootDown and rootUp need x ≥ +0.
func rootDown(x float64) float64 {
	root := math.Sqrt(x)
	return roundedDown(root, math.FMA(-root, root, x))
}

func rootUp(x float64) float64 {
	root := math.Sqrt(x)
	return -roundedDown(-root, math.FMA(root, root, -x))
}

// down and up step outward from a computed value by its error, given in ulps. They take an infinity
// for an overflow, and never cross 0 from a value whose sign is known.
func down(x, ulps float64) float64 {
	if x > 0 {
		return larger(0, smaller(x, largest)*(1-ulps*ulp)-subnormalError)
	}
	return x*(1+ulps*ulp) - subnormalError
}

func up(x, ulps float64) float64 { return -down(-x, ulps) }

// smaller and larger skip the NaN and signed-zero care that makes the built-ins slow.
func smaller(a, b float64) float64 {
	if b < a {
		return b
	}
	return a
}

func larger(a, b float64) float64 {
	if b > a {
		return b
	}
	return a
}
