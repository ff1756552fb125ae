// Package graph is the hash-consed expression graph that costs compile to: the table of
// operations, their derivatives, and the rewrites that make them cheap to run.
package graph

import (
	"encoding/binary"
	"errors"
	"maps"
	"math"
	"slices"

	"github.com/bestreply/bestreply/runtime/internal/interval"
	"github.com/bestreply/bestreply/runtime/internal/pool"
)

// Node names an expression in a Graph. Equal expressions have equal names, an operand's name is
// less than its user's, and the zero Node is no expression.
type Node int32

// Deps is the set of things that an expression depends on.
type Deps uint32

// The things an expression can depend on. Each level of binder has a bit above these.
const (
	OnPlayer  Deps = 1 << iota
	OnEpisode      // t
	OnParam        // a runtime parameter
	OnOthers       // actions, other than the deviating player's
	OnOwn          // the deviating player's actions
	OnScratch      // a solver's working variables
	onFirstBinder

	OnActions = OnOthers | OnOwn
	OnTime    = OnEpisode | OnParam
	Moving    = OnActions | OnScratch
)

// MaxNodes limits a graph.
const MaxNodes = 6_000_000

// ErrTooLarge is the failure of a graph that outgrows MaxNodes.
var ErrTooLarge = errors.New("graph too large")

type node struct {
	args [3]Node
	op   Op
	// indexes says that the expression holds a loop, or reads the profile or an array.
	indexes bool
	deps    Deps
	// user is the first node to have this one as its newest operand. Most have no other, and so
	// are found, or known to be new, without a visit to the index.
	user Node
	aux  uint64 // a constant's bits, or the number of a leaf, table, column or call
}

// Function is a function of any number of operands. One that the host supplies has only Apply.
type Function struct {
	Name    string
	Apply   func(args []float64) float64
	Enclose func(args []interval.Interval) interval.Interval
	// slopes gives the partial derivative in each operand.
	slopes func(g *Graph, args []Node) []Node
	shape  shape
}

// WithSlopes makes a function that has first derivatives, by argument, but no enclosure.
func WithSlopes(name string, value func(args []float64) float64, slope func(args []float64, k int) float64) *Function {
	partial := &Function{Name: name + " slope", Apply: func(args []float64) float64 { return slope(args[1:], int(args[0])) }}
	return &Function{Name: name, Apply: value, slopes: func(g *Graph, args []Node) []Node {
		slopes := slices.Repeat([]Node{g.Const(0)}, len(args))
		for k, arg := range args {
			if g.On(arg, Moving) {
				slopes[k] = g.Call(partial, append([]Node{g.Const(float64(k))}, args...))
			}
		}
		return slopes
	}}
}

// IsHostCall reports whether n applies a function that has no slopes.
func (g *Graph) IsHostCall(n Node) bool { return g.Op(n) == Call && g.Function(n).slopes == nil }

// A call holds the operands of a Call or an Array.
type call struct {
	function *Function
	args     []Node
}

// Graph holds expressions. Any number of goroutines may read one that no longer grows.
type Graph struct {
	// Check, if set, is called now and then while the graph is worked on, and may fail the computation.
	Check func()

	nodes           []node
	index           []Node // open addressing over the nodes that are no one's user
	indexed         int
	tables, columns []*Table
	params          int                 // numbers in all runtime parameters
	spans           []interval.Interval // of binders
	calls           []call
	callIDs         map[string]uint64
	scratch, steps  int

	// higher maps x^(p−1), made by differentiation, to x^p.
	higher map[Node]Node
}

// New makes an empty graph.
func New() *Graph {
	return &Graph{nodes: make([]node, 1, 256), index: make([]Node, 512), higher: map[Node]Node{}}
}

// Clone makes a graph with the same nodes under the same names, which can grow by itself.
func (g *Graph) Clone() *Graph {
	c := *g
	c.Check = nil
	c.nodes = append(make([]node, 0, len(g.nodes)+256), g.nodes...)
	c.index = slices.Clone(g.index)
	c.tables = slices.Clip(g.tables)
	c.calls = slices.Clip(g.calls)
	c.spans = slices.Clip(g.spans)
	c.callIDs, c.higher = maps.Clone(g.callIDs), maps.Clone(g.higher)
	return &c
}

func (n *node) hash() uint64 {
	h := (uint64(n.args[0])<<32 | uint64(n.args[1])) * 0x9e3779b97f4a7c15
	h = (h ^ h>>29 ^ (uint64(n.args[2])<<8 | uint64(n.op))) * 0xbf58476d1ce4e5b9
	h = (h ^ h>>32 ^ n.aux ^ n.aux>>40) * 0x94d049bb133111eb
	return h >> 32
}

func (n *node) same(other *node) bool {
	return n.args == other.args && n.op == other.op && n.aux == other.aux
}

func (g *Graph) slot(n *node) *Node {
	mask := uint64(len(g.index) - 1)
	for at := n.hash() & mask; ; at = (at + 1) & mask {
		if known := g.index[at]; known == 0 || g.nodes[known].same(n) {
			return &g.index[at]
		}
	}
}

func (g *Graph) growIndex() {
	old := g.index
	g.index = make([]Node, 4*len(old))
	for _, n := range old {
		if n != 0 {
			*g.slot(&g.nodes[n]) = n
		}
	}
}

