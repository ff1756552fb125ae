package reply_test

import (
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/bestreply/bestreply/runtime/internal/argmin"
	"github.com/bestreply/bestreply/runtime/internal/gametest"
	"github.com/bestreply/bestreply/runtime/internal/kernel"
)

func TestRepliesAgreeWithTheClosedForm(t *testing.T) {
	gametest.EachAffine(t, func(t *testing.T, a gametest.Affine) {
		x, replies := a.Play(1), kernel.Floats(len(a.B))
		gametest.Compile(t, a.Script()).Best().Reply(gametest.At(x...), replies, nil, nil)
		if want := a.Replies(x); !floats.EqualApprox(replies, want, 1e-12) {
			t.Errorf("got %v, want %v", replies, want)
		}
	})
}

func TestEachShapeGetsItsClassAndItsGlobalReply(t *testing.T) {
	for _, c := range []struct {
		cost  string
		class argmin.Class
		reply float64
	}{
		{"(x - 1)^2", argmin.Quadratic, 1},
		{"exp(x) - x", argmin.Smooth, 0},
		{"abs(x - 1) + x^2/10", argmin.Kinked, 1},
		{"min((x - 2)^2, (x + 2)^2 - 0.01)", argmin.Unknown, -2},
		{"(x - 2)^2 + (x > -3 ? 26 : 0)", argmin.Unknown, -3},
		{"-x*exp(2 - x)/(1 + exp(2 - x))", argmin.Unknown, 2},
	} {
		t.Run(c.cost, func(t *testing.T) {
			gm, reply := gametest.Compile(t, "player one\naction x in [-3, 3]\ncost "+c.cost), kernel.Floats(1)
			gm.Best().Reply(gametest.At(2.5), reply, nil, nil)
			if gm.Worst() != c.class || !floats.EqualApprox(reply, []float64{c.reply}, 1e-8) || gm.Best().Doubts().Unproved >= 0 {
				t.Errorf("got class %d and the reply %v, want class %d and a proved %v", gm.Worst(), reply, c.class, c.reply)
			}
		})
	}
}
