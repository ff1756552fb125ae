package runtime_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/bestreply/bestreply/runtime"
	"github.com/bestreply/bestreply/runtime/internal/threshold"
)

// An ownedAction is declared with by in one script, and as a vector of each single player in its twin.
type ownedAction struct {
	name string
	// domain follows the name and the length. In it, @ stands where the twin selects a player's entries.
	domain string
	owners []float64
}

func (a ownedAction) entries(player float64) (entries []float64) {
	for entry, owner := range a.owners {
		if owner == player {
			entries = append(entries, float64(entry+1))
		}
	}
	return entries
}

// An ownedGame is a random game with one equilibrium, unless it is discrete.
type ownedGame struct {
	players int
	header  string
	actions []ownedAction
	// before and after surround the group, and lines belong to each of its players.
	before, lines, after, rule string
	// rough says that slopes come from differences.
	discrete, staged, shared, rough bool
}

var (
	ownedCosts = []string{
		"sum(j in owned(p), p[j]*(c[j] - a + 0.1*sum(p) + p[j]))",
		"sum(j in owned(p), (p[j] - a/4 + c[j])^2 + 0.3*p[j]*p[j % J + 1])",
		"sum(j in owned(p), (p[j] - a/4)^2 + p[j]*matvec(M, p)[j])",
		"sum((p[owned(p)] - a/5)^2) + 0.1*sum(p[owned(p)])*mean(p) + dot(c[owned(p)], p[owned(p)])",
		"sum(j in 1..J and owner[j] == i, (p[j] - a*c[j]/4)^2 + 0.2*p[j]*mean(p[-j]))",
		"sum(j in owned(p), exp(p[j]/2) + p[j]^2 - a*c[j]*p[j]/2 + 0.1*p[j]*tanh(sum(p)/J))",
		"sum(j in owned(p), (p[j] - a/4)^2 + c[j]*abs(p[j] - 1) + 0.05*p[j]*sum(k in 1..J and k < j, p[k]))",
		"sum(j in owned(p), (p[j] - a/4 + c[j])^2 + 0.05*p[j]*cumsum(p)[j])",
		"sum(j in owned(p), (p[j] - a/4 + c[j])^2 + 0.05*p[j]*discounted(j))",
		"sum(j in owned(p), (p[j] - a/4 + c[j])^2) + 0.1*len(owned(p))*log(sum(exp(p)))",
		"-sum(j in owned(p), (p[j] - c[j])*logit_shares(p, a*c/4, 1.5)[j])",
	}
	// ownedTerms are added for each entry, with what they need declared.
	ownedTerms = [][2]string{
		{"0", ""}, {"0", ""}, {"0.2*sin(t + j)*p[j]", ""}, {"z[j]*p[j]^2", "random z = uniform(0, 0.4, J)\n"},
		{"0.1*stock*p[j]", "state stock start 1 next 0.5*stock + mean(next.p)\n"},
	}
	ownedRules = []string{
		"best_response", "best_response", "sequential", "damped(0.5)", "proximal(1)", "fictitious", "gradient(0.1)",
		"optimistic(0.05*i)", "extragradient(0.1)", "equilibrium", "primal_dual(0.1)",
		"custom(own - 0.2*slope/(1 + norm(slope)))", "custom(0.5*reply + 0.1*norm(own))", "gradient(0.1/(1 + abs(slope)))",
		"custom(0.5*reply + 0.5*past(own, 2))",
	}
	ownedLimits = []string{
		"", "", "  require sum(p[owned(p)]) <= 0.9*len(owned(p)) + 0.1 as budget\n",
		"  require sum(j in owned(p), c[j]*p[j]^2) <= 0.5*len(owned(p)) + 0.1 as budget\n",
		"  require p[owned(p)] <= 0.6 + c[owned(p)] as budget\n",
	}
	sharedLimits = []string{"shared sum(p) <= 0.8*J as cap\n", "shared [p[1] + p[J], p[2]] <= [1.7, 0.9] as cap\n"}
)

