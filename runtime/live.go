package runtime

import (
	"context"
	"fmt"

	"github.com/bestreply/bestreply/dsl"
	"github.com/bestreply/bestreply/runtime/internal/host"
	"github.com/bestreply/bestreply/runtime/internal/lower"
	"github.com/bestreply/bestreply/runtime/internal/study"
)

// Live plays a game one episode at a time, on data that arrives as it goes. It needs no horizon,
// keeps no history, and is unaffected by later changes to its session.
type Live struct {
	live            *study.Live
	actions, played Profile
}

// Live starts live play. The named params, each a number or a list of numbers, get new values at
// every Step; those that they have now only say what is typical.
func (s *Session) Live(ctx context.Context, params ...string) (*Live, error) {
	return ask(ctx, s, func() *Live {
		engine := s.workspace.NewLive(s.statements.Model(), params)
		return &Live{engine, frameOf(engine.Layout, engine.Frame()), profileOf(engine.Layout, engine.X)}
	})
}

// Episode is the number of the episode that Step will play, from 1.
func (l *Live) Episode() int { return l.live.Episode }

// Actions is the profile of that episode, with its states and draws. Step and Observe overwrite it.
func (l *Live) Actions() Profile { return l.actions }

// Played is the profile that the last Step played: Actions as its params left them. Under the rule
// equilibrium it is that episode's equilibrium. The next call overwrites it.
func (l *Live) Played() Profile {
	l.played.fill(lower.FrameAt(0, l.live.Played))
	return l.played
}

// Regret is each player's dynamic regret so far. Step overwrites it.
func (l *Live) Regret() []float64 { return l.live.Regret }

// Observe replaces an action of the coming episode by what its players really did, or a state by what
// it really is: each player's numbers in turn.
func (l *Live) Observe(name string, values ...float64) error {
	return host.Guard(dsl.Span{}, func() {
		action, isAction := l.live.Layout.Action(name)
		switch state, _ := l.live.Frame().Held(name); {
		case isAction:
			l.live.Observe(action, values)
		case state != nil:
			l.live.ObserveState(state, values)
		default:
			lower.Fail(dsl.Span{}.Errorf("the game has no action %s", name))
		}
		l.actions.fill(l.live.Frame())
	})
}

// Step plays an episode, whose params have the given values: in the order named, with a list's
// numbers in turn. It returns the replies, which are the next episode's Actions. After an error
// the episode has not been played.
func (l *Live) Step(ctx context.Context, values ...float64) (Profile, error) {
	if len(values) != l.live.Width {
		return nil, &Error{Message: fmt.Sprintf("the live params hold %d numbers, but %d were given", l.live.Width, len(values))}
	}
	l.live.Pool.Context = ctx
	if err := l.live.Step(values); err != nil {
		return nil, host.AsError(dsl.Span{}, err)
	}
	l.actions.fill(l.live.Frame())
	return l.actions, nil
}
