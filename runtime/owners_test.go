package runtime_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/bestreply/bestreply/runtime"
	"github.com/bestreply/bestreply/runtime/internal/threshold"
)

// An ownedAction is declared with by in one script, and as a vector of each single player in its twin.
type ownedAction struct {
	name string
	// domain follows the name and the length. In it, @ stands where the twin selects a player's entries.
	domain string
	owners []int
}

func (a ownedAction) entries(player int) (entries []float64) {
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
	before, lines, after string
	questions            []string
	discrete, staged     bool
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
	// ownedTerms are added for each entry.
	ownedTerms = []string{"", "", "", "0.2*sin(t + j)*p[j]", "z[j]*p[j]^2", "0.1*stock*p[j]", "wear(p[j])"}
	ownedRules = []string{
		"best_response", "best_response", "sequential", "damped(0.5)", "proximal(1)", "fictitious", "gradient(0.1)",
		"optimistic(0.05*i)", "extragradient(0.1)", "equilibrium", "primal_dual(0.1)",
		"custom(own - 0.2*slope/(1 + norm(slope)))", "custom(0.5*reply + 0.1*sum(own))", "custom(own + (reply - own)/(1 + len(own)))",
		"custom(0.5*reply + 0.5*past(own, 2))",
	}
	ownedLimits = []string{
		"", "", "  require sum(p[owned(p)]) <= 0.9*len(owned(p)) + 0.1 as budget\n",
		"  require sum(j in owned(p), c[j]*p[j]^2) <= 0.5*len(owned(p)) + 0.1 as budget\n",
		"  require p[owned(p)] <= 0.6 + c[owned(p)] as budget\n",
	}
	sharedLimits = []string{"", "", "", "shared sum(p) <= 0.8*J as cap\n", "shared [p[1] + p[J], p[2]] <= [1.7, 0.9] as cap\n"}
)

func newOwnedGame(random *rand.Rand) ownedGame {
	g := ownedGame{players: 2 + random.IntN(3), discrete: random.IntN(6) == 0}
	count := 3 + random.IntN(5)
	owners := func(count int) (owners []int) {
		for range count {
			owners = append(owners, 1+min(random.IntN(g.players), random.IntN(g.players+1)))
		}
		return owners
	}
	list := func(lo, hi float64) string {
		return literal(listOf(count, func(int) float64 { return between(random, lo, hi) }))
	}
	domain := pick(random, "in [0, 4]", "in [lo@, hi@] start first@", "in [0.5, hi@] start 1", "in [lo@, inf]", "in [0.1*i, 2 + 0.1*i]")
	if g.discrete {
		count, domain = 3+random.IntN(2), pick(random, "in 0..2", "in {0.5, 1, 2.5}", "in 0..ceil(hi@) start 1")
	}
	p := ownedAction{"p", domain, owners(count)}
	g.actions = []ownedAction{p}
	g.header = pick(random, fmt.Sprint("players ", g.players), fmt.Sprintf(`players ["A", "B", "C", "D"][1..%d] as firm`, g.players))
	g.before = fmt.Sprintf(`horizon 6
param J = %d
param a = 6
param owner = %s
param c = %s
param lo = %s
param hi = %s
param first = %s
param M = uniform(0, 0.1, J*J)
let discounted(k) = k == 0 ? 0 : p[k] + 0.5*discounted(k - 1)
`, count, strings.ReplaceAll(fmt.Sprint(p.owners), " ", ", "), list(0.2, 1), list(-0.5, 0.5), list(0.8, 2), list(0.5, 0.8))
	g.before = strings.Replace(g.before, "uniform(0, 0.1, J*J)", "map(r in 1..J, map(k in 1..J, 0.1*sin(r + 3*k)))", 1)
	g.questions = []string{"equilibrium.p", "equilibrium.costs#", "run.p", "run.final.costs#", "run.dynamic_regret#", "run.static_regret#", "optimum.welfare"}

	cost := pick(random, ownedCosts...)
	if term := pick(random, ownedTerms...); term != "" {
		cost += " + sum(j in owned(p), " + term + ")"
	}
	if strings.Contains(cost, "z[j]") {
		g.before += "random z = uniform(0, 0.4, J)\n"
	}
	if strings.Contains(cost, "stock") {
		g.before += "state stock start 1 next 0.5*stock + mean(next.p)\n"
	}
	if random.IntN(3) == 0 {
		g.staged = !g.discrete && random.IntN(4) == 0
		w := ownedAction{"w", "in [0.25, 3]", owners(2 + random.IntN(3))}
		if g.staged {
			w.domain += " stage 2"
		}
		g.actions = append(g.actions, w)
		cost += " + sum(k in owned(w), (w[k] - k/2 - 0.2*mean(p))^2 + 0.1*w[k]*sum(w)) + 0.05*sum(p[owned(p)])*sum(w)"
		g.questions = append(g.questions, "equilibrium.w", "run.w")
	}
	g.lines = "  cost " + cost + "\n" + pick(random, ownedLimits...)
	g.after = pick(random, sharedLimits...)
	if g.discrete {
		g.after = "rule " + pick(random, "best_response", "sequential", "proximal(0.3)", "fictitious", "custom(reply)") + "\n"
		g.questions = append(g.questions[2:], "len(equilibria)", "sum(e in equilibria, dot(e.p, c))")
		return g
	}
	if g.after != "" {
		g.questions = append(g.questions, "equilibrium.multipliers.cap", "run.violation")
	}
	if random.IntN(8) == 0 {
		g.after += "option gradients = \"numeric\"\n"
	}
	g.after += "rule " + pick(random, ownedRules...) + "\n"
	g.questions = append(g.questions,
		"analysis.m", "analysis.L", "analysis.L0", "analysis.local_rate", "equilibrium.jacobian", "len(equilibria)", "optimum.p", "run.distance",
		"run.function_variation#", "run.equilibrium_variation", "run.bounds.tracking_error", "run.bounds.dynamic_regret#",
		"sensitivity(equilibrium.p, a)", "sensitivity(equilibrium.p, c)", "over(a in [5, 7], equilibrium.p)", "equilibrium_at(3).p")
	return g
}

