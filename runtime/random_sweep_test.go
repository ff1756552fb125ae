package runtime_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/bestreply/bestreply/runtime"
	"github.com/bestreply/bestreply/runtime/internal/threshold"
)

// randomStudy is a small game with the params a and b, both from 0.1 to 0.9, and what may be read of its run.
func randomStudy(random *rand.Rand) (script string, readings []string) {
	var lines []string
	add := func(choices ...string) { lines = append(lines, fillIn(random, pick(random, choices...))) }
	add("param a = 0.5\nparam b = 0.5\nparam drawn = uniform(0, 1, 3)\nparam data = [@, @, @, @, @, @, @, @, @, @, @, @]\nparam twice = 2*b")
	add("horizon 1", "horizon 12", "horizon 12", "horizon 12")
	shift := pick(random, "b", "twice", "b*sin(t)", "data[1 + t % 3]", "data[1 + floor(4*b + t/2)]", "drawn[2]", "z", "s", "s*z")
	readings = []string{"run.final.x", "run.x", "run.next.x", "run.dynamic_regret", "run.outcome", "run.costs", "run.final.payoffs", "run.series.dynamic_regret", "run.basis"}
	readings = append(readings, "run.distance", "run.tracking_error", "run.static_regret", "run.period")
	stateful := strings.ContainsAny(shift, "z") || shift == "s" || random.IntN(2) == 0
	if stateful {
		add("random z = normal(0, 0.5)", "random z = uniform(-1, 1)", "random z = choice([-1, 1], [1, 2])", "random z = choice([-1, 0, 2])")
		add("state s start 0.5 next 0.5 + a*sin(s + next.z + sum(x))/3", "state s start 0.5 next s*(1 + 4*a)", "state s start 0.5 next s/2 + data[t + 1]/8 + 0.25",
			"state s start 0.5 next 0.5 + sin(mean(next.x))/4", "state s start b next s/2 + z", "state s start drawn[3] - a next -s/2", "state s start 1e-4*a next s + 0.1")
		readings = append(readings, "run.s", "run.next.s", "run.z")
	}
	lines = append(lines, fmt.Sprintf("players %d as firm", 1+random.IntN(3)))
	box := pick(random, "[-1, 2]", "[-1, 2]", "[0, 1 + b]", "[-i, 1 + cos(t)/2]", "[-inf, inf]")
	start := pick(random, "", " start 0.5", " start a/i", " start drawn[i]")
	rivals, grouped := pick(random, "sum(x[-i])", "max(x[1], 0)*(i - 1)", "sum(j in 1..i - 1, x[j]/j)", "sum(x[-i]^2)/4"), random.IntN(3) == 0
	if grouped {
		rivals += " + y"
	}
	if random.IntN(4) == 0 {
		add("action x[2] in " + box + strings.ReplaceAll(start, "drawn[i]", "0"))
		pull := "(" + shift + " + @*sum(sum(x[-i])))*x[i, 1]"
		add("cost sum(x[i]^2) + sum(x[i])^2/4 - "+pull, "cost sum(x[i]^2) + exp(x[i, 1] - x[i, 2]/2)/3 - "+pull, "cost sum(x[i]^2) + 0.3*abs(sum(x[i]) - 0.2) - "+pull)
	} else {
		add("action x in " + box + start)
		own := pick(random, "x[i]^2", "x[i]^2 + exp(x[i]/2)", "x[i]^2 + x[i]^4", "x[i]^2 + $*abs(x[i] - 0.3)", "x[i]^2 + 0.4*sin(4*x[i])", "x[i]^2 + log(1 + exp(x[i] - a))")
		logit := "payoff (x[i] - b)*exp(1 - x[i])/(1 + sum(exp(1 - x)))"
		cost := "cost " + own + " + x[i]*(@*(" + rivals + ")/2 - " + shift + ")"
		add(cost, cost, cost, cost, logit)
	}
	if grouped {
		add("player boss\naction y in [0, 1]\ncost (y - a)^2 + y*sin(sum(sum(x)))/3", "player boss\naction y in [0, 1]\ncost y*log(y) + y*(1 + b*sin(sum(sum(x))))")
		readings = append(readings, "run.y")
	}
	rules := []string{
		"damped(a)", "gradient(a/4)", "optimistic(a/4)", "extragradient(a/4)", "proximal(a)", "fictitious", "best_response",
		"custom(past(reply, floor(5*a)))", "custom(own - (slope + past(slope, 2))/(8 + t))",
	}
	if stateful {
		rules = append(rules, "custom(reply + a*next.z/4)", "custom(own - slope/8 + sin(next.z*payoff)/10)")
	}
	rule := pick(random, append(rules, "sequential")...)
	add("rule " + rule)
	if grouped && rule != "sequential" {
		add("", "rule "+pick(random, "best_response", "damped(b)", "fictitious", "proximal(b)")+" for boss")
	}
	return strings.Join(lines, "\n"), readings
}

