package runtime_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/bestreply/bestreply/runtime"
)

// A family is a kind of game in natural units. Its formulas read the own action Y, the others'
// total S and a player's coefficients A to D. Every equilibrium and reply lies in [lo, 4] on any
// wider box too, so the upper bound never holds one, nor does a negative lower one.
type family struct {
	name         string
	costs        []string
	coefficients [4][2]float64
	lo           float64
	// own lists constraints, each at most 0, and capped adds a shared limit on the total.
	own    []string
	capped bool
}

// Replies contract in the convex families, which therefore have one equilibrium.
var families = []family{
	{
		name: "smooth", lo: -4, coefficients: [4][2]float64{{-1, 1}, {1, 2}, {0.1, 1}, {-0.3, 0.3}},
		costs: []string{
			"B*(Y - A)^2 + C*log(1 + exp(Y + D*S))",
			"B*(Y - A)^2 + C*Y^4 + D*Y*tanh(S)",
			"B*(Y - A)^2 + C*sqrt(1 + (Y - D*S)^2)",
			"B*(Y - A)^2 + C*exp(Y) + D*Y*S",
		},
	},
	{
		name: "own", lo: -4, coefficients: [4][2]float64{{0, 2}, {1, 2}, {0.5, 1.5}, {-0.3, 0.3}},
		costs: []string{"B*(Y - A)^2 + D*Y*S"}, own: []string{"Y - C", "Y^2 - C"},
	},
	{
		name: "shared", lo: -4, coefficients: [4][2]float64{{0, 2}, {1, 2}, {0.5, 1.5}, {-0.3, 0.3}},
		costs: []string{"B*(Y - A)^2 + D*Y*S"}, own: []string{"", "Y - C"}, capped: true,
	},
	{
		name: "wells", lo: -4, coefficients: [4][2]float64{{-0.6, 0.6}, {0.5, 2}, {0.5, 1.5}, {-0.4, 0.4}},
		costs: []string{"B*(Y^2 - C)^2 + A*Y + D*Y*S", "B*min((Y - C)^2, (Y + C)^2 + A) + D*Y*S"},
	},
	{
		name: "entry", lo: 0, coefficients: [4][2]float64{{2, 4}, {1, 2}, {0.1, 2}, {0.2, 0.9}},
		costs: []string{"Y*(B*Y + D*S - A) + (Y > 0 ? C : 0)"},
	},
	{
		name: "kinks", lo: -4, coefficients: [4][2]float64{{-1, 1}, {1, 2}, {0.2, 3}, {-0.3, 0.3}},
		costs: []string{
			"B*(Y - A)^2 + C*abs(Y - 0.25) + D*Y*S",
			"B*(Y - A)^2 + C*abs(Y - D*S)",
			"B*(Y - A)^2 + C*max(0, Y + D*S)",
		},
	},
}

// A variant is one way to write a game of a family. Its lists are by player in the natural order.
type variant struct {
	cost, own    string
	limit        float64 // on the total, or 0 for none
	coefficients [4][]float64
	start        []float64
	lo, hi       float64

	// An action is origin + unit·Y.
	origin, unit        []float64
	costScale, ownScale []float64
	limitScale          float64
	// order lists the players as they are declared, and apart declares each alone.
	order []int
	apart bool
}

func between(random *rand.Rand, lo, hi float64) float64 {
	return math.Round(1e6*(lo+(hi-lo)*random.Float64())) / 1e6
}

func listOf(count int, entry func(k int) float64) []float64 {
	list := make([]float64, count)
	for k := range list {
		list[k] = entry(k)
	}
	return list
}

// literal writes a list with every digit.
func literal(list []float64) string {
	return strings.NewReplacer(" ", ", ", "+Inf", "inf", "-Inf", "-inf").Replace(fmt.Sprint(list))
}

func (f family) draw(random *rand.Rand) variant {
	n := 2 + random.IntN(2)
	ones := slices.Repeat([]float64{1}, n)
	s := variant{
		cost: pick(random, f.costs...), lo: f.lo, hi: 4, order: []int{0, 1, 2}[:n],
		origin: make([]float64, n), unit: ones, costScale: ones, ownScale: ones, limitScale: 1,
	}
	for k, span := range f.coefficients {
		s.coefficients[k] = listOf(n, func(int) float64 { return between(random, span[0], span[1]) })
	}
	s.start = listOf(n, func(int) float64 { return between(random, f.lo/8, 0.5) })
	if f.own != nil {
		s.own = pick(random, f.own...)
	}
	if f.capped {
		s.limit = between(random, 1.5, 2.5)
	}
	return s
}

func (s variant) declared(entry func(player int) float64) []float64 {
	return listOf(len(s.order), func(k int) float64 { return entry(s.order[k]) })
}

