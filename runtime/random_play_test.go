package runtime_test

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/bestreply/bestreply/runtime"
	"github.com/bestreply/bestreply/runtime/internal/threshold"
)

// A simulation plays a random script in plain Go. It takes the draws z and c from the engine, and nothing else.
type simulation struct {
	random           *rand.Rand
	players, horizon int
	// series holds x, s, v, z and c, by episode from 1 and then by player.
	series map[string][][]float64
	// target is what a player's action should match.
	target formula
}

// A place is where a formula is read: at an episode, by a player from 0, and with these values of c.
type place struct {
	episode, player int
	c               []float64
}

// A formula is an expression with its meaning.
type formula struct {
	text  string
	value func(place) float64
}

// An outcome is a formula's value for one combination of the draws c.
type outcome struct{ value, chance float64 }

const coupling = 0.2

func (s *simulation) at(episode, player int) place {
	return place{episode, player, s.series["c"][episode]}
}

// outcomes goes through all values of c[i] = choice([-1, i/2], [i, 2]).
func (s *simulation) outcomes(f formula, p place) (all []outcome) {
	for combination := range 1 << s.players {
		chance := 1.0
		p.c = nil
		for k := range s.players {
			i, side := float64(k+1), combination>>k&1
			p.c = append(p.c, [2]float64{-1, i / 2}[side])
			chance *= [2]float64{i, 2}[side] / (i + 2)
		}
		all = append(all, outcome{f.value(p), chance})
	}
	return all
}

func (s *simulation) tail(f formula, p place, share float64) (mean float64) {
	all, left := s.outcomes(f, p), share
	slices.SortFunc(all, func(a, b outcome) int { return cmp.Compare(b.value, a.value) })
	for _, o := range all {
		taken := min(o.chance, left)
		mean += o.value * taken / share
		left -= taken
	}
	return mean
}

// reads lists ways to read a series, now or in the next episode. Only a player's own formulas may use i.
func (s *simulation) reads(name string, ahead int, own bool) []formula {
	text := strings.Repeat("next.", ahead) + name
	row := func(p place) []float64 {
		if name == "c" && ahead == 0 {
			return p.c
		}
		return s.series[name][p.episode+ahead]
	}
	if name == "s" || name == "z" {
		return []formula{{text, func(p place) float64 { return row(p)[0] }}}
	}
	all := []formula{
		{text + "[2]", func(p place) float64 { return row(p)[1] }},
		{"mean(" + text + ")", func(p place) float64 { return floats.Sum(row(p)) / float64(s.players) }},
		{"max(" + text + ")", func(p place) float64 { return floats.Max(row(p)) }},
	}
	if !own {
		return all
	}
	return append(all,
		formula{text + "[i]", func(p place) float64 { return row(p)[p.player] }},
		formula{text + "[N + 1 - i]", func(p place) float64 { return row(p)[s.players-1-p.player] }},
		formula{"sum(" + text + "[-i])", func(p place) float64 { return floats.Sum(row(p)) - row(p)[p.player] }},
		formula{"sum(j in 1..i, " + text + "[j]/j)", func(p place) (total float64) {
			for k, x := range row(p)[:p.player+1] {
				total += x / float64(k+1)
			}
			return total
		}},
	)
}

// combined is a random formula of the leaves.
func (s *simulation) combined(depth int, leaf func() formula) formula {
	if depth == 0 {
		return leaf()
	}
	a, b := s.combined(depth-1, leaf), s.combined(s.random.IntN(depth), leaf)
	binary := func(pattern string, f func(x, y float64) float64) formula {
		return formula{fmt.Sprintf(pattern, a.text, b.text), func(p place) float64 { return f(a.value(p), b.value(p)) }}
	}
	return pick(s.random,
		binary("(%s + %s)", func(x, y float64) float64 { return x + y }),
		binary("(%s - %s/2)", func(x, y float64) float64 { return x - y/2 }),
		binary("(%s*%s)", func(x, y float64) float64 { return x * y }),
		binary("((%s - %s)^2/4)", func(x, y float64) float64 { return (x - y) * (x - y) / 4 }),
		binary("max(%s, sin(%s))", func(x, y float64) float64 { return max(x, math.Sin(y)) }),
	)
}

func (s *simulation) among(leaves []formula) func() formula {
	return func() formula { return pick(s.random, leaves...) }
}

// averaged is the mean or a tail of a random formula of c.
func (s *simulation) averaged(own bool) formula {
	draws := s.reads("c", 0, own)
	f := s.combined(2, s.among(slices.Concat(draws, draws, s.reads("v", 0, own), s.reads("s", 0, own))))
	if s.random.IntN(2) == 0 {
		return formula{"expect(" + f.text + ")", func(p place) float64 { return s.tail(f, p, 1) }}
	}
	return formula{"cvar(" + f.text + ", 0.3)", func(p place) float64 { return s.tail(f, p, 0.3) }}
}

func (s *simulation) recalled(f formula, own bool) formula {
	lags := []formula{
		{"0", func(place) float64 { return 0 }},
		{"2", func(place) float64 { return 2 }},
		{"floor(t/2)", func(p place) float64 { return float64(p.episode / 2) }},
		{"(c[1] < 0 ? 1 : 3)", func(p place) float64 { return map[bool]float64{true: 1, false: 3}[p.c[0] < 0] }},
	}
	if own {
		lags = append(lags, formula{"i - 1", func(p place) float64 { return float64(p.player) }})
	}
	lag := pick(s.random, lags...)
	return formula{"past(" + f.text + ", " + lag.text + ")", func(p place) float64 {
		return f.value(s.at(max(p.episode-int(lag.value(p)), 1), p.player))
	}}
}

