package runtime_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"reflect"
	goruntime "runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/fstest"
	"time"

	"github.com/bestreply/bestreply/dsl"
	"github.com/bestreply/bestreply/runtime"
)

type hostFunctions = map[string]func(...float64) float64

func hostSession(t *testing.T, options runtime.Options, script string) *runtime.Session {
	t.Helper()
	options.TimeLimit = -1
	session := runtime.NewSession(options)
	wantNoError(t, session.Exec(t.Context(), "host.game", script))
	return session
}

func wantNoError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantFailure(t *testing.T, err error) *runtime.Error {
	t.Helper()
	var failure *runtime.Error
	if !errors.As(err, &failure) || strings.Contains(failure.Message, "internal error") {
		t.Fatalf("got %v, want a *runtime.Error that explains itself", err)
	}
	return failure
}

func wantNumbers(t *testing.T, what string, got []float64, want ...float64) {
	t.Helper()
	if !slices.EqualFunc(got, want, func(g, w float64) bool { return math.Abs(g-w) <= 1e-6*(1+math.Abs(w)) }) {
		t.Errorf("%s = %v, want %v", what, got, want)
	}
}

func wantDuopoly(t *testing.T, session *runtime.Session, demand float64) {
	t.Helper()
	equilibrium, err := session.Equilibrium(t.Context(), 1)
	if err != nil {
		t.Error(err)
		return
	}
	wantNumbers(t, "q", equilibrium.Actions.Get("q"), demand/3, demand/3)
}

func TestSetTakesGoValues(t *testing.T) {
	type celsius float32
	session := hostSession(t, runtime.Options{}, "param p = 0")
	for _, c := range []struct{ given, want any }{
		{2.5, 2.5},
		{-3, -3.0},
		{uint8(7), 7.0},
		{celsius(0.5), 0.5},
		{math.Inf(1), math.Inf(1)},
		{true, true},
		{"2*3", "2*3"},
		{runtime.Expression("2*3"), 6.0},
		{[]int{1, 2}, []float64{1, 2}},
		{[2]float64{3, 4}, []float64{3, 4}},
		{[][]float64{{1, 2}, {3}}, []any{[]float64{1, 2}, []float64{3}}},
		{[]any{1, "a"}, []any{1.0, "a"}},
	} {
		wantNoError(t, session.Set("p", c.given))
		if got, err := session.Eval(t.Context(), "p"); err != nil || !reflect.DeepEqual(got, c.want) {
			t.Errorf("Set(%#v) reads back as %#v, %v", c.given, got, err)
		}
	}
}

func TestARefusedSetChangesNothing(t *testing.T) {
	session := hostSession(t, runtime.Options{}, duopolyScript)
	circle := []any{nil}
	circle[0] = circle
	for _, value := range []any{nil, math.NaN(), []float64{1, math.NaN()}, map[string]int{}, struct{}{}, circle, runtime.Expression("1 +")} {
		_ = wantFailure(t, session.Set("demand", value))
	}
	_ = wantFailure(t, session.Set("supply", 1))
	wantDuopoly(t, session, 12)
}

func TestSetCopiesItsValueAndBeatsLaterScripts(t *testing.T) {
	session, values := runtime.NewSession(runtime.Options{}), []float64{1, 2}
	wantNoError(t, session.Set("p", values))
	values[0] = 9
	wantNoError(t, session.Exec(t.Context(), "host.game", "param p = [5, 5]\nassert sum(p) == 3"))
}

// The expectations are the duopoly's closed forms: q* = 4, and each step multiplies q − 4 by −1/2.
func TestTypedResults(t *testing.T) {
	session := hostSession(t, runtime.Options{}, duopolyScript)
	analysis, err := session.Analysis(t.Context())
	wantNoError(t, err)
	wantNumbers(t, "m, L, spectral, local rate", []float64{analysis.M, analysis.L, analysis.Spectral, *analysis.LocalRate}, 1, 1, 0.5, 0.5)
	if analysis.Condition || analysis.Verdict != "converges" || analysis.Basis != "exact" {
		t.Errorf("analysis = %+v", analysis)
	}

	run, err := session.Run(t.Context())
	wantNoError(t, err)
	if run.Outcome != "converged" || run.Period != nil || run.TrackingError != nil {
		t.Errorf("before Measure, run = %+v", run)
	}
	wantNumbers(t, "dynamic regret", run.DynamicRegret, 36/0.75, 36/0.75)
	wantNoError(t, run.Measure(t.Context()))
	wantNumbers(t, "tracking error", []float64{*run.TrackingError}, 32/0.75)

	wantNoError(t, session.Exec(t.Context(), "cap.game", "shared sum(q) <= 6 as cap"))
	equilibrium, err := session.Equilibrium(t.Context(), 1)
	wantNoError(t, err)
	wantNumbers(t, "payoffs", equilibrium.Payoffs, 18, 18)
	price, _ := equilibrium.Multipliers.Get("cap").(float64)
	wantNumbers(t, "the cap's price", []float64{price}, 3)
}

