package search

import (
	"math"
	"slices"

	"github.com/bestreply/bestreply/runtime/internal/argmin"
	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/interval"
)

// Query is one search of a Problem.
type Query struct {
	Goal
	// Given encloses the problem's inputs.
	Given []interval.Interval
	// Start is the current point. Of several minimisers, the search takes the nearest.
	Start []float64
	// Multipliers, if not nil, is a guess at the constraints' multipliers at the start.
	Multipliers []float64
	// Landmarks is as in Function.
	Landmarks [][]float64
	// Proposal may be nil.
	Proposal *Proposal
}

// Minimum is the answer to a Query. Its values leave out the terms that no variable moves.
type Minimum struct {
	Result
	// Played is the value at the start, even where that breaks a constraint, and Rounding how far
	// apart values may tie.
	Played, Rounding float64
	// Constant is the terms left out.
	Constant float64

	// Open says that the least value is only approached: the point is the last number before a jump.
	Open bool
	// Fades says that an Unbounded cost does have a least value, toward an open end.
	Fades bool
	// Truncated says that the far end of an open side, 1e12 times the point's size away, was left out.
	Truncated bool
	// Multipliers is by constraint.
	Multipliers []float64
}

// Searcher minimises one formula again and again, on one goroutine. It compiles what it turns out to need.
type Searcher struct {
	// blocks holds the searches of independent sets of variables, which variables lists.
	blocks    []*searcher
	variables [][]int
	problem   Problem
}

// New prepares a search, which reads runtime parameters and the profile from inputs.
func New(p Problem, inputs *graph.Inputs) *Searcher {
	s, problems := &Searcher{problem: p}, []Problem{p}
	if len(p.Variables) > 1 && p.Class == argmin.Unknown {
		if variables, parts := p.blocks(); len(parts) > 1 {
			s.variables, problems = variables, parts
		}
	}
	for _, part := range problems {
		s.blocks = append(s.blocks, newSearcher(part, inputs))
	}
	return s
}

// Minimize searches the whole domain. The result's slices are valid until the next call.
func (s *Searcher) Minimize(q Query) Minimum {
	if s.variables == nil {
		return s.blocks[0].minimize(q)
	}
	all := Minimum{Result: Result{Point: slices.Clone(q.Start)}, Multipliers: make([]float64, len(s.problem.Constraints))}
	part := Query{Goal: q.Goal, Given: q.Given}
	part.Gap /= float64(len(s.blocks))
	part.Work = max(part.Work/len(s.blocks), min(part.Work, leastBlockWork))

	for b, block := range s.blocks {
		part.Start = part.Start[:0]
		for _, k := range s.variables[b] {
			part.Start = append(part.Start, q.Start[k])
		}
		m := block.minimize(part)
		for at, k := range s.variables[b] {
			all.Point[k] = m.Point[at]
		}
		for at, c := range block.Constraints {
			all.Multipliers[slices.Index(s.problem.Constraints, c)] = m.Multipliers[at]
		}
		all.Value += m.Value
		all.Played += m.Played
		all.Constant += m.Constant
		all.Rounding, all.Work = all.Rounding+m.Rounding, all.Work+m.Work
		all.Lower = interval.Add(interval.Point(all.Lower), interval.Point(m.Lower)).Lo
		all.Fades = m.Fades || all.Fades && m.Status < Undefined
		all.Status = max(all.Status, m.Status)
		all.Open = all.Open || m.Open
		all.Truncated = all.Truncated || m.Truncated
		if m.Status >= Undefined && !m.Fades {
			break
		}
	}
	return all
}

// Gain bounds from above how much lower than at the start of the last search the cost can be.
func (s *Searcher) Gain() float64 {
	gain := interval.Point(0)
	for _, block := range s.blocks {
		gain = interval.Add(gain, block.gain())
	}
	return gain.Hi
}

// A searcher is the branch and bound for one formula.
type searcher struct {
	*formula
	tree
	incumbent
	given     given
	evaluator *evaluator
	opaque    bool
	// unenclosed says that the search at hand does without enclosures.
	unenclosed bool
	// These are made on demand: the descenders without and with the links, and the enclosures.
	descenders    [2]*descender
	survey, ratio *enclosure
	lagrangian    *lagrangian
	lastDescender *descender

	start            []float64
	trouble          Status
	troubleAt        []float64
	truncated, fades bool
	// entangled says that the charges cannot be weighed one by one.
	entangled bool
	// descended says that a local method has converged in this search.
	descended bool

	// bounds is the survey of the cell at hand, and binding says by link whether it may bind there.
	bounds  []interval.Interval
	binding []bool
	// central is the survey of a point in it, or empty.
	central []interval.Interval
	// hessian is what leastCurvature last enclosed, with the gradient after it, and free the variables that it covers.
	hessian []interval.Interval
	free    []int
	// The rest is scratch memory.
	z, weights           []float64
	spot, near, weighing []interval.Interval
	curvature            interval.Curvature
}

