package lower

import (
	"github.com/bestreply/bestreply/dsl"
	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/kernel"
)

// Signal is one number that depends on t and on runtime parameters, compiled so that reading it
// allocates nothing.
type Signal struct {
	inputs   graph.Inputs
	function *kernel.Function
}

// Signal lowers an expression that all players share, with runtime parameters as in Compile.
func (env *Env) Signal(model *Model, e *dsl.Expr, scope *Scope, ranges map[string]Range, reads Reads) *Signal {
	g, s := graph.New(), &Signal{inputs: graph.Inputs{Check: env.Pool.Check}}
	l := env.newLowering(model, nil, g, reads)
	_, s.inputs.Params = l.symbolic.addParams(ranges)
	l.standFor(-1, false)
	value := l.number("a rule's argument", e, scope)
	s.function = kernel.Compile(g, []graph.Node{g.Episode()}, []graph.Node{value}, 1).Bind(&s.inputs)
	return s
}

// At is the value in an episode, and NaN where there is none.
func (s *Signal) At(episode int, params []float64) float64 {
	copy(s.inputs.Params, params)
	s.function.In(0)[0] = float64(episode)
	s.function.Run(1)
	return s.function.Out(0)[0]
}
