package lower

import (
	"github.com/bestreply/bestreply/dsl"
	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/kernel"
)

// Signal is one number that depends on t and on knobs, compiled so that reading it allocates nothing.
type Signal struct {
	// Knobs is as in Compiled.
	Knobs map[string]*graph.Table

	function *kernel.Function
}

// Signal lowers an expression that all players share. The params named as knobs stay symbolic.
// It returns nil for one with a reduction, which only a game can lay out.
func (env *Env) Signal(model *Model, e *dsl.Expr, scope *Scope, knobs []string, reads Reads) *Signal {
	ev, g := env.newEvaluator(model, reads), graph.New()
	g.Check = env.Crew.Check
	ev.g, ev.tables, ev.unrolled, ev.inGame, ev.episode = g, map[listKey]*tabled{}, map[*dsl.Expr]bool{}, true, g.Episode()
	c := &Compiled{Knobs: map[string]*graph.Table{}, ListKnobs: map[string]bool{}, symbolic: ev}
	for _, name := range knobs {
		c.addKnob(name, env.Constant(model, model.Get(name), nil))
	}
	c.standFor(-1, false)
	value, reduces := []graph.Node{c.number("a rule's argument", e, scope)}, false
	g.Walk(value, func(n graph.Node) bool { reduces = reduces || g.Op(n) == graph.Reduce; return !reduces })
	if reduces {
		return nil
	}
	return &Signal{c.Knobs, kernel.NewFunction(g, []graph.Node{g.Episode()}, value, 1)}
}

// At is the value in an episode, and NaN where there is none.
func (s *Signal) At(episode int) float64 {
	s.function.In(0)[0] = float64(episode)
	s.function.Run(1)
	return s.function.Out(0)[0]
}
