package play_test

import (
	"fmt"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/bestreply/bestreply/runtime/internal/gametest"
	"github.com/bestreply/bestreply/runtime/internal/play"
)

func TestPlayAndRegretFollowTheRepliesInClosedForm(t *testing.T) {
	const episodes = 5
	gametest.EachAffine(t, func(t *testing.T, a gametest.Affine) {
		gm := gametest.Compile(t, fmt.Sprintf("horizon %d\n%s", episodes, a.Script()))
		run := play.Play(play.NewStepper(gm, &play.Dynamics{}, 0), nil, gm, true)
		if want := a.Play(episodes - 1); !floats.EqualApprox(run.Final.X, want, 1e-12) {
			t.Errorf("play ends at %v, want %v", run.Final.X, want)
		}
		regret := make([]float64, len(a.B))
		for episode := range episodes {
			x := a.Play(episode)
			for k, reply := range a.Replies(x) {
				slope, step := floats.Dot(a.J.RawRowView(k), x)-a.B[k], reply-x[k]
				regret[k] -= step * (slope + a.J.At(k, k)*step/2)
			}
		}
		if !floats.EqualApprox(run.Regret(), regret, 1e-10) {
			t.Errorf("the regret is %v, want %v", run.Regret(), regret)
		}
	})
}
