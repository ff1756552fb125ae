package search_test

import (
	"errors"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/bestreply/bestreply/runtime/internal/argmin"
	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/interval"
	"github.com/bestreply/bestreply/runtime/internal/pool"
	"github.com/bestreply/bestreply/runtime/internal/search"
)

var (
	games     = flag.Int("games", 60, "random problems for each property test")
	firstSeed = flag.Int("seed", 0, "the first of their seeds")
)

func eachSeed(t *testing.T, test func(t *testing.T, random *rand.Rand)) {
	for seed := *firstSeed; seed < *firstSeed+*games; seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			test(t, rand.New(rand.NewPCG(uint64(seed), 7)))
		})
	}
}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

func between(random *rand.Rand, lo, hi float64) float64 {
	return math.Round(1e3*(lo+(hi-lo)*random.Float64())) / 1e3
}

func goal(work int) search.Goal { return search.Goal{Work: work, Gap: 1e-9, Check: func() {}} }

// A term is a formula three times over: in the graph, in plain Go, and as text.
type term struct {
	node graph.Node
	at   func(x []float64) float64
	text string
}

type builder struct {
	g      *graph.Graph
	random *rand.Rand
	count  int
}

func (b builder) constant(c float64) term {
	return term{b.g.Const(c), func([]float64) float64 { return c }, fmt.Sprintf("(%v)", c)}
}

func (b builder) variable(k int) term {
	return term{b.g.Own(k), func(x []float64) float64 { return x[k] }, fmt.Sprint("x", k+1)}
}

var unary = map[string]struct {
	op graph.Op
	f  func(float64) float64
}{
	"sin": {graph.Sin, math.Sin}, "cos": {graph.Cos, math.Cos}, "exp": {graph.Exp, math.Exp}, "tanh": {graph.Tanh, math.Tanh},
	"abs": {graph.Abs, math.Abs}, "atan": {graph.Atan, math.Atan}, "log": {graph.Log, math.Log},
}

var binary = map[string]struct {
	op graph.Op
	f  func(x, y float64) float64
}{
	"(%s + %s)":   {graph.Add, func(x, y float64) float64 { return x + y }},
	"(%s - %s)":   {graph.Sub, func(x, y float64) float64 { return x - y }},
	"(%s*%s)":     {graph.Mul, func(x, y float64) float64 { return x * y }},
	"(%s/%s)":     {graph.Div, func(x, y float64) float64 { return x / y }},
	"(%s^%s)":     {graph.Pow, math.Pow},
	"min(%s, %s)": {graph.Min, math.Min},
	"max(%s, %s)": {graph.Max, math.Max},
}

func (b builder) call(name string, a term) term {
	u := unary[name]
	return term{b.g.Apply(u.op, a.node), func(x []float64) float64 { return u.f(a.at(x)) }, name + "(" + a.text + ")"}
}

func (b builder) join(format string, l, r term) term {
	u := binary[format]
	return term{b.g.Apply(u.op, l.node, r.node), func(x []float64) float64 { return u.f(l.at(x), r.at(x)) }, fmt.Sprintf(format, l.text, r.text)}
}

func (b builder) plus(l, r term) term          { return b.join("(%s + %s)", l, r) }
func (b builder) times(c float64, a term) term { return b.join("(%s*%s)", b.constant(c), a) }
func (b builder) power(a term, p float64) term { return b.join("(%s^%s)", a, b.constant(p)) }

// branch is "test < 0 ? l : r".
func (b builder) branch(test, l, r term) term {
	at := func(x []float64) float64 {
		if test.at(x) < 0 {
			return l.at(x)
		}
		return r.at(x)
	}
	return term{b.g.Select(b.g.Less(test.node, b.g.Const(0)), l.node, r.node), at, fmt.Sprintf("(%s < 0 ? %s : %s)", test.text, l.text, r.text)}
}