// alike compares two results, whose numbers may differ by the tolerance of the replies.
func alike(got, want any) bool {
	g, w := reflect.ValueOf(got), reflect.ValueOf(want)
	if x, isNumber := got.(float64); isNumber && w.Kind() == reflect.Float64 {
		return x == w.Float() || math.Abs(x-w.Float()) <= 1e-6*(1+math.Abs(x))
	}
	if g.Kind() != reflect.Slice || w.Kind() != reflect.Slice {
		return got == want
	}
	same := g.Len() == w.Len()
	for k := 0; same && k < g.Len(); k++ {
		same = alike(g.Index(k).Interface(), w.Index(k).Interface())
	}
	return same
}

// checkOver compares a reading over a grid with a run at each point, and one thread with three.
func checkOver(t *testing.T, random *rand.Rand, script, reading string, names [2]string, axes [2][]float64) {
	backend := random.IntN(len(runtime.Backends))
	evaluate := func(threads int, changes, expression string) (any, error) {
		session := runtime.NewSession(runtime.Options{TimeLimit: -1, Threads: threads})
		session.ForceBackend(backend)
		wantNoError(t, session.Exec(t.Context(), "random", script+"\n"+changes))
		return session.Eval(t.Context(), expression)
	}
	over := reading
	for _, k := range []int{1, 0} {
		over = fmt.Sprintf("over(%s in %s, %s)", names[k], runtime.Format(axes[k], -1, 0), over)
	}
	t.Log(script + "\nprint " + over)
	got, failure := evaluate(1, "", over)
	if shared, err := evaluate(3, "", over); !reflect.DeepEqual(got, shared) || fmt.Sprint(err) != fmt.Sprint(failure) {
		t.Errorf("one thread gives %v, %v, but three give %v, %v", got, failure, shared, err)
	}
	set := strings.NewReplacer("param seed", "option seed")
	var want [][]any
	for row, first := range axes[0] {
		want = append(want, nil)
		for _, second := range axes[1] {
			value, err := evaluate(1, set.Replace(fmt.Sprintf("param %s = %v\nparam %s = %v", names[0], first, names[1], second)), reading)
			if err != nil {
				if point := fmt.Sprintf("(at %s = %v) (at %s = %v)", names[1], second, names[0], first); !strings.Contains(fmt.Sprint(failure), point) {
					t.Errorf("the run %s fails with %v, but over gives %v", point, err, failure)
				}
				return
			}
			want[row] = append(want[row], value)
		}
	}
	if failure != nil || !alike(got, want) {
		t.Errorf("over gives\n%v, %v, but single runs give\n%v", got, failure, want)
	}
}

func checkRandomStudy(t *testing.T, random *rand.Rand) {
	script, readings := randomStudy(random)
	values := map[string][]float64{"a": {0.1, 0.35, 0.9}, "b": {0.85, 0.15, 0.4}, "seed": {3, 1, 4}}
	names := pick(random, [2]string{"a", "b"}, [2]string{"b", "a"}, [2]string{"a", "seed"}, [2]string{"seed", "b"})
	reading := "[" + pick(random, readings...) + ", " + pick(random, readings...) + ", run.final.x]"
	checkOver(t, random, script, reading, names, [2][]float64{values[names[0]][:2], values[names[1]]})
}

func checkRandomUpdates(t *testing.T, random *rand.Rand) {
	script, _, _ := newSimulation(random).script()
	checkOver(t, random, script, "[run.x, run.s, run.v, run.next.v]", [2]string{"N", "seed"}, [2][]float64{{2, 3}, {1, 2, 3, 4}})
}