func newSearcher(p Problem, inputs *graph.Inputs) *searcher {
	s := &searcher{formula: newFormula(p), given: given{inputs: inputs}}
	count := len(p.Variables)
	s.opaque, s.evaluator = p.opaque(), s.newEvaluator(&s.given)
	s.domain = make(Domain, count, count+len(s.switches()))
	for range s.switches() {
		s.domain = append(s.domain, WholeSide(0, 1))
	}
	s.survey = s.newSurvey(&s.given)
	s.binding, s.z = make([]bool, len(s.links)), make([]float64, count)
	s.spot, s.near = make([]interval.Interval, len(s.domain)), make([]interval.Interval, len(s.domain))
	return s
}

func (s *searcher) count() int { return len(s.Variables) }

// root is the whole domain. Slopes bound a discrete variable by way of the numbers between its members.
func (s *searcher) root(start []float64) *cell {
	c := s.tree.root(start)
	for k, z := range c.box[:s.count()] {
		c.box[k] = interval.Action(z.Lo, z.Hi)
	}
	return c
}

// load reads a query's domain, and reports whether the constant terms are defined.
func (s *searcher) load(q Query) bool {
	s.given.values = q.Given
	s.given.search++
	s.evaluator.load()
	statics := s.evaluator.memory.Uniform
	for k := range s.Variables {
		box := s.evaluator.box[4*k:]
		s.domain[k] = Side{Lo: statics[box[0]], Hi: statics[box[1]], Unit: statics[box[2]], Centre: statics[box[3]]}
		s.domain[k].Whole = s.Variables[k].Whole
		if places := s.evaluator.values[k]; places != nil {
			values := make([]float64, len(places))
			for at, place := range places {
				values[at] = statics[place]
			}
			s.domain[k].Members = Listed(values)
		}
	}
	s.start = append(s.start[:0], q.Start...)
	for k, x := range s.start {
		s.start[k] = s.domain[k].Nearest(x)
	}
	s.begin(q.Goal)
	s.forget()
	s.unenclosed, s.descended = s.opaque, false
	s.trouble = Proved
	s.truncated, s.fades, s.entangled = false, false, false
	return !math.IsNaN(statics[s.evaluator.rest])
}

func (s *searcher) minimize(q Query) Minimum {
	if !s.load(q) {
		return Minimum{Result: Result{Point: s.start, Status: Undefined}, Multipliers: make([]float64, len(s.Constraints))}
	}
	played, _ := s.evaluator.at(s.evaluator.program, s.start)
	s.played = s.sample(s.start, s.solved())
	if s.count() == 1 || !s.Certify && !s.convex {
		s.Work /= hardShare
	}
	switch {
	case s.count() == 0:
	case !s.Certify && s.Class != argmin.Unknown && s.trustDescent():
	case s.opaque:
		if !s.tryAll() {
			s.lower = -inf
		}
	case s.minimizer != nil && s.closeRatio():
	case s.outOfReach():
		s.lower, s.unenclosed = -inf, true
	case !s.Certify || !s.certifyStart(q.Multipliers):
		s.seed()
		if !s.convex && s.count() >= fewestStalling {
			s.review = s.Work / firstReview
		}
		s.run(s.root(s.start), s)
	}
	repeats := s.Certify && s.skipsEnclosures() // the search that found the reply
	confirmed := q.Proposal != nil && s.confirms(q)
	if !s.closed() && !s.stopped && !repeats && !confirmed && (s.Class == argmin.Unknown || s.opaque) {
		s.explore(q.Landmarks)
	}
	if s.leader < 0 || s.candidates[s.leader].value > s.best.value+s.margin(tieNoise) {
		s.finishBest()
	}
	m := s.conclude()
	if confirmed {
		m.Multipliers = q.Proposal.Multipliers
	}
	m.Played = played
	return m
}

// trustDescent takes the end of a descent for the minimiser of a convex problem, if it converges.
func (s *searcher) trustDescent() bool {
	c := s.root(s.start)
	for k := range s.binding {
		s.binding[k] = true
	}
	converged := !s.discrete() && s.runLocal(c)
	value := s.sample(c.point, s.solved())
	trusted := converged && value < inf
	if trusted {
		s.best = candidate{point: append(s.best.point[:0], c.point...), value: value, weights: slices.Clone(s.weights)}
		s.noise = Resolution * math.Abs(value)
	}
	c.lower = inf
	s.close(c)
	return trusted
}

