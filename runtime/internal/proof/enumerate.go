package proof

import (
	"math"
	"slices"

	"github.com/bestreply/bestreply/runtime/internal/game"
	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/interval"
	"github.com/bestreply/bestreply/runtime/internal/kernel"
	"github.com/bestreply/bestreply/runtime/internal/search"
)

// MostEnumerated is the most unknowns, weights included, over which Enumerate branches.
const MostEnumerated = 14

// The budgets of operations for a list: of a game with up to fewEnumerated unknowns, and of a larger one.
const (
	fewEnumerated = 6
	listWork      = 40_000_000
	longListWork  = 6_000_000
)

// List is the equilibria that branching over profiles has found.
type List struct {
	// Points holds points of the lifted game, which start with the profile.
	Points [][]float64
	// Complete says that there is no other.
	Complete bool
}

// A stance is what a cell says of one coordinate.
type stance uint8

const (
	// mixed covers all of the interval, with its ends and the thresholds at which costs may jump.
	mixed stance = iota
	// between lies strictly between such points, where the slope must be 0.
	between
	atBound
	atThreshold
)

type region struct {
	box     []interval.Interval
	stances []stance
	depth   int
	// face numbers the cells that have the same stances.
	face int
}

func (r region) with(k int, lo, hi float64, how stance) region {
	r.box, r.stances = slices.Clone(r.box), slices.Clone(r.stances)
	r.box[k], r.stances[k] = interval.Action(lo, hi), how
	r.depth++
	return r
}

// An enumerator drops the cells that hold no equilibrium, and isolates the stationary points of the rest.
type enumerator struct {
	*system
	List
	judge   *Judge
	lifted  *game.Evaluator
	episode int
	// costs encloses the original game's.
	costs      *kernel.Enclosure
	thresholds [][]float64 // by coordinate
	stack      []region
	// faces counts those made, and abandoned is the last that was left in doubt.
	faces, abandoned int

	// isolated holds, for each stationary point judged, a box in which it is the only one.
	isolated [][]interval.Interval
}

// Enumerate lists the equilibria of a small game, given its lifted form.
func (j *Judge) Enumerate(episode int, lifted *game.Evaluator) List {
	gm := j.game
	if lifted.Size > MostEnumerated || gm.Discrete() || !gm.LinearConstraints() || slices.ContainsFunc(gm.Cohorts, (*game.Formulas).Opaque) {
		return List{}
	}
	e := &enumerator{system: newSystem(lifted, episode), judge: j, lifted: lifted, episode: episode, List: List{Complete: true}, abandoned: -1}
	joint := gm.Joint()
	e.costs = kernel.NewEnclosure(gm.Graph, append(graph.Leaves(joint.Variables), gm.Graph.Episode()), joint.Costs).Bind(gm.Inputs)
	e.thresholds = append(joint.Thresholds(episode), make([][]float64, lifted.Size-gm.Size)...)
	root := region{box: make([]interval.Interval, e.size), stances: make([]stance, e.size)}
	for k := range root.box {
		side := e.Side(k)
		reach := search.Farthest * side.Size(side.Origin())
		if k >= gm.Size { // nothing tells a weight's size
			reach = 1e100
		}
		root.box[k] = interval.Action(side.Lo, side.Hi)
		if side.Lo == -inf {
			root.box[k].Lo = side.Origin() - reach
		}
		if side.Hi == inf {
			root.box[k].Hi = side.Origin() + reach
		}
	}
	budget := listWork
	if e.size > fewEnumerated {
		budget = longListWork
	}
	for e.stack = []region{root}; len(e.stack) > 0 && e.work < budget; {
		gm.Pool.Check()
		r := e.stack[len(e.stack)-1]
		e.stack = e.stack[:len(e.stack)-1]
		if r.face != e.abandoned {
			e.examine(r)
		}
	}
	e.Complete = e.Complete && len(e.stack) == 0
	return e.List
}

func (e *enumerator) examine(r region) {
	e.work += 20 * e.size
	field := e.over(e.field, r.box)
	var free []int
	for k, how := range r.stances {
		slope := field[k]
		smooth := !field[e.size+e.owners[k]].Has(interval.Rough) || how == atBound
		switch {
		case how == between && smooth && !slope.Contains(0):
			return
		case how == atBound && e.Lo[k] < e.Hi[k] && !slope.Has(interval.Partial) && (r.box[k].Lo == e.Lo[k] && slope.Hi < 0 || r.box[k].Lo == e.Hi[k] && slope.Lo > 0):
			return
		case how == between:
			free = append(free, k)
		}
	}
	if k := slices.Index(r.stances, mixed); k >= 0 {
		first := len(e.stack)
		e.splitStances(r, k)
		for at := first; at < len(e.stack); at++ {
			e.faces++
			e.stack[at].face = e.faces
		}

		return
	}
	continuous := e.continuous(field, free)
	if (!continuous || r.depth%6 == 0) && e.beaten(r.box) {
		return
	}
	if free == nil {
		e.settle(r.box, r.box)
		return
	}
	if continuous && e.contract(&r, free) {
		return
	}
	e.split(r, free, continuous)
}