// checkRandomConstraints moves a strongly monotone game's constraints from slack to binding, and at times past feasible.
func checkRandomConstraints(t *testing.T, random *rand.Rand) {
	lines := []string{"param a = 0.5\nparam b = 0.5\nhorizon 6", fmt.Sprintf("players %d", 2+random.IntN(3))}
	add := func(choices ...string) { lines = append(lines, fillIn(random, pick(random, choices...))) }
	add("action x[2] in [0, 3]", "action x[2] in [-inf, inf]", "action x[2] in [-b, 2 + a]")
	const quadratic = "cost sum((x[i] - [1 + b, i/2])^2) + @*dot(x[i], mean(x))/4"
	add(quadratic, quadratic+" + exp(a*x[i, 1])/3", quadratic+" + $*abs(x[i, 1] - x[i, 2] - a)")
	own := []string{"sum(x[i]) <= 3*a", "sum(x[i]^2) <= 4*a*b", "x[i, 1] + b*x[i, 2] == a", "1e6*x[i, 1] >= 3e6*b", "x[i, 1] <= a + mean(x)[2]/4"}
	shared := []string{"sum(sum(x)) <= 8*b", "sum(sum(x^2)) <= 10*b", "sum(x)[2] == 2*a + b", "a*sum(x)[2]/1e6 <= b/1e6"}
	readings := []string{"equilibrium.x", "equilibrium.costs"}
	if random.IntN(3) > 0 {
		add("require " + pick(random, own...))
	} else {
		add("shared " + pick(random, shared...) + " as cap")
		readings = append(readings, "equilibrium.multipliers.cap")
	}
	add("", "", "require x[i, 2] >= x[i, 1] - 2*b", "shared sum(x)[1] >= 3*a - 1")
	add("", "rule damped(a)", "rule gradient(0.2)", "rule equilibrium")
	reading := "[" + pick(random, readings...) + ", " + pick(random, "equilibrium.basis", "run.final.x", "optimum.welfare", "sensitivity(sum(sum(equilibrium.x)), b)") + "]"
	axes := [2][]float64{{0.11, 0.9, 0.37, 0.52}, {0.83, 0.13, 0.41, 0.06, 0.29, 0.67, 0.97, 0.58}}
	checkOver(t, random, strings.Join(lines, "\n"), reading, [2]string{"a", "b"}, axes)
}

func TestOverAgreesUnderConstraints(t *testing.T) { eachSeed(t, 15, checkRandomConstraints) }

func TestOverAgreesWithSingleRuns(t *testing.T) {
	for name, lowered := range map[string]func(string) bool{
		"together": func(name string) bool { return strings.Contains(name, "together") },
		"all":      func(string) bool { return true },
	} {
		t.Run(name, func(t *testing.T) {
			t.Cleanup(func() { threshold.Lower(func(string) bool { return false }) })
			threshold.Lower(lowered)
			t.Run("studies", func(t *testing.T) { eachSeed(t, 1, checkRandomStudy) })
			t.Run("updates", func(t *testing.T) { eachSeed(t, 4, checkRandomUpdates) })
		})
	}
}

// What only t moves is worked out once for a batch, so a Go function of it counts the batches.
func TestRunsArePlayedTogether(t *testing.T) {
	const game = "param a = 1\nparam b = 1\nparam c = uniform(0, 1, 2)\nhorizon 100\nrandom z = normal(0, 1)\nstate s start a next s/2 + z\nplayers 2\naction x in [-3, 3] start c[i]\n"
	for _, script := range []string{
		"cost x[i]^2 + exp(x[i]/2) + x[i]*(x[-i]/4 - b*s)\nrule damped(pace(t))",
		"cost sin(3*x[i]) + b*x[i]*x[-i]\nrule optimistic(pace(t))",
	} {
		for _, study := range []string{
			"over(a in linspace(1, 2, 8), over(b in linspace(1, 2, 50), run.final.x))",
			"over(b in linspace(1, 2, 8), over(seed in 1..50, run.final.x))",
		} {
			var calls atomic.Int64
			pace := func(...float64) float64 {
				calls.Add(1)
				return 0.1
			}
			session := hostSession(t, runtime.Options{Threads: 1, Functions: hostFunctions{"pace": pace}}, game+script)
			_, err := session.Eval(t.Context(), study)
			wantNoError(t, err)
			if calls.Load() > 20*100 {
				t.Errorf("%s under %q asks for the pace %d times", study, script, calls.Load())
			}
		}
	}
}

func TestAGoFunctionThatFailsAtOnePointSpoilsNoOther(t *testing.T) {
	pace := func(args ...float64) float64 {
		if args[0] == 17 {
			panic("no pace")
		}
		return 0.5
	}
	session := hostSession(t, runtime.Options{Functions: hostFunctions{"pace": pace}}, "param k = 1\nhorizon 500\nplayers 2\naction x in [0, 1]\ncost x[i]^2\nrule damped(pace(k))")
	if _, err := session.Eval(t.Context(), "over(k in 1..40, run.final.x)"); err == nil || !strings.Contains(err.Error(), "k = 17") {
		t.Errorf("got %v, want an error at k = 17", err)
	}
}

func TestRunsPlayedTogetherStopAtTheTimeLimit(t *testing.T) {
	session := hostSession(t, runtime.Options{}, fiveFirms+"horizon 1e9\nrule damped(0.5)")
	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	if _, err := session.Eval(ctx, "over(demand in 4000..4100, run.final.q)"); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v, want the deadline", err)
	}
}
