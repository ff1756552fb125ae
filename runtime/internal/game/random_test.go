package game_test

import (
	"errors"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/bestreply/bestreply/dsl"
	"github.com/bestreply/bestreply/runtime/internal/command"
	"github.com/bestreply/bestreply/runtime/internal/game"
	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/host"
	"github.com/bestreply/bestreply/runtime/internal/kernel"
	"github.com/bestreply/bestreply/runtime/internal/lower"
	"github.com/bestreply/bestreply/runtime/internal/native"
	"github.com/bestreply/bestreply/runtime/internal/native/nativetest"
	"github.com/bestreply/bestreply/runtime/internal/pool"
	"github.com/bestreply/bestreply/runtime/internal/script"
	"github.com/bestreply/bestreply/runtime/internal/study"
	"github.com/bestreply/bestreply/runtime/internal/threshold"
)

var (
	scripts   = flag.Int("scripts", 400, "random scripts to compile")
	firstSeed = flag.Int("seed", 0, "the first of their seeds")
)

// A trial is one random script at one random point.
type trial struct {
	*testing.T
	*rand.Rand
	workspace *study.Workspace
	model     *lower.Model
	// ranges makes a param a runtime parameter in some trials.
	ranges map[string]lower.Range
	layout *lower.Layout
	at     game.Point
	// direction is that in which derivatives are taken.
	direction []float64
}

func newTrial(t *testing.T, random *rand.Rand, text string) *trial {
	tr := &trial{T: t, Rand: random, workspace: study.NewWorkspace(pool.New(t.Context(), 2), kernel.Backend{}, nil)}
	session := script.NewSession(tr.workspace, command.Host{})
	session.Exec(script.Script{Name: "random.game", Text: text})
	tr.model = session.Model()
	if random.IntN(4) == 0 {
		tr.ranges = map[string]lower.Range{"scale": {Lo: 0.1, Hi: 2}}
	}
	return tr
}

func (tr *trial) compile(isa native.ISA) *game.Evaluator {
	compiled := tr.workspace.Compile(tr.model, tr.ranges, nil)
	compiled.Spec.Backend = kernel.Backend{ISA: isa, Always: true}
	e := game.New(compiled.Spec, tr.workspace.Pool).NewEvaluator(tr.workspace.Pool)
	if tr.layout == nil {
		tr.layout, tr.at = compiled.Layout, game.At(1+tr.IntN(5), tr.vector(e.Size))
		tr.direction = tr.vector(e.Size)
	}
	return e
}

func (tr *trial) vector(size int) []float64 {
	v := make([]float64, size)
	for k := range v {
		v[k] = 1.9*tr.Float64() - 0.95
	}
	return v
}

// plain is the interpreter's cost and constraints for a player.
func (tr *trial) plain(gr *game.Group, member int, x []float64) (values []float64) {
	for _, c := range tr.workspace.NewOpinion(tr.model, tr.layout, lower.FrameAt(tr.at.Episode, x)).Player(gr.Index, member) {
		if !c.Known {
			tr.Fatal("the interpreter has no value")
		}
		values = append(values, c.Value)
	}
	return values
}

func (tr *trial) expect(what string, got, want, tolerance float64) {
	if !(math.Abs(got-want) <= tolerance*(1+math.Abs(want))) {
		tr.Fatalf("%s is %v, want %v", what, got, want)
	}
}

// difference gives the derivative of f at 0, and NaN in the entries that have a kink or a jump nearby.
func difference(f func(step float64) []float64) []float64 {
	const h = 1e-5
	far, below, above, beyond := f(-2*h), f(-h), f(h), f(2*h)
	middle, slopes := f(0), make([]float64, len(far))
	for k := range slopes {
		left, right := (3*middle[k]-4*below[k]+far[k])/(2*h), (4*above[k]-3*middle[k]-beyond[k])/(2*h)
		slopes[k] = (above[k] - below[k]) / (2 * h)
		if math.Abs(left-right)+math.Abs(left-slopes[k]) > 1e-7*(1+math.Abs(left)) {
			slopes[k] = math.NaN()
		}
	}
	return slopes
}

func moved(x, direction []float64, step float64) []float64 {
	return floats.AddScaledTo(make([]float64, len(x)), x, step, direction)
}

// A witness is what the interpreter says of one player.
type witness struct {
	group, member int
	values        []float64
	// own is the trial's direction in this player's action alone, and slope the cost's along it.
	own   []float64
	slope float64
}

func (tr *trial) witnesses(e *game.Evaluator) (all []witness) {
	for _, gr := range e.Groups {
		for _, member := range slices.Compact([]int{min(1, gr.Size-1), tr.IntN(gr.Size)}) {
			w := witness{group: gr.Index, member: member, values: tr.plain(gr, member, tr.at.X), own: make([]float64, e.Size)}
			for d := range gr.Dim() {
				w.own[gr.Position(d, member)] = tr.direction[gr.Position(d, member)]
			}
			w.slope = difference(func(step float64) []float64 { return tr.plain(gr, member, moved(tr.at.X, w.own, step))[:1] })[0]
			all = append(all, w)
		}
	}
	return all
}