// finishBest descends from a best point that is a mere sample, which a gap has let stand.
func (s *searcher) finishBest() {
	if s.Gap > 0 && !s.Certify && !s.stopped && s.best.value < inf && s.count() > 0 {
		s.descendFreely(slices.Clone(s.best.point))
	}
}

// closed reports whether the bounds leave no room for a better point.
func (s *searcher) closed() bool { return s.lower >= s.best.value-s.slack() }

func (s *searcher) fail(status Status, at []float64) {
	if !s.stopped {
		s.stopped, s.trouble = true, status
		s.troubleAt = append(s.troubleAt[:0], at...)
	}
}

// seed tries the points at which minimisers often lie: the corners where all are alike, and the origin.
func (s *searcher) seed() {
	if s.Class != argmin.Unknown && s.count() > 1 {
		return
	}
	for _, place := range []func(Side) float64{Side.lowest, Side.highest, Side.Origin}[:min(1+s.count(), 3)] {
		for k := range s.z {
			s.z[k] = s.domain[k].Nearest(place(s.domain[k]))
		}
		value := s.sample(s.z, exactly)
		if s.count() == 1 {
			s.propose(candidate{point: s.z, value: value})
		}
	}
	if !s.convex && s.count() > 1 {
		s.descendFreely(append(s.z[:0], s.start...))
	}
	if s.count() == 1 && s.best.value < inf {
		s.seedNearOrigin()
	}
}

// seedNearOrigin climbs through the magnitudes of a wide side, if its far end leads so far. Cells out there
// are enclosed loosely, and would use up the budget unless a nearer point rules them out.
func (s *searcher) seedNearOrigin() {
	const rungs, rung = 40, 0.75
	side := s.domain[0]
	from, to := side.nearOrigin()
	if x := s.best.point[0]; from <= x && x <= to {
		return
	}
	for _, end := range [2]float64{from, to} {
		distance := end - side.Origin()
		for range rungs {
			s.z[0] = side.Nearest(side.Origin() + distance)
			s.sample(s.z, exactly)
			distance *= rung
		}
	}
	s.descendFreely(append(s.z[:0], s.best.point...))
}

func (s Side) lowest() float64  { return s.Range().Lo }
func (s Side) highest() float64 { return s.Range().Hi }

// explore is what is left when the cells do not close: descents from samples, and then a search of
// each variable's whole line.
func (s *searcher) explore(landmarks [][]float64) {
	s.unenclosed = s.unenclosed || s.expensive()
	// Kinks in the terms of a long loop are too many to weigh, and can stop a descent on slopes.
	slopeless := s.opaque || s.unenclosed && !s.Graph.Smooth(s.value, graph.OnOwn)
	minima := s.descendFromSamples(landmarks, slopeless)
	if slopeless {
		s.followKinks()
		return
	}
	if s.count() <= mostScanned && s.best.value < inf {
		s.hopValleys(append(minima, slices.Clone(s.best.point)))
	}
	if !s.unenclosed && s.count() > 1 {
		s.sweep()
	}
}

// descendFromSamples gives the ends of its descents on slopes.
func (s *searcher) descendFromSamples(landmarks [][]float64, slopeless bool) (minima [][]float64) {
	f := Function{Value: func(point []float64) float64 { return s.sample(point, s.solved()) }, Landmarks: landmarks, Noise: Resolution}
	if !slopeless || s.Constraints != nil {
		limit := s.work + s.Work
		f.Descend = func(point []float64) {
			if s.work < limit || s.unenclosed {
				s.descendFreely(point)
				minima = append(minima, slices.Clone(point))
			}
		}
	}
	calls := min(mostCalls, 16+s.Work/s.survey.main.Cost())
	if s.skipsEnclosures() { // plain numbers cost a small part of what intervals do
		calls = leastCalls
	}
	f.Descents = min(calls/40, 16)
	Minimize(f, s.domain[:s.count()], Goal{Work: calls, Check: s.Check}, s.start)
	return minima
}

// sweep is coordinate descent, by branch and bound on each line. Those bounds say nothing of the whole.
func (s *searcher) sweep() {
	goal, lower := s.Goal, s.lower
	spent, limit := 0, s.work+2*goal.Work
	goal.Work /= 4 * s.count()
	for range mostSweeps {
		before := s.best.value
		for k := 0; k < s.count() && before < inf && !s.stopped && spent < limit; k++ {
			spent += s.work
			s.begin(goal)
			s.run(s.line(k), s)
		}
		if s.best.value >= before-s.slack() || s.stopped {
			break
		}
		s.descendFreely(slices.Clone(s.best.point))
	}
	s.lower = lower
	s.work += spent
}

