package plot

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/bestreply/bestreply/runtime/output"
)

// Limits on what a plot shows.
const (
	// stripeCount is how finely a line is resolved along the x axis.
	stripeCount = 1000
	// mostNamed is the most lines of one family that get a colour and a legend entry each.
	mostNamed = 8
	// mostFaint is the most lines that are drawn of a larger family.
	mostFaint = 24
)

type point struct{ x, y float64 }

// A thinner keeps the first, lowest, highest and last point of a line in each stripe, so that no
// spike is lost and the line looks as it would with all its points.
type thinner struct {
	xs, ys          []float64
	kept            [4]point
	numbers, isOpen bool
}

func (t *thinner) add(x, y float64) {
	at := point{x, y}
	switch {
	case math.IsNaN(y):
		if !t.isOpen {
			t.kept = [4]point{at, at, at, at}
		}
	case !t.numbers:
		t.kept = [4]point{at, at, at, at}
		t.numbers = true
	case y < t.kept[1].y:
		t.kept[1], t.kept[3] = at, at
	case y > t.kept[2].y:
		t.kept[2], t.kept[3] = at, at
	default:
		t.kept[3] = at
	}
	t.isOpen = true
}

func (t *thinner) endStripe() {
	if !t.isOpen {
		return
	}
	slices.SortStableFunc(t.kept[:], func(a, b point) int { return cmp.Compare(a.x, b.x) })
	for k, at := range t.kept {
		if k == 0 || t.numbers && at != t.kept[k-1] {
			t.xs = append(t.xs, at.x)
			t.ys = append(t.ys, at.y)
		}
	}
	t.numbers, t.isOpen = false, false
}

// stripes cuts the x axis into stripes, as points arrive from left to right.
type stripes struct {
	log    bool
	limits limits
	// The present stripe ends at edge; each is step wide, in logarithms on a log axis.
	edge, step float64
}

func (p *plotting) newStripes(first, last float64) stripes {
	first, last = max(first, p.xLimits.lo), min(last, p.xLimits.hi)
	if p.X.Log {
		first, last = math.Log(first), math.Log(last)
	}
	return stripes{log: p.X.Log, limits: p.xLimits, edge: math.Inf(-1), step: max(0, last/stripeCount-first/stripeCount)}
}

// enter reports whether x starts a new stripe. All that lies beyond a limit is one stripe.
func (s *stripes) enter(x float64) bool {
	switch {
	case x < s.edge:
		return false
	case x < s.limits.lo:
		s.edge = s.limits.lo
	case x > s.limits.hi:
		s.edge = math.Inf(1)
	case s.log:
		s.edge = x * math.Exp(s.step)
	default:
		s.edge = x + s.step
	}
	return true
}

// A family is lines that arrive together, a row at a time, such as one action of every player.
// A large one becomes a sample of its lines, their mean, and their range.
type family struct {
	group
	stripes stripes
	// shown lists the columns that are drawn. Their thinners are followed, in a crowd, by those of
	// the mean, the lowest and the highest.
	shown    []int
	thinners []thinner
}

// newFamily expects rows whose x rises from first to last.
func (p *plotting) newFamily(name string, names []string, first, last float64) *family {
	f := &family{group: group{plot: p, name: name, names: names}, stripes: p.newStripes(first, last), shown: spaced(len(names), mostFaint)}
	f.thinners = make([]thinner, len(f.shown))
	if f.isCrowd() {
		f.thinners = append(f.thinners, thinner{}, thinner{}, thinner{})
	}
	return f
}

func (f *family) add(x float64, row []float64) {
	p := f.plot
	if f.stripes.enter(x) {
		f.endStripe()
	}
	for k, column := range f.shown {
		f.thinners[k].add(x, p.placed(&p.Y, row[column]))
	}
	if !f.isCrowd() {
		return
	}
	sum, count, lowest, highest := 0.0, 0.0, math.Inf(1), math.Inf(-1)
	for _, y := range row {
		if !math.IsNaN(y) {
			sum += y
			count++
			lowest, highest = min(lowest, y), max(highest, y)
		}
	}
	hidden := p.hidden // only the user's own numbers count
	for k, y := range [3]float64{sum / count, lowest, highest} {
		f.thinners[len(f.shown)+k].add(x, p.placed(&p.Y, y))
	}
	p.hidden = hidden
}

func (f *family) endStripe() {
	for k := range f.thinners {
		f.thinners[k].endStripe()
	}
}

func (f *family) draw(color, dash int) {
	f.endStripe()
	add := func(k int, line output.Line) {
		line.X, line.Y = f.thinners[k].xs, f.thinners[k].ys
		f.plot.Lines = append(f.plot.Lines, line)
	}
	if !f.isCrowd() {
		for k, name := range f.names {
			add(k, output.Line{Name: name, Color: color + k, Dash: dash})
		}
		return
	}
	count := len(f.shown)
	name := qualified(f.name, fmt.Sprintf("%d of %d", count, len(f.names)))
	if count == len(f.names) {
		name = qualified(f.name, fmt.Sprint("all ", count))
	}
	for k := range count {
		add(k, output.Line{Name: name, Kind: output.FaintLine, Color: color, Dash: dash})
		name = ""
	}
	add(count, output.Line{Name: qualified(f.name, "mean"), Color: color, Dash: dash})
	if count < len(f.names) {
		add(count+1, output.Line{Name: qualified(f.name, "range"), Color: color, Dash: dash + 2})
		add(count+2, output.Line{Color: color, Dash: dash + 2})
	}
}
