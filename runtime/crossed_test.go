package runtime_test

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/bestreply/bestreply/dsl"
	"github.com/bestreply/bestreply/runtime"
)

// A triopoly is three firms with the cost q·(Σq + q + c − a), written with some features of the language.
type triopoly struct {
	features []string
	a        float64
	c        []float64
}

// triopolyFeatures gives each feature's declarations before the firms, term in their cost, and lines after it.
var triopolyFeatures = map[string]struct{ before, term, after string }{
	"labels":    {},
	"owners":    {},
	"groups":    {before: "players 2 as watcher\n  action y in [0, 9]\n  cost (y[i] - q[i])^2\n"},
	"t":         {term: " + (t == 1 ? 0 : 0.5^t)*mine"},
	"state":     {before: "state s start 0 next 0.5*s + 0.5^t*mean(q)\n", term: " + s*mine"},
	"draw":      {before: "random z = uniform(-1, 1)\n", term: " + (3*z^2 - 1)*mine"},
	"discrete":  {term: " + (n[i] - 2.2)^2 - 0.04", after: "  action n in 0..3\n"},
	"stages":    {term: " + (w[i] - mine)^2", after: "  action w in [-9, 9] stage 2\n"},
	"require":   {after: "  require mine <= 2 as most\n"},
	"shared":    {after: "shared sum(q) <= 4.5 as cap\n"},
	"kink":      {term: " + 0.6*abs(mine - 1.7)"},
	"numeric":   {after: "option gradients = \"numeric\"\n"},
	"function":  {term: " + wear(mine) - 0.1*cosh(mine/2)"},
	"recursion": {before: "let total(k) = k == 0 ? 0 : q[k] + total(k - 1)\n", term: " + mine*(total(i) + sum(j in i + 1..3, q[j]) - sum(q))"},
}

func (m triopoly) has(features ...string) bool {
	return slices.ContainsFunc(features, func(f string) bool { return slices.Contains(m.features, f) })
}

func (m triopoly) script() string {
	players, action, own := "3", "q in [0, 6] start 1", "[i]"
	if m.has("labels") {
		players = `["A", "B", "C"]`
	}
	if m.has("owners") {
		action, own = "q[3] in [0, 6] start 1 by [2, 3, 1]", "[owned(q)[1]]"
	}
	var before, terms, after string
	for _, name := range m.features {
		f := triopolyFeatures[name]
		before, terms, after = before+f.before, terms+f.term, after+f.after
	}
	return fmt.Sprintf("horizon 80\nparam a = %v\nparam c = %s\nlet mine = q%s\n%splayers %s as firm\n  action %s\n  cost mine*(sum(q) + mine + c%[3]s - a)%[7]s\n%s",
		m.a, literal(m.c), own, before, players, action, terms, after)
}

// outputs solves own·q + all·Σq + c − a + the kink's slope + the prices = 0, by bisection on what all firms share.
func (m triopoly) outputs(own, all float64) []float64 {
	at := func(common float64) []float64 {
		return listOf(len(m.c), func(k int) float64 {
			q := (m.a - m.c[k] - common) / own
			if m.has("kink") {
				q = min(max(1.7, q-0.6/own), q+0.6/own)
			}
			if m.has("require") {
				q = min(q, 2)
			}
			return max(q, 0)
		})
	}
	lo, hi := 0.0, m.a
	for range 60 {
		middle := (lo + hi) / 2
		if total := floats.Sum(at(middle)); middle < all*total || m.has("shared") && total > 4.5 {
			lo = middle
		} else {
			hi = middle
		}
	}
	return at(lo)
}

func (m triopoly) equilibrium() []float64 { return m.outputs(3, 1) }

func (m triopoly) with(a float64) triopoly {
	m.a = a
	return m
}

// A use is something done with a triopoly. Its lines run, and its expression has the wanted value.
type use struct {
	lines, expression string
	want              []float64
	// refused says that it has no meaning here, and slack is the error allowed beyond the usual.
	refused bool
	slack   float64
}

