package proof_test

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/bestreply/bestreply/runtime/internal/game"
	"github.com/bestreply/bestreply/runtime/internal/gametest"
	"github.com/bestreply/bestreply/runtime/internal/kernel"
	"github.com/bestreply/bestreply/runtime/internal/proof"
)

var (
	games     = flag.Int("games", 20, "random games for each property test")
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

// A trial is the judge of one script, which it shows if the test fails.
type trial struct {
	*testing.T
	judge  *proof.Judge
	lifted *game.Evaluator
}

func newTrial(t *testing.T, text string) trial {
	gm := gametest.Compile(t, text)
	return trial{t, proof.NewJudge(gm), gm.Lift().Evaluator}
}

func at(x []float64) game.Point { return game.At(1, append(kernel.Floats(len(x))[:0], x...)) }

func (tr trial) accepts(x []float64) {
	tr.Helper()
	if !tr.judge.Screen(at(x)) {
		tr.Errorf("the equilibrium %v fails the screen", x)
	}
	gap := tr.judge.Gap(at(x), nil)
	if !gap.Proved() || !(gap.Bound >= 0) {
		tr.Errorf("the equilibrium %v has the gap %+v", x, gap)
	}
}

// rejects is for a profile at which a player gains far more than a negligible amount.
func (tr trial) rejects(x []float64) {
	tr.Helper()
	if tr.judge.Screen(at(x)) {
		tr.Errorf("%v passes the screen", x)
	}
	gap := tr.judge.Gap(at(x), nil)
	if gap.Proved() {
		tr.Errorf("%v has the proved gap %v", x, gap.Bound)
	}
}

// accuracy takes the profile itself for the stationary point, with any weights after it.
func (tr trial) accuracy(x []float64, weights ...float64) float64 {
	z := kernel.Floats(tr.lifted.Size)
	copy(z, slices.Concat(x, weights))
	return tr.judge.Accuracy(at(x), tr.lifted, z)
}

func distance(x, y []float64) (most float64) {
	for k := range y {
		most = max(most, math.Abs(x[k]-y[k]))
	}
	return most
}

// lists checks that Enumerate finds only the given equilibria, and all of them if it says so, which it reports.
func (tr trial) lists(tolerance float64, want ...[]float64) (complete bool) {
	tr.Helper()
	list := tr.judge.Enumerate(1, tr.lifted)
	found := make([]bool, len(want))
	for _, z := range list.Points {
		k := slices.IndexFunc(want, func(x []float64) bool { return distance(z, x) <= tolerance })
		if k < 0 {
			tr.Errorf("%v is listed, and is no equilibrium", z)
			continue
		}
		found[k] = true
	}
	if list.Complete && slices.Contains(found, false) {
		tr.Errorf("the list is %+v, want all of %v", list, want)
	}
	return list.Complete
}

const (
	cournot = "players 2\naction q in [0, 12]\npayoff q[i]*(12 - sum(q))\n"
	// The wells at 1 are stationary, and worse by 0.01.
	wells = "players 2\naction x in [-2, 2]\ncost min((x[i] + 1)^2, (x[i] - 1)^2 + 0.01) + 0.001*(x[i] - x[-i])^2\n"
	// Whoever is cheaper takes the market, and the second firm's cost is 2.
	bertrand = "players 2\naction p in [0, 10]\npayoff (p[i] - i)*(p[i] < p[-i] ? 1 : p[i] == p[-i] ? 0.5 : 0)\n"
)

func TestSpoiltProfilesAreRejected(t *testing.T) {
	for _, c := range []struct {
		name, script string
		good         []float64
		spoilt       [][]float64
	}{
		{"perturbed", cournot, []float64{4, 4}, [][]float64{{4.001, 4}, {4, 3.999}, {6, 0}, {3, 3}}},
		{
			"perturbed beside a large constant", "players 2\naction q in [0, 12]\npayoff q[i]*(12 - sum(q)) + 1e15*(1 + q[-i])",
			[]float64{4, 4}, [][]float64{{4.001, 4}},
		},
		{"wrong well", wells, []float64{-1, -1}, [][]float64{{1, 1}}},
		{
			"thin well", "player one\naction x in [0, 1]\ncost (x - 0.2)^2 - (abs(x - 0.75) <= 1e-9 ? 1 : 0)",
			nil, [][]float64{{0.2}},
		},
		{"distant well", "player one\naction x in [-inf, inf]\ncost min(x^2, (x - 1e9)^2 - 1)", []float64{1e9}, [][]float64{{0}}},
		{"maximum", "player one\naction x in [-1, 2]\ncost -x^2", []float64{2}, [][]float64{{0}, {-1}}},
		{"inflection", "player one\naction x in [-1, 1]\ncost x^3", []float64{-1}, [][]float64{{0}}},
		{"saddle", "player one\naction x[2] in [-1, 1]\ncost x[1]*x[2]", []float64{1, -1}, [][]float64{{0, 0}}},
		{"beside a kink", "player one\naction x in [0, 2]\ncost abs(x - 1) + x/2", []float64{1}, [][]float64{{1.00001}, {0.99999}}},
		{
			"entry at a loss", "players 2\naction q in [0, 12]\npayoff q[i]*(12 - sum(q)) - (q[i] > 0 ? [2, 17][i] : 0)",
			[]float64{6, 0}, [][]float64{{4, 4}, {0, 6}, {6, 1e-300}},
		},
		{"slack under a limit", cournot + "shared sum(q) <= 6", []float64{3, 3}, [][]float64{{2.999, 3}}},
	} {
		t.Run(c.name, func(t *testing.T) {
			tr := newTrial(t, c.script)
			for _, x := range c.spoilt {
				tr.rejects(x)
			}
			if c.good != nil {
				tr.accepts(c.good)
			}
		})
	}
}

// Nobody gains by moving from these profiles, so the screen alone stands in their way.
func TestInfeasibleProfilesFailTheScreen(t *testing.T) {
	for _, constraint := range []string{
		"shared sum(q) <= 6", "shared 1e-12*sum(q) <= 6e-12", "shared 1e12*sum(q) == 6e12", "require q[i]^2 <= 9", "require q[i] + 1e6 <= 1e6 + 3",
	} {
		t.Run(constraint, func(t *testing.T) {
			tr := newTrial(t, cournot+constraint)
			tr.accepts([]float64{3, 3})
			for _, x := range [][]float64{{4, 4}, {3.0001, 3}} {
				if tr.judge.Screen(at(x)) {
					t.Errorf("%v passes the screen", x)
				}
			}
		})
	}
}

func TestRoundingMakesNoEquilibrium(t *testing.T) {
	tr := newTrial(t, bertrand)
	for _, x := range [][]float64{{math.Nextafter(2, 0), 2}, {math.Nextafter(1.5, 0), 1.5}} {
		if tr.judge.Screen(at(x)) {
			t.Errorf("%v passes the screen, though a price between the two would earn more", x)
		}
		if accuracy := tr.accuracy(x); !math.IsNaN(accuracy) {
			t.Errorf("an equilibrium is said to lie within %v of %v", accuracy, x)
		}
	}
	if list := tr.judge.Enumerate(1, tr.lifted); len(list.Points) > 0 {
		t.Errorf("%v are listed", list.Points)
	}

	// Each wants to be 1 above the other, which floats of this size cannot show.
	tr = newTrial(t, "players 2\naction x in [0, inf]\ncost (x[i] - x[-i] - 1)^2")
	if tr.judge.Screen(at([]float64{1e17, 1e17})) {
		t.Error("a point with slope -2 passes the screen")
	}
}

func TestAccuracyIsNotShownOffAnEquilibrium(t *testing.T) {
	for _, c := range []struct {
		name, script      string
		x, weights, exact []float64
	}{
		{"wrong well", wells, []float64{1, 1}, nil, []float64{-1, -1}},
		{"maximum", "player one\naction x in [-1, 2]\ncost -x^2", []float64{0}, nil, []float64{2}},
		{"bound that does not hold", cournot, []float64{6, 0}, nil, []float64{4, 4}},
		{"infeasible", cournot + "shared sum(q) <= 6", []float64{4, 4}, []float64{0}, []float64{3, 3}},
		{"price on a slack limit", cournot + "shared sum(q) <= 9", []float64{3, 3}, []float64{3}, []float64{4, 4}},
		{"root outside the box", "player one\naction x in [0, 1]\ncost (x - 1.001)^2", []float64{0.9999}, nil, []float64{1}},
		{"flat", "player one\naction x in [-1, 1]\ncost x^8", []float64{0.001}, nil, []float64{0}},
		{"underflow", "player one\naction x in [0, 1000]\ncost exp(-x)", []float64{800}, nil, []float64{1000}},
		{"nearly parallel", "players 2\naction x in [0, 1]\ncost (x[i] - x[-i] - 1e-12)^2", []float64{0.5, 0.5}, nil, []float64{1, 1}},
	} {
		t.Run(c.name, func(t *testing.T) {
			accuracy := newTrial(t, c.script).accuracy(c.x, c.weights...)
			if shown := !math.IsNaN(accuracy); shown && accuracy < distance(c.x, c.exact) {
				t.Errorf("the accuracy of %v is %v, but the equilibrium is %v", c.x, accuracy, c.exact)
			}
		})
	}
}

func TestEnumerateListsKnownEquilibria(t *testing.T) {
	for _, c := range []struct {
		name, script string
		want         [][]float64
	}{
		{"one", cournot, [][]float64{{4, 4}}},
		{"stationary points that are none", wells, [][]float64{{-1, -1}}},
		{"corners and middle", "players 2\naction x in [-1, 1]\ncost (x[i] - 2*x[-i])^2", [][]float64{{-1, -1}, {0, 0}, {1, 1}}},
		{"close together", "players 2\naction x in [-1, 1]\ncost (x[i] - x[-i]*(1 + 1e-4 - x[-i]^2))^2", [][]float64{{-0.01, -0.01}, {0, 0}, {0.01, 0.01}}},
		{"entry", "players 2\naction q in [0, 12]\npayoff q[i]*(12 - sum(q)) - (q[i] > 0 ? 12 : 0)", [][]float64{{6, 0}, {4, 4}, {0, 6}}},
		{"shared", cournot + "shared sum(q) <= 6", [][]float64{{3, 3}}},
		{"none", "players 2\naction x in [0, 1]\ncost [1, -1][i]*(x[1] - x[2])^2", nil},
	} {
		t.Run(c.name, func(t *testing.T) {
			complete := newTrial(t, c.script).lists(1e-7, c.want...)
			if !complete {
				t.Error("the list is not proved complete")
			}
		})
	}
}

func TestAContinuumIsNeverComplete(t *testing.T) {
	for _, cost := range []string{"(x[i] - x[-i])^2", "max(abs(x[i] - 0.5) - 1e-6, 0)"} {
		tr := newTrial(t, "players 2\naction x in [0, 1]\ncost "+cost)
		if list := tr.judge.Enumerate(1, tr.lifted); list.Complete {
			t.Errorf("with the cost %s, the list %v is complete", cost, list.Points)
		}
	}
}

// The equilibrium is planted: each cost is least where the player's offset from it is a small share
// of the others'. Units are powers of two, so that it is exact.
func TestPlantedEquilibriaInAnyUnits(t *testing.T) {
	eachSeed(t, func(t *testing.T, random *rand.Rand) {
		unit, scale := math.Ldexp(1, pick(random, 0, -30, 30)), math.Ldexp(1, pick(random, 0, -30, 30))
		exact := []float64{unit * float64(random.IntN(64)) / 64, -unit * float64(random.IntN(64)) / 64}
		cost := pick(random, "u^2", "exp(u) - u", "sqrt(1 + u^2)", "u^2 + u^4", "1 - exp(-u^2) + u^2/100", "min(u^2, (u - 1)^2 + 0.01)")
		tr := newTrial(t, fmt.Sprintf("let y = (x - [%v, %v])/%v\nlet u = y[i] - %.3f*y[-i]\nplayers 2\naction x in [-%[5]v, %[5]v]\ncost %v*(%s)",
			exact[0], exact[1], unit, random.Float64()-0.5, 3*unit, scale, cost))
		tr.accepts(exact)
		complete := tr.lists(1e-7*unit, exact)
		if !complete && !strings.Contains(cost, "min") { // cells along a concave kink may never close
			t.Error("the list is not proved complete")
		}
		if accuracy := tr.accuracy(exact); !(accuracy <= 1e-9*unit) {
			t.Errorf("the equilibrium has the accuracy %v", accuracy)
		}
		for _, offset := range []float64{1, 1e-1, 1e-3, 1e-5, 1e-8, 1e-12} {
			x := slices.Clone(exact)
			x[random.IntN(2)] += pick(random, -offset, offset) * unit
			if offset >= 1e-3 {
				tr.rejects(x)
			}
			if accuracy := tr.accuracy(x); !math.IsNaN(accuracy) && accuracy < distance(x, exact) {
				t.Errorf("%v has the accuracy %v, but is %v away", x, accuracy, distance(x, exact))
			}
			// Every cost rises by at least a third of the square of a small offset.
			gap := tr.judge.Gap(at(x), nil)
			if gap.Proved() && !(gap.Bound >= scale*offset*offset/3) {
				t.Errorf("%v is %v units away, but has the proved gap %v", x, offset, gap.Bound)
			}
		}
	})
}

// The nearest point outside a disc lies on the ray through the target. The farthest point of the rim has a
// multiplier too, and must get no bound.
func TestDualBoundsHoldOnlyAtTheGlobalReply(t *testing.T) {
	eachSeed(t, func(t *testing.T, random *rand.Rand) {
		angle, depth, scale := 6*random.Float64(), 0.1+0.8*random.Float64(), pick(random, 1, 1e-7, 1e7)
		x, y := math.Cos(angle), math.Sin(angle)
		tr := newTrial(t, fmt.Sprintf("player a\naction x[2] in %s\ncost %v*sum((x - [%v, %v])^2)\nrequire sum(x^2) >= 1",
			pick(random, "[-3, 3]", "[-inf, inf]"), scale, depth*x, depth*y))
		bound := func(x, y, multiplier float64) float64 {
			return tr.judge.DualBounds(at([]float64{x, y}), [][]float64{{scale * multiplier}})[0]
		}
		if got := bound(x, y, 1-depth); !(got >= 0 && got < 1e-12*scale) {
			t.Errorf("the reply has the bound %v", got)
		}
		spoilt := []float64{bound(-x, -y, 1+depth), bound(1.001*x, 1.001*y, 1-depth), bound(math.Cos(angle+0.001), math.Sin(angle+0.001), 1-depth), bound(x, y, math.NaN())}
		if slices.ContainsFunc(spoilt, func(got float64) bool { return !math.IsNaN(got) }) {
			t.Errorf("other points have the bounds %v", spoilt)
		}
	})
}
