package stage

import (
	"math"
	"slices"

	"github.com/bestreply/bestreply/runtime/internal/game"
	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/reply"
)

// A cost that solves later stages has no formula, and samples of it can miss a narrow peak. But the parts of the
// script's formulas that read no later action can be searched by branch and bound. Their extremes are the
// landmarks of a stage: moves that its search tries beside its samples.

// mostLandmarkParts limits the formulas that are searched for landmarks.
const mostLandmarkParts = 8

// A part is a formula that reads no later action, within the cost, bounds or constraints of a group.
type part struct {
	formula graph.Node
	group   int
}

// landmarkParts lists those in which a stage's actions meet more than a quadratic, outermost first.
func (gm *Game) landmarkParts(stage int) (parts []part) {
	g := gm.spec.Graph
	degree := g.Degrees(graph.OnOthers)
	wanted := func(n graph.Node) bool {
		curved := degree(n) > 2 && (!g.Linear(n, graph.OnOthers) || g.IsSum(n))
		return curved && !g.Open(n) && !g.Opaque(n) && gm.lastStageIn(n) == stage
	}
	for k, gr := range gm.spec.Groups {
		for _, n := range g.Find(gm.spec.FormulasOf(gr), graph.OnOthers, wanted) {
			parts = append(parts, part{n, k})
		}
	}
	slices.SortStableFunc(parts, func(a, b part) int { return int(b.formula - a.formula) })
	return parts[:min(len(parts), mostLandmarkParts)]
}

// lastStageIn is the last stage whose actions a formula reads, or 0.
func (gm *Game) lastStageIn(n graph.Node) (stage int) {
	for _, column := range gm.Whole.ColumnsIn(gm.spec.Graph, n, nil) {
		stage = max(stage, column.Stage)
	}
	return stage
}

// seeking is the game of a stage in which every player minimises a multiple of a part, within the constraints that
// read no later action.
func (gm *Game) seeking(stage int, p part, factor float64) *reply.Game {
	spec := gm.copySpec()
	spec.Rounds, spec.Solves = 1, 1
	g := spec.Graph
	for k := range spec.Groups {
		spec.Groups[k].Cost = g.Scale(factor, p.formula)
		if k != p.group {
			spec.Groups[k].Cost = g.Replace(spec.Groups[k].Cost, g.Player(), g.Const(1))
		}
	}
	restricted := gm.Whole.Restrict(spec, game.Restriction{
		Role:  roleIn(stage),
		Keeps: func(_ *game.Group, c game.Constraint) bool { return gm.lastStageIn(c.Excess) == stage },
	})
	return gm.newSolver(restricted.Spec).shaped
}

// landmarks gives a stage's function for game.Settings.
func (gm *Game) landmarks(stage int) func(game.Point, []float64) [][]float64 {
	var seekers []*reply.Game
	for _, p := range gm.landmarkParts(stage) {
		seekers = append(seekers, gm.seeking(stage, p, 1), gm.seeking(stage, p, -1))
	}
	return func(at game.Point, params []float64) (profiles [][]float64) {
		for _, seeker := range seekers {
			seeker.SetParams(params[:len(seeker.Inputs.Params)])
			extremes := make([]float64, len(at.X))
			found := game.Attempt(func() { seeker.Best().Reply(at, extremes, nil, nil) }) // a part need not be bounded, or defined
			if !found {
				continue
			}
			for k, x := range at.X {
				if extremes[k] == x {
					extremes[k] = math.NaN()
				}
			}
			profiles = append(profiles, extremes)
		}
		return profiles
	}
}