func (s variant) script() string {
	var out strings.Builder
	list := func(name string, entry func(player int) float64) {
		fmt.Fprintf(&out, "param %s = %s\n", name, literal(s.declared(entry)))
	}
	for k, values := range append(s.coefficients[:], s.origin, s.unit, s.costScale, s.ownScale) {
		list([]string{"a", "b", "c", "d", "origin", "unit", "scale", "weight"}[k], func(p int) float64 { return values[p] })
	}
	list("lo", func(p int) float64 { return s.origin[p] + s.unit[p]*s.lo })
	list("hi", func(p int) float64 { return s.origin[p] + s.unit[p]*s.hi })
	list("first", func(p int) float64 { return s.origin[p] + s.unit[p]*s.start[p] })

	group := func(head, suffix, i string) {
		at := strings.NewReplacer("#", i)
		names := strings.NewReplacer("Y", "y[#]", "S", "(sum(y) - y[#])", "A", "a[#]", "B", "b[#]", "C", "c[#]", "D", "d[#]")
		if !s.apart {
			names = strings.NewReplacer("Y", "y[i]", "S", "sum(y[-i])", "A", "a[i]", "B", "b[i]", "C", "c[i]", "D", "d[i]")
		}
		text := fmt.Sprintf("%s\n  action x%s in [lo[#], hi[#]] start first[#]\n  cost scale[#]*(%s)\n", head, suffix, names.Replace(s.cost))
		if s.own != "" {
			text += fmt.Sprintf("  require weight[#]*(%s) <= 0 as own%s\n", names.Replace(s.own), suffix)
		}
		out.WriteString(at.Replace(text))
	}
	if s.apart {
		for k := range s.order {
			number := fmt.Sprint(k + 1)
			group("player p"+number, number, number)
		}
		fmt.Fprintf(&out, "let x = %s\n", s.each("x"))
	} else {
		group(fmt.Sprint("players ", len(s.order)), "", "i")
	}
	out.WriteString("let y = (x - origin)/unit\nhorizon 60\n")
	if s.limit != 0 {
		fmt.Fprintf(&out, "shared %v*sum(y) <= %[1]v*%v as total\n", s.limitScale, s.limit)
	}
	return out.String()
}

// each lists a name that players declared apart have one each of.
func (s variant) each(name string) string {
	var names []string
	for k := range s.order {
		names = append(names, fmt.Sprint(name, k+1))
	}
	return "[" + strings.Join(names, ", ") + "]"
}

// A probe reads the results of one script, which it shows if the test fails.
type probe struct {
	*testing.T
	session *runtime.Session
}

func newProbe(t *testing.T, script string) probe {
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("in the script\n%s", script)
		}
	})
	p := probe{t, runtime.NewSession(runtime.Options{Threads: 1, TimeLimit: -1})}
	err := p.session.Exec(t.Context(), "random.game", script)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func (p probe) value(expression string) any {
	p.Helper()
	value, err := p.session.Eval(p.Context(), expression)
	if err != nil {
		p.Fatalf("%s: %v", expression, err)
	}
	return value
}

// list takes a number for a list of one.
func (p probe) list(expression string) []float64 {
	p.Helper()
	value := p.value(expression)
	if x, single := value.(float64); single {
		return []float64{x}
	}
	list, _ := value.([]float64)
	if len(list) == 0 {
		p.Fatalf("%s is %v, want numbers", expression, value)
	}
	return list
}

func (p probe) number(expression string) float64 {
	p.Helper()
	return p.list(expression)[0]
}

// answers are a variant's results, in natural units and in the natural order.
type answers struct {
	equilibria         [][]float64
	equilibrium, final []float64
	multipliers        []float64
	basis, outcome     any
	welfare            float64
	// confined says that the optimum lies on a bound that a wider box lacks.
	confined bool
}

func (s variant) natural(declared []float64) []float64 {
	return listOf(len(declared), func(player int) float64 { return declared[slices.Index(s.order, player)] })
}

// commonScale reports whether all costs have one scale, without which welfare is another function.
func (s variant) commonScale() bool { return slices.Min(s.costScale) == slices.Max(s.costScale) }

func (s variant) solve(t *testing.T) answers {
	p := newProbe(t, s.script())
	var a answers
	// Three players who each take up a shared limit's slack double it, and so double any rounding.
	if s.limit == 0 || len(s.order) == 2 {
		a.outcome, a.final = p.value("run.outcome"), s.natural(p.list("run.final.y"))
	}
	for k := range int(p.number("len(equilibria)")) {
		a.equilibria = append(a.equilibria, s.natural(p.list(fmt.Sprintf("equilibria[%d].y", k+1))))
	}
	if s.commonScale() {
		a.welfare = p.number("optimum.welfare") / s.costScale[0]
		a.confined = p.number("max(abs(optimum.y))") == s.hi
	}
	if a.equilibria == nil {
		return a
	}
	a.equilibrium, a.basis = s.natural(p.list("equilibrium.y")), p.value("equilibrium.basis")
	if s.own != "" {
		own := "equilibrium.multipliers.own"
		if s.apart {
			own = s.each(own)
		}
		a.multipliers = s.natural(p.list(own + "*weight/scale"))
	}
	if s.limit != 0 {
		a.multipliers = append(a.multipliers, p.number("equilibrium.multipliers.total")*s.limitScale/s.costScale[0])
	}
	return a
}