// formula is defined and finite everywhere.
func (b builder) formula(depth int) term {
	if depth == 0 {
		return b.plus(b.times(between(b.random, -2, 2), b.variable(b.random.IntN(b.count))), b.constant(between(b.random, -1, 1)))
	}
	l, r := b.formula(depth-1), b.formula(b.random.IntN(depth))
	switch b.random.IntN(9) {
	case 0, 1:
		return b.call(pick(b.random, "sin", "cos", "tanh", "abs", "atan"), l)
	case 2:
		return b.power(l, pick(b.random, 2.0, 2, 3))
	case 3:
		positive := b.plus(b.power(l, 2), b.constant(between(b.random, 0.05, 1)))
		return pick(b.random, b.call("log", positive), b.power(positive, 0.5), b.join("(%s/%s)", r, positive), b.call("exp", b.times(-5, positive)))
	case 4:
		return b.branch(b.formula(b.random.IntN(depth)), l, r)
	}
	return b.join(pick(b.random, "(%s + %s)", "(%s - %s)", "(%s*%s)", "(%s*%s)", "min(%s, %s)", "max(%s, %s)"), l, r)
}

// A problem is a random cost on a domain, with constraints that are each at most 0.
type problem struct {
	builder
	domain      search.Domain
	cost        term
	constraints []term
}

func newProblem(t *testing.T, random *rand.Rand, domain search.Domain, constraints int) *problem {
	p := &problem{builder: builder{graph.New(), random, len(domain)}, domain: domain}
	p.cost = p.plus(p.formula(3), p.formula(2))
	for range constraints {
		p.constraints = append(p.constraints, p.formula(random.IntN(3)))
	}
	t.Cleanup(func() {
		if t.Failed() {
			t.Log(p)
		}
	})
	return p
}

func (p *problem) String() string {
	lines := []string{fmt.Sprintf("on %v, minimise %s", p.domain, p.cost.text)}
	for _, c := range p.constraints {
		lines = append(lines, "with "+c.text+" <= 0")
	}
	return strings.Join(lines, "\n")
}

func (p *problem) searcher() *search.Searcher {
	g := p.g
	spec := search.Problem{Problem: argmin.Problem{Cost: p.cost.node, Class: argmin.Unknown, Tolerance: 1e-9}, Graph: g, Exact: p.cost.node}
	for k, side := range p.domain {
		spec.Variables = append(spec.Variables, graph.Bounded{Node: g.Own(k), Lo: g.Const(side.Lo), Hi: g.Const(side.Hi), Unit: g.Const(side.Unit)})
		spec.Variables[k].Whole = side.Whole
		for _, value := range side.Values {
			spec.Variables[k].Values = append(spec.Variables[k].Values, g.Const(value))
		}
	}
	for _, c := range p.constraints {
		spec.Constraints = append(spec.Constraints, argmin.Constraint{Excess: c.node})
	}
	spec.Ranges = g.Ranges(func(n graph.Node) (interval.Interval, bool) {
		if g.Op(n) != graph.Own {
			return interval.Interval{}, false
		}
		side := p.domain[g.Aux(n)]
		return interval.Action(side.Lo, side.Hi), true
	})
	return search.New(spec, new(graph.Inputs))
}

// members is nil for a continuous side.
func members(side search.Side) []float64 {
	values := side.Values
	for x := side.Lo; side.Whole && x <= side.Hi; x++ {
		values = append(values, x)
	}
	return values
}

func contains(domain search.Domain, point []float64) bool {
	return slices.EqualFunc(domain, point, func(side search.Side, x float64) bool {
		return side.Lo <= x && x <= side.Hi && (members(side) == nil || slices.Contains(members(side), x))
	})
}

// eachPoint visits all members of the discrete sides, and a grid on the others.
func eachPoint(domain search.Domain, cells int, point []float64, visit func([]float64)) {
	if len(point) == len(domain) {
		visit(point)
		return
	}
	side := domain[len(point)]
	values := members(side)
	if values == nil {
		for k := range cells + 1 {
			values = append(values, min(side.Lo+(side.Hi-side.Lo)*float64(k)/float64(cells), side.Hi))
		}
	}
	for _, x := range values {
		eachPoint(domain, cells, append(point, x), visit)
	}
}

func (p *problem) feasible(x []float64, slack float64) bool {
	return !slices.ContainsFunc(p.constraints, func(c term) bool { return !(c.at(x) <= slack) })
}

