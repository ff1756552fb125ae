package play

import (
	"maps"
	"slices"

	"github.com/bestreply/bestreply/runtime/internal/game"
	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/interval"
	"github.com/bestreply/bestreply/runtime/internal/kernel"
	"github.com/bestreply/bestreply/runtime/internal/reply"
	"github.com/bestreply/bestreply/runtime/internal/tape"
)

// episodeCode plays an episode of many runs, one in each lane: first the replies, and then one program for
// all updates. All evaluators share it. Its step is nil if the game cannot be played so.
type episodeCode struct {
	*game.FlatCode
	replies []*reply.Flat
	// step raises its flag if it sets a lane of the slot trouble. Limit is the slot for the size past which
	// play may have diverged.
	step           tape.Runner
	trouble, limit int
	// The rings take their rows before and after the step.
	copied, recorded []ring
	// gauge, unless it is nil, runs before the step. It leaves a measure for each player in the slots from measured.
	gauge    tape.Runner
	measured int
}

// A measure is what an episodeCode works out beside play.
type measure int

// The measures: none, the regret so far, and the episode's costs.
const (
	playOnly measure = iota
	withRegret
	withCosts
)

// A ring keeps so many rows from a slot, for each of the last episodes.
type ring struct{ from, to, rows, depth int }

// A spelling writes an episode as expressions of a flat game's rows.
type spelling struct {
	*graph.Graph
	*Dynamics
	game *reply.Game
	flat *game.Flat
	code *episodeCode
	step *kernel.Program

	// best holds each player's reply to the episode, once it is needed.
	best []*reply.Flat
	// next is the next profile, and made holds the runtime parameters that the stages so far have made.
	next []graph.Node
	made map[int]graph.Node
	// troubles lists the conditions under which a run is left to a Stepper.
	troubles []graph.Node
	// refused says that all are, and accounting that the step is done.
	refused, accounting bool
}

func compileEpisode(gm *reply.Game, c *game.Compiler, d *Dynamics, m measure) *episodeCode {
	f := c.NewFlat(MostTogether, float64(c.Rounds)*MostTogether)
	s := &spelling{
		Graph: c.Graph, Dynamics: d, game: gm, flat: f, code: &episodeCode{limit: f.Plan.NewSlot()}, step: f.Plan.NewProgram(),
		best: make([]*reply.Flat, c.Players), next: make([]graph.Node, c.Size), made: map[int]graph.Node{},
	}
	for _, updates := range d.Stages {
		s.stage(updates)
	}
	s.advance()
	s.code.step = s.step.Compile()
	f.Seal()
	switch m {
	case withRegret:
		s.account()
	case withCosts:
		s.charge()
	}
	if s.refused {
		return &episodeCode{}
	}
	s.code.FlatCode = f.Finish()
	return s.code
}

// at is the scene of this episode at a profile.
func (s *spelling) at(x []graph.Node) *game.Scene {
	return s.flat.At(s.Episode(), x, maps.Clone(s.made))
}