func newOwnedGame(random *rand.Rand) ownedGame {
	g := ownedGame{players: 2 + random.IntN(3), discrete: random.IntN(6) == 0, rule: pick(random, ownedRules...)}
	count := 3 + random.IntN(5)
	domain := pick(random, "in [0, 4]", "in [lo@, hi@] start first@", "in [0.5, hi@] start 1", "in [lo@, inf]", "in [0.1*i, 2 + 0.1*i]")
	if g.discrete {
		count = 3 + random.IntN(2)
		domain = pick(random, "in 0..2", "in {0.5, 1, 2.5}", "in 0..ceil(hi@) start 1")
		g.rule = pick(random, "best_response", "sequential", "proximal(0.3)", "fictitious", "custom(reply)")
	}
	owners := func(count int) []float64 {
		return listOf(count, func(int) float64 { return float64(1 + min(random.IntN(g.players), random.IntN(g.players+1))) })
	}
	list := func(lo, hi float64) string {
		return literal(listOf(count, func(int) float64 { return between(random, lo, hi) }))
	}
	g.actions = []ownedAction{{"p", domain, owners(count)}}
	g.header = pick(random, fmt.Sprint("players ", g.players), fmt.Sprintf(`players ["A", "B", "C", "D"][1..%d] as firm`, g.players))
	g.before = fmt.Sprintf(`horizon 6
param J = %d
param a = 6
param owner = %s
param c = %s
param lo = %s
param hi = %s
param first = %s
param M = map(r in 1..J, map(k in 1..J, 0.1*sin(r + 3*k)))
let discounted(k) = k == 0 ? 0 : p[k] + 0.5*discounted(k - 1)
`, count, literal(g.actions[0].owners), list(0.2, 1), list(-0.5, 0.5), list(0.8, 2), list(0.5, 0.8))

	cost, term := pick(random, ownedCosts...), pick(random, ownedTerms...)
	cost += " + sum(j in owned(p), " + term[0] + ")"
	g.before += term[1]
	if g.rule == "equilibrium" { // whose next action waits for the next state
		g.before = strings.ReplaceAll(g.before, "next.p", "p")
	}
	if random.IntN(3) == 0 {
		g.actions = append(g.actions, ownedAction{"w", "in [0.25, 3]", owners(2 + random.IntN(3))})
		cost += " + sum(k in owned(w), (w[k] - k/2 - 0.2*mean(p))^2 + 0.1*w[k]*sum(w)) + 0.05*sum(p[owned(p)])*sum(w)"
	}
	limit := pick(random, ownedLimits...)
	// Costs that are not convex, differences and stages are slow on a kink or under constraints.
	smooth := !g.discrete && !strings.Contains(cost, "abs")
	switch kind := random.IntN(8); {
	case strings.Contains(cost, "logit"):
		limit = ""
		if strings.Contains(cost, "sin") { // a price that sells nothing would gain without end
			g.actions[0].domain = strings.Replace(domain, "inf", "4", 1)
		}
	case smooth && kind == 0:
		g.rough, g.after = true, "option gradients = \"numeric\"\n"
	case smooth && kind == 1:
		g.rough, limit = true, ""
		cost += " + sum(j in owned(p), wear(p[j]))"
	case smooth && kind <= 3 && len(g.actions) > 1 && count <= 4:
		g.rough, g.staged, limit = true, true, ""
		g.actions[1].domain += " stage 2"
	case !g.discrete && kind >= 5:
		g.shared, g.after = true, pick(random, sharedLimits...)
	}
	g.lines = "  cost " + cost + "\n" + limit
	return g
}

// A question is an expression, which may run over the players, with the tolerance of its value.
type question struct {
	text      string
	byPlayer  bool
	tolerance float64
}

func (g ownedGame) questions(choosers int) (all []question) {
	tolerance := 1e-6
	if g.rough {
		tolerance = 1e-3
	}
	ask := func(byPlayer bool, texts ...string) {
		for _, text := range texts {
			all = append(all, question{text, byPlayer, tolerance})
		}
	}
	for _, a := range g.actions {
		ask(false, "run."+a.name)
	}
	ask(true, "run.final.costs", "run.dynamic_regret")
	ask(false, "optimum.welfare")
	if !g.shared {
		ask(true, "run.static_regret", "run.function_variation")
	}
	if g.discrete {
		ask(false, "len(equilibria)", "sum(e in equilibria, dot(e.p, c))")
		return all
	}
	ask(true, "equilibrium.costs")
	ask(false, "equilibrium.p", "equilibrium_at(3).p", "optimum.p", "run.distance", "run.equilibrium_variation", "run.violation")
	if g.shared {
		ask(false, "equilibrium.multipliers.cap")
	}
	if g.staged {
		return all
	}
	ask(false, "equilibrium.jacobian", "len(equilibria)", "sensitivity(equilibrium.p, a)", "sensitivity(equilibrium.p, c)", "over(a in [5, 7], equilibrium.p)")
	tolerance = 0.05 // these may be estimates
	ask(false, "analysis.m", "analysis.L", "analysis.L0", "analysis.local_rate")
	if choosers == g.players { // the bounds count the players
		ask(false, "run.bounds.tracking_error", "run.bounds.dynamic_regret")
	}
	return all
}

func (g ownedGame) script() string {
	text := g.before + g.header + "\n"
	for _, a := range g.actions {
		text += fmt.Sprintf("  action %s[%d] %s by %s\n", a.name, len(a.owners), strings.ReplaceAll(a.domain, "@", ""), literal(a.owners))
	}
	return text + g.lines + g.after + "rule " + g.rule + "\n"
}

var playerIndex = regexp.MustCompile(`\bi\b`)