// bruteForce keeps clear of the constraints' edges, where rounding decides.
func (p *problem) bruteForce(cells int) float64 {
	least := math.Inf(1)
	eachPoint(p.domain, cells, nil, func(x []float64) {
		if p.feasible(x, -1e-12) {
			least = min(least, p.cost.at(x))
		}
	})
	return least
}

func (p *problem) start() (start []float64) {
	for _, side := range p.domain {
		x := between(p.random, side.Lo, side.Hi)
		if members(side) != nil {
			x = pick(p.random, members(side)...)
		}
		start = append(start, x)
	}
	return start
}

// check searches twice with one Searcher, to find and to certify, and holds both answers against brute force.
func (p *problem) check(t *testing.T, cells int) {
	s, least := p.searcher(), p.bruteForce(cells)
	size := 1 + math.Abs(least)
	for _, certify := range []bool{false, true} {
		q := search.Query{Goal: goal(2_000_000), Start: p.start()}
		q.Certify = certify
		m := s.Minimize(q)
		value, lower := m.Value+m.Constant, m.Lower+m.Constant
		fail := func(problem string) {
			t.Errorf("from %v, certify %v: %s: value %v at %v, lower %v, status %v; brute force finds %v", q.Start, certify, problem, value, m.Point, lower, m.Status, least)
		}
		switch {
		case m.Status > search.Infeasible:
			fail("the cost is finite everywhere")
		case !(lower <= least+1e-12*size):
			fail("the bound is no bound")
		case math.IsInf(value, 1):
			if !math.IsInf(least, 1) && (!certify || m.Status != search.Searched) {
				fail("no point was found")
			}
		case !contains(p.domain, m.Point) || !p.feasible(m.Point, 1e-7):
			fail("the point is not allowed")
		case !m.Open && !(math.Abs(p.cost.at(m.Point)-value) <= 1e-9*(1+math.Abs(value))):
			fail(fmt.Sprint("the cost there is ", p.cost.at(m.Point)))
		case m.Status == search.Proved && !(value-lower <= 1e-7*(1+math.Abs(value))):
			fail("the gap is open")
		case (m.Status == search.Proved || !certify) && !(value <= least+1e-7*size):
			fail("the minimum was missed")
		case certify && !(s.Gain() >= p.cost.at(q.Start)-least-1e-12*size):
			fail(fmt.Sprint("the gain is bounded by ", s.Gain()))
		}
	}
}

func continuousSide(random *rand.Rand) search.Side {
	lo := pick(random, -2, -1, 0, 0.3)
	return search.Side{Lo: lo, Hi: lo + pick(random, 1, 2.5, 4), Unit: 1}
}

func discreteSide(random *rand.Rand) search.Side {
	if random.IntN(2) == 0 {
		return search.WholeSide(pick(random, -6.0, -1, 0, 2), pick(random, 2.0, 3, 9))
	}
	values := []float64{between(random, -3, 0)}
	for range random.IntN(8) {
		values = append(values, values[len(values)-1]+between(random, 0.01, 1.5))
	}
	return search.Side{Lo: values[0], Hi: values[len(values)-1], Unit: 1, Members: search.Members{Values: values}}
}

func draw(random *rand.Rand, count int, side func(*rand.Rand) search.Side) (domain search.Domain) {
	for range count {
		domain = append(domain, side(random))
	}
	return domain
}

func TestMinimaAgreeWithBruteForce(t *testing.T) {
	eachSeed(t, func(t *testing.T, random *rand.Rand) {
		count := 1 + random.IntN(3)
		newProblem(t, random, draw(random, count, continuousSide), 0).check(t, []int{3000, 70, 16}[count-1])
	})
}

func TestConstrainedMinimaAgreeWithBruteForce(t *testing.T) {
	eachSeed(t, func(t *testing.T, random *rand.Rand) {
		count := 1 + random.IntN(2)
		newProblem(t, random, draw(random, count, continuousSide), 1+random.IntN(2)).check(t, []int{3000, 70}[count-1])
	})
}