// checkValues holds costs, constraints, their enclosures and their slopes to the interpreter.
func (tr *trial) checkValues(e *game.Evaluator, witnesses []witness) {
	field := make([]float64, e.Size)
	e.Field(tr.at, field)
	formulas := func(c *game.Formulas) []graph.Node { return append([]graph.Node{c.Cost}, c.Excess...) }
	e.NewOutputs(1, formulas).Serially(tr.at, nil, func(l *game.Lanes, slot int) {
		c := e.Cohorts[l.Cohort.Index]
		for _, w := range witnesses {
			for lane := 0; lane < l.Lanes && w.group == c.Group.Index; lane++ {
				if c.Member(l.First+lane) != w.member {
					continue
				}
				for k, want := range w.values {
					tr.expect(fmt.Sprintf("formula %d of member %d of group %d", k, w.member, w.group), l.Row(slot + k)[lane], want, 1e-10)
					z := c.Ranges(formulas(c)[k])
					tr.expect("the nearest point of its range", min(max(want, z.Lo), z.Hi), want, 1e-10)
				}
				if !math.IsNaN(w.slope) {
					tr.expect(fmt.Sprintf("the slope of member %d of group %d", w.member, w.group), floats.Dot(field, w.own), w.slope, 1e-6)
				}
			}
		}
	})
}

// checkSpots has the second opinion accept what is right, and reject what is spoilt.
func (tr *trial) checkSpots(e *game.Evaluator) {
	spots := e.Spots(tr.at)
	spot := spots[tr.IntN(len(spots))]
	for k, want := range tr.plain(spot.Group, spot.Member, tr.at.X)[:1] {
		spot.Values[k]++ // so that the enclosure decides
		if !e.Agrees(tr.at, spot, k, want) {
			tr.Fatalf("the enclosure for member %d of group %d misses %v", spot.Member, spot.Group.Index, want)
		}
		if e.Agrees(tr.at, spot, k, want+1e-5*(1+math.Abs(want))) {
			tr.Fatalf("the enclosure for member %d of group %d is loose around %v", spot.Member, spot.Group.Index, want)
		}
	}
}

// checkJacobian holds the Jacobian to differences of the slopes, which checkValues has confirmed.
func (tr *trial) checkJacobian(e *game.Evaluator) {
	want := difference(func(step float64) []float64 {
		field := make([]float64, e.Size)
		e.Field(game.At(tr.at.Episode, moved(tr.at.X, tr.direction, step)), field)
		return field
	})
	j, product, transposed, other := e.Jacobian(), make([]float64, e.Size), make([]float64, e.Size), tr.vector(e.Size)
	j.Evaluate(tr.at)
	j.Apply(product, tr.direction, game.Whole)
	for k, slope := range want {
		if !math.IsNaN(slope) {
			tr.expect(fmt.Sprint("the Jacobian's row ", k), product[k], slope, 1e-6)
		}
	}
	j.Apply(transposed, other, game.Whole|game.Transposed)
	tr.expect("the transposed product", floats.Dot(transposed, tr.direction), floats.Dot(product, other), 1e-9)
	dense := make([]float64, e.Size*e.Size)
	j.Dense(dense)
	for k := range product {
		tr.expect(fmt.Sprint("the dense row ", k), floats.Dot(dense[k*e.Size:][:e.Size], tr.direction), product[k], 1e-9)
	}
}

// checkNewton holds the derivatives that the Newton kernels use to those of forward mode.
func (tr *trial) checkNewton(e *game.Evaluator) {
	pairs := func(c *game.Formulas) []graph.Node {
		g, own := e.Graph, graph.Leaves(c.Own)
		second := c.Slopes(c.Slopes(c.Cost)[0])
		if len(own) == 1 {
			third := c.Slopes(second[0])[0]
			collected := g.Derivatives(c.Cost, own[0], 3, c.Ranges)
			return []graph.Node{collected[1], second[0], collected[2], third}
		}
		along := g.Along(own, own)(c.Slopes(c.Cost)[0])
		return []graph.Node{along, g.Dot(second, own), along, along}
	}
	e.NewOutputs(1, pairs).Serially(tr.at, nil, func(l *game.Lanes, slot int) {
		for k := 0; k < 4; k += 2 {
			for lane, want := range l.Row(slot + k + 1) {
				tr.expect("a higher derivative", l.Row(slot + k)[lane], want, 1e-7)
			}
		}
	})
}

func TestRandomScriptsCompileToWhatTheySay(t *testing.T) {
	nativetest.ReportSkipped(t)
	defer threshold.Lower(func(string) bool { return false })
	count := *scripts
	if testing.Short() {
		count /= 20
	}
	seeds := []int{12791, 13990, 15518, 19151, 29613, 37630, 39349} // rare shapes: a pick outside a loop, a sum inside a product
	for k := range count {
		seeds = append(seeds, *firstSeed+k)
	}
	for _, seed := range seeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(uint64(seed), 13))
			// The usual thresholds, with large sizes or small; all of them lowered; or some.
			mode := seed % 8
			threshold.Lower(func(string) bool { return mode >= 5 || mode >= 2 && random.IntN(2) == 0 })
			text := randomScript(random, mode == 0)
			t.Cleanup(func() {
				if t.Failed() || testing.Verbose() {
					t.Log(text)
				}
			})
			var failure error
			if err := host.Guard(dsl.Span{}, func() { failure = pool.Catch(newTrial(t, random, text).run) }); err != nil {
				t.Fatal(err)
			}
			if errors.Is(failure, graph.ErrTooLarge) {
				t.Skip("its second derivatives are past the limit")
			} else if failure != nil {
				t.Fatal(failure)
			}
		})
	}
}

func (tr *trial) run() {
	var witnesses []witness
	available := native.Available()
	for _, isa := range available {
		e := tr.compile(isa)
		if isa == native.None {
			witnesses = tr.witnesses(e)
			tr.checkSpots(e)
		}
		tr.checkValues(e, witnesses)
		if isa == available[tr.at.Episode%len(available)] {
			tr.checkJacobian(e)
			tr.checkNewton(e)
		}
	}
}