func (g ownedGame) script() string {
	text := g.before + g.header + "\n"
	for _, a := range g.actions {
		owners := strings.ReplaceAll(fmt.Sprint(a.owners), " ", ", ")
		text += fmt.Sprintf("  action %s[%d] %s by %s\n", a.name, len(a.owners), strings.ReplaceAll(a.domain, "@", ""), owners)
	}
	return text + g.lines + g.after
}

var playerIndex = regexp.MustCompile(`\bi\b`)

// twin is the game with single players, and lists those who choose anything.
func (g ownedGame) twin() (text string, choosers []float64) {
	var rules string
	for player := 1; player <= g.players; player++ {
		declared, lines := "", strings.ReplaceAll(g.lines, "budget", fmt.Sprint("budget", player))
		for _, a := range g.actions {
			entries := a.entries(player)
			lines = strings.ReplaceAll(lines, "owned("+a.name+")", "("+literal(entries)+")")
			if entries != nil {
				declared += fmt.Sprintf("  action %s%d[%d] %s\n", a.name, player, len(entries), strings.ReplaceAll(a.domain, "@", "["+literal(entries)+"]"))
			}
		}
		if declared == "" {
			continue
		}
		choosers = append(choosers, float64(player))
		text += playerIndex.ReplaceAllString(fmt.Sprintf("player f%d\n%s%s", player, declared, lines), fmt.Sprint(player))
		if _, rule, _ := strings.Cut(g.after, "rule "); playerIndex.MatchString(rule) {
			rules += fmt.Sprintf("rule %s for f%d\n", playerIndex.ReplaceAllString(strings.TrimSpace(rule), fmt.Sprint(player)), player)
		}
	}
	before := g.before
	for _, a := range g.actions {
		var entries []string
		for entry, owner := range a.owners {
			entries = append(entries, fmt.Sprintf("%s%d[%d]", a.name, owner, slices.Index(a.entries(owner), float64(entry+1))+1))
		}
		text += fmt.Sprintf("let %s = [%s]\n", a.name, strings.Join(entries, ", "))
		before = strings.ReplaceAll(before, "next."+a.name, "[next."+strings.Join(entries, ", next.")+"]")
	}
	after := g.after
	if rules != "" {
		after = after[:strings.Index(after, "rule ")] + rules
	}
	return before + text + after, choosers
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

func ownersSession(t *testing.T, script string) *runtime.Session {
	wear := func(args ...float64) float64 { return 0.1 * math.Cosh(args[0]/2) }
	session := runtime.NewSession(runtime.Options{Threads: 1, TimeLimit: 5e9, Functions: map[string]func(...float64) float64{"wear": wear}})
	err := session.Exec(t.Context(), "owners.game", script)
	if err != nil {
		t.Fatalf("%v in\n%s", err, script)
	}
	return session
}

// livePath plays three episodes live, and gives the last one's costs as regrets of those who choose.
func livePath(t *testing.T, session *runtime.Session) (total float64, err error) {
	live, err := session.Live(t.Context(), "a")
	for episode := 0; episode < 3 && err == nil; episode++ {
		_, err = live.Step(t.Context(), 5+float64(episode))
	}
	if err != nil {
		return 0, err
	}
	for _, regret := range live.Regret() {
		total += regret
	}
	return total, nil
}

func checkOwners(t *testing.T, random *rand.Rand) {
	g := newOwnedGame(random)
	text, choosers := g.twin()
	saved, err := ownersSession(t, g.script()).Source(".")
	if err != nil {
		t.Fatal(err)
	}
	owned, twin := ownersSession(t, saved), ownersSession(t, text)
	seen := map[string]bool{}
	compare := func(question string, got any, gotErr error, want any, wantErr error) {
		if key := fmt.Sprint(gotErr, wantErr); gotErr != nil || wantErr != nil {
			if !seen[key] {
				t.Errorf("%s: error %v; with single players %v", question, gotErr, wantErr)
			}
			seen[key] = true
		} else if !agree(got, want, 1e-5) {
			t.Errorf("%s is %s; with single players %s", question, runtime.Format(got, 7, 8), runtime.Format(want, 7, 8))
		}
	}
	for _, question := range g.questions {
		question, byPlayer := strings.CutSuffix(question, "#")
		got, gotErr := owned.Eval(t.Context(), question)
		if list, ok := got.([]float64); ok && byPlayer {
			got = listOf(len(choosers), func(k int) float64 { return list[int(choosers[k])-1] })
		}
		want, wantErr := twin.Eval(t.Context(), question)
		compare(question, got, gotErr, want, wantErr)
	}
	if !g.staged {
		got, gotErr := livePath(t, owned)
		want, wantErr := livePath(t, twin)
		compare("live regret", got, gotErr, want, wantErr)
	}
	if t.Failed() {
		t.Logf("in the script\n%s", g.script())
	}
}

func TestOwnersAgreeWithSinglePlayers(t *testing.T) { eachSeed(t, 1, checkOwners) }

func TestOwnersAgreeWithThresholdsLowered(t *testing.T) {
	t.Cleanup(func() { threshold.Lower(func(string) bool { return false }) })
	threshold.Lower(func(string) bool { return true })
	eachSeed(t, 1, checkOwners)
}