func TestVectorActionsComePlayerByPlayer(t *testing.T) {
	session := hostSession(t, runtime.Options{}, "players 2\naction x[3] in [0, 99]\ncost sum((x[i] - 10*i - [1, 2, 3])^2)")
	equilibrium, err := session.Equilibrium(t.Context(), 1)
	wantNoError(t, err)
	wantNumbers(t, "x", equilibrium.Actions.Get("x"), 11, 12, 13, 21, 22, 23)
	second, _ := equilibrium.Actions[0].Of(1).([]float64)
	wantNumbers(t, "the second player's x", second, 21, 22, 23)
}

func TestEpisodesOutliveAChangeAndStopOnBreak(t *testing.T) {
	session := hostSession(t, runtime.Options{}, duopolyScript)
	run, err := session.Run(t.Context())
	wantNoError(t, err)
	wantNoError(t, session.Set("demand", 30))
	for _, last := range []int{3, 100} {
		seen := 0
		for episode, err := range run.Episodes(t.Context()) {
			wantNoError(t, err)
			q := 4 - 4*math.Pow(-0.5, float64(seen))
			wantNumbers(t, "q", episode.Actions.Get("q"), q, q)
			wantNumbers(t, "costs", episode.Costs, -q*(12-2*q), -q*(12-2*q))
			seen++
			if episode.T == last {
				break
			}
		}
		if seen != last {
			t.Errorf("saw %d episodes, want %d", seen, last)
		}
	}
	wantDuopoly(t, session, 30)
}

func TestErrorsCarryTheirPlace(t *testing.T) {
	const header = "players 2\naction x in [-1, 1]\n"
	for _, c := range []struct {
		script, place string
		kind          dsl.Kind
	}{
		{"param a = 1\nprint a + nothing", "host.game:2:11:", dsl.Mistake},
		{"print (1 +", "host.game:1:", dsl.Incomplete},
		{header + "cost x[i + 1]^2\nsolve", "host.game:3:", dsl.Mistake},
		{header + "cost sqrt(x[i])\nplay", "host.game:3:6:", dsl.NoAnswer},
		{"\n\nassert 1 > 2", "host.game:3:", dsl.NoAnswer},
	} {
		failure := wantFailure(t, runtime.NewSession(runtime.Options{}).Exec(t.Context(), "host.game", c.script))
		if !strings.HasPrefix(failure.Error(), c.place) || failure.Kind != c.kind {
			t.Errorf("%q gives %v of kind %d, want %s and kind %d", c.script, failure, failure.Kind, c.place, c.kind)
		}
	}
}

// hookedScript is a market whose costs pass through the host. It is large enough to use every thread.
const hookedScript = `
param demand = 12
param N = 3000
horizon 3
players N
  action q in [0, 100] start 0
  cost hook(q[i]^2) + q[i]*(mean(q)/10 - demand)
`

// computations holds one call of each kind of work that a session does.
var computations = map[string]func(context.Context, *runtime.Session) error{
	"analysis":    func(ctx context.Context, s *runtime.Session) error { _, err := s.Analysis(ctx); return err },
	"equilibrium": func(ctx context.Context, s *runtime.Session) error { _, err := s.Equilibrium(ctx, 1); return err },
	"run":         func(ctx context.Context, s *runtime.Session) error { _, err := s.Run(ctx); return err },
	"tracking":    statement("print run.tracking_error"),
	"hindsight":   statement("print run.static_regret"),
	"equilibria":  statement("print len(equilibria)"),
	"optimum":     statement("print optimum.welfare"),
	"sensitivity": statement("print sensitivity(equilibrium.q, demand)"),
	"sweep":       statement("sweep demand in 1..4 show equilibrium.q[1]"),
	"tune":        statement("tune demand in [1, 9] minimize (equilibrium.q[1] - 2)^2"),
	"loop":        statement("for k in 1..20000 {\nparam other = hook(k)\nprint other\n}"),
	"constant":    statement("print sum(k in 1..1000000, hook(k))"),
}

