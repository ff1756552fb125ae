package stage

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"

	"github.com/bestreply/bestreply/runtime/internal/game"
	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/nash"
)

// A sequel is all that follows a stage, as a function on its graph. The function's arguments are the
// head below, the deviating player's own action, the runtime parameters, and the actions so far.
type sequel struct {
	game  *Game
	index int
	// next is made on demand.
	next     *level
	function *graph.Function
	// known lists the positions that are chosen in this stage or before, and width the longest own action.
	known []int
	width int
	// finite says that all of them are discrete.
	finite bool

	// Answers are kept in two generations. Players, the differences of their slopes, and the searches of
	// one episode after another ask for the same ones.
	recent, older map[string]*answer
	key           []byte
	x, params     []float64
}

// The head of the arguments: what is asked for, who deviates or −1, and the episode. A player's number asks
// for their cost, and −1 less a position for that action.
const (
	askedArg = iota
	deviatorArg
	episodeArg
	ownArg
)

// An answer is an outcome, with its slopes in the earlier actions as far as they have been asked for.
type answer struct {
	Outcome
	episode int
	params  []float64
	// point is the next stage's own equilibrium.
	point  *nash.Point
	path   path
	slopes map[int]*Outcome
}

func (gm *Game) newSequel(index int) *sequel {
	s := &sequel{game: gm, index: index, finite: true, x: make([]float64, gm.Whole.Size), params: slices.Clone(gm.spec.Params)}
	for _, gr := range gm.Whole.Groups {
		s.width = max(s.width, len(s.chosen(gr)))
		for d, column := range gr.Columns {
			for member := 0; member < gr.Size && column.Stage <= gm.stages[index]; member++ {
				s.known = append(s.known, gr.Position(d, member))
				s.finite = s.finite && column.Discrete()
			}
		}
	}
	s.function = graph.WithSlopes(fmt.Sprint("·after stage ", index), s.value, s.slope)
	return s
}

// chosen lists the coordinates that a group chooses in this stage.
func (s *sequel) chosen(gr *game.Group) (coordinates []int) {
	for d, column := range gr.Columns {
		if column.Stage == s.game.stages[s.index] {
			coordinates = append(coordinates, d)
		}
	}
	return coordinates
}

// cost is that of a group's players, or of another player if whose is not nil. Their own action is an argument
// apart, so that one slope serves them all.
func (s *sequel) cost(g *graph.Graph, gr *game.Group, whose *int) graph.Node {
	player := g.Add(g.Const(float64(gr.FirstPlayer-1)), g.Player())
	if whose != nil {
		return s.call(g, g.Const(float64(*whose)), player, gr)
	}
	return s.call(g, player, player, gr)
}

func (s *sequel) action(g *graph.Graph, position graph.Node) graph.Node {
	return s.call(g, g.Sub(g.Const(-1), position), g.Const(-1), nil)
}

func (s *sequel) call(g *graph.Graph, asked, deviator graph.Node, own *game.Group) graph.Node {
	args := append([]graph.Node{asked, deviator, g.Const(1)}, slices.Repeat([]graph.Node{g.Const(0)}, s.width)...)
	if s.game.spec.ReadsEpisode() {
		args[episodeArg] = g.Episode()
	}
	if own != nil {
		for k, d := range s.chosen(own) {
			args[ownArg+k] = g.Read(own.FirstColumn+d, g.Player())
		}
	}
	for _, p := range s.game.params {
		for k := range p.Size() {
			args = append(args, g.Lookup(p.Table, g.Const(float64(k+1))))
		}
	}
	for _, position := range s.known {
		gr, d, member := s.game.Whole.Locate(position)
		number := g.Const(float64(member + 1))
		action := g.Read(gr.FirstColumn+d, number)
		switch {
		case gr != own || !slices.Contains(s.chosen(gr), d):
		case gr.Size == 1:
			action = g.Const(0)
		default:
			action = g.Select(g.Equal(number, g.Player()), g.Const(0), action)
		}
		args = append(args, action)
	}
	return g.Call(s.function, args)
}