func (s *spelling) stage(updates []Update) {
	scene, followers := s.at(s.flat.X), map[string][]*game.Group{}
	for k := range updates {
		u, gr := &updates[k], s.flat.Groups[updates[k].Group]
		switch values := s.formulas(scene, u); u.Kind {
		case NextAction:
			copy(s.next[gr.Offset:], values)
			followers[s.Rules[u.Group]] = append(followers[s.Rules[u.Group]], gr)
		case NextState:
			s.set(u.To, values)
		case Publish:
			s.set(u.To, s.entered(gr))
		case Record:
			s.code.recorded = append(s.code.recorded, s.ringOf(u, s.flat.Plan.Slots()))
			for _, n := range values {
				s.step.Output(n)
			}
		case Copy:
			s.copy(u)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(followers)) {
		if spell := Rules[name].spell; spell != nil {
			spell(s, followers[name])
		} else {
			s.refused = true
		}
	}
}

// formulas spells out an update's, in the order in which it stores them.
func (s *spelling) formulas(scene *game.Scene, u *Update) []graph.Node {
	gr := s.flat.Groups[u.Group]
	members := gr.Size
	if u.Shared {
		members = 1
	}
	values := make([]graph.Node, u.Count*members)
	for member := range members {
		formulas := s.flat.CohortOf(gr, member).Update[u.First:][:u.Count]
		if kernel.Used(s.Graph, gr.Reply, formulas) != nil {
			formulas = graph.Map(formulas, s.Replacer(gr.Reply, s.bestReply(gr, member).Action))
		}
		for d, n := range formulas {
			values[d*members+member] = scene.Of(gr, member)(n)
		}
	}
	if u.Kind == NextAction {
		s.troubleIf(values, s.undefined)
	}
	return values
}

func (s *spelling) set(p graph.Param, values []graph.Node) {
	for k, n := range values {
		s.made[p.Offset()+k] = n
	}
}

func (s *spelling) ringOf(u *Update, from int) ring {
	return ring{from: from, to: s.flat.Size + u.To.Offset(), rows: u.To.Size() / u.Depth, depth: u.Depth}
}

func (s *spelling) copy(u *Update) {
	from := u.From
	if !u.InProfile {
		from += s.flat.Size
		s.refused = s.refused || s.made[u.From] != 0 // that has no row
	}
	s.code.copied = append(s.code.copied, s.ringOf(u, from))
}

// reply compiles a member's reply to a scene.
func (s *spelling) reply(scene *game.Scene, gr *game.Group, member int, weight graph.Node) *reply.Flat {
	r := s.game.NewFlat(s.flat, scene, gr, member, weight, !s.accounting)
	if r == nil {
		s.refused = true
		return &reply.Flat{Action: slices.Repeat(s.flat.X[:1], gr.Dim())}
	}
	s.code.replies = append(s.code.replies, r)
	return r
}

func (s *spelling) bestReply(gr *game.Group, member int) *reply.Flat {
	player := gr.FirstPlayer + member
	if s.best[player] == nil {
		s.best[player] = s.reply(s.at(s.flat.X), gr, member, 0)
	}
	return s.best[player]
}

// ahead is the scene of the next episode, as far as its states are known.
func (s *spelling) ahead() *game.Scene {
	states := map[int]graph.Node{}
	for _, state := range s.States {
		for k := range state.Now.Size() {
			states[state.Now.Offset()+k] = s.coming(state, k)
		}
	}
	return s.flat.At(s.Add(s.Episode(), s.Const(1)), s.flat.X, states)
}

func (s *spelling) coming(state State, k int) graph.Node {
	if made := s.made[state.Next.Offset()+k]; made != 0 {
		return made
	}
	return s.flat.Param(state.Next, k)
}

// entered is a group's next action within the next episode's bounds.
func (s *spelling) entered(gr *game.Group) []graph.Node {
	own := slices.Clone(s.next[gr.Offset:gr.Position(gr.Dim(), 0)])
	if !s.flat.BoxMoves() {
		return own
	}
	scene := s.ahead()
	for k := range own {
		lo, hi := scene.Bounds(gr.Offset + k)
		own[k] = s.Clamp(own[k], lo, hi)
		s.troubles = append(s.troubles, s.Not(s.And(s.AtMost(lo, hi), s.Less(lo, s.Const(inf)), s.Less(s.Const(-inf), hi))))
	}
	return own
}

func (s *spelling) undefined(n graph.Node) graph.Node {
	if !s.flat.Plan.Ranges(n).Has(interval.Undefined) {
		return s.Const(0)
	}
	return s.Not(s.Equal(n, n))
}

func (s *spelling) troubleIf(values []graph.Node, test func(graph.Node) graph.Node) {
	s.troubles = append(s.troubles, graph.Map(values, test)...)
}

// advance has the step store the next episode.
func (s *spelling) advance() {
	if s.refused {
		return
	}
	f := s.flat
	limit := f.Row(s.code.limit, graph.OnParam, interval.Anything(0))
	for _, gr := range f.Groups {
		own := s.entered(gr)
		for k, n := range own {
			s.step.Store(gr.Offset+k, n)
		}
		if f.Open() {
			s.troubleIf(own, func(n graph.Node) graph.Node { return s.Not(s.Less(s.Abs(n), limit)) })
		}
	}
	for _, state := range s.States {
		for k := range state.Now.Size() {
			s.step.Store(f.Size+state.Now.Offset()+k, s.coming(state, k))
			if state.Draw == nil {
				s.checkState(state, s.coming(state, k))
			}
		}
	}
	s.guessReplies()
	trouble := s.Or(s.troubles...)
	s.code.trouble = s.step.Output(trouble)
	s.step.Flag(trouble)
}

// checkState lets a state have no value after the horizon, where data often ends.
func (s *spelling) checkState(state State, next graph.Node) {
	s.troubles = append(s.troubles, s.And(s.undefined(next), s.Less(s.Episode(), s.Const(float64(s.flat.Episodes)))))
	known := s.flat.Plan.Ranges(next)
	if known.Lo <= state.Lo {
		s.troubles = append(s.troubles, s.Less(next, s.Const(max(state.Lo, -largest))))
	}
	if known.Hi >= state.Hi {
		s.troubles = append(s.troubles, s.Less(s.Const(min(state.Hi, largest)), next))
	}
}

// guessReplies starts each reply that takes a guess where the last two point.
func (s *spelling) guessReplies() {
	scene := s.ahead()
	for _, r := range s.code.replies {
		if !r.Guessed {
			continue
		}
		slot := s.flat.Plan.NewSlot()
		now, before := r.Action[0], s.flat.Action(slot, r.Positions[0])
		guess := s.Select(s.Equal(s.Episode(), s.Const(1)), now, s.Add(now, s.Sub(now, before)))
		lo, hi := scene.Bounds(r.Positions[0])
		s.step.Store(slot, now)
		s.step.Store(r.Slot, s.Clamp(guess, lo, hi))
	}
}

// account adds up the gains of the best replies.
func (s *spelling) account() {
	f, scene := s.flat, s.at(s.flat.X)
	s.accounting = true
	var gains []graph.Node
	for _, gr := range f.Groups {
		for member := range gr.Size {
			r := s.bestReply(gr, member)
			if s.refused {
				return
			}
			gain := f.Row(r.Gain, graph.OnScratch, interval.Anything(0))
			if r.Guessed { // its own is from the guess
				cost := s.Varying(f.CohortOf(gr, member).Cost, graph.OnOwn)
				gain = s.Max(s.Sub(scene.Of(gr, member)(cost), scene.Deviating(gr, member, r.Action)(cost)), s.Const(0))
			}
			gains = append(gains, gain)
		}
	}
	program := f.Plan.NewProgram()
	s.code.measured = f.Plan.Slots()
	for _, gain := range gains {
		total := f.Plan.Variable(graph.OnScratch)
		program.Set(total, s.Add(total, gain))
	}
	s.code.gauge = program.Compile()
}

func (s *spelling) charge() {
	scene, program := s.at(s.flat.X), s.flat.Plan.NewProgram()
	s.code.measured = s.flat.Plan.Slots()
	for _, gr := range s.flat.Groups {
		for member := range gr.Size {
			program.Output(scene.Of(gr, member)(s.flat.CohortOf(gr, member).ReportedCost()))
		}
	}
	s.code.gauge = program.Compile()
}
