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

// A market has leaders, who choose x in [0, 10], and then followers, who choose q in [0, capacity]. A lone
// follower may pay a fee to produce at all. Costs thus have kinks and jumps in the first moves.
type market struct {
	leaders, followers []float64 // the demand that each faces
	capacity           []float64
	rivalry, fee, wave float64
}

func newMarket(random *rand.Rand) market {
	draw := func(count int, lo, hi float64) []float64 {
		return listOf(count, func(int) float64 { return between(random, lo, hi) })
	}
	followers := pick(random, 1, 1, 2, 3)
	m := market{leaders: draw(pick(random, 1, 1, 2), 8, 14), followers: draw(followers, 3, 12), capacity: draw(followers, 0.5, 5)}
	m.rivalry = between(random, 0.3, 1)
	if len(m.leaders) == 1 {
		m.wave = pick(random, 0, between(random, 1, 3))
	}
	if len(m.leaders) == 1 && followers == 1 {
		m.fee = pick(random, 0, between(random, 0.2, 3), between(random, 0.2, 3))
	}
	return m
}

func (m market) script() string {
	return fmt.Sprintf(`param a = %s
param b = %s
let total = sum(x) + sum(q)
players len(a) as leader
  action x in [0, 10]
  payoff x[i]*(a[i] - x[i] - %[4]v*(total - x[i])) + %[6]v*sin(2*x[i])
players len(b) as follower
  action q in [0, %[3]s] stage 2
  payoff q[i]*(b[i] - q[i] - %[4]v*(total - q[i])) - (q[i] > 0 ? %[5]v : 0)
`, literal(m.leaders), literal(m.followers), literal(m.capacity), m.rivalry, m.fee, m.wave)
}

// follow has the followers reply in turn, which converges as their game has a potential.
func (m market) follow(x []float64) (q []float64, total float64) {
	q = make([]float64, len(m.followers))
	for _, output := range x {
		total += output
	}
	for range 60 {
		for k, demand := range m.followers {
			total -= q[k]
			left := demand - m.rivalry*total
			q[k] = min(max(left/2, 0), m.capacity[k])
			if m.fee > 0 && q[k]*(left-q[k]) <= m.fee+1e-7 {
				q[k] = 0
			}
			total += q[k]
		}
	}
	return q, total
}

func (m market) payoff(leader int, x []float64) float64 {
	_, total := m.follow(x)
	own := x[leader]
	return own*(m.leaders[leader]-own-m.rivalry*(total-own)) + m.wave*math.Sin(2*own)
}

// mostOnGrid is a leader's best payoff on a grid, and then on finer ones around its best point.
func (m market) mostOnGrid(leader int, x []float64) float64 {
	x = slices.Clone(x)
	most, best := math.Inf(-1), 5.0
	for reach := 5.0; reach > 1e-7; reach /= 250 {
		centre := best
		for k := -500.0; k <= 500; k++ {
			x[leader] = min(max(centre+reach*k/500, 0), 10)
			if payoff := m.payoff(leader, x); payoff > most {
				most, best = payoff, x[leader]
			}
		}
	}
	return most
}

func TestRandomStagesAgreeWithBackwardInduction(t *testing.T) {
	eachSeed(t, 2, func(t *testing.T, random *rand.Rand) {
		m := newMarket(random)
		p := newProbe(t, m.script())
		if _, err := p.session.Equilibrium(t.Context(), 1); noEquilibrium(err) && len(m.leaders) > 1 {
			t.Skip("where replies jump, rival leaders may have no equilibrium")
		}
		x, payoffs := p.list("equilibrium.x"), p.list("equilibrium.payoffs")
		if q, _ := m.follow(x); !near(p.list("equilibrium.q"), q, 1e-6) {
			t.Errorf("after %v the followers make %v, want %v", x, p.list("equilibrium.q"), q)
		}
		for leader := range x {
			if most := m.mostOnGrid(leader, x); math.Abs(payoffs[leader]-most) > 1e-5 {
				t.Errorf("leader %d earns %v at %v, and at best %v", leader+1, payoffs[leader], x, most)
			}
		}
	})
}