func (m triopoly) uses() []use {
	q, moved := m.equilibrium(), m.with(m.a+1).equilibrium()
	slopes := listOf(len(q), func(k int) float64 { return (m.with(m.a + 1e-4).equilibrium()[k] - q[k]) / 1e-4 })
	uses := []use{
		{expression: "equilibrium.q", want: q},
		{expression: "concat(map(e in equilibria, e.q))", want: q},
		{expression: "optimum.q", want: m.outputs(2, 2)},
		{expression: "sensitivity(equilibrium.q, a)", want: slopes, slack: 1e-3},
		{expression: "over(a in [a, a + 1], equilibrium.q)[2]", want: moved},
		{lines: "sweep a in [a + 1, a] show equilibrium.q", expression: "table[1][2]", want: moved},
	}
	if !m.has("stages", "function") { // where its hundreds of solves take long
		tune := "keep seen = equilibrium.q\ntune c in [c - 0.2, c + 0.3] minimize sum((equilibrium.q - seen)^2)"
		uses = append(uses, use{lines: tune, expression: "equilibrium.q", want: q, slack: 1e-3})
	}
	if !m.has("kink", "discrete", "groups", "stages") {
		uses = append(uses, use{expression: "[analysis.m, analysis.L]", want: []float64{3, math.Sqrt2}, slack: 1e-3})
	}
	// Only prices lead play to the equilibrium under a shared limit, and only replies settle on a kink or despite draws.
	rules := []string{"equilibrium"}
	if !m.has("shared") {
		rules = append(rules, "best_response", "sequential", "damped(0.7)", "proximal(1)", "fictitious", "custom(t == 2 ? own : reply)")
	}
	if !m.has("shared", "kink", "draw") {
		rules = append(rules, "gradient(0.15)", "optimistic(0.09)", "extragradient(0.1)")
	}
	if !m.has("kink", "draw") {
		rules = append(rules, "primal_dual(0.2)")
	}
	for _, rule := range rules {
		name, _, _ := strings.Cut(rule, "(")
		u := use{lines: "rule " + rule, expression: "run.final.q", want: q}
		u.refused = m.has("discrete") && (name == "damped" || name == "primal_dual" || name == "optimistic" || strings.HasSuffix(name, "gradient"))
		if name == "fictitious" || name == "primal_dual" {
			u.slack = 0.03
		}
		uses = append(uses, u)
	}
	return uses
}

func (m triopoly) check(t *testing.T, u use) {
	saved, err := sessionWithWear(t, m.script()).Source(".")
	if err != nil {
		t.Fatal(err)
	}
	session := sessionWithWear(t, saved)
	var got any
	err = session.Exec(t.Context(), "use.game", u.lines)
	if err == nil {
		got, err = session.Eval(t.Context(), u.expression)
	}
	tolerance := 1e-6
	if m.has("numeric", "function", "stages") {
		tolerance = 1e-4
	}
	var failure *runtime.Error
	if u.refused && (!errors.As(err, &failure) || failure.Kind != dsl.Mistake || failure.Remedy == "") {
		t.Errorf("%s: got %v, %v, want a refusal", u.lines, got, err)
	}
	if !u.refused && (err != nil || !agree(u.want, got, tolerance+u.slack)) {
		t.Errorf("%q, then %s is %v (%v), want %v", u.lines, u.expression, got, err, u.want)
	}
}

func (m triopoly) checkLive(t *testing.T) {
	session := sessionWithWear(t, m.script()+"rule equilibrium")
	live, err := session.Live(t.Context(), "a")
	if m.has("stages") != (err != nil) {
		t.Fatalf("live play: %v", err)
	}
	if err != nil {
		return
	}
	_, err = live.Step(t.Context(), m.a+1)
	got, want := live.Played().Get("q"), m.with(m.a+1).equilibrium()
	if err != nil || !agree(want, got, 1e-4) {
		t.Errorf("live play gives %v (%v), want %v", got, err, want)
	}
}

// Every pair of features meets a share of the uses, and all of them with -games 1000.
func TestEveryPairOfFeatures(t *testing.T) {
	names := slices.Sorted(maps.Keys(triopolyFeatures))
	stride, count := max(1000 / *games, 1), *firstSeed
	if testing.Short() {
		stride = 199
	}
	for k, first := range names {
		for _, second := range names[k+1:] {
			m := triopoly{[]string{first, second}, 12, []float64{0.5, 2, 3.5}}
			for number, u := range append(m.uses(), use{}) {
				count++
				if count%stride != 0 {
					continue
				}
				t.Run(fmt.Sprint(first, "+", second, "/", number), func(t *testing.T) {
					t.Parallel()
					if u.want == nil {
						m.checkLive(t)
					} else {
						m.check(t, u)
					}
				})
			}
		}
	}
}