func (g *Graph) intern(n node) Node {
	g.Tick()
	newest := max(n.args[0], n.args[1], n.args[2])
	slot := &g.nodes[newest].user
	indexed := newest == 0 || *slot != 0 && !g.nodes[*slot].same(&n)
	if indexed {
		slot = g.slot(&n)
	}
	if *slot != 0 {
		return *slot
	}
	n.indexes = n.indexes || n.op == Reduce || n.op == Read || n.op == Pick || g.Indexes(n.args[0]) || g.Indexes(n.args[1]) || g.Indexes(n.args[2])
	name := Node(len(g.nodes))
	*slot = name
	if len(g.nodes) == cap(g.nodes) { // append would grow by a quarter, and copy far more
		g.nodes = slices.Grow(g.nodes, min(3*len(g.nodes), 1<<20))
	}
	g.nodes = append(g.nodes, n)
	if indexed {
		g.indexed++
		if 2*g.indexed > len(g.index) {
			g.growIndex()
		}
	}
	if name > MaxNodes {
		pool.Fail(ErrTooLarge)
	}
	return name
}

// Tick counts a step of work on the graph, and now and then calls Check.
func (g *Graph) Tick() {
	if g.Check == nil { // other goroutines may be reading it
		return
	}
	g.steps++
	if g.steps&0xfff == 0 {
		g.Check()
	}
}

// Raw makes a node exactly as given, without simplifying.
func (g *Graph) Raw(op Op, aux uint64, args ...Node) Node {
	n := node{op: op, aux: aux}
	for k, arg := range args {
		n.args[k] = arg
		n.deps |= g.nodes[arg].deps
	}
	return g.intern(n)
}

// Size is the number of nodes made so far.
func (g *Graph) Size() int { return len(g.nodes) }

// Indexes reports whether n holds a loop, or reads the profile or an array.
func (g *Graph) Indexes(n Node) bool { return g.nodes[n].indexes }

// Op is the operation at the top of n.
func (g *Graph) Op(n Node) Op { return g.nodes[n].op }

// Deps is what n depends on.
func (g *Graph) Deps(n Node) Deps { return g.nodes[n].deps }

// On reports whether n depends on any of deps.
func (g *Graph) On(n Node, deps Deps) bool { return g.nodes[n].deps&deps != 0 }

// Aux is the number of a leaf or column.
func (g *Graph) Aux(n Node) int { return int(g.nodes[n].aux) }

// Args lists the operands of n. The caller must not change them.
func (g *Graph) Args(n Node) []Node {
	nd := &g.nodes[n]
	if nd.op == Call || nd.op == Array {
		return g.calls[nd.aux].args
	}
	return nd.args[:operations[nd.op].arity]
}

// Const makes a constant.
func (g *Graph) Const(value float64) Node {
	return g.intern(node{op: Const, aux: math.Float64bits(value)})
}

// Value gives the number that n is, if it is a constant.
func (g *Graph) Value(n Node) (float64, bool) {
	return math.Float64frombits(g.nodes[n].aux), g.nodes[n].op == Const
}

// Is reports whether n is the given constant.
func (g *Graph) Is(n Node, value float64) bool {
	v, ok := g.Value(n)
	return ok && v == value
}

// Player is i, the number of the player within their group.
func (g *Graph) Player() Node { return g.intern(node{op: Player, deps: OnPlayer}) }

// Episode is t.
func (g *Graph) Episode() Node { return g.intern(node{op: Episode, deps: OnEpisode}) }

// Own is one coordinate of the deviating player's action.
func (g *Graph) Own(k int) Node { return g.intern(node{op: Own, deps: OnOwn, aux: uint64(k)}) }

// Port is one of the numbers through which other players' actions reach a cost.
func (g *Graph) Port(k int) Node { return g.intern(node{op: Port, deps: OnOthers, aux: uint64(k)}) }

// Scratch makes a new working variable.
func (g *Graph) Scratch() Node { return g.Variable(OnScratch) }

// Variable makes a new leaf that changes as often as the given dependencies do.
func (g *Graph) Variable(deps Deps) Node {
	g.scratch++
	return g.intern(node{op: Variable, deps: deps, aux: uint64(g.scratch)})
}

// Read is the action in the given column of the player whose number is index.
func (g *Graph) Read(column int, index Node) Node {
	return g.intern(node{op: Read, aux: uint64(column), args: [3]Node{index}, deps: g.Deps(index) | OnOthers})
}

// Call applies a function.
func (g *Graph) Call(f *Function, args []Node) Node { return g.variadic(Call, f, args) }

func (g *Graph) variadic(op Op, f *Function, args []Node) Node {
	n, key := node{op: op}, make([]byte, 0, 4*len(args)+16)
	for _, arg := range args {
		n.deps |= g.Deps(arg)
		n.indexes = n.indexes || g.Indexes(arg)
		key = binary.LittleEndian.AppendUint32(key, uint32(arg))
	}
	if f != nil {
		key = append(key, "\x00\x00\x00\x00"+f.Name...)
	}
	id, known := g.callIDs[string(key)]
	if !known {
		if g.callIDs == nil {
			g.callIDs = map[string]uint64{}
		}
		id = uint64(len(g.calls))
		g.calls = append(g.calls, call{f, args})
		g.callIDs[string(key)] = id
	}
	n.aux = id
	return g.intern(n)
}

// Function is the function that a Call node applies.
func (g *Graph) Function(n Node) *Function { return g.calls[g.nodes[n].aux].function }
