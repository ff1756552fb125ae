package tape

import (
	"fmt"
	"slices"

	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/interval"
)

// Some instructions are not operations of the graph.
const (
	move      = graph.Variable
	broadcast = graph.Const
	// These fuse a product with its one use, which saves a pass over the lanes.
	mulAdd graph.Op = iota + 200
	mulSub
	subMul
	mulMul
)

type operand struct {
	space  Space
	offset int32
}

type instruction struct {
	op      graph.Op
	to      operand
	a, b, c operand
	extra   int32 // which table or call
}

type hostCall struct {
	function *graph.Function
	args     []operand
}

// Program is a compiled Spec. It is safe for concurrent use.
type Program struct {
	code      []instruction
	width     int // of a row of registers or constants
	registers int
	constants []float64
	points    []interval.Interval // the same, at stride 1

	tables []*graph.Table
	calls  []hostCall
	flag   *operand
}

// Len is the number of instructions.
func (p *Program) Len() int { return len(p.code) }

type compiler struct {
	*Spec
	program *Program
	values  graph.Memo[*value]
	order   []graph.Node
	free    []operand
}

type value struct {
	at       operand
	uses     int
	computed bool
	// absorbed marks a product that is part of another instruction, and fused and operands that one.
	absorbed bool
	fused    graph.Op
	operands []graph.Node
	store    int // one more than the frame slot to compute straight into, or 0
}

// Compile makes the register program for a spec.
func Compile(spec *Spec) *Program {
	c := &compiler{Spec: spec, program: &Program{width: min(spec.Stride, mostWidth)}}
	read := map[int]bool{}
	for _, root := range spec.Roots() {
		c.visit(root, read)
	}
	var late []Store
	for _, store := range spec.Stores {
		v, _ := c.values.Get(store.Value)
		if v.computed && v.store == 0 && !read[store.Slot] {
			v.store = store.Slot + 1
		} else {
			late = append(late, store)
		}
	}
	for _, n := range slices.Backward(c.order) {
		c.fuse(n)
	}
	for _, n := range c.order {
		c.emit(n)
	}
	c.finish(late)
	return c.program
}

func (c *compiler) row(space Space, slot int) operand { return operand{space, int32(slot * c.Stride)} }

func (c *compiler) visit(n graph.Node, read map[int]bool) {
	if v, ok := c.values.Get(n); ok {
		v.uses++
		return
	}
	c.Graph.Tick()
	v := c.values.Set(n, &value{uses: 1})
	if number, ok := c.Graph.Value(n); ok {
		v.at = operand{constants, int32(len(c.program.constants))}
		for range c.program.width {
			c.program.constants = append(c.program.constants, number)
		}
		if c.Stride == 1 {
			c.program.points = append(c.program.points, interval.Point(number))
		}
		return
	}
	place, found := c.Locate(n)
	switch {
	case found && place.Space == Uniform:
		v.at, v.computed = operand{Uniform, int32(place.Slot)}, true
	case found:
		v.at = c.row(place.Space, place.Slot)
		if place.Space == Frame {
			read[place.Slot] = true
		}
		return
	case c.Graph.Op(n) < graph.Lookup || c.Graph.Op(n) == graph.Pick:
		panic(fmt.Sprintf("tape: leaf %d of kind %d has no place", n, c.Graph.Op(n)))
	default:
		v.computed = true
		for _, arg := range c.Graph.Args(n) {
			c.visit(arg, read)
		}
	}
	c.order = append(c.order, n)
}

func (c *compiler) register() operand {
	if last := len(c.free) - 1; last >= 0 {
		r := c.free[last]
		c.free = c.free[:last]
		return r
	}
	c.program.registers++
	return operand{registers, int32((c.program.registers - 1) * c.program.width)}
}

// fuse lets a sum or product absorb an operand that is a product with no other use.
func (c *compiler) fuse(n graph.Node) {
	v, _ := c.values.Get(n)
	op := c.Graph.Op(n)
	if c.Stride == 1 || v.absorbed || v.at.space == Uniform || op != graph.Add && op != graph.Sub && op != graph.Mul {
		return
	}
	for k, arg := range c.Graph.Args(n) {
		if product, _ := c.values.Get(arg); c.Graph.Op(arg) == graph.Mul && product.computed && product.uses == 1 && product.at.space != Uniform {
			product.absorbed, v.operands = true, append(slices.Clone(c.Graph.Args(arg)), c.Graph.Args(n)[1-k])
			v.fused = [...]graph.Op{mulAdd, mulSub + graph.Op(k), mulMul}[op-graph.Add]
			return
		}
	}
}

func (c *compiler) emit(n graph.Node) {
	c.Graph.Tick()
	v, _ := c.values.Get(n)
	op, operands := c.Graph.Op(n), c.Graph.Args(n)
	if v.absorbed {
		return
	} else if v.operands != nil {
		op, operands = v.fused, v.operands
	}
	in := instruction{op: broadcast, a: v.at}
	if v.at.space != Uniform {
		var few [3]operand
		args := few[:0]
		for _, arg := range operands {
			used, _ := c.values.Get(arg)
			args = append(args, used.at)
			used.uses--
			if used.uses == 0 && used.at.space == registers {
				c.free = append(c.free, used.at)
			}
		}
		if len(args) == 1 {
			few[1] = few[0]
		}
		in = instruction{op: op, a: few[0], b: few[1], c: few[2]}
		switch p := c.program; in.op {
		case graph.Lookup:
			in.extra, p.tables = int32(len(p.tables)), append(p.tables, c.Graph.Table(n))
		case graph.Call:
			in.extra = int32(len(p.calls))
			p.calls = append(p.calls, hostCall{c.Graph.Function(n), slices.Clone(args)})
		}
	}
	if v.store != 0 {
		v.at = c.row(Frame, v.store-1)
	} else {
		v.at = c.register()
	}
	in.to = v.at
	c.program.code = append(c.program.code, in)
}

// finish makes the stores that could not be made in place, first saving any value that one of
// them would overwrite.
func (c *compiler) finish(late []Store) {
	overwritten := map[operand]bool{}
	for _, store := range late {
		overwritten[c.row(Frame, store.Slot)] = true
	}
	safe := func(n graph.Node) operand {
		v, _ := c.values.Get(n)
		if overwritten[v.at] {
			saved := c.register()
			c.program.code = append(c.program.code, instruction{op: move, to: saved, a: v.at, b: v.at})
			v.at = saved
		}
		return v.at
	}
	moves := make([]instruction, len(late))
	for k, store := range late {
		from := safe(store.Value)
		moves[k] = instruction{op: move, to: c.row(Frame, store.Slot), a: from, b: from}
	}
	if c.Flag != 0 {
		flag := safe(c.Flag)
		c.program.flag = &flag
	}
	c.program.code = append(c.program.code, moves...)
}
