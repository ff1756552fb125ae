package runtime_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
)

// A plant chooses an output in [0, 2] for each period. It pays a·x² − b·x there, a congestion charge
// on the rival's output, a fee for running or for starting up, and wear·total².
type plant struct {
	a, b, fee, start []float64
	congestion, wear float64
	startUp          bool
	// relation holds the total to the budget: "<=", "==", or "" for no budget.
	relation string
	budget   float64
}

func newPlant(random *rand.Rand) plant {
	periods := 2 + random.IntN(5)
	draw := func(lo, hi float64) []float64 {
		return listOf(periods, func(int) float64 { return between(random, lo, hi) })
	}
	return plant{
		a: draw(0.5, 1.5), b: draw(0.5, 4), fee: draw(0.1, 1.5), start: draw(0, 0.3),
		congestion: between(random, 0, 0.4), wear: pick(random, 0, between(random, 0, 0.2)), startUp: random.IntN(3) == 0,
		relation: pick(random, "", "", "<=", "<=", "=="), budget: between(random, 0.5, 3),
	}
}

func (g plant) script() string {
	pays := "x[i, h] > 0"
	if g.startUp {
		pays += " and (h == 1 ? 0 : x[i, h - 1]) <= 0"
	}
	script := fmt.Sprintf("param a = %s\nparam b = %s\nparam fee = %s\nhorizon 2\nplayers 2\n  action x[%d] in [0, 2] start %s\n",
		literal(g.a), literal(g.b), literal(g.fee), len(g.a), literal(g.start))
	script += fmt.Sprintf("  cost dot(x[i], a*x[i] - b + %v*x[3 - i]) + %v*sum(x[i])^2 + sum(h in 1..len(a), %s ? fee[h] : 0)\n", g.congestion, g.wear, pays)
	if g.relation != "" {
		script += fmt.Sprintf("  require sum(x[i]) %s %v\n", g.relation, g.budget)
	}
	return script
}

func (g plant) cost(x, rival []float64, on func(h int) bool) float64 {
	cost := g.wear * math.Pow(floats.Sum(x), 2)
	for h := range x {
		cost += x[h] * (g.a[h]*x[h] - g.b[h] + g.congestion*rival[h])
		if on(h) && (!g.startUp || h == 0 || !on(h-1)) {
			cost += g.fee[h]
		}
	}
	return cost
}

// bisect finds where a rising function passes 0.
func bisect(lo, hi float64, f func(float64) float64) float64 {
	for range 60 {
		middle := (lo + hi) / 2
		if f(middle) < 0 {
			lo = middle
		} else {
			hi = middle
		}
	}
	return hi
}

// leastCost tries every set of running periods, and solves each by bisection on the price of output.
func (g plant) leastCost(rival []float64) float64 {
	least := math.Inf(1)
	for set := range 1 << len(g.a) {
		on := func(h int) bool { return set>>h&1 == 1 }
		output := func(price float64) []float64 {
			return listOf(len(g.a), func(h int) float64 {
				if !on(h) {
					return 0
				}
				return min(max((g.b[h]-g.congestion*rival[h]-price)/(2*g.a[h]), 0), 2)
			})
		}
		x := output(bisect(-20, 20, func(price float64) float64 { return price - 2*g.wear*floats.Sum(output(price)) }))
		if g.relation == "==" || g.relation == "<=" && floats.Sum(x) > g.budget {
			x = output(bisect(-20, 20, func(price float64) float64 { return g.budget - floats.Sum(output(price)) }))
		}
		if g.feasible(x) {
			least = min(least, g.cost(x, rival, on))
		}
	}
	return least
}

func (g plant) feasible(x []float64) bool {
	excess := floats.Sum(x) - g.budget
	if g.relation == "==" {
		excess = math.Abs(excess)
	}
	return slices.Min(x) >= 0 && slices.Max(x) <= 2 && (g.relation == "" || excess <= 1e-8)
}

// checkBest gives what the best plan gains over x, and fails unless that is about 0.
func (g plant) checkBest(t *testing.T, what string, x, rival []float64) float64 {
	got, want := g.cost(x, rival, func(h int) bool { return x[h] > 0 }), g.leastCost(rival)
	if !g.feasible(x) || !(math.Abs(got-want) <= 1e-6) {
		t.Errorf("%s is %v and costs %v against %v; enumeration finds %v", what, x, got, rival, want)
	}
	return got - want
}

