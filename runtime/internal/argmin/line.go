package argmin

import (
	"cmp"
	"math"
	"slices"

	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/interval"
	"github.com/bestreply/bestreply/runtime/internal/kernel"
	"github.com/bestreply/bestreply/runtime/internal/tape"
)

// Cells that a line search may examine, with enclosures of the derivatives and without.
const (
	mostCells      = 4000
	mostBlindCells = 255
)

// lineSearch finds a global minimiser of one variable by interval branch and bound. A cell is
// dropped when it is too high, monotone or concave, and handed to Newton when convex; kinks and
// jumps are bisected down to neighbouring numbers. Without exact derivatives it samples where
// the enclosure is lowest, and polishes the best samples by golden section.
type lineSearch struct {
	*solo
	plan         *kernel.Plan
	value, exact tape.Runner
	out          int
	enclosure    soloEnclosure
	newton       *Local
	left, right  int // the slots of Newton's cell
	smooth       bool
}

func newLineSearch(spec Global) *lineSearch {
	g, v := spec.Graph, spec.Variables[0]
	s := &lineSearch{solo: newSolo(spec), smooth: g.Smooth(spec.Cost, graph.OnOwn)}

	s.plan = s.newPlan(1)
	s.out = s.plan.NewSlot()
	compile := func(n graph.Node) tape.Runner {
		program := s.plan.NewProgram()
		program.Store(s.out, g.Varying(n, graph.OnOwn))
		return program.Compile()
	}
	s.value, s.exact = compile(s.Cost), compile(s.Exact)
	outputs := []graph.Node{g.Varying(s.Cost, graph.OnOwn)}
	if !s.Numeric {
		derive := g.Exact([]graph.Node{v.Node})
		for k := range 2 {
			outputs = append(outputs, g.Dense(derive(outputs[k]), 1)[0])
		}
		cell := s.Problem
		cell.Cost, cell.Class, cell.Tolerance = outputs[0], Smooth, s.Tolerance/100
		v.Lo, v.Hi = s.plan.Variable(graph.OnScratch), s.plan.Variable(graph.OnScratch)
		cell.Variables, s.left, s.right = []graph.Bounded{v}, s.plan.Slot(v.Lo), s.plan.Slot(v.Hi)
		s.newton = newScalarNewton(cell, s.plan)
	}
	s.enclosure = s.newEnclosure(outputs...)
	s.finish()
	return s
}

type sample struct{ at, value float64 }

type cell struct{ left, right sample }

// lineWork is one search in progress.
type lineWork struct {
	*lineSearch
	memory    *soloMemory
	enclosure soloEnclosure

	from, to, unit float64 // the window
	start, best    sample
	samples        []sample
	// candidates are the local minimisers. A mere sample near one must not win a tie with it.
	candidates []sample
	cells      interval.Queue[cell]
	trouble    Status
	troubleAt  float64
}

func (s *lineSearch) searcher() Searcher {
	w := &lineWork{lineSearch: s, memory: s.newMemory(s.plan)}
	w.enclosure = s.enclosure.bind(w.memory)
	return w.search
}

func (w *lineWork) run(program tape.Runner, at float64) float64 {
	w.memory.Frame[0] = at
	program.Run(&w.memory.Memory, 1)
	return w.memory.Frame[w.out]
}

func (w *lineWork) fail(status Status, at float64) {
	if w.trouble == Found {
		w.trouble, w.troubleAt = status, at
	}
}

func (w *lineWork) sample(at float64) sample {
	s := sample{at, w.run(w.value, at)}
	switch {
	case !(math.Abs(s.value) < inf) && w.overflows(at):
		s.value = inf
		w.fail(Undefined, at)
	case math.IsNaN(s.value):
		if s.value = inf; w.from <= at && at <= w.to { // further out it is overflow
			w.fail(Undefined, at)
		}
	case s.value == -inf:
		w.fail(Unbounded, at)
	case s.value < w.best.value:
		w.best = s
	}
	w.samples = append(w.samples, s)
	return s
}