func TestDiscreteMinimaAgreeWithEnumeration(t *testing.T) {
	eachSeed(t, func(t *testing.T, random *rand.Rand) {
		newProblem(t, random, draw(random, 1+random.IntN(3), discreteSide), random.IntN(2)).check(t, 0)
	})
}

func TestMixedMinimaAgreeWithBruteForce(t *testing.T) {
	eachSeed(t, func(t *testing.T, random *rand.Rand) {
		domain := search.Domain{discreteSide(random), continuousSide(random)}
		random.Shuffle(2, func(a, b int) { domain[a], domain[b] = domain[b], domain[a] })
		newProblem(t, random, domain, random.IntN(2)).check(t, 500)
	})
}

// Far out, the enclosure of a sine at one point is as wide as all its values. That is no rounding to excuse a miss.
func TestWideRoundingProvesNothing(t *testing.T) {
	b := builder{g: graph.New()}
	wild := b.call("sin", b.power(b.plus(b.times(-1.989, b.variable(0)), b.constant(-0.894)), 9))
	p := problem{b, search.Domain{search.WholeSide(0, 9)}, wild, nil}
	for start := range 10 {
		m := p.searcher().Minimize(search.Query{Goal: goal(1_000_000), Start: []float64{float64(start)}})
		if least := p.bruteForce(10); !(m.Value+m.Constant <= least+1e-3) {
			t.Errorf("from %d: status %v at the value %v, but %v is lower", start, m.Status, m.Value+m.Constant, least)
		}
	}
}

func TestStatusesNameTheTrouble(t *testing.T) {
	b := builder{g: graph.New()}
	x, snug := b.variable(0), search.Side{Lo: -1, Hi: 1, Unit: 1}
	offCentre := b.power(b.plus(x, b.constant(-0.5)), 2)
	for _, c := range []struct {
		problem
		want search.Status
	}{
		{problem{b, search.Domain{snug}, offCentre, nil}, search.Proved},
		{problem{b, search.Domain{snug}, b.power(x, 0.5), nil}, search.Undefined},
		{problem{b, search.Domain{{Lo: math.Inf(-1), Hi: 1, Unit: 1}}, b.power(x, 3), nil}, search.Unbounded},
		{problem{b, search.Domain{snug}, x, []term{b.call("cos", x)}}, search.Infeasible},
		{problem{b, search.Domain{search.WholeSide(-3, 3)}, x, []term{b.plus(offCentre, b.constant(-0.2))}}, search.Infeasible},
	} {
		m := c.searcher().Minimize(search.Query{Goal: goal(1_000_000), Start: []float64{1}})
		if m.Status != c.want {
			t.Errorf("%v: status %v, want %v", &c.problem, m.Status, c.want)
		}
	}
}

func TestCheckStopsEverySearch(t *testing.T) {
	b := builder{g: graph.New()}
	x, y := b.variable(0), b.variable(1)
	domain := search.Domain{{Lo: -9, Hi: 9, Unit: 1}, {Lo: -9, Hi: 9, Unit: 1}}
	rugged := problem{b, domain, b.plus(b.call("sin", b.times(9, b.join("(%s*%s)", x, y))), b.call("cos", b.times(7, b.plus(x, y)))), nil}
	undecidable := search.Claim{
		Domain: domain, Sides: []int{0, 1},
		Lower: func([]interval.Interval) float64 { return -1 },
		Fails: func([]float64) bool { return false },
	}
	for name, run := range map[string]func(search.Goal){
		"formula":  func(g search.Goal) { rugged.searcher().Minimize(search.Query{Goal: g, Start: []float64{1, 1}}) },
		"function": func(g search.Goal) { search.Minimize(search.Function{Value: rugged.cost.at, Descents: 4}, domain, g) },
		"claim":    func(g search.Goal) { search.Prove(undecidable, g) },
	} {
		calls, cancelled, g := 0, errors.New("cancelled"), goal(100_000)
		g.Check = func() {
			calls++
			if calls >= 5 {
				pool.Fail(cancelled)
			}
		}
		err := pool.Catch(func() { run(g) })
		if !errors.Is(err, cancelled) || calls != 5 {
			t.Errorf("the search of a %s ended with %v, after %d checks", name, err, calls)
		}
	}
}