// splitStances parts a coordinate into its special points and the stretches between them.
func (e *enumerator) splitStances(r region, k int) {
	from, to := r.box[k].Lo, r.box[k].Hi
	inset := e.lifted.Inset(e.Side(k))
	start := from
	if from == e.Lo[k] {
		start += inset[0]
	}
	for _, at := range e.thresholds[k] {
		if at < from || at > to {
			continue
		}
		e.stack = append(e.stack, r.with(k, at, at, atThreshold))
		if start < at {
			e.stack = append(e.stack, r.with(k, start, math.Nextafter(at, -inf), between))
		}
		start = max(start, math.Nextafter(at, inf))
	}
	if end := to - inset[1]*graph.Truth(to == e.Hi[k]); start < end {
		e.stack = append(e.stack, r.with(k, start, end, between))
	}
	for _, bound := range slices.Compact([]float64{e.Lo[k], e.Hi[k]}) {
		switch {
		case math.IsInf(bound, 0) || slices.Contains(e.thresholds[k], bound):
		case k < e.judge.game.Size && e.judge.game.Jumps(k):
			e.stack = append(e.stack, r.with(k, bound, bound, atThreshold))
		default:
			e.stack = append(e.stack, r.with(k, bound, bound, atBound))
		}
	}
}

// contract applies the tests that need the Jacobian, and reports whether they finish a cell. It works on
// a slightly larger box, so that a solution on the edge is inside.
func (e *enumerator) contract(r *region, free []int) (done bool) {
	wider, centre := slices.Clone(r.box), make([]float64, e.size)
	for k, z := range r.box {
		centre[k] = middle(z)
	}
	for _, k := range free {
		margin := (r.box[k].Hi-r.box[k].Lo)/16 + 1e-14*e.Fine(k, centre[k])
		wider[k] = interval.Action(r.box[k].Lo-margin, r.box[k].Hi+margin)
	}
	if e.lifted.Singular && !e.clearOfBounds(wider, free) || !e.continuous(e.over(e.field, wider), free) {
		wider = slices.Clone(r.box)
	}
	if !e.encloseJacobian(wider, free) {
		return false
	}
	if e.size == e.judge.game.Size && slices.ContainsFunc(free, func(k int) bool { return e.jacobian[k*e.size+k].Hi < 0 }) {
		return true // a player's cost curves down
	}
	image := e.krawczyk(wider, centre, free, nil)
	if image == nil {
		return false
	}
	if within(image, wider, free) {
		e.settle(e.tighten(image, free), wider)
		return true
	}
	shrunk := false
	for _, k := range free {
		z, was := &r.box[k], r.box[k]
		z.Lo, z.Hi = max(z.Lo, image[k].Lo), min(z.Hi, image[k].Hi)
		if z.Lo > z.Hi {
			return true
		}
		shrunk = shrunk || z.Hi-z.Lo < (was.Hi-was.Lo)/2 && z.Hi-z.Lo > 1e-9*e.Fine(k, z.Lo)
		// A side much narrower than its own rounding could never pass the test.
		room := min(1e-10*e.Fine(k, z.Lo), was.Hi-was.Lo)
		z.Lo, z.Hi = max(z.Lo-room, was.Lo), min(z.Hi+room, was.Hi)
	}
	if shrunk {
		r.depth++
		e.stack = append(e.stack, *r)
	}
	return shrunk
}

func (e *enumerator) clearOfBounds(box []interval.Interval, free []int) bool {
	return !slices.ContainsFunc(free, func(k int) bool {
		inset := e.lifted.Inset(e.Side(k))
		return box[k].Lo < e.Lo[k]+inset[0] || box[k].Hi > e.Hi[k]-inset[1]
	})
}

// tighten shrinks a box that holds one solution, for as long as that helps.
func (e *enumerator) tighten(box []interval.Interval, free []int) []interval.Interval {
	centre := make([]float64, e.size)
	for range 200 {
		for k, z := range box {
			centre[k] = middle(z)
		}
		e.encloseJacobian(box, free)
		image, shrunk := e.krawczyk(box, centre, free, nil), false
		for k := 0; k < len(image); k++ {
			z := interval.Action(max(box[k].Lo, image[k].Lo), min(box[k].Hi, image[k].Hi))
			shrunk = shrunk || z.Hi-z.Lo < 0.999*(box[k].Hi-box[k].Lo) && z.Hi-z.Lo > 1e-17*e.Fine(k, z.Lo)
			box[k] = z
		}
		if !shrunk {
			break
		}
	}
	return box
}