// overflows reports whether floats fail at a point whose true cost is finite, and may be the least.
func (w *lineWork) overflows(at float64) bool {
	z := w.over(at, at)[0]
	return z.Has(interval.Overflow) && !z.Has(interval.Infinite|interval.Partial) && z.Lo > -inf && !w.tooHigh(z.Lo)
}

func (w *lineWork) over(lo, hi float64) []interval.Interval {
	w.enclosure.inputs[0] = interval.Action(lo, hi)
	return w.enclosure.Over(w.enclosure.inputs)
}

func (w *lineWork) search(game *graph.Inputs, inputs, point []float64, evaluations *int) (float64, Status) {
	if !w.load(w.memory, game, inputs) {
		return 0, Undefined
	}
	w.enclosure.load(w.memory.Uniform)
	lo, hi, unit := w.interval(w.memory, 0)
	w.from, w.to = w.Window(lo, hi, unit)
	w.unit, w.trouble, w.best, w.samples, w.candidates = unit, Found, sample{point[0], inf}, w.samples[:0], w.candidates[:0]
	w.start = w.sample(point[0])
	whole := cell{w.sample(max(lo, -Far)), w.sample(min(hi, Far))}
	if w.candidates = append(w.candidates, whole.left, whole.right); !w.branchAndBound(whole) {
		w.polishSamples()
	}
	chosen := w.choose()
	*evaluations += 2 * len(w.samples)
	for _, end := range []sample{whole.left, whole.right} {
		if math.Abs(end.at) == Far && (end.at == chosen.at && end.value < w.start.value || w.smooth && end.value <= chosen.value && w.fallsTo(end)) {
			w.fail(Unbounded, math.Copysign(inf, end.at))
		}
	}
	if w.Singular && (chosen.at == lo || chosen.at == hi) && w.run(w.exact, chosen.at) == -inf {
		w.fail(Unbounded, chosen.at)
	}
	if point[0] = chosen.at; w.trouble != Found {
		point[0] = w.troubleAt
	}
	return fall(w.start.value, chosen.value), w.trouble
}

// fallsTo reports whether the cost comes down to an open end, as opposed to being flat or back
// at its least value there.
func (w *lineWork) fallsTo(end sample) bool {
	middle := w.run(w.value, min(max(0, w.from), w.to))
	return middle > end.value
}

// branchAndBound reports whether it accounted for the whole interval.
func (w *lineWork) branchAndBound(whole cell) bool {
	w.cells.Clear()
	w.examine(whole)
	budget := mostCells
	if w.Numeric {
		budget = mostBlindCells
	}
	for ; w.cells.Len() > 0 && budget > 0 && w.trouble == Found; budget-- {
		if lower, c := w.cells.Pop(); !w.tooHigh(lower) {
			w.split(c)
		}
	}
	return w.cells.Len() == 0 && !w.Numeric
}

// spread is the size against which values near 0 tie. The start gives it, unless that is
// infeasible or on a cliff, and so says nothing.
func spread(start, best float64) float64 { return min(math.Abs(start), 1e9*(1+math.Abs(best)), 1e300) }

func (w *lineWork) tooHigh(lower float64) bool {
	return lower == inf || lower > w.best.value+1e-12*math.Abs(w.best.value)+1e-24*spread(w.start.value, w.best.value)
}

func (w *lineWork) split(c cell) {
	lo, hi := c.left.at, c.right.at
	at := interval.Split(lo, hi, w.unit)
	if at > lo && at < hi && hi-lo > 1e-18*w.unit {
		middle := w.sample(at)
		w.examine(cell{c.left, middle})
		w.examine(cell{middle, c.right})
		return
	}
	w.candidates = append(w.candidates, c.left, c.right)
	if least := min(c.left.value, c.right.value); least < -1e10*(1+math.Abs(w.start.value)) && w.over(lo, hi)[0].Lo == -inf {
		w.fail(Unbounded, lo) // a pole between neighbouring numbers
	}
}

