package runtime_test

import (
	"errors"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/vm"
	"gonum.org/v1/gonum/mat"

	"github.com/bestreply/bestreply/dsl"
	"github.com/bestreply/bestreply/runtime"
)

var (
	games     = flag.Int("games", 60, "random games for each property test")
	firstSeed = flag.Int("seed", 0, "the first of their seeds")
)

func eachSeed(t *testing.T, share int, test func(t *testing.T, random *rand.Rand)) {
	count := *games / share
	if testing.Short() {
		count = 4
	}
	for seed := *firstSeed; seed < *firstSeed+count; seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			test(t, rand.New(rand.NewPCG(uint64(seed), 7)))
		})
	}
}

// terms is what a random formula may read: the own action and a second coordinate of it, the
// others' total, the next player's action, the player's number and the episode.
type terms struct {
	Y, Z, S, O, K, W float64

	Sin, Cos, Exp, Log, Sqrt, Tanh, Atan, Erf func(float64) float64
}

// An oracle evaluates a formula on expr's own VM, which shares nothing with the engine.
type oracle struct {
	program *vm.Program
	machine vm.VM
	terms
}

func newOracle(t *testing.T, formula string) *oracle {
	program, err := expr.Compile(formula, expr.Env(&terms{}), expr.AsFloat64())
	if err != nil {
		t.Fatal(formula, err)
	}
	return &oracle{program: program, terms: terms{
		Sin: math.Sin, Cos: math.Cos, Exp: math.Exp, Log: math.Log, Sqrt: math.Sqrt, Tanh: math.Tanh, Atan: math.Atan, Erf: math.Erf,
	}}
}

func (o *oracle) value() float64 {
	value, err := o.machine.Run(o.program, &o.terms)
	if err != nil {
		panic(err)
	}
	x, _ := value.(float64)
	return x
}

var inLanguage = strings.NewReplacer("Sin", "sin", "Cos", "cos", "Exp", "exp", "Log", "log", "Sqrt", "sqrt", "Tanh", "tanh", "Atan", "atan", "Erf", "erf")

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

// fillIn puts a random number for each $ (positive) and @ (of either sign) in a pattern.
func fillIn(random *rand.Rand, pattern string) string {
	var out strings.Builder
	for _, r := range pattern {
		switch r {
		case '$':
			fmt.Fprintf(&out, "%.3f", 0.1+1.4*random.Float64())
		case '@':
			fmt.Fprintf(&out, "(%.3f)", 2*random.Float64()-1)
		default:
			out.WriteRune(r)
		}
	}
	return out.String()
}

func randomFormula(random *rand.Rand, depth int) string {
	if depth == 0 {
		return fillIn(random, pick(random, "Y", "Y", "S", "O", "K", "W", "@", "$"))
	}
	pattern := fillIn(random, pick(random, "(A + B)", "(A - B)", "(A*B)", "(A/(1.5 + Sin(B)))", "(-A)", "(A^2)", "(A^3)", "((1 + A^2)^@)", "((2 + Cos(A))^Tanh(B))",
		"Sin(A)", "Cos(A)", "Exp(Tanh(A))", "Log(1 + abs(A))", "Sqrt($ + A^2)", "Atan(A)", "Erf(A)", "min(A, B)", "max(A, B)", "abs(A)",
		"(A < @ ? B : @)", "(Y > 0 ? Log(Y) : A)", "((1 + A^2)^-1.5)"))
	return strings.NewReplacer("Atan", "Atan", "A", randomFormula(random, random.IntN(depth)), "B", randomFormula(random, depth-1)).Replace(pattern)
}

// A randomGame has players with one action in [lo, hi], or two if vector.
type randomGame struct {
	*oracle
	script           string
	players, horizon int
	lo, hi           float64
	vector           bool
}

func newRandomGame(t *testing.T, random *rand.Rand, formula string, players, horizon int) *randomGame {
	g := &randomGame{oracle: newOracle(t, formula), players: players, horizon: horizon, vector: strings.Contains(formula, "Z")}
	g.lo, g.hi = pick(random, -1, -2, -0.5), pick(random, 1, 2, 0.7)
	g.script = fmt.Sprintf("horizon %d\nplayers %d\naction x in [%v, %v] start %.3f*sin(3*i)\n", horizon, players, g.lo, g.hi, random.Float64()/2)
	if g.vector {
		g.script += fmt.Sprintf("action z in [%v, %v]\nlet Z = z[i]\n", g.lo, g.hi)
	}
	g.script += "let Y = x[i]\nlet S = sum(x[-i])\nlet O = x[i % len(x) + 1]\nlet K = i\nlet W = t\ncost " + inLanguage.Replace(formula) + "\n"
	return g
}

