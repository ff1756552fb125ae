package runtime_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/bestreply/bestreply/runtime"
)

// jsonOf is what --json writes, less the spaces.
func jsonOf(t *testing.T, value any) string {
	var written, compact bytes.Buffer
	if err := runtime.WriteJSON(&written, value); err != nil {
		t.Error(err)
	}
	if err := json.Compact(&compact, written.Bytes()); err != nil {
		t.Error(err)
	}
	return compact.String()
}

func wantMarshalled(t *testing.T, value any, want string) {
	t.Helper()
	if got, err := json.Marshal(value); err != nil || string(got) != want {
		t.Errorf("%T marshals as\n%s, %v; want\n%s", value, got, err, want)
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestTheMethodsMarshalAsTheCommandsDo(t *testing.T) {
	for _, game := range []string{
		"players 2\naction x in [0, 1]\ncost (x[i] - a*x[-i])^2/2 - x[i]/9",
		"players 2\naction x in [0, 1]\ncost x[i]*(x[-i] - a/4)",
		"players 2\naction x in {0, 1}\ncost a*abs(x[i] - x[-i])",
		"players 2\naction x[2] in [0, 1]\ncost sum((x[i] - a)^2)\nshared x[1][1] + x[2][1] <= 1 as cap",
	} {
		var outputs []runtime.Output
		session := hostSession(t, runtime.Options{Output: func(output runtime.Output) error {
			wantMarshalled(t, output, jsonOf(t, output))
			outputs = append(outputs, output)
			return nil
		}}, "param a = 2\nhorizon 5\n"+game+"\nanalyze\nsolve\nplay\nprint equilibria, optimum\nsweep a in [1, 2] show 1/a, inf\ntune a in [1, 3] minimize (a - 2)^2\nparam a = 2")
		ctx := t.Context()
		equilibrium, run := must(session.Equilibrium(ctx, 1)), must(session.Run(ctx))
		wantNoError(t, equilibrium.Prove(ctx))
		wantNoError(t, run.Measure(ctx))
		for k, result := range map[int]any{
			0: *must(session.Analysis(ctx)),
			1: equilibrium,
			3: run,
			4: []any{must(session.Equilibria(ctx)), must(session.Optimum(ctx, 1))},
			5: must(session.Sweep(ctx, runtime.Fields{{Name: "a", Value: []int{1, 2}}}, "1/a", "inf")),
		} {
			wantMarshalled(t, result, jsonOf(t, outputs[k].Result))
		}
	}
}

func TestJSONNamesWhatIsNoNumber(t *testing.T) {
	fields := runtime.Fields{{Name: "z", Value: []float64{math.Inf(1), math.Inf(-1), math.NaN(), 1e-7}}, {Name: "a", Value: runtime.Fields{}}}
	wantMarshalled(t, map[string]any{"in": fields}, `{"in":{"z":["inf","-inf",null,1e-07],"a":{}}}`)
}

func TestProveSpeaksOfTheGameThatWasSolved(t *testing.T) {
	session := hostSession(t, runtime.Options{}, duopolyScript)
	equilibrium := must(session.Equilibrium(t.Context(), 1))
	wantNoError(t, session.Exec(t.Context(), "more", "payoff -(q[i] - q[-i])^2"))
	wantNoError(t, equilibrium.Prove(t.Context()))
	if equilibrium.Unique == nil || equilibrium.Basis != runtime.BasisProved || math.Abs(equilibrium.Actions.Get("q")[0]-4) > *equilibrium.Accuracy {
		t.Errorf("got %s", jsonOf(t, equilibrium))
	}
}

func TestOptimumAndAnEmptyListOfEquilibria(t *testing.T) {
	optimum := must(hostSession(t, runtime.Options{}, duopolyScript).Optimum(t.Context(), 1))
	wantNumbers(t, "welfare and anarchy", []float64{optimum.Welfare, *optimum.PriceOfAnarchy}, 36, 36.0/32)
	pennies := hostSession(t, runtime.Options{}, "players 2\naction x in {0, 1}\ncost (-1)^i*abs(x[1] - x[2])")
	all := must(pennies.Equilibria(t.Context()))
	if !all.Complete {
		t.Error("matching pennies has no pure equilibrium")
	}
	wantMarshalled(t, all, "[]")
}

func TestSweepTakesDataAndNamesItsFailures(t *testing.T) {
	session := hostSession(t, runtime.Options{}, duopolyScript+`param label = ""`)
	over := runtime.Fields{{Name: "label", Value: []string{`"`}}, {Name: "demand", Value: runtime.Expression("1..3")}}
	table := must(session.Sweep(t.Context(), over, "[5, 6][demand]"))
	if want := [][]any{{`"`, 1.0, 5.0}, {`"`, 2.0, 6.0}, {`"`, 3.0, nil}}; !reflect.DeepEqual(table.Rows, want) || len(table.Failures) != 1 {
		t.Errorf("got %+v", table)
	}
	_ = wantFailure(t, table.Failures[2])
	wantDuopoly(t, session, 12)
	for says, over := range map[string]runtime.Fields{
		"needs a param": nil,
		"not a param":   {{Name: "supply", Value: []int{1}}},
		"over a list":   {{Name: "demand", Value: 1}},
		"twice":         {{Name: "T", Value: []int{1}}, {Name: "T", Value: []int{2}}},
		"demand[1]":     {{Name: "demand", Value: []any{nil}}},
	} {
		if _, err := session.Sweep(t.Context(), over, "1"); !strings.Contains(wantFailure(t, err).Message, says) {
			t.Errorf("got %v, want %q", err, says)
		}
	}
}

func TestTableHasTheRowsThatSaveWrites(t *testing.T) {
	table := must(hostSession(t, runtime.Options{}, duopolyScript+"horizon 2").Table(t.Context(), "run"))
	wantMarshalled(t, table, `{"columns":["t","q[1]","q[2]","costs[1]","costs[2]"],"rows":[[1,0,0,0,0],[2,6,6,0,0]]}`)
}

func TestTablesHeadColumnsWithLabels(t *testing.T) {
	session := hostSession(t, runtime.Options{}, `
param a = 1
horizon 2
let total = sum(x[owned(x)])
players ["A", "B"]
  action x[3] in [0, 9] by [2, 1, 2]
  action y[2] in [0, 9]
  state v[i] start 0 next v[i] + a
  cost sum(j in owned(x), (x[j] - j)^2) + sum((y[i] - a)^2)
sweep a in 1..2 show equilibrium.costs`)
	for expression, want := range map[string]string{
		"run.v":         "v[A]|v[B]",
		"run.total":     "total[A]|total[B]",
		"run.x":         "x[1: B]|x[2: A]|x[3: B]",
		"table":         "a|equilibrium.costs[A]|equilibrium.costs[B]",
		"equilibrium.y": "equilibrium.y[1]|equilibrium.y[2]", // the players are its rows
	} {
		if got := strings.Join(must(session.Table(t.Context(), expression)).Columns, "|"); got != want {
			t.Errorf("%s: got %s, want %s", expression, got, want)
		}
	}
}

func TestLabelsOwnersStagesAndStatesReachTheHost(t *testing.T) {
	session := hostSession(t, runtime.Options{}, `
param owner = ["B", "A", "B"]
horizon 2
state clock start 5 next clock + 1
players unique(owner) as firm
  action x[3] in [0, 9] by owner
  action y in [0, 9] stage 2
  cost sum(j in owned(x), (x[j] - j)^2) + (y[i] - x[1] - i)^2`)
	equilibrium := must(session.Equilibrium(t.Context(), 1))
	wantNoError(t, equilibrium.Prove(t.Context()))
	x, y := equilibrium.Actions[0], equilibrium.Actions[1]
	wantNumbers(t, "x and y", slices.Concat(x.Values, y.Values), 1, 2, 3, 2, 3)
	if !slices.Equal(x.Owners, []int{0, 1, 0}) || y.Stage != 2 || len(equilibrium.Later) != 1 {
		t.Errorf("got %+v", equilibrium)
	}
	run := must(session.Run(t.Context()))
	for _, result := range []any{equilibrium, must(session.Optimum(t.Context(), 1)), run} {
		var read struct{ Players []string }
		wantNoError(t, json.Unmarshal(must(json.Marshal(result)), &read))
		if !slices.Equal(read.Players, []string{"B", "A"}) {
			t.Errorf("%T has the players %q", result, read.Players)
		}
	}
	wantMarshalled(t, run.Final[2:], `{"clock":6}`)
}

func TestUnsetBringsBackWhatTheScriptSays(t *testing.T) {
	for script, want := range map[string]string{
		"":                             "[12,7]",
		"param demand = 3\nhorizon 4":  "[3,4]",
		"reset\nparam demand = 3":      "[3,100]",
		"drop demand\nlet demand = 30": "[30,7]",
	} {
		session := hostSession(t, runtime.Options{}, duopolyScript+"horizon 7")
		wantNoError(t, errors.Join(session.Set("demand", 1), session.Set("demand", runtime.Expression("2")), session.Set("T", 2)))
		wantNoError(t, session.ExecScript(t.Context(), runtime.Script{Text: script, Interactive: true}))
		copied := session.Copy()
		wantNoError(t, errors.Join(copied.Unset("demand"), copied.Unset("T"), copied.Unset("T")))
		wantMarshalled(t, must(copied.Eval(t.Context(), "[demand, T]")), want)
		wantMarshalled(t, must(session.Eval(t.Context(), "T")), "2")
		_ = wantFailure(t, session.Unset("supply"))
	}
}
