package game

import (
	"math"

	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/kernel"
	"github.com/bestreply/bestreply/runtime/internal/native"
	"github.com/bestreply/bestreply/runtime/internal/tape"
)

// Kernel is a family of programs for each cohort. It supplies whatever they read that is not
// theirs: the own action, the ports, and the parts of their expressions that depend only on i,
// only on t, or on a table by both. It never changes; a Pass runs it.
type Kernel struct {
	parts []*partCode // by cohort
	// size is that of the graph that it was compiled from.
	size int
}

type partCode struct {
	cohort *Cohort
	slots  int

	// byPlayer and timed are computed on the tape: once for each block, and each time it is loaded.
	byPlayer, timed hoisted
	signals         signalCode
	uniforms        int
	shared, loaded  []portSlot // the ports in Uniform and in the frame
	// owned lists the parameters that have a number for each member.
	owned []paramSlot
}

// hoisted is expressions of i and t, which are the rows of Data or go to the given slots.
type hoisted struct {
	nodes []graph.Node
	slots []int
	code  *kernel.Code
}

// A paramSlot is loaded from where a group's numbers start in the runtime parameters.
type paramSlot struct{ offset, slot int }

type portSlot struct {
	*port
	slot int
}

// NewKernel has build compile programs for each cohort. Rounds is about how often they will run.
func (c *Compiler) NewKernel(rounds int, build func(c *Formulas, plan *kernel.Plan)) *Kernel {
	k, g := &Kernel{}, c.Graph
	for _, f := range c.Cohorts {
		pt := &partCode{cohort: f.Cohort}
		exact := g.Steps(append([]graph.Node{f.Cost}, f.Excess...), graph.OnActions) != nil
		plan := &kernel.Plan{
			Graph: g, Stride: f.Stride, Ranges: f.Ranges, Cheap: g.Cheapener(f.Ranges, exact),
			// A dispatch on the tape costs as much as eight lanes.
			Target: c.Backend.For(float64(max(rounds, 1)) * float64(f.Count+8)),
		}
		plan.Outside = func(n graph.Node) (tape.Place, bool) { return pt.hoist(plan, n) }
		for _, v := range f.Own {
			plan.Hold(v.Node)
		}
		build(f, plan)
		pt.finish(f, plan)
		k.parts = append(k.parts, pt)
	}
	k.size = g.Size()
	return k
}

func (pt *partCode) hoist(plan *kernel.Plan, n graph.Node) (tape.Place, bool) {
	g := plan.Graph
	switch op, deps := g.Op(n), g.Deps(n); {
	case op == graph.Port:
		p := pt.cohort.ports[g.Aux(n)]
		if !p.uniform {
			slot := plan.NewSlot()
			pt.loaded = append(pt.loaded, portSlot{p, slot})
			return tape.Place{Slot: slot}, true
		}
		pt.shared = append(pt.shared, portSlot{p, pt.uniforms})
	case deps&graph.Moving != 0 || op == graph.Variable:
		return tape.Place{}, false
	case deps == graph.OnPlayer:
		if g.ComparesWithConstant(n) {
			return tape.Place{}, false // one comparison is cheaper than a column
		}
		pt.byPlayer.nodes = append(pt.byPlayer.nodes, n)
		return tape.Place{Space: tape.Data, Slot: len(pt.byPlayer.nodes) - 1}, true
	case deps&graph.OnPlayer == 0:
		pt.signals.nodes, pt.signals.slots = append(pt.signals.nodes, n), append(pt.signals.slots, pt.uniforms)
	case native.Supports(op) || op == graph.Reduce:
		return tape.Place{}, false
	case pt.byMember(g, n) >= 0:
		slot := plan.NewSlot()
		pt.owned = append(pt.owned, paramSlot{pt.byMember(g, n), slot})
		return tape.Place{Slot: slot}, true
	default:
		slot := plan.NewSlot()
		pt.timed.nodes, pt.timed.slots = append(pt.timed.nodes, n), append(pt.timed.slots, slot)
		return tape.Place{Slot: slot}, true
	}
	pt.uniforms++
	return tape.Place{Space: tape.Uniform, Slot: pt.uniforms - 1}, true
}

// byMember is where the numbers start, if n reads each member's own from a runtime parameter, and else −1.
func (pt *partCode) byMember(g *graph.Graph, n graph.Node) int {
	if !g.IsParam(n) {
		return -1
	}
	shift, fixed := g.Value(g.Offset(g.Args(n)[0], g.Player()))
	if p := g.ParamOf(n); fixed && shift >= 0 && shift == math.Floor(shift) && shift+float64(pt.cohort.Group.Size) <= float64(p.Size()) {
		return p.Offset() + int(shift)
	}
	return -1
}

func (pt *partCode) finish(f *Formulas, plan *kernel.Plan) {
	for _, h := range []*hoisted{&pt.byPlayer, &pt.timed} {
		if h.nodes != nil {
			h.code = kernel.Compile(plan.Graph, f.Inputs[:2], h.nodes, f.Stride)
		}
	}
	pt.signals.compile(f.Game, plan.Ranges, f.Game.Varies() && !f.Game.ReadsParams())
	pt.slots = plan.Slots()
}
