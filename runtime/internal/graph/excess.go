package graph

// MeanExcess is the mean of max(x, 0) for an x spread evenly within a radius of a centre. The radius must be
// above 0. The mean is convex in both, and rises with them.
func (g *Graph) MeanExcess(centre, radius Node) Node {
	width := g.Scale(2, radius)
	return g.Div(g.Apply(Huber, g.Max(g.Add(centre, radius), g.Const(0)), width), width)
}

// meanExcess is the curvature of a quotient that MeanExcess would make, which that of its parts does not show.
func (b *classifier) meanExcess(n Node) shape {
	huber, width := b.Args(n)[0], b.Args(n)[1]
	if b.Op(huber) != Huber || b.Op(b.Args(huber)[0]) != Max {
		return 0
	}
	_, radius := b.Factor(width)
	withoutRadius := func(term Node) Node {
		if term == radius {
			return b.Const(0)
		}
		return term
	}
	for _, top := range b.Args(b.Args(huber)[0]) {
		centre := b.Rebuild(top, withoutRadius)
		if b.MeanExcess(centre, radius) == n && b.ranges(radius).Lo > 0 {
			return convex & b.curvature(centre) & b.curvature(radius)
		}
	}
	return 0
}
