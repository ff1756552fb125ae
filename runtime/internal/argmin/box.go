package argmin

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/interval"
	"github.com/bestreply/bestreply/runtime/internal/kernel"
	"github.com/bestreply/bestreply/runtime/internal/tape"
)

const (
	starts      = 16 // descents that run side by side
	mostSweeps  = 100
	mostBoxDims = 8 // beyond this, splitting boxes finds nothing that samples do not
	boxesPerDim = 60
	sameBasin   = 0.08 // trials less far apart need only one descent
)

// boxSearch looks for a global minimiser of several variables. It descends from the current
// point and the best of many samples, some placed where interval bounds are lowest, and then
// searches each coordinate's whole line until none improves. The line searches alone are a
// proof when the cost is separable.
type boxSearch struct {
	*solo
	plan      *kernel.Plan
	value     tape.Runner
	out       int
	local     *Local
	enclosure soloEnclosure
	lines     []func() Searcher
	separable bool
	// ridged says that descents may stall on a kink.
	ridged bool
}

func newBoxSearch(spec Global, local Problem) *boxSearch {
	g, leaves := spec.Graph, graph.Leaves(spec.Variables)
	s := &boxSearch{solo: newSolo(spec), separable: true}
	s.plan = s.newPlan(starts)
	value, coordinate := g.Varying(s.Cost, graph.OnOwn), g.Coordinates()
	g.Walk([]graph.Node{value}, func(n graph.Node) bool {
		couples := g.On(n, graph.OnOwn) && coordinate(n) == graph.Several
		s.separable = s.separable && (!couples || g.Linear(n, graph.OnOwn))
		return couples
	})
	s.ridged = local.Constraints == nil && len(leaves) <= mostBoxDims && !g.Smooth(value, graph.OnOwn)
	program := s.plan.NewProgram()
	s.out = program.Output(value)
	if s.value, s.enclosure = program.Compile(), s.newEnclosure(value); !s.separable {
		s.local = NewLocal(local, s.plan)
	}
	s.finish()

	held := make([]graph.Node, len(leaves))
	for d := range held {
		held[d] = g.Variable(graph.OnOthers)
	}
	for d, v := range spec.Variables {
		line, others := spec, slices.Clone(held)
		others[d] = v.Node
		hold := g.Replacer(leaves, others)
		line.Cost, line.Exact, line.Variables, line.Inputs = hold(s.Cost), hold(s.Exact), []graph.Bounded{v}, slices.Concat(spec.Inputs, held)
		s.lines = append(s.lines, line.Compile())
	}
	return s
}

type trial struct {
	point []float64
	value float64
}

func byValue(a, b trial) int { return cmp.Compare(a.value, b.value) }

type boxWork struct {
	*boxSearch
	memory         *soloMemory
	enclosure      soloEnclosure
	lines          []Searcher
	from, to, unit []float64
	undefined      []float64
	evaluations    *int
}

func (s *boxSearch) searcher() Searcher {
	count := len(s.Variables)
	w := &boxWork{
		boxSearch: s, memory: s.newMemory(s.plan),
		from: make([]float64, count), to: make([]float64, count), unit: make([]float64, count),
	}
	w.enclosure = s.enclosure.bind(w.memory)
	for _, line := range s.lines {
		w.lines = append(w.lines, line())
	}
	return w.search
}

// evaluate sets the trials' values, after a descent from each if asked.
func (w *boxWork) evaluate(trials []trial, descend bool) {
	frame := w.memory.Frame
	for batch := range slices.Chunk(trials, starts) {
		for l, t := range batch {
			for d, x := range t.point {
				frame[d*starts+l] = x
			}
		}
		if *w.evaluations += len(batch); descend {
			*w.evaluations += 1000
			w.local.Minimize(&w.memory.Memory, len(batch))
		}
		w.value.Run(&w.memory.Memory, len(batch))
		for l := range batch {
			t, value := &batch[l], frame[w.out*starts+l]
			if descend && !(value <= t.value+1e-12*math.Abs(t.value)) {
				continue
			}
			for d := range t.point {
				t.point[d] = frame[d*starts+l]
			}
			if t.value = value; math.IsNaN(value) {
				t.value, w.undefined = inf, t.point
			}
		}
	}
}

// frame sets the window in which to search.
func (w *boxWork) frame(zoom float64) {
	for d := range w.from {
		lo, hi, unit := w.interval(w.memory, d)
		from, to := w.Window(lo, hi, unit)
		w.from[d], w.to[d] = Zoom(from, to, unit, zoom)
		w.unit[d] = unit
	}
}

