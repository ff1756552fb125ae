package runtime_test

import (
	"fmt"
	"math"
	"reflect"
	goruntime "runtime"
	"slices"
	"strings"
	"testing"

	"github.com/bestreply/bestreply/runtime"
)

// learningScript has every kind of state and draw. Its demand changes sign, and so leaves the range first assumed for it.
const learningScript = `
param N = 3
param scale = 1
horizon 40
random shock = normal(0, 1)
random pair = uniform(0, 1, 2)
state demand start 1 next 0.9*demand + shock
state table start [[1, 0], [0, 1]] next transpose(table)/2 + [pair, next.pair]
players N as firm
  action q in [-5, 5] start 1
  random awake[i] = choice([0, 1], [1, i])
  state v[i] start 0 next 0.5*v[i] - 0.1*past(slope, i % 3)
  cost scale*q[i]^2 + q[i]*(mean(q)/2 - demand - awake[i] + table[1, 2])
`

var (
	learningRules = []string{
		"custom(own + awake[i]*next.v[i])", "best_response", "sequential", "fictitious", "proximal(1)", "optimistic(0.1)", "extragradient(0.1)",
		"equilibrium", "primal_dual(0.1)\nshared sum(q) <= 1 as cap",
	}
	learningNames = []string{"q", "shock", "pair", "demand", "table", "awake", "v"}
)

func numbersIn(p runtime.Profile) (all []float64) {
	for _, name := range learningNames {
		all = append(all, p.Get(name)...)
	}
	return all
}

func episodesOf(t *testing.T, run *runtime.Run) (rows [][]float64) {
	for episode, err := range run.Episodes(t.Context()) {
		wantNoError(t, err)
		rows = append(rows, numbersIn(episode.Actions))
	}
	return rows
}

func runOf(t *testing.T, options runtime.Options, script string) *runtime.Run {
	run, err := hostSession(t, options, script).Run(t.Context())
	wantNoError(t, err)
	return run
}

func TestDrawsAndPlayAreTheSameOnOneThreadAndTwo(t *testing.T) {
	const script = learningScript + "param N = 20000\nhorizon 5\nrule custom(own + awake[i]*next.v[i])"
	one, two := runOf(t, runtime.Options{Threads: 1}, script), runOf(t, runtime.Options{Threads: 2}, script)
	if !reflect.DeepEqual(episodesOf(t, one), episodesOf(t, two)) || !slices.Equal(one.DynamicRegret, two.DynamicRegret) {
		t.Error("the runs differ")
	}
}

func TestOverIsTheSameOnOneThreadAndTwo(t *testing.T) {
	const script, sweep = learningScript + "rule gradient(0.1)", "over(seed in 1..40, sum(over(scale in 1..2, run.final.q[1])))"
	one := numbers(t, hostSession(t, runtime.Options{Threads: 1}, script), sweep)
	two := numbers(t, hostSession(t, runtime.Options{Threads: 2}, script), sweep)
	if len(one) != 40 || !slices.Equal(one, two) {
		t.Errorf("one thread gives %v, and two %v", one, two)
	}
}

// The long run is too large to keep, so going through it plays it again.
func TestAReplayRepeatsTheRun(t *testing.T) {
	for _, rule := range learningRules {
		t.Run(rule, func(t *testing.T) {
			script := learningScript + "param N = 100\nrule " + rule
			short, long := runOf(t, runtime.Options{}, script), runOf(t, runtime.Options{}, script+"\nhorizon 500")
			replayed := episodesOf(t, long)
			if !slices.Equal(replayed[len(replayed)-1], numbersIn(long.Final)) {
				t.Error("the replay ends elsewhere")
			}
			if !reflect.DeepEqual(replayed, episodesOf(t, long)) {
				t.Error("what was kept of the replay differs from it")
			}
			wantNumbers(t, "episode 40", replayed[39], numbersIn(short.Final)...)
		})
	}
}

func TestLiveAgreesWithARunOfStatesAndDraws(t *testing.T) {
	for _, rule := range learningRules {
		t.Run(rule, func(t *testing.T) {
			script := learningScript + "option seed = 5\nrule " + rule
			run := runOf(t, runtime.Options{}, script)
			live, err := hostSession(t, runtime.Options{}, script).Live(t.Context(), "scale")
			wantNoError(t, err)
			for _, row := range episodesOf(t, run) {
				wantNumbers(t, fmt.Sprint("episode ", live.Episode()), numbersIn(live.Actions()), row...)
				_, err = live.Step(t.Context(), 1)
				wantNoError(t, err)
			}
			wantNumbers(t, "the episode after the last", numbersIn(live.Actions()), numbersIn(run.Next)...)
			wantNumbers(t, "regret", live.Regret(), run.DynamicRegret...)
		})
	}
}

func TestAStepWithStatesAndDrawsAllocatesNothing(t *testing.T) {
	for _, rule := range learningRules {
		for _, portable := range []bool{false, true} {
			ctx := t.Context()
			live, err := hostSession(t, runtime.Options{Portable: portable}, learningScript+"rule "+rule).Live(ctx, "scale")
			wantNoError(t, err)
			step := func() {
				_, err := live.Step(ctx, 1+float64(live.Episode()%2)/10)
				wantNoError(t, err)
			}
			for range 100 { // lets the states find their ranges
				step()
			}
			if allocations := testing.AllocsPerRun(100, step); allocations != 0 {
				t.Errorf("a step of %s (portable: %t) allocates %g times", rule, portable, allocations)
			}
		}
	}
}