func TestFixedCostsAgreeWithEnumeration(t *testing.T) {
	eachSeed(t, 2, func(t *testing.T, random *rand.Rand) {
		g := newPlant(random)
		p := newProbe(t, g.script())
		g.checkBest(t, "the reply", p.list("run.x[2][1]"), p.list("run.x[1][2]"))
		if len(g.a) > 4 {
			return
		}
		// Fees leave a potential game, which has an equilibrium. Start-up costs may leave no best reply.
		_, err := p.session.Equilibrium(t.Context(), 1)
		if g.startUp && noEquilibrium(err) {
			return
		}
		x, y := p.list("equilibrium.x[1]"), p.list("equilibrium.x[2]")
		gain := max(g.checkBest(t, "plan 1", x, y), g.checkBest(t, "plan 2", y, x))
		if gap := p.number("equilibrium.gap"); p.value("equilibrium.basis") == "proved" && !(gain <= gap+1e-12) {
			t.Errorf("the proved gap is %v, but a player gains %v", gap, gain)
		}
	})
}

// checkConvex fails if the oracle's cost lies above one of its chords.
func (g *randomGame) checkConvex(t *testing.T, random *rand.Rand) {
	draw := func(int) float64 { return between(random, g.lo, g.hi) }
	for range 500 {
		x, ends, player := listOf(g.players, draw), listOf(4, draw), random.IntN(g.players)
		chord := (g.cost(1, player, x, ends[0], ends[1]) + g.cost(1, player, x, ends[2], ends[3])) / 2
		middle := g.cost(1, player, x, (ends[0]+ends[2])/2, (ends[1]+ends[3])/2)
		if !(middle <= chord+1e-12) {
			t.Fatalf("player %d's cost is proved convex, but lies %v above the chord %v against %v", player+1, middle-chord, ends, x)
		}
	}
}

func TestProvedGapsAndConvexitySurviveBruteForce(t *testing.T) {
	eachSeed(t, 2, func(t *testing.T, random *rand.Rand) {
		formula, convex := anyCost(random), random.IntN(4) == 0
		if convex {
			formula = randomCost(random, convexTerms, kinkedTerms)
		}
		g := newRandomGame(t, random, formula, 2+random.IntN(2), 2)
		p := newProbe(t, g.script)
		switch claim := p.value("analysis.convex"); {
		case claim == true:
			g.checkConvex(t, random)
		case claim == false && convex:
			t.Error("a sum of convex terms is said not to be convex")
		}
		found, err := p.session.Equilibrium(t.Context(), 1)
		if noEquilibrium(err) || p.value("equilibrium.basis") != "proved" {
			return
		}
		x, z := found.Actions.Get("x"), make([]float64, g.players)
		copy(z, found.Actions.Get("z"))
		for player := range x {
			gain := g.cost(1, player, x, x[player], z[player]) - g.bruteForce(player, x, nil)
			if !(gain <= found.Gap+1e-13 && found.Gap <= 1e-7) {
				t.Errorf("the proved gap at %v is %v, and player %d gains %v", x, found.Gap, player+1, gain)
			}
		}
	})
}

// continuousTerms have several minima, but no jump and no well that a grid misses.
var continuousTerms = []string{"@*Sin(5*$*Y + O)", "-2*$*Y^2", "3*(Y^2 - $)^2", "@*Y^3", "-3*$*Y*O", "3*(-1)^K*$*Y*O", "-$*abs(Y - @*O)"}

// reply is a best reply in a game of two, by ternary search in each valley of a grid.
func (g *randomGame) reply(player int, rival float64) float64 {
	const cells = 60
	x, step := []float64{rival, rival}, (g.hi-g.lo)/cells
	cost := func(y float64) float64 { return g.cost(1, player, x, y, 0) }
	grid, best := listOf(cells+1, func(k int) float64 { return cost(g.lo + step*float64(k)) }), g.lo
	for k, value := range grid {
		if value > grid[max(k-1, 0)] || value > grid[min(k+1, cells)] {
			continue
		}
		lo, hi := max(g.lo+step*float64(k-1), g.lo), min(g.lo+step*float64(k+1), g.hi)
		for range 24 {
			left, right := lo+0.49*(hi-lo), lo+0.51*(hi-lo)
			if cost(left) < cost(right) {
				hi = right
			} else {
				lo = left
			}
		}
		if cost(lo) < cost(best) {
			best = lo
		}
	}
	return best
}

// fixedPoints finds equilibria of a game of two where the reply to the reply crosses the diagonal.
func (g *randomGame) fixedPoints() (found [][]float64) {
	const cells = 16
	drift := func(x float64) float64 { return g.reply(0, g.reply(1, x)) - x }
	grid := listOf(cells+1, func(k int) float64 { return g.lo + (g.hi-g.lo)*float64(k)/cells })
	drifts, candidates := listOf(cells+1, func(k int) float64 { return drift(grid[k]) }), []float64{g.lo, g.hi}
	for k := range cells {
		if drifts[k]*drifts[k+1] < 0 {
			candidates = append(candidates, bisect(grid[k], grid[k+1], func(x float64) float64 { return drift(x) * drifts[k+1] }))
		}
	}
	for _, x := range candidates {
		profile := []float64{x, g.reply(1, x)}
		// A reply's coarse grid may take two close wells for one.
		best := func(player int) bool {
			return g.cost(1, player, profile, profile[player], 0) <= g.bruteForce(player, profile, nil)+1e-7
		}
		if math.Abs(drift(x)) < 1e-6 && best(0) && best(1) { // elsewhere it jumps across
			found = append(found, profile)
		}
	}
	return found
}