func (s *simulation) observations() []formula {
	own := func(p place) float64 { return s.series["x"][p.episode][p.player] }
	push := func(p place) float64 { return coupling * (floats.Sum(s.series["x"][p.episode]) - own(p)) }
	return []formula{
		{"own", own},
		{"reply", func(p place) float64 { return min(max(s.tail(s.target, p, 1)-push(p), -1), 1) }},
		{"slope", func(p place) float64 { return own(p) - s.target.value(p) + push(p) }},
		{"cost", func(p place) float64 { return math.Pow(own(p)-s.target.value(p), 2)/2 + own(p)*push(p) }},
	}
}

// update is a random next value, which may read the next of the series that are already known.
func (s *simulation) update(known []string, own bool) formula {
	leaves := []formula{{"t/4", func(p place) float64 { return float64(p.episode) / 4 }}, s.averaged(own)}
	for _, name := range []string{"x", "s", "v", "z", "c"} {
		leaves = append(leaves, pick(s.random, s.reads(name, 0, own)...))
	}
	for _, name := range known {
		leaves = append(leaves, pick(s.random, s.reads(name, 1, own)...))
	}
	if own {
		leaves = append(leaves, s.observations()...)
	}
	var leaf func() formula
	leaf = func() formula {
		if s.random.IntN(4) == 0 {
			return s.recalled(s.combined(s.random.IntN(2), leaf), own)
		}
		return pick(s.random, leaves...)
	}
	f := s.combined(2, leaf)
	return formula{"1.2*sin(atan(" + f.text + "))", func(p place) float64 { return 1.2 * math.Sin(math.Atan(f.value(p))) }}
}

// rowsOf reads a series of the run, with the episode after the last.
func (s *simulation) rowsOf(t *testing.T, session *runtime.Session, name string) [][]float64 {
	rows := [][]float64{nil}
	for episode := 1; episode <= s.horizon+1; episode++ {
		row := fmt.Sprintf("run.%s[%d]", name, episode)
		if episode > s.horizon {
			row = "run.next." + name
		}
		rows = append(rows, numbers(t, session, row+" + zeros(N)"))
	}
	return rows
}

func newSimulation(random *rand.Rand) *simulation {
	return &simulation{random: random, players: 2 + random.IntN(3), horizon: 7, series: map[string][][]float64{}}
}

// script makes a random one, and gives its updates with the order in which they are made.
func (s *simulation) script() (script string, order []string, updates map[string]formula) {
	s.target = s.combined(1, s.among(slices.Concat(s.reads("c", 0, true), s.reads("v", 0, true), s.reads("s", 0, true), []formula{s.averaged(true)})))
	order = []string{"x", "s", "v"}
	s.random.Shuffle(len(order), func(a, b int) { order[a], order[b] = order[b], order[a] })
	updates = map[string]formula{}
	for k, name := range order {
		updates[name] = s.update(append([]string{"z", "c"}, order[:k]...), name != "s")
	}
	script = fmt.Sprintf(`param N = %d
horizon %d
random z = normal(0, 1)
state s start 0.5 next %s
players N
  action x in [-1, 1] start 0.5
  random c[i] = choice([-1, i/2], [i, 2])
  state v[i] start 0.5 next %s
  cost (x[i] - %s)^2/2 + %v*x[i]*sum(x[-i])
rule custom(%s)`, s.players, s.horizon, updates["s"].text, updates["v"].text, s.target.text, coupling, updates["x"].text)
	return script, order, updates
}

func checkRandomPlay(t *testing.T, random *rand.Rand) {
	s := newSimulation(random)
	script, order, updates := s.script()
	t.Log(script)
	session := runtime.NewSession(runtime.Options{TimeLimit: -1})
	session.ForceBackend(random.IntN(len(runtime.Backends)))
	wantNoError(t, session.Exec(t.Context(), "random", script))

	s.series["z"], s.series["c"] = s.rowsOf(t, session, "z"), s.rowsOf(t, session, "c")
	for _, name := range order {
		s.series[name] = [][]float64{nil, slices.Repeat([]float64{0.5}, s.players)}
	}
	for episode := 1; episode <= s.horizon; episode++ {
		for _, name := range order {
			row := make([]float64, s.players)
			for player := range row {
				row[player] = updates[name].value(s.at(episode, player))
				if name == "x" {
					row[player] = min(max(row[player], -1), 1)
				}
			}
			s.series[name] = append(s.series[name], row)
		}
	}
	for _, name := range order {
		wantNumbers(t, name, slices.Concat(s.rowsOf(t, session, name)...), slices.Concat(s.series[name]...)...)
	}
}

func TestRandomPlayAgreesWithASimulation(t *testing.T) { eachSeed(t, 1, checkRandomPlay) }

func TestRandomPlayAgreesWithThresholdsLowered(t *testing.T) {
	t.Cleanup(func() { threshold.Lower(func(string) bool { return false }) })
	threshold.Lower(func(string) bool { return true })
	eachSeed(t, 1, checkRandomPlay)
}