// near is false for NaN.
func near(got, want []float64, tolerance float64) bool {
	return slices.EqualFunc(got, want, func(x, y float64) bool { return math.Abs(x-y) <= tolerance*(1+math.Abs(y)) })
}

func among(x []float64, list [][]float64, tolerance float64) bool {
	return slices.ContainsFunc(list, func(y []float64) bool { return near(x, y, tolerance) })
}

func (a answers) compare(t *testing.T, want answers, withWelfare bool) {
	const tolerance = 1e-6
	missing := slices.ContainsFunc(want.equilibria, func(x []float64) bool { return !among(x, a.equilibria, tolerance) })
	if missing || len(a.equilibria) != len(want.equilibria) {
		t.Errorf("equilibria are %v, want %v", a.equilibria, want.equilibria)
	}
	// Which of several equilibria comes first is not promised.
	if a.equilibrium != nil && !among(a.equilibrium, want.equilibria, tolerance) {
		t.Errorf("equilibrium is %v, want one of %v", a.equilibrium, want.equilibria)
	}
	if a.basis != want.basis {
		t.Errorf("equilibrium.basis is %v, want %v", a.basis, want.basis)
	}
	if !near(a.multipliers, want.multipliers, 10*tolerance) {
		t.Errorf("multipliers are %v, want %v", a.multipliers, want.multipliers)
	}
	if a.outcome != want.outcome {
		t.Errorf("run.outcome is %v, want %v", a.outcome, want.outcome)
	}
	if !near(a.final, want.final, tolerance) {
		t.Errorf("run.final is %v, want %v", a.final, want.final)
	}
	if withWelfare && !near([]float64{a.welfare}, []float64{want.welfare}, tolerance) {
		t.Errorf("optimum.welfare is %v, want %v", a.welfare, want.welfare)
	}
}

// magnitudes draws powers of ten from 1e-9 to 1e9, one for all players or one for each.
func magnitudes(random *rand.Rand, count int, common bool) []float64 {
	list := listOf(count, func(int) float64 { return math.Pow10(pick(random, -9, -9, -6, -3, 3, 6, 9, 9)) })
	if common {
		return slices.Repeat(list[:1], count)
	}
	return list
}

func (s *variant) widen(to float64) {
	s.hi = to
	if s.lo < 0 {
		s.lo = -to
	}
}

func (s *variant) shift(random *rand.Rand) {
	s.origin = listOf(len(s.order), func(p int) float64 { return s.unit[p] * pick(random, 1e2, -1e3, 1e4, 1e6, -1e6) })
}

// scaleCosts keeps one scale under a shared limit, whose common price compares the players' costs.
func (s *variant) scaleCosts(random *rand.Rand) {
	s.costScale = magnitudes(random, len(s.order), s.limit != 0 || random.IntN(2) == 0)
}

func (s *variant) scaleConstraints(random *rand.Rand) {
	s.ownScale, s.limitScale = magnitudes(random, len(s.order), false), magnitudes(random, 1, true)[0]
}

func (s *variant) reorder(random *rand.Rand) {
	turn := 1 + random.IntN(len(s.order)-1)
	s.order = slices.Concat(s.order[turn:], s.order[:turn])
}

var restatements = []struct {
	name  string
	apply func(s *variant, random *rand.Rand)
}{
	{"units", func(s *variant, random *rand.Rand) { s.unit = magnitudes(random, len(s.order), true) }},
	{"units by player", func(s *variant, random *rand.Rand) { s.unit = magnitudes(random, len(s.order), false) }},
	{"origin", (*variant).shift},
	{"wide box", func(s *variant, _ *rand.Rand) { s.widen(1e12) }},
	{"open box", func(s *variant, _ *rand.Rand) { s.widen(math.Inf(1)) }},
	{"costs", (*variant).scaleCosts},
	{"constraints", (*variant).scaleConstraints},
	{"order", (*variant).reorder},
	{"players apart", func(s *variant, _ *rand.Rand) { s.apart = true }},
	{"origin on an open box", func(s *variant, random *rand.Rand) {
		s.shift(random)
		s.widen(math.Inf(1))
	}},
	{"all scales", func(s *variant, random *rand.Rand) {
		s.unit = magnitudes(random, len(s.order), false)
		s.widen(pick(random, 4, 1e12, math.Inf(1)))
		s.scaleCosts(random)
		s.scaleConstraints(random)
		s.reorder(random)
	}},
}

func TestRestatedGamesHaveTheSameAnswers(t *testing.T) {
	for _, f := range families {
		t.Run(f.name, func(t *testing.T) {
			eachSeed(t, 3*len(families), func(t *testing.T, random *rand.Rand) {
				plain := f.draw(random)
				want := plain.solve(t)
				for _, r := range restatements {
					restated := plain
					r.apply(&restated, random)
					if restated.script() == plain.script() || r.name == "constraints" && f.own == nil {
						continue
					}
					sameOptimum := restated.commonScale() && (!want.confined || restated.hi == plain.hi)
					t.Run(r.name, func(t *testing.T) { restated.solve(t).compare(t, want, sameOptimum) })
				}
			})
		})
	}
}
