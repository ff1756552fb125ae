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
	if size := e.quick.program.Size; size > lower.MaxMatrixOrder {
		lower.Fail(dsl.Span{}.Errorf("equilibrium.jacobian serves up to %d decisions, and this game has %d", lower.MaxMatrixOrder, size).
			Fix("Use fewer players, or read equilibrium.local_rate."))
	}
	at := e.solution(w).own
	e.with(w, func(m *machine, _ *results) {
		if m.game.Discrete() {
			return
		}
		size, jacobian := m.game.Size, m.game.Jacobian()
		byPosition := make([]float64, size*size)
		jacobian.Evaluate(game.At(at.Episode, at.X))
		jacobian.Dense(byPosition)
		order, matrix := playerByPlayer(m.game.Groups), mat.NewDense(size, size, nil)
		matrix.Apply(func(row, column int, _ float64) float64 { return byPosition[order[row]*size+order[column]] }, matrix)
		if total := mat.Sum(matrix); !math.IsNaN(total) && !math.IsInf(total, 0) {
			rows = lower.Matrix(matrix)
		}
	})
	return rows
}

// playerByPlayer lists the positions in a profile, which itself goes coordinate by coordinate.
func playerByPlayer(groups []*game.Group) (positions []int) {
	for _, group := range groups {
		for member := range group.Size {
			for coordinate := range group.Dim() {
				positions = append(positions, group.Position(coordinate, member))
			}
		}
	}
	return positions
}
