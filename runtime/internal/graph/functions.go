package graph

import "math"

// Truth is 1 for true and 0 for false.
func Truth(holds bool) float64 {
	if holds {
		return 1
	}
	return 0
}

// Raise is x^p. It passes NaN on, where math.Pow gives 1 for NaN^0 and 1^NaN.
func Raise(x, p float64) float64 {
	switch {
	case p == 2:
		return x * x
	case x > 1e-30 && x < 1e30 && p > -4 && p < 4 && math.Abs(p) != 0.5:
		return moderatePower(x, p)
	case math.IsNaN(x) || math.IsNaN(p):
		return math.NaN()
	case x > 0 && x < 0x1p-1022 && math.Abs(p) < 2 && p != math.Floor(p): // see naturalLog
		return math.Pow(x*0x1p64, p) * math.Exp2(-64*p)
	}
	return math.Pow(x, p)
}

// moderatePower splits the exponent as math.Pow does, without its care for overflow, which takes
// half its time.
func moderatePower(x, p float64) float64 {
	size := math.Abs(p)
	whole, power := int(size+0.5), 1.0
	if rest := size - float64(whole); rest != 0 {
		power = math.Exp(rest * math.Log(x))
	}
	for range whole {
		power *= x
	}
	if p < 0 {
		return 1 / power
	}
	return power
}

func modulo(a, b float64) float64 {
	var r float64
	if whole, divisor := int64(a), int64(b); float64(whole) == a && float64(divisor) == b && divisor > 0 && math.Abs(a) < 1<<62 {
		r = float64(whole % divisor)
	} else {
		r = math.Mod(a, b)
	}
	if r != 0 && (r < 0) != (b < 0) {
		return r + b
	}
	return r
}

// naturalLog rescales subnormal numbers, for which math.Log is far off on amd64.
func naturalLog(x float64) float64 {
	if x < 0x1p-1022 {
		return math.Log(x*0x1p54) - 54*math.Ln2
	}
	return math.Log(x)
}

// commonLog is exact at powers of ten, so that floor(log10(1000)) is 3.
func commonLog(x float64) float64 {
	value := naturalLog(x) / math.Ln10
	if whole := math.Round(value); math.Abs(whole) < 300 && math.Pow10(int(whole)) == x {
		return whole
	}
	return value
}

func sigmoid(x float64) float64 {
	small := math.Exp(-math.Abs(x))
	if x < 0 {
		return small / (1 + small)
	}
	return 1 / (1 + small)
}

func logAddExp(a, b float64) float64 {
	if a == b {
		return a + math.Ln2
	}
	return max(a, b) + math.Log1p(math.Exp(-math.Abs(a-b)))
}

func xLogX(x float64) float64 {
	if x == 0 {
		return 0
	}
	return x * naturalLog(x)
}

func huber(x, delta float64) float64 {
	if delta < 0 {
		return math.NaN()
	}
	inner := min(math.Abs(x), delta)
	return inner * (math.Abs(x) - inner/2)
}