// load answers the point that some arguments give, and lists the deviator's own positions.
func (s *sequel) load(args []float64) (a *answer, own []int) {
	rest := args[ownArg+s.width:]
	for _, p := range s.game.params {
		rest = rest[copy(p.In(s.params), rest):]
	}
	for k, position := range s.known {
		s.x[position] = rest[k]
	}
	if deviator := int(args[deviatorArg]); deviator >= 0 {
		gr, member := s.game.Whole.Member(deviator)
		for k, d := range s.chosen(gr) {
			own = append(own, gr.Position(d, member))
			s.x[own[k]] = args[ownArg+k]
		}
	}
	return s.answer(int(args[episodeArg]), s.params, s.x), own
}

func (o *Outcome) asked(number float64) float64 {
	if number >= 0 {
		return o.Costs[int(number)]
	}
	return o.X[min(int(-1-number), len(o.X)-1)]
}

func (s *sequel) value(args []float64) float64 {
	a, _ := s.load(args)
	value := a.asked(args[askedArg])
	if !s.finite || args[askedArg] < 0 {
		return value
	}
	// Among finitely many moves, a tie must not be decided by the later stage's rounding.
	_, exponent := math.Frexp(s.game.spreads[int(args[askedArg])])
	return math.Ldexp(math.Round(math.Ldexp(value, 40-exponent)), exponent-40)
}

// slope is the derivative of value in one of its arguments, and 0 unless that is a continuous action.
func (s *sequel) slope(args []float64, arg int) float64 {
	a, own := s.load(args)
	position := -1
	if k := arg - ownArg; k >= 0 && k < len(own) {
		position = own[k]
	} else if k := arg - (len(args) - len(s.known)); k >= 0 && !slices.Contains(own, s.known[k]) {
		position = s.known[k]
	}
	if position < 0 {
		return 0
	}
	if a.slopes[position] == nil {
		a.slopes[position] = s.differentiate(a, position)
	}
	return a.slopes[position].asked(args[askedArg])
}

func (s *sequel) level() *level {
	if s.next == nil {
		s.next = s.game.newLevel(s.index + 1)
	}
	return s.next
}

// answer has the later stages follow the known actions in x.
func (s *sequel) answer(episode int, params, x []float64) *answer {
	params = params[:len(s.params)]
	s.writeKey(episode, params, x)
	if a := s.recent[string(s.key)]; a != nil {
		return a
	}
	key := string(s.key)
	a := s.older[key]
	if a == nil {
		a = &answer{episode: episode, params: slices.Clone(params), slopes: map[int]*Outcome{}}
		a.Outcome, a.point = s.level().settle(episode, a.params, x)
	}
	if s.recent == nil || len(s.recent) >= s.mostRecent() {
		s.older, s.recent = s.recent, map[string]*answer{}
	}
	s.recent[key] = a
	return a
}

func (s *sequel) writeKey(episode int, params, x []float64) {
	s.key = binary.AppendUvarint(s.key[:0], uint64(episode))
	for _, p := range s.game.params {
		for _, value := range p.In(params) {
			s.key = binary.LittleEndian.AppendUint64(s.key, math.Float64bits(value))
		}
	}
	for _, position := range s.known {
		s.key = binary.LittleEndian.AppendUint64(s.key, math.Float64bits(x[position]))
	}
}

// mostRecent is how many answers fit in a few megabytes, each with all its slopes and its tangent.
func (s *sequel) mostRecent() int {
	const numbers, overhead, least = 500_000, 100, 64
	whole := s.game.Whole
	side := min(whole.Size, mostOnTangent)
	return max(numbers/(overhead+len(s.params)+(1+len(s.known))*(whole.Size+whole.Players)+side*side), least)
}
