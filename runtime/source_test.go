package runtime_test

import (
	"reflect"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/bestreply/bestreply/runtime"
)

var scriptFiles = fstest.MapFS{
	"data/load.csv":   {Data: []byte("load\n3\n4\n")},
	"data/edges.csv":  {Data: []byte("1,2\n")},
	"data/read.game":  {Data: []byte("param file = 'load.csv'\nparam load = csv(file, 'load')\nparam near = neighbors('edges.csv', 2)")},
	"data/files.game": {Data: []byte("let read(file) = csv(file)")},
}

func TestSourceRebuildsTheSession(t *testing.T) {
	const moving = "horizon 5\nplayers 2\naction x in [0, 9]\ncost (x[i] - t - x[-i]/4)^2\n"
	for name, c := range map[string]struct {
		script string
		set    map[string]any
		// then runs in both sessions, before the probes are compared.
		then   string
		probes string
	}{
		"nothing":  {probes: "T"},
		"settings": {script: scriptDuopoly + "horizon 4\nrule custom(own + reply/9)\nwelfare -sum((q - 1)^2)\noption seed = 7\nparam w = uniform(0, 1, 2)", probes: "run.q; optimum.q; w"},
		"overrides": {
			script: scriptDuopoly + "param b = 1\nparam label = 'x'\nparam w = normal(0, 1, 2)",
			set:    map[string]any{"a": 0.1 + 1e-16, "b": runtime.Expression("(a + 1)*2"), "T": 3, "seed": 9, "label": `"both' kinds`},
			probes: "a; b; T; w; label; run.q",
		},
		"tuned": {script: scriptDuopoly + "tune a in [1, 20] minimize (equilibrium.q[1] - pi)^2", probes: "a"},
		"kept values": {
			script: "param a = 1/3\nkeep v = [a, -inf, 1e-300, 2^70]\nkeep m = [[1, 2], [], 'text', true, nil]\nparam a = 5",
			probes: "v; m; a",
		},
		"loop variables": {
			script: "param v = [5, 6, 7]\nfor k in [-2] { for j in [2] {\nlet square = k^2 # a comment\n + sum(k in 1..j and k > 1, k)\nlet f(k) = k + j\nlet rest = v[-j]\nparam c = 1 < j < 3 } }",
			probes: "square; f(10); rest; c",
		},
		"groups": {
			script: "players 2 as firm\naction q in [0, 9]\nplayer state\naction tax in [0, 9]\ncost (tax - sum(q)/9)^2\nrequire tax <= 9\n" +
				"players 2 as firm\npayoff q[i]*(9 - tax - sum(q))\nshared sum(q) <= 4\ndrop c1",
			then:   "require q[i] <= i as own",
			probes: "equilibrium.costs; equilibrium.multipliers.c2; equilibrium.multipliers.own",
		},
		"kept results": {
			script: scriptDuopoly + "shared sum(q) <= 6 as cap\nhorizon 3\nrule damped(0.5)\nlet extra = 1\nkeep before = equilibrium\nkeep path = run\nkeep last = run.final\n" +
				"keep prices = equilibria[1].multipliers\ndrop cap\ndrop rule\ndrop horizon\ndrop extra\nparam a = 15",
			then:   "param a = 18",
			probes: "before.q; before.extra; path.q; last.q; prices.cap; equilibrium.q; len(run.q)",
		},
		"kept episodes":      {script: moving + "keep e = equilibrium_at(3)\nkeep o = optimum_at(2)\nkeep f = run.next\ndrop players", probes: "e.x; o.x; f.x"},
		"results in a list":  {script: scriptDuopoly + "keep one = equilibrium\nparam a = 15\nkeep both = [one, equilibrium, 3]\ndrop one\nparam a = 3", probes: "both[1].q; both[2].q; both[3]"},
		"results in a loop":  {script: scriptDuopoly + "for e in equilibria { let first = e.q[1] }\nparam a = 3", probes: "first"},
		"result in the game": {script: scriptDuopoly + "keep old = equilibrium\npayoff -(q[i] - old.q[i] - 1)^2\nkeep old = equilibrium", probes: "old.q; equilibrium.q"},
		"names that collide": {
			script: "param firm = 2\nplayers firm as firm\naction q in [0, 9]\ncost (q[i] - firm)^2\nkeep run = run\nkeep q = equilibrium\ndrop firm\ndrop firm\nparam firm = 3",
			probes: "run.final.q; q.q; firm",
		},
		"paths": {script: `include "data/read.game"`, probes: "load; near; file"},
	} {
		t.Run(name, func(t *testing.T) {
			first, second := runtime.NewSession(runtime.Options{Files: scriptFiles}), runtime.NewSession(runtime.Options{Files: scriptFiles})
			for name, value := range c.set {
				if err := first.Set(name, value); err != nil {
					t.Fatal(err)
				}
			}
			if err := first.Exec(t.Context(), "first", c.script); err != nil {
				t.Fatal(err)
			}
			source, err := first.Source("saved/deep")
			if err != nil {
				t.Fatal(err)
			}
			t.Log(source)
			if err := second.ExecScript(t.Context(), runtime.Script{Name: "second", Text: source, Dir: "saved/deep"}); err != nil {
				t.Fatal(err)
			}
			if got, want := second.Names(""), first.Names(""); !reflect.DeepEqual(got, want) {
				t.Errorf("the names are %v, want %v", got, want)
			}
			probe := func(s *runtime.Session) (values []any) {
				if err := s.Exec(t.Context(), "then", c.then); err != nil {
					t.Fatal(err)
				}
				for expression := range strings.SplitSeq(c.probes, "; ") {
					value, err := s.Eval(t.Context(), expression)
					if err != nil {
						t.Fatal(err)
					}
					values = append(values, value)
				}
				return values
			}
			if got, want := probe(second), probe(first); !reflect.DeepEqual(got, want) {
				t.Errorf("%s:\ngot  %v\nwant %v", c.probes, got, want)
			}
		})
	}
}

func TestSourceReplaysOnlyTheLastPassOfALoop(t *testing.T) {
	session := runtime.NewSession(runtime.Options{})
	if err := session.Exec(t.Context(), "test", scriptDuopoly+"for k in 1..20 {\nparam a = k\nkeep last = equilibrium\n}"); err != nil {
		t.Fatal(err)
	}
	if source, err := session.Source("."); err != nil || strings.Count(source, "keep last = equilibrium") != 1 || strings.Count(source, "payoff") != 2 {
		t.Errorf("got %v and\n%s", err, source)
	}
}

func TestSourceRefusesAPathThatItCannotMove(t *testing.T) {
	session := runtime.NewSession(runtime.Options{Files: scriptFiles})
	if err := session.Exec(t.Context(), "test", `include "data/files.game"`); err != nil {
		t.Fatal(err)
	}
	if _, err := session.Source("elsewhere"); err == nil || !strings.Contains(err.Error(), "depends on file") {
		t.Errorf("in another folder: %v", err)
	}
	if source, err := session.Source("data"); err != nil || source != "let read(file) = csv(file)\n" {
		t.Errorf("in its own folder: %q, %v", source, err)
	}
}
