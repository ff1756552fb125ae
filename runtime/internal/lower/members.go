package lower

import (
	"errors"
	"math"

	"github.com/bestreply/bestreply/dsl"
	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/pool"
)

// mostSpeltOut is the largest group whose formula is lowered once for each member, where one
// formula cannot serve them all. Every member then pays for all the others' formulas.
const mostSpeltOut = 200

// poisoned lowers numbers, and makes them NaN where an index in them is bad.
func (ev *evaluator) poisoned(compute func() []Value) []graph.Node {
	nodes, failure := ev.attempt(compute)
	if failure == nil {
		return nodes
	}
	if ev.player == nil || ev.group.Size > mostSpeltOut {
		Fail(failure)
	}
	return ev.memberByMember(compute, failure)
}

// attempt is poisoned for the player as it stands, and returns the script's mistake.
func (ev *evaluator) attempt(compute func() []Value) (nodes []graph.Node, failure *dsl.Error) {
	var values []Value
	var fault graph.Node
	err := pool.Catch(func() { _, fault = ev.isolated(func() Value { values = compute(); return nil }) })
	if err != nil && !errors.As(err, &failure) {
		pool.Fail(err)
	}
	for _, v := range values {
		n := ev.node(v)
		if fault != 0 {
			n = ev.nanWhere(n, fault)
		}
		nodes = append(nodes, n)
	}
	return nodes, failure
}

// nanWhere makes a formula NaN where a condition holds.
func (ev *evaluator) nanWhere(n, when graph.Node) graph.Node {
	return ev.g.Add(n, ev.g.Select(when, ev.g.Const(math.NaN()), ev.g.Const(0)))
}

// memberByMember lowers with i as a plain number, which allows what a symbolic i refuses: lists
// and text that differ by player, and branches that make sense only for those who take them.
func (ev *evaluator) memberByMember(compute func() []Value, refusal *dsl.Error) []graph.Node {
	player := ev.player
	defer ev.setPlayer(player)
	var chosen, undefined []graph.Node
	for member := range ev.group.Size {
		ev.setPlayer(ev.group.number(member))
		nodes, failure := ev.attempt(compute)
		isMember := ev.g.Equal(ev.node(player), ev.g.Const(ev.group.number(member)))
		switch {
		case failure == nil && chosen == nil:
			chosen = nodes
		case failure == nil && len(nodes) != len(chosen):
			Fail(refusal)
		case failure == nil:
			for k, n := range nodes {
				chosen[k] = ev.g.Select(isMember, n, chosen[k])
			}
		case errors.Is(failure, errUndefined):
			undefined = append(undefined, isMember)
		case member == 0 && failure.Message == refusal.Message:
			Fail(failure)
		default:
			failure.Message += ", for " + ev.group.Who(member)
			Fail(failure)
		}
	}
	if chosen == nil {
		Fail(refusal)
	}
	for _, isMember := range undefined { // Explain puts the NaN into words
		for k, n := range chosen {
			chosen[k] = ev.nanWhere(n, isMember)
		}
	}
	return chosen
}
