package study

import (
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/bestreply/bestreply/dsl"
	"github.com/bestreply/bestreply/runtime/internal/game"
	"github.com/bestreply/bestreply/runtime/internal/lower"
)

// jacobian is J at the equilibrium, player by player. It is nil where there is no finite slope.
func (e *Equilibrium) jacobian(w *Workspace) (rows lower.Value) {
	order := e.quick.decisions()
	if len(order) > lower.MaxMatrixOrder {
		lower.Fail(dsl.Span{}.Errorf("equilibrium.jacobian serves up to %d decisions, and this game has %d", lower.MaxMatrixOrder, len(order)).
			Fix("Use fewer players, or read equilibrium.local_rate."))
	}
	at := e.solution(w).own
	e.with(w, func(m *machine, _ *results) {
		if m.game.Discrete() {
			return
		}
		jacobian := m.game.Jacobian()
		jacobian.Evaluate(game.At(at.Episode, at.X))
		// By columns, since the spare slots of owners could make the whole matrix far larger.
		matrix := mat.NewDense(len(order), len(order), nil)
		unit := make([]float64, m.game.Size)
		product := make([]float64, m.game.Size)
		for column, moved := range order {
			clear(product)
			unit[moved] = 1
			jacobian.Apply(product, unit, game.Whole)
			unit[moved] = 0
			for row, position := range order {
				matrix.Set(row, column, product[position])
			}
		}
		if total := mat.Sum(matrix); !math.IsNaN(total) && !math.IsInf(total, 0) {
			rows = lower.Matrix(matrix)
		}
	})
	return rows
}

// decisions lists the positions in the first stage's profile player by player, without the slots that
// owners leave over.
func (c *compilation) decisions() (positions []int) {
	isChosen := make([]bool, c.Layout.Size())
	for _, position := range c.Layout.ScriptOrder() {
		isChosen[position] = true
	}
	for _, group := range c.program.Groups {
		for member := range group.Size {
			for coordinate := range group.Dim() {
				position := group.Position(coordinate, member)
				inWhole := position
				if c.Stages != nil {
					inWhole = c.Stages.First.Positions[position]
				}
				if isChosen[inWhole] {
					positions = append(positions, position)
				}
			}
		}
	}
	return positions
}