// Each buyer who drops out makes the profit jump, and the best price is the last that one of them accepts.
func TestASellerFindsTheBestOfManyJumps(t *testing.T) {
	eachSeed(t, 2, func(t *testing.T, random *rand.Rand) {
		worth := listOf(8, func(int) float64 { return between(random, 1, 12) })
		sizes := listOf(8, func(int) float64 { return between(random, 0.5, 2) })
		most := 0.0
		for _, price := range worth {
			sold := 0.0
			for k, size := range sizes {
				if worth[k] >= price {
					sold += size
				}
			}
			most = max(most, (price-1)*sold)
		}
		p := newProbe(t, fmt.Sprintf(`param worth = %s
player seller
  action price in [0, %s]
  payoff (price - 1)*dot(%s, buys)
players 8 as buyer
  action buys in {0, 1} stage 2
  payoff buys[i]*(worth[i] - price)
`, literal(worth), pick(random, "14", "100", "inf"), literal(sizes)))
		if got := p.number("equilibrium.payoffs[1]"); math.Abs(got-most) > 1e-6 {
			t.Errorf("the seller earns %v, want %v", got, most)
		}
	})
}

// A finiteGame has small whole coefficients, so that its arithmetic is exact and ties are common.
type finiteGame struct {
	values       []float64
	set, test    string
	dim          int
	a, b, c      []float64 // by player
	budget, jump float64
}

func newFiniteGame(random *rand.Rand) finiteGame {
	players := 2 + random.IntN(2)
	draw := func() []float64 { return listOf(players, func(int) float64 { return float64(random.IntN(9) - 4) }) }
	g := finiteGame{dim: 1 + random.IntN(2), a: draw(), b: draw(), c: draw(), budget: pick(random, 2.0, 3, 99), jump: pick(random, 0.0, 3, -5)}
	g.test = pick(random, "==", "<", ">=")
	switch random.IntN(3) {
	case 0:
		g.values, g.set = []float64{0, 1}, "{0, 1}"
	case 1:
		g.values, g.set = []float64{-1, 0, 1, 2}, "-1..2"
	default:
		g.values, g.set = []float64{-2, 0.5, 3}, "{3, -2, 0.5}"
	}
	return g
}

func (g finiteGame) script() string {
	return fmt.Sprintf(`param a = %s
param b = %s
param c = %s
players len(a)
  action x[%d] in %s
  let next_one = x[i %% len(a) + 1]
  cost a[i]*sum(x[i]) + b[i]*dot(x[i], next_one) + c[i]*x[i, 1]^2 + (sum(x[i]) %s next_one[1] ? %v : 0)
  require sum(x[i]) <= %v
`, literal(g.a), literal(g.b), literal(g.c), g.dim, g.set, g.test, g.jump, g.budget)
}

// cost is that of a player's action, against a profile that runs player by player.
func (g finiteGame) cost(player int, own, x []float64) float64 {
	next := x[(player+1)%len(g.a)*g.dim:]
	cost, total := g.c[player]*own[0]*own[0], 0.0
	for d, v := range own {
		cost, total = cost+g.a[player]*v+g.b[player]*v*next[d], total+v
	}
	if total > g.budget {
		return math.Inf(1)
	}
	if map[string]bool{"==": total == next[0], "<": total < next[0], ">=": total >= next[0]}[g.test] {
		cost += g.jump
	}
	return cost
}

// tuples lists all of a length, in the order of a dictionary.
func tuples(values []float64, length int) (all [][]float64) {
	if length == 0 {
		return [][]float64{nil}
	}
	for _, head := range tuples(values, length-1) {
		for _, v := range values {
			all = append(all, append(slices.Clone(head), v))
		}
	}
	return all
}

func (g finiteGame) equilibria() [][]float64 {
	actions := tuples(g.values, g.dim)
	return slices.DeleteFunc(tuples(g.values, g.dim*len(g.a)), func(x []float64) bool {
		for player := range g.a {
			played := g.cost(player, x[player*g.dim:][:g.dim], x)
			if slices.ContainsFunc(actions, func(own []float64) bool { return g.cost(player, own, x) < played }) {
				return true
			}
		}
		return false
	})
}