func statement(text string) func(context.Context, *runtime.Session) error {
	return func(ctx context.Context, s *runtime.Session) error { return s.Exec(ctx, "more.game", text) }
}

// hookedSession is hookedScript for n players. While armed is set, each call of hook calls it.
func hookedSession(t *testing.T, n int, armed *atomic.Pointer[func()]) *runtime.Session {
	t.Helper()
	session := hostSession(t, runtime.Options{Threads: 2, Functions: hostFunctions{"hook": func(args ...float64) float64 {
		if trip := armed.Load(); trip != nil {
			(*trip)()
		}
		return args[0]
	}}}, hookedScript)
	wantNoError(t, session.Set("N", n))
	return session
}

func wantHookedEquilibrium(t *testing.T, session *runtime.Session, n int) {
	t.Helper()
	equilibrium, err := session.Equilibrium(t.Context(), 1)
	wantNoError(t, err)
	wantNumbers(t, "q", equilibrium.Actions.Get("q")[:1], 12/(2.1+0.1/float64(n)))
}

func TestAHostFunctionsPanicBecomesAnError(t *testing.T) {
	for _, n := range []int{2, 3000} {
		var armed atomic.Pointer[func()]
		session := hookedSession(t, n, &armed)
		live, err := session.Live(t.Context(), "demand")
		wantNoError(t, err)
		armed.Store(new(func() { panic("out of coal") }))
		failure := wantFailure(t, statement("solve")(t.Context(), session))
		if !strings.Contains(failure.Message, "hook") || !strings.Contains(failure.Message, "out of coal") || failure.Span.Source == nil {
			t.Errorf("got %v, want the function, its panic and a place", failure)
		}
		_, err = live.Step(t.Context(), 12)
		if failure := wantFailure(t, err); !strings.Contains(failure.Message, "out of coal") {
			t.Errorf("a step gives %v, want the panic", failure)
		}

		armed.Store(nil)
		next, err := live.Step(t.Context(), 12)
		wantNoError(t, err)
		wantNumbers(t, "the first reply", next.Get("q")[:1], 12/(2+0.2/float64(n)))
	}
}

// The host function cancels, so that the work is certainly under way and no clock is involved.
func TestCancellingLeavesTheSessionUsable(t *testing.T) {
	for name, compute := range computations {
		t.Run(name, func(t *testing.T) {
			var armed atomic.Pointer[func()]
			session := hookedSession(t, 3, &armed)
			wantNoError(t, session.Set("T", 20000))
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			armed.Store(new(func() { cancel() }))
			if err := compute(ctx, session); !errors.Is(err, context.Canceled) {
				t.Errorf("got %v, want the context's error", err)
			}
			armed.Store(nil)
			wantHookedEquilibrium(t, session, 3)
		})
	}
}

func TestAStoppedContextStopsEveryCall(t *testing.T) {
	session := hostSession(t, runtime.Options{}, duopolyScript)
	run, err := session.Run(t.Context())
	wantNoError(t, err)
	live, err := session.Live(t.Context(), "demand")
	wantNoError(t, err)
	ctx, cancel := context.WithTimeout(t.Context(), 0)
	defer cancel()
	failures := map[string]error{"Measure": run.Measure(ctx)}
	_, failures["Eval"] = session.Eval(ctx, "1")
	_, failures["Live"] = session.Live(ctx)
	_, failures["Step"] = live.Step(ctx, 12)
	for _, err := range run.Episodes(ctx) {
		failures["Episodes"] = err
	}
	for _, call := range []string{"Measure", "Eval", "Live", "Step", "Episodes"} {
		if !errors.Is(failures[call], context.DeadlineExceeded) {
			t.Errorf("%s gives %v, want the context's error", call, failures[call])
		}
	}
	next, err := live.Step(t.Context(), 12)
	wantNoError(t, err)
	wantNumbers(t, "the first replies", next.Get("q"), 6, 6)
}