func TestCompleteListsAndOptimaSurviveBruteForce(t *testing.T) {
	eachSeed(t, 2, func(t *testing.T, random *rand.Rand) {
		g := newRandomGame(t, random, randomCost(random, convexTerms, continuousTerms, continuousTerms), 2, 2)
		p := newProbe(t, g.script)
		var listed [][]float64
		for k := range int(p.number("len(equilibria)")) {
			x := p.list(fmt.Sprintf("equilibria[%d].x", k+1))
			g.checkBest(t, "a listed equilibrium", x, x, nil, nil)
			listed = append(listed, x)
		}
		_, err := p.session.Equilibrium(t.Context(), 1)
		none := noEquilibrium(err) && strings.Contains(err.Error(), "which is proved")
		if err != nil && listed != nil {
			t.Errorf("the equilibria are %v, but: %v", listed, err)
		}
		if none || p.value("equilibria.complete") == true {
			for _, x := range g.fixedPoints() {
				if !among(x, listed, 1e-4) {
					t.Errorf("the list %v is proved complete, but lacks %v", listed, x)
				}
			}
		}

		welfare := func(x []float64) float64 { return -g.cost(1, 0, x, x[0], 0) - g.cost(1, 1, x, x[1], 0) }
		got, most := p.number("optimum.welfare"), math.Inf(-1)
		for k := range 61 * 61 {
			most = max(most, welfare([]float64{g.lo + (g.hi-g.lo)*float64(k/61)/60, g.lo + (g.hi-g.lo)*float64(k%61)/60}))
		}
		there := welfare(p.list("optimum.x"))
		if !(math.Abs(got-there) <= 1e-9 && most <= got+1e-6) {
			t.Errorf("optimum.welfare is %v (%v); the oracle gives %v there, and %v at best", got, p.value("optimum.basis"), there, most)
		}
	})
}

var constraintShapes = []string{
	"@*Y + @*Z", "(Y - @)^2 + $*(Z - @)^2", "Exp(@*Y) + @*Z", "-(Y - @)^2 - Z^2", "Y*Z",
	"Sin(5*$*Y) + Cos(4*Z)", "abs(Y - @) - abs(Z)", "(Y > 0.25 ? Z : -Z)",
}

// Each constraint is met at one drawn point, with a margin that may be tiny. With one player, the
// equilibrium and the optimum are one minimisation.
func TestFeasibleConstraintsAreNeverRefuted(t *testing.T) {
	eachSeed(t, 3, func(t *testing.T, random *rand.Rand) {
		script := "player one\n  action Y in [-1, 1]\n  action Z in [-1, 1]\n" + fillIn(random, "  cost (Y - @)^2 + (Z - @)^2\n")
		y, z, margin := between(random, -1, 1), between(random, -1, 1), pick(random, 1e-1, 1e-4, 1e-10)
		var excesses []*oracle
		for range 2 + random.IntN(3) {
			shape := fillIn(random, pick(random, constraintShapes...))
			level := newOracle(t, shape)
			level.Y, level.Z = y, z
			excess := fmt.Sprintf("%s - (%.15f)", shape, level.value()+margin)
			excesses = append(excesses, newOracle(t, excess))
			script += fmt.Sprintf("  %s %v*(%s) <= 0\n", pick(random, "require", "require", "shared"), pick(random, 1, 1e-6, 1e6), inLanguage.Replace(excess))
		}
		p := newProbe(t, script+fmt.Sprintf("# (%v, %v) is feasible\n", y, z))
		costs := map[string][]float64{}
		for _, result := range []string{"equilibrium", "optimum"} {
			_, err := p.session.Eval(t.Context(), result+".Y")
			if err != nil {
				if strings.Contains(err.Error(), "cannot be met") {
					t.Errorf("%s: %v", result, err)
				}
				continue
			}
			costs[result] = p.list(result + ".costs")
			for k, excess := range excesses {
				excess.Y, excess.Z = p.number(result+".Y"), p.number(result+".Z")
				if !(excess.value() <= 1e-6) {
					t.Errorf("%s breaks constraint %d by %v", result, k+1, excess.value())
				}
			}
		}
		// At the jump the feasible set is open, and the least cost may only be approached.
		if costs["optimum"] != nil && math.Abs(p.number("optimum.Y")-0.25) < 1e-6 {
			return
		}
		if !near(costs["equilibrium"], costs["optimum"], 1e-5) || costs["optimum"] == nil && margin == 1e-1 {
			t.Errorf("the equilibrium costs %v, and the optimum %v", costs["equilibrium"], costs["optimum"])
		}
	})
}
