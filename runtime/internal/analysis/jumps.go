package analysis

import (
	"math"
	"slices"

	"github.com/bestreply/bestreply/runtime/internal/game"
	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/kernel"
	"github.com/bestreply/bestreply/runtime/internal/reply"
	"github.com/bestreply/bestreply/runtime/internal/search"
)

// jumps is what a Jacobian cannot see: the places where F, or a cost itself, is discontinuous.
type jumps struct {
	// possible says that some switch can flip in the box; harmless, that all such are kinks of a
	// convex cost in the own action alone, where F can only jump upward.
	possible, harmless bool
	// A jump was found that makes m = −∞, or L = ∞, for this player in this episode.
	breaksMonotonicity, inOthers bool
	player, episode              int
}

func findJumps(gm *reply.Game, jacobian game.Symbolic) jumps {
	found, g := jumps{harmless: true}, gm.Graph
	for _, c := range gm.Cohorts {
		c = withSwitchesUnrolled(c)
		cost := g.Varying(c.Cost, graph.OnOwn)
		outputs := []graph.Node{cost}
		if !g.Opaque(cost) {
			outputs = append(outputs, g.Dense(g.Exact(graph.Leaves(c.Own))(cost), len(c.Own))...)
		}
		mark := func(at crossing, monotonicity, others bool) {
			if monotonicity || others {
				found.player, found.episode = c.Group.FirstPlayer+at.member, at.episode
			}
			found.breaksMonotonicity = found.breaksMonotonicity || monotonicity
			found.inOthers = found.inOthers || others
		}
		steps := scan(c, outputs, func(at crossing) {
			walls := math.IsInf(at.changes[0], 0)
			if at.variable < len(c.Own) {
				mark(at, !walls && (at.changes[0] != 0 || len(outputs) > 1 && at.changes[1+at.variable] < 0), false)
				return
			}
			moves := slices.ContainsFunc(at.changes[1:], func(change float64) bool { return change != 0 })
			mark(at, moves && !at.byOwn, moves || at.changes[0] != 0 && at.byOwn)
		})
		for _, step := range steps {
			found.possible = true
			found.harmless = found.harmless && !g.On(step, graph.OnOthers) && gm.Shapes[c.Index].Convex == search.Holds
		}
		jumped := func(at crossing) { mark(at, at.jumps(), at.jumps()) }
		if scan(c, jacobian.Terms(c.Group), jumped) != nil {
			found.possible, found.harmless = true, false
		}
	}
	return found
}

// costsJump reports whether a cost is discontinuous in the others' actions.
func costsJump(gm *reply.Game, jacobian game.Symbolic) (jumped bool) {
	for _, c := range gm.Cohorts {
		c = withSwitchesUnrolled(c)
		scan(c, []graph.Node{c.Cost}, func(at crossing) { jumped = jumped || at.variable >= len(c.Own) && at.jumps() })
		scan(c, jacobian.Terms(c.Group), func(at crossing) { jumped = jumped || at.jumps() })
	}
	return jumped
}

// withSwitchesUnrolled gives a scan a variable for each action, if there is anything to find.
func withSwitchesUnrolled(c *game.Formulas) *game.Formulas {
	if c.Game.Graph.Smooth(c.Cost, graph.OnActions) {
		return c
	}
	return c.Unrolled()
}

// A crossing is a place where a switch flips as one variable rises.
type crossing struct {
	variable, member, episode int
	// byOwn says that the switch depends on the player's own action.
	byOwn bool
	// changes holds each output's jump, or 0 where it is continuous.
	changes []float64
}

func (c crossing) jumps() bool {
	return slices.ContainsFunc(c.changes, func(change float64) bool { return change != 0 })
}

const (
	linePoints = 32
	// scanWork limits the stretches that are evaluated, times the operations at one point, but not below leastStretches.
	scanWork       = 4_000_000
	leastStretches = 60
)

