package study

import (
	"errors"
	"maps"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/bestreply/bestreply/runtime/internal/argmin"
	"github.com/bestreply/bestreply/runtime/internal/lower"
	"github.com/bestreply/bestreply/runtime/internal/play"
	"github.com/bestreply/bestreply/runtime/internal/pool"
)

// BestResponse reports whether all players follow the paper's rule.
func (v View) BestResponse() bool { return followsBestResponse(v.Model, nil) }

func followsBestResponse(model *lower.Model, reads lower.Reads) bool {
	return !slices.ContainsFunc(model.Structure().Groups, func(g lower.Group) bool {
		return lower.RuleName(model.RuleOf(g.Name, reads)) != play.BestResponse
	})
}

// RuleText is the rules as the script wrote them.
func (v View) RuleText() string {
	var texts []string
	common, followed := play.BestResponse, false
	if d := v.Model.Get(lower.RuleKey); d != nil {
		common = d.Expr.Brief()
	}
	for _, g := range v.Layout.Groups {
		if d := v.Model.Get(lower.GroupRuleKey(g.Name)); d != nil {
			texts = append(texts, d.Expr.Brief()+" for "+d.Statement.Name.Name)
		} else {
			followed = true
		}
	}
	if followed {
		texts = slices.Insert(texts, 0, common)
	}
	return strings.Join(texts, ", and ")
}

// needsDynamics reports whether play is more than best response without states.
func needsDynamics(model *lower.Model, reads lower.Reads) bool {
	return !followsBestResponse(model, reads) || model.Structure().States() != nil
}

// firstRoom is the factor by which a state may move from its start before the game is compiled again.
const firstRoom = 1e3

// assumedAtStart gives a range to each state that the game reads.
func (w *Workspace) assumedAtStart(model *lower.Model) map[string]lower.Range {
	assumed := map[string]lower.Range{}
	for _, d := range model.StatesIn(true) {
		assumed[d.Name] = w.StartRange(model, d).Widened(firstRoom)
	}
	return assumed
}

// widened makes room for the states that have just left their ranges: far more each time, so that even
// one that explodes is compiled only a few times.
func (m *machine) widened(assumed map[string]lower.Range, times int) map[string]lower.Range {
	wider := maps.Clone(assumed)
	room := math.Pow(firstRoom, math.Exp2(float64(min(times, 6))))
	for k, state := range m.Dynamics.States {
		name := m.Layout.States[k].Name
		r, read := assumed[name]
		for _, x := range state.Next.In(m.game.Inputs.Params) {
			if read && (x < r.Lo || x > r.Hi) {
				r = r.Join(lower.Range{Lo: min(x*room, x/room), Hi: max(x*room, x/room)})
				wider[name] = r
			}
		}
	}
	return wider
}

func (w *Workspace) newStepper(model *lower.Model, m *machine, reads lower.Reads) *play.Stepper {
	if m.Dynamics == nil {
		return play.NewStepper(m.shaped, &play.Dynamics{}, 0)
	}
	stepper := play.NewStepper(m.shaped, m.Dynamics, w.Seed(model, reads))
	if m.Arguments != nil {
		stepper.Given = func(episode int, params []float64) {
			for _, argument := range m.Arguments {
				params[argument.Offset] = argument.At(w.Env, model, episode, reads)
			}
		}
	}
	return stepper
}

// playCache holds the last compilation for play of a game with runtime parameters. It assumes the states'
// ranges of the model that the game was compiled from, so it does not matter who asks first.
type playCache struct {
	sync.Mutex
	compiled *compilation
	// together is the one for batches.
	together *variant
}

// forPlay is nil if a model cannot be compiled for play with the game's runtime parameters.
func (c *compilation) forPlay(w *Workspace, model *lower.Model) *compilation {
	c.playing.Lock()
	defer c.playing.Unlock()
	if known := c.playing.compiled; known == nil || !known.Reads.Hold(model) {
		c.playing.compiled = nil
		_ = pool.Catch(func() {
			c.playing.compiled = w.compile(model, c.ranges, &lower.Play{Assumed: w.assumedAtStart(c.model)}, 0, 10_000).compilation
		})
		w.Pool.Check()
	}
	if known := c.playing.compiled; known != nil && known.Arguments == nil {
		return known
	}
	return nil
}

// forPlay compiles a model for play, with the runtime parameters of its game if that can be done.
func (v View) forPlay(w *Workspace) (m *machine, assumed map[string]lower.Range) {
	game := v.quick
	if v.params != nil {
		if c := game.forPlay(w, v.Model); c != nil {
			if _, fits := w.Starts(v.Model, c.Layout.States, nil); fits {
				return w.newMachine(c), w.assumedAtStart(game.model)
			}
		}
	}
	assumed = w.assumedAtStart(v.Model)
	wide, either := w.compileForEitherSign(v.Model, nil, assumed, 1)
	if wide != nil && wide.shaped.Worst() != argmin.Unknown && !wide.game.Singular && wide.game.ConvexSets() {
		return wide, either
	}
	return w.compile(v.Model, nil, &lower.Play{Assumed: assumed}, 0, 1), assumed
}

// compileForEitherSign compiles for play with room for the states to cross 0, as a stock that runs out does. It
// gives nil if they have that already, or if a cost may then be undefined.
func (w *Workspace) compileForEitherSign(model *lower.Model, ranges, assumed map[string]lower.Range, solves int) (*machine, map[string]lower.Range) {
	either, signed := map[string]lower.Range{}, false
	for name, r := range assumed {
		either[name] = r.Join(lower.Range{Lo: -r.Hi, Hi: -r.Lo})
		signed = signed || r.Lo >= 0 || r.Hi <= 0
	}
	if !signed {
		return nil, nil
	}
	var m *machine
	err := pool.Catch(func() { m = w.compile(model, ranges, &lower.Play{Assumed: either}, 0, solves) })
	w.Pool.Check()
	if err != nil || m.game.Partial() {
		return nil, nil
	}
	return m, either
}

// CheckPlay finds the mistakes in the rules and states, without playing.
func (v View) CheckPlay(w *Workspace) {
	if needsDynamics(v.Model, nil) {
		v.forPlay(w)
	}
}

// play runs the model's rules. If a state leaves the range for which the game was compiled, it starts again.
func (v View) play(w *Workspace, game *machine, regret bool) *played {
	if p := w.batch.played(w, v, game, regret); p != nil {
		return p
	}
	p := &played{reads: lower.Reads{}, stepping: game, measured: game}
	if !needsDynamics(v.Model, p.reads) {
		p.Run = play.Play(w.newStepper(v.Model, game, nil), nil, game.shaped, true)
		return p
	}
	m, assumed := v.forPlay(w)
	for times := 1; ; times++ {
		p.stepping = m
		if v.Driven() {
			p.measured = m
		}
		if m.ranges != nil {
			copy(m.game.Inputs.Params, v.params)
			m.game.Seed = v.Seed
		}
		maps.Copy(p.reads, m.Reads)
		starts, _ := w.Starts(v.Model, m.Layout.States, p.reads)
		err := pool.Catch(func() {
			w.explainingOn(v.Model, m, func() { p.Run = play.Play(w.newStepper(v.Model, m, p.reads), starts, p.measured.shaped, regret) })
		})
		if err == nil {
			return p
		}
		if !errors.Is(err, play.ErrOutOfRange) {
			pool.Fail(err)
		}
		assumed = m.widened(assumed, times)
		m = w.compile(v.Model, nil, &lower.Play{Assumed: assumed}, 0, 1)
	}
}
