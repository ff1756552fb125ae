package game

import (
	"sync"

	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/kernel"
	"github.com/bestreply/bestreply/runtime/internal/pool"
)

// Compiler derives expressions and code from a Program, on a graph of its own. It serves one
// goroutine at a time.
type Compiler struct {
	*Program
	Graph   *graph.Graph
	Cohorts []*Formulas
	// Inputs is what its functions read for runtime parameters.
	Inputs *graph.Inputs
	leader *pool.Pool
}

func (p *Program) newCompiler(g *graph.Graph, leader *pool.Pool) *Compiler {
	g.Check = leader.Check
	c := &Compiler{Program: p, Graph: g, Inputs: &graph.Inputs{Params: p.params, Check: leader.Check}, leader: leader}
	for _, cohort := range p.cohorts {
		c.Cohorts = append(c.Cohorts, c.formulasOf(cohort))
	}
	return c
}

// Fork gives a compiler of the same program for another goroutine.
func (e *Evaluator) Fork() *Compiler { return e.newCompiler(e.graph.Clone(), e.Pool) }

// Check fails the computation if its context has ended.
func (c *Compiler) Check() { c.Graph.Check() }

// Function compiles expressions for the tape, for use on the compiler's goroutine.
func (c *Compiler) Function(inputs, outputs []graph.Node, stride int) *kernel.Function {
	return kernel.Compile(c.Graph, inputs, outputs, stride).Bind(c.Inputs)
}

// Differentiator returns the game's way of differentiating in the given variables. The step
// matters only to numerical gradients.
func (c *Compiler) Differentiator(variables []graph.Bounded, step float64) func(graph.Node) graph.Gradient {
	return c.Graph.Differentiator(variables, c.Numeric, step)
}

type cell struct {
	sync.Mutex
	value any
}

// Compiled gives the code that build makes, which all evaluators of a program share. Each key is
// built once, from the program alone, so it does not matter who asks first.
func Compiled[T any](e *Evaluator, key string, build func(*Compiler) *T) *T {
	found, _ := e.compiled.LoadOrStore(key, new(cell))
	c, _ := found.(*cell)
	c.Lock()
	defer c.Unlock()
	if c.value == nil {
		c.value = build(e.Fork())
	}
	code, _ := c.value.(*T)
	return code
}
