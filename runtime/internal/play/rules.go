// Package play runs a learning rule over the episodes, and measures the run.
package play

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/bestreply/bestreply/runtime/internal/game"
	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/kernel"
	"github.com/bestreply/bestreply/runtime/internal/reply"
	"github.com/bestreply/bestreply/runtime/internal/tape"
)

// Rule is how all players update.
type Rule struct {
	Name string
	// Argument gives the rule's weight or step in an episode.
	Argument func(episode int) float64
}

// BestResponse is the name of the paper's rule.
const BestResponse = "best_response"

// An update turns next, which holds the best replies to x, into the next profile.
type update func(episode int, x, next []float64)

// Definition describes a rule.
type Definition struct {
	// Argument names the rule's one argument, if it has any; Most is its largest value.
	Argument string
	Most     float64

	prepare func(s *Stepper) update
	// replyless says that the rule needs no best reply.
	replyless bool
}

// Rules holds every rule by name.
var Rules = map[string]Definition{
	BestResponse:    {prepare: func(*Stepper) update { return nil }},
	"sequential":    {prepare: sequential},
	"damped":        {"w", 2, damped, false},
	"proximal":      {"w", math.MaxFloat64, proximal, true},
	"fictitious":    {prepare: fictitious},
	"gradient":      {"step", math.MaxFloat64, gradient, true},
	"optimistic":    {"step", math.MaxFloat64, optimistic, true},
	"extragradient": {"step", math.MaxFloat64, extragradient, true},
	"custom":        {Argument: "EXPR", prepare: custom},
}

// Stepper plays one episode at a time.
type Stepper struct {
	// Game may be replaced, through Rebind, between episodes.
	Game *reply.Game
	Rule Rule

	update update
	// lenient says that play goes on where a player has no best reply.
	lenient bool

	// memory is what a rule carries from one episode to the next, and count for how many.
	memory []float64
	count  int
}

// NewStepper starts play under a rule.
func NewStepper(gm *reply.Game, rule Rule) *Stepper {
	s := &Stepper{Rule: rule}
	s.Rebind(gm)
	return s
}

// Rebind goes on playing in another compilation of the same game.
func (s *Stepper) Rebind(gm *reply.Game) {
	s.Game = gm
	s.lenient = Rules[s.Rule.Name].replyless
	s.update = Rules[s.Rule.Name].prepare(s)
}

// Restart forgets the episodes played.
func (s *Stepper) Restart() {
	s.count = 0
	clear(s.memory)
}

// Step writes the answer to an episode's profile x into next, and adds each player's regret.
func (s *Stepper) Step(episode int, x, next, regret []float64) {
	if s.lenient {
		s.Game.Best().ReplyIfAny(game.At(episode, x), next, regret)
	} else {
		s.Game.Best().Reply(game.At(episode, x), next, regret, nil)
	}

	if s.update != nil {
		s.update(episode, x, next)
	}
	s.count++
}

func (s *Stepper) vector() []float64 { return kernel.Floats(s.Game.Size) }

func (s *Stepper) remembered() []float64 {
	if s.memory == nil {
		s.memory = s.vector()
	}
	return s.memory
}

func sequential(s *Stepper) update {
	return func(episode int, x, next []float64) {
		copy(next, x)
		s.Game.Best().ReplyInTurn(game.At(episode, next))
	}
}

func damped(s *Stepper) update {
	return func(episode int, x, next []float64) {
		w := s.Rule.Argument(episode)
		for k, v := range x {
			next[k] = (1-w)*v + w*next[k]
		}
		s.Game.Project(episode, next)
	}
}

func proximal(s *Stepper) update {
	step := s.Game.NewProximal()
	return func(episode int, x, next []float64) {
		step.Minimize(game.At(episode, x), next, x, s.Rule.Argument(episode))
	}
}

func fictitious(s *Stepper) update {
	belief, mean := s.vector(), s.remembered()
	return func(episode int, x, next []float64) {
		share := 1 / float64(s.count+1)
		for k, v := range x {
			mean[k] += share * (v - mean[k])
		}
		copy(belief, mean)
		s.Game.Project(episode, belief)
		s.Game.Best().Reply(game.At(episode, belief), next, nil, x)
	}
}

// descend sets next to P(x − step·slope).
func (s *Stepper) descend(episode int, x, slope, next []float64) {
	floats.AddScaledTo(next, x, -s.Rule.Argument(episode), slope)
	s.Game.Nearest(game.At(episode, x), next)
}

func gradient(s *Stepper) update {
	slope := s.vector()
	return func(episode int, x, next []float64) {
		s.Game.Field(game.At(episode, x), slope)
		s.descend(episode, x, slope, next)
	}
}

func optimistic(s *Stepper) update {
	slope, last := s.vector(), s.remembered()
	return func(episode int, x, next []float64) {
		s.Game.Field(game.At(episode, x), slope)
		if s.count == 0 {
			copy(last, slope)
		}
		for k, g := range slope {
			slope[k], last[k] = 2*g-last[k], g
		}
		s.descend(episode, x, slope, next)
	}
}

func extragradient(s *Stepper) update {
	slope := s.vector()
	return func(episode int, x, next []float64) {
		s.Game.Field(game.At(episode, x), slope)
		s.descend(episode, x, slope, next)
		s.Game.Field(game.At(episode, next), slope)
		s.descend(episode, x, slope, next)
	}
}

func custom(s *Stepper) update {
	type part struct {
		program              tape.Runner
		reply, slope, result int
	}
	var parts []part
	pass := s.Game.NewPass(s.Game.Rounds, func(c *game.Formulas, plan *kernel.Plan) {
		hold := func(nodes []graph.Node) (first int) {
			for _, n := range nodes {
				plan.Hold(n)
			}
			return plan.Slots() - len(nodes)
		}
		p, program := part{reply: hold(c.Group.Reply), slope: hold(c.Group.Slope)}, plan.NewProgram()
		p.result = plan.Slots()
		for _, n := range c.Update {
			program.Output(n)
		}
		p.program = program.Compile()
		parts = append(parts, p)
	})
	s.lenient = !slices.ContainsFunc(s.Game.Cohorts, func(c *game.Formulas) bool { return kernel.Used(s.Game.Graph, c.Group.Reply, c.Update) != nil })
	var next []float64
	slope := s.vector()
	work := func(l *game.Lanes) {
		p := &parts[l.Cohort.Index]
		l.LoadProfile(p.reply, next)
		l.LoadProfile(p.slope, slope)
		p.program.Run(&l.Memory, l.Lanes)
		for d := range l.Cohort.Own {
			for lane, value := range l.Row(p.result + d) {
				if math.IsNaN(value) {
					l.Fail(game.UndefinedRule, lane, nil)
				}
			}
		}
		l.StoreProfile(next, p.result)
	}
	return func(episode int, x, replies []float64) {
		next = replies
		s.Game.Field(game.At(episode, x), slope)
		pass.Each(game.At(episode, x), work)
		s.Game.Nearest(game.At(episode, x), next)
	}
}
