package play

import (
	"slices"

	"github.com/bestreply/bestreply/runtime/internal/game"
	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/interval"
	"github.com/bestreply/bestreply/runtime/internal/reply"
)

// This file finishes the moves of rules.go as expressions, for games without constraints.

// spellNothing is for the rules whose formula is all.
func spellNothing(*spelling, []*game.Group) {}

// replyEach makes each member's next action a reply.
func (s *spelling) replyEach(groups []*game.Group, of func(gr *game.Group, member int) *reply.Flat) {
	for _, gr := range groups {
		for member := range gr.Size {
			for d, n := range of(gr, member).Action {
				s.next[gr.Position(d, member)] = n
			}
		}
	}
}

func spellBestResponse(s *spelling, groups []*game.Group) { s.replyEach(groups, s.bestReply) }

func spellSequential(s *spelling, groups []*game.Group) {
	copy(s.next, s.flat.X)
	s.replyEach(groups, func(gr *game.Group, member int) *reply.Flat { return s.reply(s.at(s.next), gr, member, 0) })
}

func spellProximal(s *spelling, groups []*game.Group) {
	scene := s.at(s.flat.X)
	s.replyEach(groups, func(gr *game.Group, member int) *reply.Flat {
		return s.reply(scene, gr, member, s.next[gr.Position(0, member)])
	})
}

func spellFictitious(s *spelling, groups []*game.Group) {
	scene, beliefs := s.at(s.flat.X), make([]graph.Node, s.flat.Size)
	for k, x := range s.flat.X {
		slot := s.flat.Plan.NewSlot()
		mean := s.flat.Row(slot, graph.OnOthers, interval.Hull(interval.Point(0), s.flat.Plan.Ranges(x)))
		mean = s.Add(mean, s.Div(s.Sub(x, mean), s.Episode()))
		s.step.Store(slot, mean)
		lo, hi := scene.Bounds(k)
		beliefs[k] = s.Clamp(mean, lo, hi)
	}
	scene = s.at(beliefs)
	s.replyEach(groups, func(gr *game.Group, member int) *reply.Flat { return s.reply(scene, gr, member, 0) })
}

func spellExtragradient(s *spelling, groups []*game.Group) {
	steps, ahead := slices.Clone(s.next), slices.Clone(s.flat.X)
	descend := func(scene *game.Scene, to []graph.Node) {
		for _, gr := range groups {
			for k := gr.Offset; k < gr.Position(gr.Dim(), 0); k++ {
				_, d, member := s.flat.Locate(k)
				slope := scene.Of(gr, member)(s.flat.CohortOf(gr, member).Update[d])
				lo, hi := scene.Bounds(k)
				to[k] = s.Clamp(s.Sub(s.flat.X[k], s.Mul(steps[k], slope)), lo, hi)
				s.troubles = append(s.troubles, s.undefined(to[k]))
			}
		}
	}
	descend(s.at(s.flat.X), ahead)
	descend(s.at(ahead), s.next)
}