// scan looks along lines through the box for flips of the switches in outputs, which it returns.
func scan(c *game.Formulas, outputs []graph.Node, visit func(crossing)) []graph.Node {
	g := c.Game.Graph
	steps := g.Steps(outputs, graph.OnActions)
	if steps == nil {
		return nil
	}
	switches := append(slices.Clone(steps), landmarks(g, steps)...)
	watched := graph.Map(switches, func(n graph.Node) graph.Node {
		if g.Op(n) == graph.Mod {
			n = g.Apply(graph.Floor, g.Div(g.Args(n)[0], g.Args(n)[1]))
		}
		return g.SummedOverBinders(n)
	})
	view := c.NewView(outputs)
	s := &scanner{g: g, f: c.Game.Function(view.Leaves, slices.Concat(outputs, watched), linePoints), outputs: len(outputs), steps: switches}
	point, variables := make([]float64, len(view.Leaves)), len(view.Leaves)-2
	lines, line := min(max(20_000/len(steps), 24), 800), 0
	s.left = max(scanWork/kernel.NewEnclosure(g, view.Leaves, outputs).Cost(), leastStretches)
	view.Explore(point, lines, func() {
		for range min(len(view.Used), 3) {
			k := view.Used[line%len(view.Used)]
			line++
			if k < variables && s.left > 0 {
				from, to := view.Side(k, point).Window()
				s.alongLine(point, k, from, to, visit)
			}
		}
	})
	return steps
}

// landmarks gives switches that flip where the given ones may flip and flip back too fast to be
// seen: at an equality, and in the middle of a band such as abs(x − c) < ε.
func landmarks(g *graph.Graph, steps []graph.Node) (marks []graph.Node) {
	for _, step := range steps {
		if g.Op(step) == graph.Equal {
			marks = append(marks, g.Less(g.Args(step)[0], g.Args(step)[1]))
		}
	}
	for _, n := range g.Find(steps, graph.OnActions, func(n graph.Node) bool { return g.Op(n) == graph.Abs || g.Op(n) == graph.Pow }) {
		marks = append(marks, g.Less(g.Args(n)[0], g.Const(0)))
	}
	return marks
}

type scanner struct {
	g       *graph.Graph
	f       *kernel.Function
	outputs int
	steps   []graph.Node
	// left is how many more stretches the budget allows.
	left int
}

// spread evaluates along a variable, and returns a step that flips and the lane after the flip.
func (s *scanner) spread(variable int, from, to float64, skip int) (step, lane int) {
	for l := range linePoints {
		s.f.In(variable)[l] = min(from+(to-from)*float64(l)/(linePoints-1), to)
	}
	s.f.Run(linePoints)
	s.left--
	for lane = 1; lane < linePoints; lane++ {
		for step = range s.steps {
			if values := s.f.Out(s.outputs + step); values[lane] != values[lane-1] {
				skip--
				if skip < 0 {
					return step, lane
				}
				break
			}
		}
	}
	return -1, 0
}

func (s *scanner) alongLine(point []float64, variable int, from, to float64, visit func(crossing)) {
	for k, x := range point {
		kernel.Fill(s.f.In(k), x)
	}
	for flip := range 4 {
		step, lane := s.spread(variable, from, to, flip)
		if step < 0 {
			return
		}
		sizes := make([]float64, s.outputs)
		for k := range sizes {
			for _, v := range s.f.Out(k)[max(lane-2, 0):min(lane+2, linePoints)] {
				if !math.IsInf(v, 0) {
					sizes[k] = max(sizes[k], math.Abs(v))
				}
			}
		}
		for narrowing := 0; narrowing < 12 && step >= 0; narrowing++ {
			step, lane = s.spread(variable, s.f.In(variable)[lane-1], s.f.In(variable)[lane], 0)
		}
		if step < 0 {
			continue
		}
		at := crossing{variable, int(point[len(point)-2]) - 1, int(point[len(point)-1]), s.g.On(s.steps[step], graph.OnOwn), sizes}
		before, after := s.bracket(variable, lane, from, to)
		for k, size := range sizes {
			at.changes[k] = s.f.Out(k)[after] - s.f.Out(k)[before]
			if !(math.Abs(at.changes[k]) > 1e-6*size) {
				at.changes[k] = 0
			}
		}
		visit(at)
	}
}

// coincident is the share of a line's numbers within which switches differ only by rounding.
const coincident = 0x1p-47

// bracket gives the lanes on both sides of the flip before a lane, and of any that coincide with it. Alone,
// each of two kinks at one place would show a jump that the other takes back.
func (s *scanner) bracket(variable, lane int, from, to float64) (before, after int) {
	line := s.f.In(variable)
	left, right := line[lane-1], line[lane]
	margin := coincident * (math.Abs(left) + to - from)
	copy(line, []float64{max(left-margin, from), left, right, min(right+margin, to)})
	s.f.Run(4)
	before, after = 1, 2
	for step := range s.steps {
		values := s.f.Out(s.outputs + step)
		near, far := values[1] != values[2], values[0] != values[3]
		if near && !far { // as an equality flips, and flips back
			return 1, 2
		}
		if far && !near {
			before, after = 0, 3
		}
	}
	return before, after
}