func (w *boxWork) search(game *graph.Inputs, inputs, point []float64, evaluations *int) (float64, Status) {
	w.evaluations = evaluations
	if !w.load(w.memory, game, inputs) {
		return 0, Undefined
	}
	w.frame(1)
	best := []trial{{point: slices.Clone(point)}}
	w.undefined = nil
	w.evaluate(best, false)
	played := best[0].value
	for k := 0; k < len(w.Zooms) && !w.separable; k++ {
		w.frame(w.Zooms[k])
		best[0] = w.multistart(best[0])
	}
	if w.undefined != nil {
		copy(point, w.undefined)
		return 0, Undefined
	}
	status := w.sweep(inputs, best)
	copy(point, best[0].point)
	return fall(played, best[0].value), status
}

func (w *boxWork) multistart(current trial) trial {
	count := len(current.point)
	trials := w.promising()
	sequence := NewSequence(count)
	for k := range starts * (4 + 2*min(count, 14)) {
		point := make([]float64, count)
		for d, share := range sequence.Next() {
			if k%4 == 3 { // minimisers of concave costs lie on faces and corners
				share = min(max(3*share-1, 0), 1)
			}
			point[d] = min(w.from[d]+share*(w.to[d]-w.from[d]), w.to[d])
		}
		trials = append(trials, trial{point: point})
	}
	w.evaluate(trials, false)
	slices.SortStableFunc(trials, byValue)
	chosen := []trial{{slices.Clone(current.point), current.value}}
	for _, t := range trials {
		crowded := slices.ContainsFunc(chosen[1:], func(other trial) bool { return w.apart(t.point, other.point) < sameBasin })
		if !crowded && len(chosen) < 2*starts {
			chosen = append(chosen, t)
		}
	}
	w.followRidges(chosen) // before a descent can leap out of its basin
	w.evaluate(chosen, true)
	w.followRidges(chosen)
	best := slices.MinFunc(chosen, byValue)
	ceiling := best.value + 1e-14*math.Abs(best.value) + 1e-24*spread(current.value, best.value)
	for _, t := range chosen {
		if t.value <= ceiling && floats.Distance(t.point, current.point, 2) < floats.Distance(best.point, current.point, 2) {
			best = t
		}
	}
	return best
}

// apart is the largest difference between two points, as a share of the window.
func (w *boxWork) apart(a, b []float64) (share float64) {
	for d := range a {
		if width := w.to[d] - w.from[d]; width > 0 {
			share = max(share, math.Abs(a[d]-b[d])/width)
		}
	}
	return share
}

// promising gives the centres of the boxes whose enclosures reach lowest, which is how a well
// too narrow for any sample is found.
func (w *boxWork) promising() []trial {
	count := len(w.from)
	if count > mostBoxDims {
		return nil
	}
	w.enclosure.load(w.memory.Uniform)
	type box struct{ lo, hi []float64 }
	var boxes interval.Queue[box]
	boxes.Push(0, box{w.from, w.to})
	var trials []trial
	for range boxesPerDim * count {
		_, b := boxes.Pop()
		centre, widest, most := make([]float64, count), 0, 0.0
		for d := range centre {
			centre[d] = interval.Split(b.lo[d], b.hi[d], w.unit[d])
			if share := (b.hi[d] - b.lo[d]) / (w.to[d] - w.from[d]); share > most {
				widest, most = d, share
			}
		}
		trials = append(trials, trial{point: centre})
		below, above := box{b.lo, slices.Clone(b.hi)}, box{slices.Clone(b.lo), b.hi}
		below.hi[widest], above.lo[widest] = centre[widest], centre[widest]
		for _, half := range []box{below, above} {
			for d := range centre {
				w.enclosure.inputs[d] = interval.Action(half.lo[d], half.hi[d])
			}
			boxes.Push(w.enclosure.Over(w.enclosure.inputs)[0].Lo, half)
		}
	}
	return trials
}

// sweep searches each coordinate's line in turn, and descends again after any real gain.
func (w *boxWork) sweep(inputs []float64, best []trial) Status {
	all := slices.Concat(inputs, best[0].point)
	point := all[len(inputs):]
	for range mostSweeps {
		moved := false
		for d, line := range w.lines {
			at := []float64{point[d]}
			gain, status := line(w.memory.Inputs, all, at, w.evaluations)
			if status != Found {
				copy(best[0].point, point)
				best[0].point[d] = at[0]
				return status
			}
			distance := math.Abs(at[0]-point[d]) / (math.Abs(at[0]) + nearZero*w.unit[d])
			if w.separable || gain > 1e-15*math.Abs(min(best[0].value, 1e300)) {
				moved, point[d] = moved || distance > w.Tolerance, at[0]
			}
		}
		copy(best[0].point, point)
		if w.evaluate(best, false); !moved || w.separable {
			break
		}
		w.evaluate(best, true)
		copy(point, best[0].point)
	}
	if floats.Norm(best[0].point, inf) > Far/4 || best[0].value == -inf {
		return Unbounded
	}
	return Found
}