// split halves a cell where that most narrows the slopes. One that is too small leaves the list in doubt.
func (e *enumerator) split(r region, free []int, continuous bool) {
	breadth := func(k int) float64 {
		z := r.box[k]
		if z.Hi-z.Lo <= 1e-9*math.Abs(middle(z)-e.Side(k).Origin()) && z.Hi-z.Lo <= 1e-9*e.Units[k] {
			return 0
		}
		if near := math.Abs(min(max(e.Side(k).Origin(), z.Lo), z.Hi) - e.Side(k).Origin()); e.lifted.Singular && near > 0 {
			return math.Log1p((z.Hi - z.Lo) / near)
		}
		return e.Side(k).Breadth(z)
	}
	best := slices.MaxFunc(free, func(a, b int) int { return int(math.Copysign(1, breadth(a)-breadth(b))) })
	broadest := breadth(best)
	if broadest == 0 {
		if !e.beaten(r.box) { // its neighbours would fare no better
			e.Complete, e.abandoned = false, r.face
		}
		return
	}
	if continuous && broadest < 2 {
		best = e.steepest(r, slices.DeleteFunc(slices.Clone(free), func(k int) bool { return breadth(k) < broadest/64 }), free, best)
	}
	z, at := r.box[best], e.Side(best).Cut(r.box[best])
	e.stack = append(e.stack, r.with(best, at, z.Hi, between), r.with(best, z.Lo, at, between))
}

// steepest picks the coordinate with the largest share in the changes of the slopes.
func (e *enumerator) steepest(r region, among, rows []int, best int) int {
	change := func(row, k int) float64 { return e.jacobian[row*e.size+k].Magnitude() * (r.box[k].Hi - r.box[k].Lo) }
	shares := make([]float64, e.size)
	for _, row := range rows {
		total := 0.0
		for _, k := range rows {
			total += change(row, k)
		}
		for _, k := range among {
			shares[k] += change(row, k) / (total + 1e-300)
		}
	}
	for _, k := range among {
		if shares[k] > shares[best] {
			best = k
		}
	}
	return best
}

// profileIn is the middle of a box, within the bounds. A side that holds a bound or 0 gives just that.
func (e *enumerator) profileIn(box []interval.Interval, tight bool) []float64 {
	x := kernel.Floats(e.size)
	for k, z := range box {
		x[k] = min(max(middle(z), e.Lo[k]), e.Hi[k])
		for _, special := range [3]float64{0, e.Lo[k], e.Hi[k]} {
			if tight && z.Contains(special) && special >= e.Lo[k] && special <= e.Hi[k] {
				x[k] = special
			}
		}
	}
	return x
}

// beaten reports whether some player's reply to the middle of a box beats all their actions in it.
func (e *enumerator) beaten(box []interval.Interval) bool {
	gm := e.judge.game
	if gm.Coupled() {
		return false
	}
	searched := gm.Searched()
	replied := e.judge.Reply(game.At(e.episode, e.profileIn(box, false)[:gm.Size]), nil)
	e.work += int(gm.Searched()-searched) + 3*e.costs.Cost()*gm.Players
	leaves := append(slices.Clone(box[:gm.Size]), e.leaves[e.size])
	played := slices.Clone(e.costs.Over(leaves))
	for player := 0; player < gm.Players && replied; player++ {
		for k, owner := range e.owners[:gm.Size] {
			leaves[k] = box[k]
			if owner == player {
				leaves[k] = interval.Action(e.judge.Replies[k], e.judge.Replies[k])
			}
		}
		if deviating := e.costs.Over(leaves)[player]; deviating.Hi < played[player].Lo && !deviating.Has(interval.Partial) || played[player].Lo == inf {
			return true
		}
	}
	return false
}

// settle judges the one stationary point that lies in a tight box, and is alone in a wider one.
func (e *enumerator) settle(tight, wider []interval.Interval) {
	z := e.profileIn(tight, true)
	for k, x := range z {
		if !tight[k].Contains(x) { // it lies beyond a bound
			return
		}
	}
	holds := func(box []interval.Interval) bool {
		return slices.EqualFunc(box, z, func(side interval.Interval, x float64) bool { return side.Contains(x) })
	}
	if slices.ContainsFunc(e.isolated, holds) {
		return
	}
	e.isolated = append(e.isolated, wider)
	e.work += len(e.isolated)
	gm := e.judge.game
	for k, slope := range e.over(e.field, tight)[:e.size] {
		stuck := k < gm.Size && gm.Jumps(k) || e.Lo[k] == e.Hi[k]
		if !stuck && (z[k] == e.Lo[k] && slope.Hi < 0 || z[k] == e.Hi[k] && slope.Lo > 0) {
			return
		}
	}
	if e.judge.Screen(game.At(e.episode, z[:gm.Size])) {
		e.Points = append(e.Points, z)
	} else if !e.beaten(tight) {
		e.Complete = false
	}
}