// examine settles a cell or queues it.
func (w *lineWork) examine(c cell) {
	lo, hi := c.left.at, c.right.at
	bounds := w.over(lo, hi)
	value := bounds[0]
	switch {
	case value.Has(interval.Undefined) && hi-lo > (w.to-w.from)/64 && lo < w.to && hi > w.from:
		w.cells.Push(-inf, c) // however high the cell, a NaN in it is an error
		return
	case w.tooHigh(value.Lo):
		return
	case value.Lo == value.Hi:
		w.candidates = append(w.candidates, sample{min(max(w.start.at, lo), hi), value.Lo})
		return
	case w.Numeric || value.Has(interval.Broken|interval.Undefined) || bounds[1].Has(interval.Undefined):
		w.cells.Push(value.Lo, c)
		return
	}
	slope, bend := bounds[1], bounds[2]
	curved := !slope.Has(interval.Broken) && !bend.Has(interval.Undefined)
	switch {
	case slope.Lo > 0 || slope.Hi < 0 || curved && bend.Hi < 0:
	case slope.Lo == slope.Hi:
		w.candidates = append(w.candidates, w.sample(min(max(w.start.at, lo), hi)))
	case curved && bend.Lo >= 0 && !bend.Has(interval.Broken) && w.descend(lo, hi):
	default:
		// The cost can fall no faster than its slope allows, from either end.
		reach := min(c.left.value, c.right.value) + (hi-lo)*slope.Lo*slope.Hi/(slope.Hi-slope.Lo)
		if reach > value.Lo && reach < inf {
			value.Lo = reach
		}
		w.cells.Push(value.Lo, c)
	}
}

func (w *lineWork) descend(lo, hi float64) bool {
	frame := w.memory.Frame
	frame[0], frame[w.left], frame[w.right] = min(max(w.start.at, lo), hi), lo, hi
	if w.newton.Minimize(&w.memory.Memory, 1) {
		return false
	}
	w.candidates = append(w.candidates, w.sample(frame[0]))
	return true
}

// polishSamples refines the lowest samples that lie below both their neighbours.
func (w *lineWork) polishSamples() {
	line := slices.Clone(w.samples)
	slices.SortFunc(line, func(a, b sample) int { return cmp.Compare(a.at, b.at) })
	line = slices.CompactFunc(line, func(a, b sample) bool { return a.at == b.at })
	var wells [][3]sample
	for k, s := range line {
		left, right := line[max(k-1, 0)], line[min(k+1, len(line)-1)]
		if s.value <= left.value && s.value <= right.value && s.value < inf {
			wells = append(wells, [3]sample{left, s, right})
		}
	}
	slices.SortStableFunc(wells, func(a, b [3]sample) int { return w.prefer(a[1], b[1]) })
	for _, well := range wells[:min(len(wells), 6)] {
		w.candidates = append(w.candidates, GoldenSection(well[0].at, well[1].at, well[2].at, w.unit, w.sample, w.prefer))
	}
}

// prefer orders samples by value, then by distance from the start.
func (w *lineWork) prefer(a, b sample) int {
	return cmp.Or(cmp.Compare(a.value, b.value), cmp.Compare(math.Abs(a.at-w.start.at), math.Abs(b.at-w.start.at)))
}

// choose takes, among the candidates that tie within rounding, the one nearest the start.
func (w *lineWork) choose() sample {
	best := slices.MinFunc(w.candidates, w.prefer)
	spread := spread(w.start.value, best.value)
	noise := func(s sample) float64 {
		if z := w.over(s.at, s.at)[0]; z.Finite() {
			return z.Hi - z.Lo
		}
		return 1e-15 * math.Abs(s.value)
	}
	ties := func(s, with sample) bool {
		apart := s.value - with.value
		return s.value <= with.value || apart <= 1e-10*(math.Abs(with.value)+spread) && apart <= noise(s)+noise(with)+1e-24*spread
	}
	if !ties(best, w.best) {
		best = w.best
	}
	if best.value == inf {
		return w.start
	}
	chosen := best
	for _, c := range w.candidates {
		if math.Abs(c.at-w.start.at) < math.Abs(chosen.at-w.start.at) && math.Abs(c.at-best.at) > 1e-12*w.unit && ties(c, best) {
			chosen = c
		}
	}
	// A start that ties with a distant minimiser is one itself, even if no cell showed it flat.
	if math.Abs(chosen.at-w.start.at) > 1e-3*(math.Abs(chosen.at)+w.unit) && w.start.value <= best.value {
		return w.start
	}
	return chosen
}
