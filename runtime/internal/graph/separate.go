package graph

// Separated rewrites a cost so that more of it can be computed outside a solver's loop: a wave in
// i and t becomes products of waves in each, and a power of a quotient a product of powers. The
// result differs by rounding, so nothing changes below an operation that could magnify that.
func (g *Graph) Separated(cost Node, ranges Ranges) Node {
	return g.Rewriter(func(n Node, separate func(Node) Node) Node {
		switch op, args := g.Op(n), g.Args(n); op {
		case Add, Sub, Neg, Mul:
			return 0
		case Div:
			return g.Div(separate(args[0]), args[1])
		case Select:
			return g.Select(args[0], separate(args[1]), separate(args[2]))
		case Sin, Cos:
			return g.separatedWave(n, ranges)
		case Pow:
			if g.Is(args[1], 2) {
				return 0
			}
			return g.separatedPower(n, ranges)
		}
		return n
	})(cost)
}

func (g *Graph) separatedWave(n Node, ranges Ranges) Node {
	angle := g.Args(n)[0]
	// At an angle of 0 the wave is exact, and may make a tie.
	if z := ranges(angle); g.On(angle, Moving) || !g.On(angle, OnPlayer) || !g.On(angle, OnTime) || z.Contains(0) || z.Magnitude() > 1e12 {
		return n
	}
	mine, shared := g.part(angle, true), g.part(angle, false)
	if g.On(mine, OnTime) || ranges(mine).Magnitude() > 1e3*ranges(angle).Magnitude() {
		return n
	}
	sine, cosine := g.Apply(Sin, shared), g.Apply(Cos, shared)
	if g.Op(n) == Cos {
		sine, cosine = cosine, g.Neg(sine)
	}
	return g.Add(g.Mul(g.Apply(Sin, mine), cosine), g.Mul(g.Apply(Cos, mine), sine))
}

// part keeps the terms of a sum that depend on i, or the others.
func (g *Graph) part(sum Node, byPlayer bool) Node {
	return g.Rewriter(func(n Node, part func(Node) Node) Node {
		switch op, args := g.Op(n), g.Args(n); {
		case !g.On(n, OnPlayer) || !g.On(n, OnTime):
		case op == Add || op == Sub || op == Neg:
			return 0
		case op == Mul && g.Op(args[0]) == Const:
			return g.Mul(args[0], part(args[1]))
		case op == Div && g.Op(args[1]) == Const:
			return g.Div(part(args[0]), args[1])
		}
		if g.On(n, OnPlayer) == byPlayer {
			return n
		}
		return g.Const(0)
	})(sum)
}

func (g *Graph) separatedPower(n Node, ranges Ranges) Node {
	base, exponent := g.Args(n)[0], g.Args(n)[1]
	if g.Op(base) != Div || !g.On(base, OnOwn) || g.On(g.Args(base)[0], Moving) || g.On(exponent, Moving) || ranges(exponent).Magnitude() > 4 {
		return n
	}
	for _, side := range g.Args(base) {
		if z := ranges(side); z.Lo < 1e-20 || z.Hi > 1e20 {
			return n
		}
	}
	return g.Mul(g.Apply(Pow, g.Args(base)[0], exponent), g.Apply(Pow, g.Args(base)[1], g.Neg(exponent)))
}
