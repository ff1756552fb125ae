package reply

import (
	"slices"

	"github.com/bestreply/bestreply/runtime/internal/game"
	"github.com/bestreply/bestreply/runtime/internal/interval"
	"github.com/bestreply/bestreply/runtime/internal/search"
)

// mostJoint is the largest profile whose constraints are searched all together.
const mostJoint = 1000

// Unmet is the fault for a breach that a solver could not remove. It says whether none can, and feasible
// says that a search has found a profile that meets all constraints.
func (gm *Game) Unmet(breach game.Breach, episode int) (fault *game.Fault, feasible bool) {
	fault = breach.Fault(episode)
	fault.Proved, feasible = gm.searchConstraints(fault)
	return fault, feasible
}

// searchConstraints searches those of the fault's player alone, and then those of all together.
func (gm *Game) searchConstraints(fault *game.Fault) (infeasible, feasible bool) {
	query := search.Query{Goal: search.Goal{Work: Work, Certify: true, Check: gm.Pool.Check}}
	episode := interval.Whole(fault.Episode, fault.Episode)
	compiler := gm.Fork()
	g := compiler.Graph
	c := compiler.Cohorts[slices.IndexFunc(gm.Cohorts, func(c *game.Formulas) bool { return c.Group.Index == fault.Group })]
	own := gm.Problem(c, Within(c, Objective{Cost: g.Const(0)}, Private))
	query.Given = []interval.Interval{interval.Whole(fault.Member+1, fault.Member+1), episode}
	query.Start = make([]float64, len(c.Own))
	problem := search.Problem{Problem: own, Graph: g, Inputs: c.Inputs[:2], Ranges: c.Ranges}
	if c.Count == c.Group.Size && search.New(problem, gm.Inputs).Minimize(query).Status == search.Infeasible {
		return true, false
	}
	if gm.Size > mostJoint {
		return false, false
	}
	query.Given, query.Start = []interval.Interval{episode}, make([]float64, gm.Size)
	found := search.New(compiler.Joint().Problem(g.Const(0)), gm.Inputs).Minimize(query)
	return found.Status == search.Infeasible, found.Value == 0
}
