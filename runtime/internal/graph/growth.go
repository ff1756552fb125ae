package graph

import "math"

// wildLog is the logarithm, of about 1e75, past which an exponential needs the log domain. The third
// derivative of a quotient holds the fourth power of its denominator, which must stay in range.
const wildLog = 172

// A growth describes an expression as factor·exp(logarithm), where the logarithm collects the
// exponentials in it and the factor is taken to be of moderate size.
type growth struct {
	// lo and hi bound the logarithm, with that of a constant factor.
	lo, hi float64
	// exponential says that there is a logarithm at all.
	exponential bool
	// positive says that the factor is above 0, or else masked.
	positive bool
	// masked says that data may make the whole 0, as a filter does with a term of a sum.
	masked bool
	// signed says that the factor, though not known to be positive, is not 0 where the logarithm is large.
	signed bool
}

func (w growth) nonzero() bool { return w.signed || w.positive && !w.masked }

func (w growth) wild() bool { return w.exponential && (w.lo < -wildLog || w.hi > wildLog) }

// empty reports whether the expression is the constant 0.
func (w growth) empty() bool { return w.hi == -inf }

func (w growth) times(v growth) growth {
	if w.empty() || v.empty() {
		return growth{lo: -inf, hi: -inf}
	}
	return growth{
		lo: w.lo + v.lo, hi: w.hi + v.hi, exponential: w.exponential || v.exponential,
		positive: w.positive && v.positive, masked: w.masked || v.masked, signed: w.nonzero() && v.nonzero(),
	}
}

// power is for an exponent from lo to hi.
func (w growth) power(lo, hi float64) growth {
	least, most := inf, -inf
	for _, product := range [4]float64{w.lo * lo, w.lo * hi, w.hi * lo, w.hi * hi} {
		if math.IsNaN(product) { // 0·∞
			product = 0
		}
		least, most = min(least, product), max(most, product)
	}
	return growth{lo: least, hi: most, exponential: w.exponential, positive: w.positive && !w.masked, signed: w.signed}
}

// either describes a choice between two expressions.
func (w growth) either(v growth) growth {
	if !w.positive || !v.positive {
		return growth{}
	}
	z := growth{lo: min(w.lo, v.lo), hi: max(w.hi, v.hi), exponential: w.exponential || v.exponential, positive: true, masked: w.masked || v.masked}
	if w.empty() || v.empty() {
		z.lo = max(w.lo, v.lo)
	}
	return z
}

// plus describes a sum, which is at least as large as each term that is surely there.
func (w growth) plus(v growth) growth {
	z := w.either(v)
	for _, term := range [2]growth{w, v} {
		if z.positive && !term.masked {
			z.lo, z.masked = max(z.lo, term.lo), false
		}
	}
	return z
}

// mixed describes a sum whose terms may have any sign. It is scaled by its largest exponential, which
// would wipe out the other term if its own factor were 0.
func (w growth) mixed(v growth) growth {
	if w.exponential && !w.nonzero() || v.exponential && !v.nonzero() {
		return growth{}
	}
	return growth{lo: max(w.lo, v.lo), hi: max(w.hi, v.hi), exponential: w.exponential || v.exponential, signed: w.exponential != v.exponential}
}

// growthOf analyses an expression for which hasExp holds, or an operand of one.
func (s *stabilizer) growthOf(n Node) growth {
	if known, ok := s.growths.Get(n); ok {
		return known
	}
	var w growth
	if s.hasExp(n) {
		w = s.growthOfOperation(n)
	}
	if !w.exponential {
		w = s.growthOfFactor(n)
	}
	return s.growths.Set(n, w)
}

func (s *stabilizer) growthOfOperation(n Node) growth {
	switch args := s.Args(n); s.Op(n) {
	case Exp:
		z := s.ranges(s.stabilize(args[0]))
		return growth{lo: z.Lo, hi: z.Hi, exponential: true, positive: true}
	case Sigmoid:
		z := s.ranges(s.stabilize(args[0]))
		return growth{lo: min(z.Lo, 0), hi: min(z.Hi, 0), exponential: true, positive: true}
	case Expm1:
		z := s.ranges(s.stabilize(args[0]))
		return growth{lo: max(z.Lo, 0), hi: max(z.Hi, 0), exponential: true, signed: true}
	case Neg:
		return s.growthOf(args[0]).times(growth{signed: true})
	case Mul:
		return s.growthOf(args[0]).times(s.growthOf(args[1]))
	case Div:
		return s.growthOf(args[0]).times(s.growthOf(args[1]).power(-1, -1))
	case Pow:
		base, p := s.growthOf(args[0]), s.ranges(s.stabilize(args[1]))
		if z := s.ranges(args[0]); !base.exponential && s.isExponential(n) && z.Lo > 0 {
			base = growth{lo: math.Log(z.Lo), hi: math.Log(z.Hi), exponential: true, positive: true}
		}
		if base.masked {
			return growth{}
		}
		return base.power(p.Lo, p.Hi)
	case Add, Sub:
		a, b := s.growthOf(args[0]), s.growthOf(args[1])
		if s.Op(n) == Add && a.positive && b.positive {
			return a.plus(b)
		}
		return a.mixed(b)
	case Select:
		if !s.On(args[0], Moving) {
			return s.growthOf(args[1]).either(s.growthOf(args[2]))
		}
	case Reduce:
		if s.IsSum(n) && s.growthOf(args[2]).positive {
			w := s.growthOf(args[2])
			w.masked = w.masked || s.ranges(args[0]).Hi > s.ranges(args[1]).Lo
			return w
		}
	}
	return growth{}
}

func (s *stabilizer) growthOfFactor(n Node) growth {
	if value, ok := s.Value(n); ok && math.Abs(value) < inf {
		size := Log.Evaluate(math.Abs(value), 0)
		return growth{lo: size, hi: size, positive: value >= 0, masked: value == 0, signed: value < 0}
	}
	// The logarithm of something that moves to 0 would have no slope there.
	z := s.ranges(s.stabilize(n))
	masked := z.Lo == 0 && !s.On(n, Moving)
	return growth{positive: z.Lo > 0 || masked, masked: masked, signed: z.Hi < 0}
}

// isExponential reports whether the operation at the top of n grows or falls as exp does. A power
// does where the exponent changes and the base is data, as in 10^(x/400).
func (s *stabilizer) isExponential(n Node) bool {
	op := s.Op(n)
	if op == Pow {
		return !s.On(s.Args(n)[0], Moving) && s.On(s.Args(n)[1], Moving|OnEpisode)
	}
	return op == Exp || op == Expm1 || op == Sigmoid
}

// hasExp reports whether there is an exponential anywhere in n.
func (s *stabilizer) hasExp(n Node) bool {
	if known, ok := s.withExp.Get(n); ok {
		return known
	}
	found := s.isExponential(n)
	for _, arg := range s.Args(n) {
		found = found || s.hasExp(arg)
	}
	return s.withExp.Set(n, found)
}
