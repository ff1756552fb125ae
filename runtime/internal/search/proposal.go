package search

// A Proposal is what another method holds to be the minimiser of a cost that has no formula.
type Proposal struct {
	Point, Multipliers []float64
	// Gap is by how much a point may be lower without casting doubt on the method.
	Gap float64
	// Proved says that the method has ruled out all other points.
	Proved bool
}

// confirms reports whether a query's proposal is as good as the start and all samples and, unless it is proved,
// as all that a search without slopes finds from there.
func (s *searcher) confirms(q Query) bool {
	proposed := s.sample(q.Proposal.Point, s.solved())
	if proposed == inf {
		return false
	}
	e := s.explorerAt(s.best)
	e.Work, e.Landmarks = mostCalls, q.Landmarks
	e.sample()
	if !q.Proposal.Proved {
		s.followKinks()
	}
	return proposed <= s.best.value+q.Proposal.Gap
}