// cost is a player's cost for deviating from x to (y, z).
func (g *randomGame) cost(episode, player int, x []float64, y, z float64) float64 {
	g.Y, g.Z, g.S, g.O, g.K, g.W = y, z, 0, x[(player+1)%len(x)], float64(player+1), float64(episode)
	for other, v := range x {
		if other != player {
			g.S += v
		}
	}
	return g.value()
}

// bruteForce is the least cost on a fine grid, among the points that allowed passes.
func (g *randomGame) bruteForce(player int, x []float64, allowed func(y, z float64) bool) float64 {
	least, across, down := math.Inf(1), 1500, 0
	if g.vector {
		across, down = 60, 60
	}
	for a := range across + 1 {
		for b := range down + 1 {
			y, z := g.lo+(g.hi-g.lo)*float64(a)/float64(across), g.lo+(g.hi-g.lo)*float64(b)/float64(max(down, 1))
			y, z = min(y, g.hi), min(z, g.hi)
			if allowed == nil || allowed(y, z) { // rounding must not leave the box
				least = min(least, g.cost(1, player, x, y, z))
			}
		}
	}
	return least
}

func (g *randomGame) session(t *testing.T, backend int, more string) *runtime.Session {
	t.Cleanup(func() {
		if t.Failed() || testing.Verbose() {
			t.Logf("on %s:\n%s%s", runtime.Backends[backend], g.script, more)
		}
	})
	session := runtime.NewSession(runtime.Options{Threads: 1, TimeLimit: -1})
	session.ForceBackend(backend)
	if err := session.Exec(t.Context(), "random.game", g.script+more); err != nil {
		t.Fatal(err)
	}
	return session
}

func numbers(t *testing.T, session *runtime.Session, expression string) []float64 {
	value, err := session.Eval(t.Context(), expression)
	if err != nil {
		t.Fatal(expression, err)
	}
	list, _ := value.([]float64)
	return list
}

// checkBest fails if brute force beats any player's action in profile, against the others' x.
func (g *randomGame) checkBest(t *testing.T, what string, x, y, z []float64, allowed func(player int, y, z float64) bool) {
	for player := range min(g.players, 4) {
		second := 0.0
		if g.vector {
			second = z[player]
		}
		var feasible func(y, z float64) bool
		if allowed != nil {
			feasible = func(y, z float64) bool { return allowed(player, y, z) }
		}
		if got, least := g.cost(1, player, x, y[player], second), g.bruteForce(player, x, feasible); got > least+1e-7*(1+math.Abs(least)) {
			t.Errorf("%s: player %d pays %v at (%v, %v) against %v; brute force finds %v", what, player+1, got, y[player], second, x, least)
		}
	}
}

func TestRandomExpressionsAgreeWithExprsVM(t *testing.T) {
	eachSeed(t, 1, func(t *testing.T, random *rand.Rand) {
		formula := randomFormula(random, 5)
		g := newRandomGame(t, random, formula, pick(random, 2, 5, 21, 150), 2)
		for backend := range runtime.Backends {
			session := g.session(t, backend, "let mine = "+inLanguage.Replace(formula)+" + 0*i\nrule custom(own/2 + 0.1)\n")
			x := numbers(t, session, "run.x[2]")
			for _, way := range []string{"run.costs[2]", "run.mine[2]"} {
				for player, got := range numbers(t, session, way) {
					if want := g.cost(2, player, x, x[player], 0); math.Abs(got-want) > 1e-9*(1+math.Abs(want)) {
						t.Fatalf("%s[%d] = %v, want %v", way, player+1, got, want)
					}
				}
			}
		}
	})
}