func TestRandomFiniteGamesListEachEquilibriumOnce(t *testing.T) {
	eachSeed(t, 1, func(t *testing.T, random *rand.Rand) {
		g := newFiniteGame(random)
		p, want := newProbe(t, g.script()), g.equilibria()
		if count := int(p.number("len(equilibria)")); count != len(want) || p.value("equilibria.complete") != true {
			t.Fatalf("%d equilibria are listed, want all of %v", count, want)
		}
		flat := func(result string) []float64 {
			return p.list(fmt.Sprintf("map(k in 0..%d, %s.x[floor(k/%d) + 1, k %% %[3]d + 1])", g.dim*len(g.a)-1, result, g.dim))
		}
		for k, x := range want {
			if got := flat(fmt.Sprintf("equilibria[%d]", k+1)); !slices.Equal(got, x) {
				t.Errorf("equilibrium %d is %v, want %v", k+1, got, x)
			}
		}
		if len(want) == 0 {
			if _, err := p.session.Equilibrium(t.Context(), 1); err == nil || !strings.Contains(err.Error(), "pure") {
				t.Errorf("solving gives the error %v, want that there is no pure equilibrium", err)
			}
		} else if got := flat("equilibrium"); !among(got, want, 0) || p.value("equilibrium.basis") != "proved" {
			t.Errorf("solving gives %v (%v), want one of %v, proved", got, p.value("equilibrium.basis"), want)
		}
	})
}

func TestStagesMayCallGo(t *testing.T) {
	session := runtime.NewSession(runtime.Options{Functions: hostFunctions{"demand": func(total ...float64) float64 { return 100 - total[0] }}})
	wantNoError(t, session.Exec(t.Context(), "research", `players 2
  action x in [0, 20]
  action q in [0, 100] stage 2
  payoff q[i]*(demand(sum(q)) - (50 - x[i] - 0.6*x[-i])) - x[i]^2`))
	e, err := session.Equilibrium(t.Context(), 1)
	wantNoError(t, err)
	if got := slices.Concat(e.Actions.Get("x"), e.Actions.Get("q")); !near(got, []float64{10.355029586, 10.355029586, 22.189349112, 22.189349112}, 1e-5) {
		t.Errorf("the equilibrium is %v", got)
	}
	a, err := session.Analysis(t.Context())
	wantNoError(t, err)
	if got := []float64{a.M, a.L, *a.LocalRate}; !near(got, []float64{1.50222, 0.06222, 0.03977}, 2e-3) {
		t.Errorf("m, L and the local rate are %v", got)
	}
	if _, err = session.Live(t.Context()); !strings.Contains(wantFailure(t, err).Error(), "stages") {
		t.Errorf("live play fails with %v", err)
	}
}

func TestLivePlayKeepsToWholeNumbers(t *testing.T) {
	live, err := hostSession(t, runtime.Options{}, "param a = 12\nplayers 2\naction q in 0..12\npayoff q[i]*(a - sum(q))").Live(t.Context(), "a")
	wantNoError(t, err)
	_ = wantFailure(t, live.Observe("q", 2.5, 3))
	wantNoError(t, live.Observe("q", 2, 5))
	next, err := live.Step(t.Context(), 10.6)
	wantNoError(t, err)
	wantNumbers(t, "replies", next.Get("q"), 3, 4)
}

func TestAStepWithARequireAllocatesNothing(t *testing.T) {
	for _, rule := range liveRules {
		script := "param scale = 1\nparam shift = [1, 2, 3]" + liveScript + "require x[i] <= 0.4*scale\nshared sum(x) <= 5\nrule " + rule
		ctx, scale := t.Context(), 1.0
		live, err := hostSession(t, runtime.Options{}, script).Live(ctx, "scale")
		wantNoError(t, err)
		step := func() {
			scale = 2.1 - scale
			_, err := live.Step(ctx, scale)
			wantNoError(t, err)
		}
		for range 10 { // some code is compiled when first needed
			step()
		}
		if allocations := testing.AllocsPerRun(50, step); allocations != 0 {
			t.Errorf("a step of %s allocates %g times", rule, allocations)
		}
	}
}
