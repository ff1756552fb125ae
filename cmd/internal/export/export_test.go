package export

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/bestreply/bestreply/runtime"
)

const game = `param a = 1
player boss
  action w in [0, 9] start 0
  cost (w - a)^2
players 2 as firm
  action x[2] in [0, 9] start 0
  cost sum((x[i] - i)^2)
  require x[i][1] <= 1 as cap
horizon 2
`

func saved(t *testing.T, script string) (string, error) {
	t.Helper()
	var out strings.Builder
	session := runtime.NewSession(runtime.Options{Output: func(output runtime.Output) error {
		if save, ok := output.Result.(*runtime.Save); ok {
			return Write(&out, save)
		}
		return nil
	}})
	err := session.Exec(t.Context(), "s.game", game+script)
	return out.String(), err
}

func TestLayouts(t *testing.T) {
	for script, want := range map[string]string{
		`save a/3 to "f.csv"`:                      "a/3\n0.3333333333333333\n",
		`save [0.1 + 0.2, 1e-300, inf] to "f.csv"`: "value\n0.30000000000000004\n1e-300\ninf\n",
		`save [1, nil] to "f.CSV"`:                 "value\n1\nNaN\n",
		`save [] to "f.csv"`:                       "value\n",
		`save eye(2) to "f.csv"`:                   "eye(2)[1],eye(2)[2]\n1,0\n0,1\n",
		`save [[1], [2, 3]] to "f.csv"`:            "value[1],value[2]\n1,\n2,3\n",
		`save run.w to "f.csv"`:                    "w\n0\n1\n",
		`save [[1, 2], [3, nil]] to "f.json"`:      "[[1, 2], [3, null]]\n",
		"param β = 2\nsave β to 'f.csv'":           "\ufeffβ\n2\n",

		"sweep a in [1, 2] show a > 1 ? nil : [a, -a], -a\nsave table to 'f.csv'": "a,\"a > 1 ? nil : [a, -a][1]\",\"a > 1 ? nil : [a, -a][2]\",'-a\n1,1,-1,-1\n2,,,-2\n",
		"sweep a in [1, 2] show a > 1\nsave table to 'f.json'":                    "[\n{\"a\": 1, \"a \\u003e 1\": false},\n{\"a\": 2, \"a \\u003e 1\": true}\n]\n",
		"sweep a in [] show a\nsave table to 'f.json'":                            "[\n]\n",
		`save ["=1+1", " @a", "a;-b", "a-b", -1] to "f.csv"`:                      "value\n'=1+1\n\" '@a\"\na;'-b\na-b\n-1\n",
	} {
		if got, err := saved(t, script); err != nil || got != want {
			t.Errorf("%s: got %q, %v; want %q", script, got, err, want)
		}
	}
}

func TestResults(t *testing.T) {
	for what, want := range map[string][]string{
		"run":         {"t,w,x[1][1],x[1][2],x[2][1],x[2][2],costs[1],costs[2],costs[3]\n1,0,0,0,0,0,1,2,8\n2,1,"},
		"equilibrium": {"player,w,x[1],x[2],costs,payoffs,multipliers.cap,gap,residual,unique,episode,basis\nboss,1,,,0,0,,", "\nfirm 2,,"},
		"equilibria":  {"equilibrium,player,w,", "\n1,firm 2,,"},
		"optimum":     {"payoffs,welfare,price_of_anarchy", "\nfirm 1,,"},
		"analysis":    {"m,L,rho,", "\n2,0,0,"},
		"run.series":  {"tracking_error,equilibrium_variation,dynamic_regret[1],"},
	} {
		got, err := saved(t, "save "+what+" to 'f.csv'")
		for _, part := range want {
			if err != nil || !strings.Contains(got, part) {
				t.Errorf("%s: got %q, %v; want %q in it", what, got, err, part)
			}
		}
		if got, err := saved(t, "save "+what+" to 'f.json'"); err != nil || !json.Valid([]byte(got)) {
			t.Errorf("%s: got %q, %v", what, got, err)
		}
	}
}

func TestRefusals(t *testing.T) {
	for script, want := range map[string]string{
		`save run to "f.xlsx"`:             "no format",
		`save run to 3`:                    "must be text",
		`save run to "f.game"`:             "holds the game",
		`save game to "f.csv"`:             "holds the game",
		`save [run, run] to "f.csv"`:       "do not fit one table",
		`save [equilibrium, 1] to "f.csv"`: "mixes results",
	} {
		if _, err := saved(t, script); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", script, err, want)
		}
	}
}