var (
	convexTerms = []string{"$*(Y - @)^2", "$*Y^4", "$*Exp(@*Y)", "$*Sqrt(1 + (Y - O)^2)", "$*Log(1 + Exp(Y + @*S))", "@*Y*Sin(S)", "@*Y*O", "0.3*@*Y*Tanh(2*O)", "@*K*Y"}
	kinkedTerms = []string{"$*abs(Y - @)", "$*abs(Y - @*O)", "$*max(0, Y + @*S - @)", "$*max(0, Y - @)^2"}
	wildTerms   = []string{
		"@*Sin(7*$*Y + O)", "-$*Y^2", "(Y^2 - $)^2", "Y*max(0, $ - Y - S)*@", "min(@*Y, @)", "(Y > @ ? @ : 0)", "(Y > O ? @*Y : 0)",
		"-$*Exp(-((Y - @)/0.01)^2)", "@*Y^3",
	}
	vectorTerms = []string{"$*(Z - @*Y)^2", "@*Z*O + $*Z^2", "$*abs(Z - Y)", "@*Sin(3*Y*Z)", "-$*Z^2 + @*Z", "$*Sqrt(0.01 + Y^2 + Z^2)", "$*max(Y, Z, @)", "@*Cos(4*Z + Y)"}
)

func randomCost(random *rand.Rand, kinds ...[]string) string {
	parts := []string{"$*Y^2"}
	for _, kind := range kinds {
		parts = append(parts, pick(random, kind...))
	}
	return fillIn(random, strings.Join(parts, " + "))
}

func anyCost(random *rand.Rand) string {
	kinds := [][]string{convexTerms}
	for range 1 + random.IntN(3) {
		kinds = append(kinds, pick(random, convexTerms, convexTerms, kinkedTerms, wildTerms))
	}
	if random.IntN(4) == 0 {
		kinds = append(kinds, vectorTerms, vectorTerms)
	}
	return randomCost(random, kinds...)
}

func noEquilibrium(err error) bool {
	var failure *runtime.Error
	return errors.As(err, &failure) && failure.Kind == dsl.NoAnswer && strings.Contains(failure.Message, "no equilibrium")
}

func TestRepliesAndEquilibriaSurviveBruteForce(t *testing.T) {
	eachSeed(t, 1, func(t *testing.T, random *rand.Rand) {
		g := newRandomGame(t, random, anyCost(random), 2+random.IntN(3), 2)
		session := g.session(t, random.IntN(len(runtime.Backends)), pick(random, "", "", "", "option gradients = \"numeric\"\n"))
		var z []float64
		if g.vector {
			z = numbers(t, session, "run.z[2]")
		}
		g.checkBest(t, "reply", numbers(t, session, "run.x[1]"), numbers(t, session, "run.x[2]"), z, nil)
		found, err := session.Equilibrium(t.Context(), 1)
		if err == nil {
			g.checkBest(t, "equilibrium", found.Actions.Get("x"), found.Actions.Get("x"), found.Actions.Get("z"), nil)
		} else if convex, _ := session.Eval(t.Context(), "analysis.convex"); !noEquilibrium(err) || convex == true && !strings.Contains(g.script, "?") {
			t.Errorf("a continuous convex game has an equilibrium: %v", err)
		}
	})
}

// sampled gives the least m and the largest L that differences of the oracle show in an episode.
func (g *randomGame) sampled(random *rand.Rand, episode int) (m, l float64) {
	const h = 1e-3
	n := g.players
	slope := func(player int, x []float64) float64 {
		return (g.cost(episode, player, x, x[player]+h, 0) - g.cost(episode, player, x, x[player]-h, 0)) / (2 * h)
	}
	m = math.Inf(1)
	for range 150 {
		x, jacobian := make([]float64, n), mat.NewDense(n, n, nil)
		for k := range x {
			x[k] = g.lo + 2*h + (g.hi-g.lo-4*h)*pick(random, 0, 1, random.Float64(), random.Float64())
		}
		for player := range n {
			squares := 0.0
			for k := range n {
				above, below := slices.Clone(x), slices.Clone(x)
				above[k], below[k] = x[k]+h, x[k]-h
				jacobian.Set(player, k, (slope(player, above)-slope(player, below))/(2*h))
				if k != player {
					squares += math.Pow(jacobian.At(player, k), 2)
				}
			}
			l = max(l, math.Sqrt(squares))
		}
		var sum mat.Dense
		var eigen mat.EigenSym
		sum.Add(jacobian, jacobian.T())
		eigen.Factorize(mat.NewSymDense(n, sum.RawMatrix().Data), false)
		m = min(m, eigen.Values(nil)[0]/2)
	}
	return m, l
}

