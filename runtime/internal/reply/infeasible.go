package reply

import (
	"slices"

	"github.com/bestreply/bestreply/runtime/internal/game"
	"github.com/bestreply/bestreply/runtime/internal/interval"
	"github.com/bestreply/bestreply/runtime/internal/search"
)

// mostJoint is the largest profile whose constraints are searched all together.
const mostJoint = 1000

// Unmet is the fault for a breach that a solver could not remove. It says whether none can.
func (gm *Game) Unmet(breach game.Breach, episode int) *game.Fault {
	fault := breach.Fault(episode)
	fault.Proved = gm.infeasible(fault)
	return fault
}

// infeasible searches the constraints of the fault's player alone, and then those of all together.
func (gm *Game) infeasible(fault *game.Fault) bool {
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
		return true
	}
	if gm.Size > mostJoint {
		return false
	}
	query.Given, query.Start = []interval.Interval{episode}, make([]float64, gm.Size)
	return search.New(compiler.Joint().Problem(g.Const(0)), gm.Inputs).Minimize(query).Status == search.Infeasible
}