func TestScriptsReadOnlyWhatIsGranted(t *testing.T) {
	root := t.TempDir()
	wantNoError(t, os.CopyFS(root, fstest.MapFS{
		"outside.csv": {Data: []byte("1,2\n")}, "outside.game": {Data: []byte("param leaked = 1\n")},
		"granted/inside.csv": {Data: []byte("1,2\n")}, "granted/inside.game": {Data: []byte("param leaked = 1\n")},
	}))
	granted := filepath.Join(root, "granted")
	t.Chdir(granted)
	for _, read := range []string{`print csv("%s.csv")`, `print neighbors("%s.csv", 2)`, `include "%s.game"`} {
		try := func(files fs.FS, name string) error {
			return statement(fmt.Sprintf(read, filepath.ToSlash(name)))(t.Context(), runtime.NewSession(runtime.Options{Files: files}))
		}
		wantNoError(t, try(os.DirFS(granted), "inside"))
		for _, name := range []string{"inside", filepath.Join(granted, "inside")} {
			_ = wantFailure(t, try(nil, name))
		}
		for _, name := range []string{"../outside", "sub/../../outside", filepath.Join(root, "outside")} {
			_ = wantFailure(t, try(os.DirFS(granted), name))
		}
	}
}

// liveScript is a curved game in which scale and shift are left to be declared.
const liveScript = `
players 3
  action x in [-2, 3] start i/4
  cost scale*x[i]^2 + exp(x[i]/2) + 0.3*x[i]*sin(sum(x[-i])) - (shift[i] + 1/t)*x[i]
`

var (
	liveRules = []string{
		"best_response", "sequential", "damped(0.4)", "proximal(2)", "fictitious", "gradient(0.2/sqrt(t))",
		"optimistic(0.1)", "extragradient(0.1)", "custom((own + reply)/2 - 0.01*slope)",
	}
	// The fourth scale is far outside the first's range, and the fifth makes the cost concave.
	liveScales = []float64{1, 1.1, 0.9, 1e5, -1, 2, 1}
	liveShifts = [][]float64{{1, 2, 3}, {2, 1, 0.5}, {-1, 0, 1}, {4e4, 1, -3e4}, {0, 1, 2}, {1, 1, 1}, {3, 2, 1}}
)

func TestLiveAgreesWithRun(t *testing.T) {
	for _, rule := range liveRules {
		for _, observing := range []bool{false, true} {
			t.Run(fmt.Sprint(rule, "/observing=", observing), func(t *testing.T) {
				game := liveScript + "rule " + rule
				recorded := hostSession(t, runtime.Options{},
					"param scales = 0\nparam shifts = 0\nhorizon len(scales)\nlet scale = scales[t]\nlet shift = shifts[t]"+game)
				wantNoError(t, errors.Join(recorded.Set("scales", liveScales), recorded.Set("shifts", liveShifts)))
				run, err := recorded.Run(t.Context())
				wantNoError(t, err)

				if observing { // only the observations can then put live play on the run's path
					game = strings.Replace(game, "start i/4", "start 2", 1)
				}
				live, err := hostSession(t, runtime.Options{}, "param scale = 1\nparam shift = [1, 2, 3]"+game).Live(t.Context(), "scale", "shift")
				wantNoError(t, err)
				for episode, err := range run.Episodes(t.Context()) {
					wantNoError(t, err)
					if observing && episode.T == 1 {
						wantNoError(t, live.Observe("x", episode.Actions.Get("x")...))
					}
					wantNumbers(t, fmt.Sprint("x in episode ", live.Episode()), live.Actions().Get("x"), episode.Actions.Get("x")...)
					_, err = live.Step(t.Context(), append([]float64{liveScales[episode.T-1]}, liveShifts[episode.T-1]...)...)
					wantNoError(t, err)
				}
				wantNumbers(t, "the last replies", live.Actions().Get("x"), run.Next.Get("x")...)
				wantNumbers(t, "regret", live.Regret(), run.DynamicRegret...)
			})
		}
	}
}