func TestVerdictsAndBoundsHold(t *testing.T) {
	eachSeed(t, 1, func(t *testing.T, random *rand.Rand) {
		formula := randomCost(random, convexTerms, convexTerms, pick(random, convexTerms, convexTerms, convexTerms, kinkedTerms, wildTerms)) +
			fillIn(random, pick(random, "", " + $*Y^2", " + 3*$*Y^2"))
		horizon, drift := 3000, pick(random, "", "", " + @*Y*Sin(W/2)", " + 0.3*@*Y*O*Cos(W) + @*W")
		if drift != "" {
			horizon = 12
		}
		g := newRandomGame(t, random, formula+fillIn(random, drift), 2+random.IntN(3), horizon)
		session := g.session(t, random.IntN(len(runtime.Backends)), "")
		a, err := session.Analysis(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		if m, l := g.sampled(random, pick(random, 1, a.WorstM.Episode)); a.Condition && a.Basis != "estimated" && m < l*math.Sqrt(float64(g.players-1))-1e-4 {
			t.Errorf("the condition is %s, but samples show m = %v, L = %v", a.Basis, m, l)
		} else if a.Condition && (m < a.M-0.02*(1+math.Abs(m)) || l > a.L+0.02*(1+l)) {
			t.Errorf("m = %v and L = %v, but samples show %v and %v", a.M, a.L, m, l)
		}
		if a.Verdict != "converges" {
			return
		}
		run, err := session.Run(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		if drift == "" && run.Outcome != "converged" && (run.Outcome != "unsettled" || run.Rate >= 1) {
			t.Errorf("the verdict is converges, by %s, but play is %s", a.Decisive, run.Outcome)
		}
		if err := run.Measure(t.Context()); err != nil || a.Condition != (run.Bounds.TrackingError != nil) {
			t.Errorf("condition %v, bounds %+v: %v", a.Condition, run.Bounds, err)
		}
	})
}

func TestConstrainedEquilibriaAreFeasibleComplementaryAndBest(t *testing.T) {
	eachSeed(t, 2, func(t *testing.T, random *rand.Rand) {
		formula := randomCost(random, convexTerms, convexTerms, vectorTerms[:2]) + fillIn(random, " + $*Z^2 - 2*$*Y - $*Z + Y^2")
		g := newRandomGame(t, random, formula, 2+random.IntN(3), 2)
		own, limit, scale := pick(random, "Y + $*Z - 0.3*$", "Y^2 + Z^2 - 0.2*$", "Exp(Y) - Z - 1 - 0.1*$"), 0.3*random.Float64(), pick(random, 1, 1e-5, 1e5)
		own = fillIn(random, own)
		excess := newOracle(t, own)
		more := fmt.Sprintf("require %v*(%s) <= 0 as own\nshared sum(x) <= %v as cap\n", scale, inLanguage.Replace(own), limit)
		session := g.session(t, random.IntN(len(runtime.Backends)), more+pick(random, "", "shared 2*sum(x) <= 50\n", fmt.Sprintf("require %s <= 0\n", inLanguage.Replace(own))))
		found, err := session.Equilibrium(t.Context(), 1)
		if err != nil {
			t.Fatal(err)
		}
		x, z, total := found.Actions.Get("x"), found.Actions.Get("z"), 0.0
		prices, _ := found.Multipliers.Get("own").([]float64)
		for player := range x {
			excess.Y, excess.Z, total = x[player], z[player], total+x[player]
			if e := excess.value(); e > 1e-8 || prices[player] < 0 || prices[player]*scale*e < -1e-7 {
				t.Errorf("player %d has excess %v at price %v", player+1, e, prices[player])
			}
		}
		if price, _ := found.Multipliers.Get("cap").(float64); total > limit+1e-8 || price < 0 || price*(limit-total) > 1e-7 {
			t.Errorf("the cap has excess %v at price %v", total-limit, price)
		}
		g.checkBest(t, "equilibrium", x, x, z, func(player int, y, second float64) bool {
			excess.Y, excess.Z = y, second
			return excess.value() <= 0 && total-x[player]+y <= limit
		})
	})
}