func TestAStateThatGoesWrongIsLocatedWithItsEpisode(t *testing.T) {
	for state, want := range map[string][]string{
		"s start 2 next s^2":                               {"s explodes", "episode 11"},
		"s[i] start i next s[i]^2":                         {"s explodes", "player 2", "episode 11"},
		"s start 3 next sqrt(s) - 1.5":                     {"state s", "episode 4"},
		"s[i] start 1 next sqrt(4 - i - t + 0*cost)":       {"state s", "player 2", "episode 4"},
		"s start [1, 2] next t < 7 ? s : [1, 2, 3]":        {"shape", "episode 8"},
		"s start [1, 2] next t < 7 ? s : 1":                {"shape", "episode 8"},
		"s[i] start 1 next i == 2 and t == 3 ? [1, 2] : 1": {"shape", "player 2", "episode 4"},
	} {
		t.Run(state, func(t *testing.T) {
			session := hostSession(t, runtime.Options{}, "horizon 20\nplayers 2\naction x in [0, 1]\nstate "+state+"\ncost (x[i] - atan(sum(s + zeros(2))))^2")
			_, failed := session.Run(t.Context())
			live, err := session.Live(t.Context())
			wantNoError(t, err)
			for err == nil && live.Episode() < 20 {
				_, err = live.Step(t.Context())
			}
			for _, failure := range []*runtime.Error{wantFailure(t, failed), wantFailure(t, err)} {
				if failure.Span.Line != 4 || slices.ContainsFunc(want, func(words string) bool { return !strings.Contains(failure.Message, words) }) {
					t.Errorf("want %q on line 4, got %s", want, failure.Detail())
				}
			}
		})
	}
}

func TestSourceRebuildsStatesDrawsAndRules(t *testing.T) {
	first := hostSession(t, runtime.Options{}, learningScript+`
player bank
  action r in [0, 1]
  random slip = uniform(0, 0.1)
  state mood start 0 next mood + payoff
  cost cvar((r - slip - mean(v))^2, 0.5)
for k in [2] { state twice start k next k*demand }
state gone start 0 next 1
drop gone
rule gradient(0.1)
rule custom(reply + past(next.mood, 1)/9) for bank
option samples = 64
option seed = 3
keep before = run
rule damped(0.5) for firm
state demand start 2 next demand/2 + next.shock
horizon 9`)
	source, err := first.Source(".")
	wantNoError(t, err)
	second := hostSession(t, runtime.Options{}, source)
	if got, want := second.Names(""), first.Names(""); !reflect.DeepEqual(got, want) {
		t.Errorf("the names are %v, want %v", got, want)
	}
	for _, probe := range append([]string{"r", "slip", "mood", "twice"}, learningNames...) {
		for _, result := range []string{"run.final.", "before.final."} {
			want, err := first.Eval(t.Context(), result+probe)
			wantNoError(t, err)
			if got, err := second.Eval(t.Context(), result+probe); err != nil || !reflect.DeepEqual(got, want) {
				t.Errorf("%s%s = %v, %v, want %v, from\n%s", result, probe, got, err, want, source)
			}
		}
	}
}

func TestMemoryDoesNotGrowWithTheHorizon(t *testing.T) {
	allocated := func(horizon int) float64 {
		session := hostSession(t, runtime.Options{Threads: 1}, learningScript+fmt.Sprint("param N = 200\nrule custom(own + next.v[i])\nhorizon ", horizon))
		var before, after goruntime.MemStats
		goruntime.ReadMemStats(&before)
		numbers(t, session, "run.final.q + run.dynamic_regret")
		goruntime.ReadMemStats(&after)
		return float64(after.TotalAlloc - before.TotalAlloc)
	}
	if short, long := allocated(1000), allocated(10_000); math.Abs(long-short) > short/2 {
		t.Errorf("1,000 episodes allocate %v bytes, and 10,000 allocate %v", short, long)
	}
}

// BenchmarkStates times a crowd without and with a state each, and that with ten times the players or the episodes.
func BenchmarkStates(b *testing.B) {
	const state = "state v[i] start 0 next 0.9*v[i] + 0.1*x[i]\n"
	crowd := raceGame(b, "crowd")
	timeScript(b, "none", crowd+playAll)
	timeScript(b, "one each", crowd+state+playAll)
	timeScript(b, "gradient", crowd+"rule gradient(0.1)\n"+playAll)
	timeScript(b, "momentum", crowd+"state v[i] start 0 next 0.5*v[i] - 0.1*slope\nrule custom(own + next.v[i])\n"+playAll)
	timeScript(b, "none, players x10", crowd+"param N = 1000000\n"+playAll)
	timeScript(b, "players x10", crowd+state+"param N = 1000000\n"+playAll)
	timeScript(b, "episodes x10", crowd+state+"horizon 2000\n"+playAll)
}

func BenchmarkLiveStepWithStates(b *testing.B) {
	session := runtime.NewSession(runtime.Options{})
	if err := session.Exec(b.Context(), "firms", learningScript+"rule "+learningRules[0]); err != nil {
		b.Fatal(err)
	}
	b.ReportAllocs()
	live, err := session.Live(b.Context(), "scale")
	for err == nil && b.Loop() {
		_, err = live.Step(b.Context(), 1)
	}
	if err != nil {
		b.Fatal(err)
	}
}