// line is the cell of one variable's whole side, through the best point.
func (s *searcher) line(k int) *cell {
	c := s.root(s.best.point)
	for other, x := range s.best.point {
		if other != k {
			c.box[other].Lo, c.box[other].Hi = x, x
		}
	}
	return c
}

func (s *searcher) conclude() Minimum {
	if len(s.overflow.point) > 0 && s.overflow.value <= s.best.value {
		s.fail(Undefined, s.overflow.point)
	}
	chosen := s.choose()
	s.checkEnds(chosen)
	m := Minimum{
		Result:   Result{Point: chosen.point, Value: chosen.value, Lower: min(s.lower, chosen.value), Work: s.work},
		Rounding: s.excuse(tieNoise), Open: chosen.open, Truncated: s.truncated, Fades: s.fades, Constant: s.evaluator.memory.Uniform[s.evaluator.rest],
	}
	if s.headroom(chosen.point) < leastHeadroom {
		m.Rounding = 0
	}
	if s.Constraints != nil {
		m.Multipliers = make([]float64, len(s.Constraints))
	}
	if chosen.weights == nil {
		chosen.weights = s.best.weights
	}
	for k, weight := range chosen.weights {
		if at := s.lagrangian.roles[k].Constraint; at >= 0 && at < len(s.Constraints) {
			m.Multipliers[at] += weight
		}
	}
	switch {
	case s.stopped:
		m.Status, m.Point = s.trouble, s.troubleAt
	case !s.closed():
		m.Status = Searched
	case chosen.value == inf && s.Constraints != nil:
		m.Status = Infeasible
	}
	return m
}

// checkEnds fails a cost that has no minimiser: it falls toward an open end, or is −∞ on the boundary.
func (s *searcher) checkEnds(chosen candidate) {
	far := func(x float64) bool { return math.Abs(x) > argmin.Far/4 }
	if slices.ContainsFunc(chosen.point, far) && chosen.value < s.played {
		s.fades = !s.stopped && s.levelsOff(chosen)
		s.fail(Unbounded, chosen.point)
	}
	if s.evaluator.exact != nil && chosen.value < inf {
		if value, _ := s.evaluator.at(s.evaluator.exact, chosen.point); value == -inf {
			s.fail(Unbounded, chosen.point)
		}
	}
	// A smooth cost that fades away seems to reach its least value, by underflowing.
	for _, end := range s.candidates {
		level := s.count() == 1 && far(end.point[0]) && end.value <= chosen.value && s.Graph.Smooth(s.value, graph.OnOwn)
		if level && s.sample([]float64{s.domain[0].Origin()}, exactly) > end.value {
			s.fades = s.fades || !s.stopped
			s.fail(Unbounded, end.point)
		}
	}
}

// levelsOff reports whether the cost has a limit toward a far point: it falls ever less from one magnitude to the
// next, which even a logarithm does not, and at last by next to nothing.
func (s *searcher) levelsOff(c candidate) bool {
	point, values := slices.Clone(c.point), [3]float64{c.value}
	for step := 1; step < len(values); step++ {
		for k, x := range c.point {
			if math.Abs(x) > math.Sqrt(argmin.Far) {
				point[k] /= magnitudeStep
			}
		}
		values[step], _ = s.evaluator.at(s.evaluator.program, point)
	}
	last, before := values[1]-values[0], values[2]-values[1]
	return last <= max(min(before/2, levelShare*(s.played-c.value)), Resolution*math.Abs(c.value)) && before < inf
}

// gain encloses the start's value less the lower bound.
func (s *searcher) gain() interval.Interval {
	if s.unenclosed || s.trespasses() {
		return interval.Point(inf)
	}
	played := s.encloseAt(s.start, 0)[0].Hi
	return interval.Sub(interval.Point(played), interval.Point(min(s.lower, played)))
}

// trespasses reports whether a start far from 0, where a solver's tolerance is wide, is clearly not allowed.
func (s *searcher) trespasses() bool {
	if s.Constraints == nil || s.headroom(s.start) > slackNoise {
		return false
	}
	s.encloseAt(s.start, 0) // for the switches
	for k, x := range s.start {
		reach := max(100*mostBlur*s.domain[k].Stride(), 3*oneFloat*math.Abs(x))
		s.spot[k] = interval.Action(x-reach, x+reach)
	}
	bounds := s.survey.over(s.spot, nil)
	return slices.ContainsFunc(s.links[:len(s.Constraints)], func(l link) bool { return l.op.Enclose(bounds[l.first], interval.Point(0)).Hi == 0 })
}