// twin is the game with single players, and lists those who choose anything.
func (g ownedGame) twin() (text string, choosers []int) {
	for player := 1; player <= g.players; player++ {
		declared, lines := "", strings.ReplaceAll(g.lines, "budget", fmt.Sprint("budget", player))
		for _, a := range g.actions {
			entries := a.entries(float64(player))
			lines = strings.ReplaceAll(lines, "owned("+a.name+")", "("+literal(entries)+")")
			if entries != nil {
				declared += fmt.Sprintf("  action %s%d[%d] %s\n", a.name, player, len(entries), strings.ReplaceAll(a.domain, "@", "["+literal(entries)+"]"))
			}
		}
		if declared == "" {
			continue
		}
		if playerIndex.MatchString(g.rule) && (!g.staged || g.actions[0].entries(float64(player)) != nil) {
			lines += fmt.Sprintf("rule %s for f%d\n", g.rule, player)
		}
		choosers = append(choosers, player)
		text += playerIndex.ReplaceAllString(fmt.Sprintf("player f%d\n%s%s", player, declared, lines), fmt.Sprint(player))
	}
	if !playerIndex.MatchString(g.rule) {
		text += "rule " + g.rule + "\n"
	}
	before := g.before
	for _, a := range g.actions {
		var entries []string
		for entry, owner := range a.owners {
			entries = append(entries, fmt.Sprintf("%s%v[%d]", a.name, owner, slices.Index(a.entries(owner), float64(entry+1))+1))
		}
		text += fmt.Sprintf("let %s = [%s]\n", a.name, strings.Join(entries, ", "))
		before = strings.ReplaceAll(before, "next."+a.name, "[next."+strings.Join(entries, ", next.")+"]")
	}
	return before + text + g.after, choosers
}

// agree compares two values, number by number.
func agree(a, b any, tolerance float64) bool {
	switch a := a.(type) {
	case float64:
		x, ok := b.(float64)
		return ok && (a == x || math.Abs(a-x) <= tolerance*max(1, math.Abs(a)))
	case []float64:
		list, ok := b.([]float64)
		return ok && slices.EqualFunc(a, list, func(x, y float64) bool { return agree(x, y, tolerance) })
	case []any:
		list, ok := b.([]any)
		return ok && slices.EqualFunc(a, list, func(x, y any) bool { return agree(x, y, tolerance) })
	}
	return a == b
}

func sessionWithWear(t *testing.T, script string) *runtime.Session {
	wear := func(args ...float64) float64 { return 0.1 * math.Cosh(args[0]/2) }
	session := runtime.NewSession(runtime.Options{Threads: 1, TimeLimit: -1, Functions: map[string]func(...float64) float64{"wear": wear}})
	err := session.Exec(t.Context(), "owners.game", script)
	if err != nil {
		t.Fatalf("%v in\n%s", err, script)
	}
	return session
}

// liveRegret is the total regret of three episodes of live play.
func liveRegret(t *testing.T, session *runtime.Session) float64 {
	live, err := session.Live(t.Context(), "a")
	for episode := 0; episode < 3 && err == nil; episode++ {
		_, err = live.Step(t.Context(), 5+float64(episode))
	}
	if err != nil {
		t.Fatal(err)
	}
	return floats.Sum(live.Regret())
}

// checkOwners asks a game with owners, as save game writes it, the same questions as its twin.
func checkOwners(t *testing.T, random *rand.Rand) {
	g := newOwnedGame(random)
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("in the script\n%s", g.script())
		}
	})
	text, choosers := g.twin()
	saved, err := sessionWithWear(t, g.script()).Source(".")
	if err != nil {
		t.Fatal(err)
	}
	owned, twin := sessionWithWear(t, saved), sessionWithWear(t, text)
	for _, q := range g.questions(len(choosers)) {
		got, gotErr := owned.Eval(t.Context(), q.text)
		want, wantErr := twin.Eval(t.Context(), q.text)
		if gotErr != nil || wantErr != nil {
			t.Fatalf("%s: error %v; with single players %v", q.text, gotErr, wantErr)
		}
		if list, ok := got.([]float64); ok && q.byPlayer {
			got = listOf(len(choosers), func(k int) float64 { return list[choosers[k]-1] })
		}
		if !agree(got, want, q.tolerance) {
			t.Errorf("%s is %s; with single players %s", q.text, runtime.Format(got, 8, 8), runtime.Format(want, 8, 8))
		}
	}
	if g.staged {
		return
	}
	got, want := liveRegret(t, owned), liveRegret(t, twin)
	if !agree(got, want, 1e-4) {
		t.Errorf("live regret is %v; with single players %v", got, want)
	}
}

func TestOwnersAgreeWithSinglePlayers(t *testing.T) { eachSeed(t, 6, checkOwners) }

func TestOwnersAgreeWithThresholdsLowered(t *testing.T) {
	t.Cleanup(func() { threshold.Lower(func(string) bool { return false }) })
	threshold.Lower(func(string) bool { return true })
	eachSeed(t, 6, checkOwners)
}
