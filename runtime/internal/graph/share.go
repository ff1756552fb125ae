package graph

// A share is a quotient of the form factor·u/(u + others), where only u moves with the own action.
type share struct{ factor, u, others Node }

// asShare recognises one, whatever constant factors stand above and below the line.
func (g *Graph) asShare(part, whole Node, ranges Ranges) (s share, ok bool) {
	s.u, s.others = whole, g.Const(0)
	for g.Op(s.u) == Add {
		fixed, moving, ok := g.splitOperands(s.u)
		if !ok {
			break
		}
		s.u, s.others = moving, g.Add(s.others, fixed)
	}
	above, core := g.factorOut(part)
	below, same := g.factorOut(s.u)
	if core != same || !g.On(core, OnOwn) || ranges(below).Contains(0) {
		return s, false
	}
	s.factor = g.Div(above, below)
	return s, true
}

// splitOperands finds the operand of a sum or a product that the own action does not move.
func (g *Graph) splitOperands(n Node) (fixed, moving Node, ok bool) {
	args := g.Args(n)
	if g.On(args[0], OnOwn) {
		return args[1], args[0], !g.On(args[1], OnOwn)
	}
	return args[0], args[1], true
}

// factorOut writes n as factor·core, where the own action does not move the factor.
func (g *Graph) factorOut(n Node) (factor, core Node) {
	factor, core = g.Const(1), n
	for g.Op(core) == Mul {
		fixed, moving, ok := g.splitOperands(core)
		if !ok {
			break
		}
		factor, core = g.Mul(factor, fixed), moving
	}
	return factor, core
}

// ShareByComplement writes u/(u + others) as 1 − others/(u + others), and gives 0 for any other node.
// With u there only once, enclosures stay tight where it dwarfs the others.
func (g *Graph) ShareByComplement(n Node, ranges Ranges) Node {
	if g.Op(n) != Div {
		return 0
	}
	whole := g.Args(n)[1]
	s, ok := g.asShare(g.Args(n)[0], whole, ranges)
	if !ok {
		return 0
	}
	return g.Mul(s.factor, g.Sub(g.Const(1), g.Div(s.others, whole)))
}
