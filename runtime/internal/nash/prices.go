package nash

import (
	"math"

	"github.com/bestreply/bestreply/runtime/internal/game"
)

// Prices lends the method of multipliers to a caller who has a way to minimise on the box.
type Prices struct{ priced *priced }

// NewPrices prices a game's constraints, which must not depend on t.
func NewPrices(gm *game.Evaluator) *Prices { return &Prices{newPriced(gm, gm.Spec(), false)} }

// Game is the game on a box, with the prices in its costs.
func (p *Prices) Game() *game.Evaluator { return p.priced.augmented }

// Settle moves the prices until the x that minimise leaves meets the constraints to half the
// digits. Projecting x then gives all the digits of its cost.
func (p *Prices) Settle(x []float64, minimise func()) {
	p.priced.begin(1, x, false)
	p.priced.converge(1, x, math.Sqrt(p.priced.original.Tolerance)/300, func(float64) bool {
		minimise()
		return true
	})
}