// A duopolist's reply is (12 − rival)/2, cut off by whichever limit is tighter.
func TestLiveParamsMoveBoundsAndConstraints(t *testing.T) {
	session := hostSession(t, runtime.Options{}, `
param capacity = 10
param cap = 20
players 2
  action q in [0, capacity] start 0
  payoff q[i]*(12 - sum(q))
shared sum(q) <= cap`)
	live, err := session.Live(t.Context(), "capacity", "cap")
	wantNoError(t, err)
	for _, step := range []struct{ capacity, cap, want float64 }{{10, 20, 6}, {10, 8, 2}, {3, 20, 3}, {1e6, 1e6, 4.5}} {
		next, err := live.Step(t.Context(), step.capacity, step.cap)
		wantNoError(t, err)
		wantNumbers(t, fmt.Sprintf("replies at %+v", step), next.Get("q"), step.want, step.want)
	}
}

func TestLiveAnswersWhatWasObservedAndSurvivesBadInput(t *testing.T) {
	session := hostSession(t, runtime.Options{}, duopolyScript)
	_, err := session.Live(t.Context(), "supply")
	_ = wantFailure(t, err)
	live, err := session.Live(t.Context(), "demand")
	wantNoError(t, err)
	_, err = live.Step(t.Context(), 12)
	wantNoError(t, err)
	wantNoError(t, live.Observe("q", 2, 8))

	for _, values := range [][]float64{{}, {1, 2}, {math.NaN()}, {math.Inf(1)}} {
		_, err := live.Step(t.Context(), values...)
		_ = wantFailure(t, err)
	}
	for _, err := range []error{live.Observe("p", 1, 1), live.Observe("q", 1), live.Observe("q", 1, -1), live.Observe("q", 1, math.NaN())} {
		_ = wantFailure(t, err)
	}

	next, err := live.Step(t.Context(), 12)
	wantNoError(t, err)
	wantNumbers(t, "replies", next.Get("q"), 2, 5)
	wantNumbers(t, "regret", live.Regret(), 36, 36+9)
}

func TestStepAllocatesNothing(t *testing.T) {
	for _, rule := range liveRules {
		for _, portable := range []bool{false, true} {
			session := hostSession(t, runtime.Options{Portable: portable}, "param scale = 1\nparam shift = [1, 2, 3]"+liveScript+"rule "+rule)
			ctx, scale := t.Context(), 1.0
			live, err := session.Live(ctx, "scale")
			wantNoError(t, err)
			allocations := testing.AllocsPerRun(100, func() {
				scale = 2.1 - scale
				if _, err := live.Step(ctx, scale); err != nil {
					t.Error(err)
				}
			})
			if allocations != 0 {
				t.Errorf("a step of %s (portable: %t) allocates %g times", rule, portable, allocations)
			}
		}
	}
}

func TestNoGoroutineIsLeftBehind(t *testing.T) {
	var armed atomic.Pointer[func()]
	session := hookedSession(t, 3000, &armed)
	for _, name := range []string{"run", "sweep"} {
		wantNoError(t, computations[name](t.Context(), session))
	}
	live, err := session.Live(t.Context(), "demand")
	wantNoError(t, err)
	_, err = live.Step(t.Context(), 11)
	wantNoError(t, err)

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	armed.Store(new(func() { cancel() }))
	if err := computations["tracking"](ctx, session); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want the context's error", err)
	}

	// Helpers wait briefly for more work before they end, so look again until they have.
	stacks := make([]byte, 1<<20)
	for range 3000 {
		stacks = stacks[:goruntime.Stack(stacks[:cap(stacks)], true)]
		if !strings.Contains(string(stacks), "created by github.com/bestreply/bestreply/runtime/internal") {
			goruntime.KeepAlive(session)
			return
		}
		time.Sleep(10 * time.Millisecond)
	}
	t.Errorf("goroutines remain:\n%s", stacks)
}

func TestSessionsRunSideBySide(t *testing.T) {
	var group sync.WaitGroup
	for k := range 8 {
		session := runtime.NewSession(runtime.Options{Portable: k%2 == 1, Threads: 2, TimeLimit: -1})
		group.Go(func() {
			demand := float64(3 * (k + 1))
			script := duopolyScript + "analyze\nplay\nsweep T in 5..9 show softplus(run.tracking_error)"
			if err := errors.Join(session.Set("demand", demand), session.Exec(t.Context(), "host.game", script)); err != nil {
				t.Error(err)
			}
			wantDuopoly(t, session, demand)
		})
	}
	group.Wait()
}
