package native

import (
	"math"
	"slices"

	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/interval"
	"github.com/bestreply/bestreply/runtime/internal/tape"
)

// An expander rewrites a spec's expressions as primitives.
type expander struct {
	builder
	spec        *tape.Spec
	g           *graph.Graph
	ranges      graph.Ranges
	uses        graph.Memo[int32]
	done, masks graph.Memo[ref]
	operations  int
	unsupported bool
}

// Supports reports whether generated code can compute the operation at all.
func Supports(op graph.Op) bool { return op >= graph.Add && op != graph.Mod }

func expand(spec *tape.Spec, ranges graph.Ranges, wide bool) (*builder, bool) {
	e := &expander{builder: builder{wide: wide, tick: spec.Graph.Tick}, spec: spec, g: spec.Graph, ranges: ranges}
	e.known = map[step]ref{}
	for _, root := range spec.Roots() {
		e.count(root)
	}
	e.steps = slices.Grow(e.steps, e.operations+e.operations/4+len(spec.Stores)+4*len(spec.Sums))
	for _, s := range spec.Stores {
		value := e.number(s.Value)
		if e.at(value).op == load { // it may be overwritten before this store
			value = e.op(bitOr, value, value)
		}
		e.append(step{op: store, args: [3]ref{value}, imm: uint64(s.Slot)})
	}
	if spec.Flag == 0 && spec.Sums == nil {
		return &e.builder, !e.unsupported
	}
	valid := e.with(compare, isUnequal, e.op(validLanes), e.k(0))
	for k, term := range spec.Sums {
		before := e.append(step{op: load, space: partialSums, imm: uint64(k)})
		after := e.add(e.pick(valid, e.number(term), e.k(0)), before)
		e.append(step{op: store, space: partialSums, args: [3]ref{after}, imm: uint64(k)})
	}
	if spec.Flag != 0 {
		e.append(step{op: raiseFlag, args: [3]ref{e.op(maskAnd, e.mask(spec.Flag), valid)}})
	}
	return &e.builder, !e.unsupported
}

// count finds the loads, and how often each other node is used.
func (e *expander) count(n graph.Node) {
	uses, seen := e.uses.Get(n)
	e.uses.Set(n, uses+1)
	if seen {
		return
	}
	if value, ok := e.g.Value(n); ok {
		e.done.Set(n, e.k(value))
	} else if place, ok := e.spec.Locate(n); ok {
		e.done.Set(n, e.make(step{op: load, space: place.Space, imm: uint64(place.Slot)}))
	} else {
		e.operations++
		for _, arg := range e.g.Args(n) {
			e.count(arg)
		}
	}
}

func (e *expander) either(n graph.Node) ref {
	if r, ok := e.done.Get(n); ok {
		return r
	}
	return e.done.Set(n, e.operation(n))
}

func (e *expander) number(n graph.Node) ref {
	r := e.either(n)
	if e.at(r).isMask() {
		return e.pick(r, e.k(1), e.k(0))
	}
	return r
}

func (e *expander) mask(n graph.Node) ref {
	r := e.either(n)
	if e.at(r).isMask() {
		return r
	}
	if known, ok := e.masks.Get(n); ok {
		return known
	}
	return e.masks.Set(n, e.with(compare, isUnequal, r, e.k(0)))
}

// private reports whether n is an op that only its one user needs, so that the two can fuse.
func (e *expander) private(n graph.Node, op graph.Op) bool {
	_, made := e.done.Get(n)
	uses, _ := e.uses.Get(n)
	return e.g.Op(n) == op && !made && uses == 1
}

func (e *expander) sum(op graph.Op, x, y graph.Node) ref {
	fused := func(op primitive, product, other graph.Node) ref {
		factors := e.g.Args(product)
		return e.op(op, e.number(factors[0]), e.number(factors[1]), e.number(other))
	}
	switch {
	case op == graph.Add && e.private(y, graph.Mul):
		return fused(mulAdd, y, x)
	case op == graph.Add && e.private(x, graph.Mul):
		return fused(mulAdd, x, y)
	case op == graph.Add:
		return e.add(e.number(x), e.number(y))
	case e.private(y, graph.Mul):
		return fused(subMul, y, x)
	case e.private(x, graph.Mul):
		return fused(mulSub, x, y)
	}
	return e.sub(e.number(x), e.number(y))
}

// extreme passes on a NaN in either operand, where the primitive need pass on only the second.
func (e *expander) extreme(op primitive, x, y graph.Node) ref {
	if e.ranges(x).Has(interval.Undefined) {
		x, y = y, x
	}
	first := e.number(x)
	result := e.op(op, first, e.number(y))
	if e.ranges(x).Has(interval.Undefined) {
		return e.pick(e.equal(first, first), result, first)
	}
	return result
}

func (e *expander) operation(n graph.Node) ref {
	op, args := e.g.Op(n), e.g.Args(n)
	if !Supports(op) {
		e.unsupported = true
		return e.k(0)
	}
	x, y := args[0], args[len(args)-1]
	switch op {
	case graph.Add, graph.Sub:
		return e.sum(op, x, y)
	case graph.Min:
		return e.extreme(lesser, x, y)
	case graph.Max:
		return e.extreme(greater, x, y)
	case graph.And:
		return e.op(maskAnd, e.mask(x), e.mask(y))
	case graph.Or:
		return e.op(maskOr, e.mask(x), e.mask(y))
	case graph.Not:
		return e.op(maskNot, e.mask(x))
	case graph.Select:
		return e.pick(e.mask(x), e.number(args[1]), e.number(y))
	case graph.Div:
		if e.wide && e.g.Is(x, 1) && e.private(y, graph.Sqrt) && normal(e.ranges(e.g.Args(y)[0])) {
			return e.reciprocalRoot(e.number(e.g.Args(y)[0]))
		}
	}
	a, b := e.number(x), e.number(y)
	e.sharing = op >= graph.Pow && op != graph.Sqrt
	defer func() { e.sharing = false }()
	return e.function(n, a, b)
}

func (e *expander) function(n graph.Node, x, y ref) ref {
	argument := func(k int) interval.Interval { return e.ranges(e.g.Args(n)[k]) }
	switch op := e.g.Op(n); op {
	case graph.Mul:
		return e.mul(x, y)
	case graph.Div:
		return e.div(x, y)
	case graph.Neg:
		return e.neg(x)
	case graph.Abs:
		return e.abs(x)
	case graph.Floor:
		return e.op(floor, x)
	case graph.Less:
		return e.less(x, y)
	case graph.AtMost:
		return e.with(compare, isAtMost, x, y)
	case graph.Equal:
		return e.equal(x, y)
	case graph.Sqrt, graph.Norm:
		return e.op(sqrt, x)
	case graph.Pow:
		return e.pow(x, y, argument(0), argument(1), e.ranges(n))
	case graph.Exp:
		return e.exp(x, argument(0).Magnitude() < 700)
	case graph.Expm1:
		return e.expm1(x)
	case graph.Log:
		return e.log(x, normal(argument(0)))
	case graph.Log1p:
		return e.log1p(x)
	case graph.Log2:
		exponent, rest := e.logParts(x, normal(argument(0)))
		return e.fma(rest, e.k(math.Log2E), exponent)
	case graph.Log10:
		return e.div(e.log(x, normal(argument(0))), e.k(math.Ln10))
	case graph.Sin, graph.Cos:
		e.unsupported = e.unsupported || argument(0).Magnitude() > largestAngle
		return e.sine(x, op == graph.Cos)
	case graph.Atan:
		return e.atan(x)
	case graph.Tanh:
		return e.tanh(x)
	case graph.TanhSlope:
		return e.mul(e.k(4), e.sigmoidSlope(e.add(x, x)))
	case graph.Erf:
		return e.erf(x)
	case graph.Erfc:
		return e.erfc(x)
	case graph.Sigmoid:
		return e.sigmoid(x)
	case graph.SigmoidSlope:
		return e.sigmoidSlope(x)
	case graph.LogAddExp:
		return e.logAddExp(x, y)
	case graph.XLogX:
		return e.pick(e.equal(x, e.k(0)), e.k(0), e.mul(x, e.log(x, normal(argument(0)))))
	case graph.Huber:
		return e.huber(x, y)
	case graph.UniformExcess:
		return e.uniformExcess(x, y)
	case graph.NormalExcess:
		return e.normalExcess(x, y)
	}
	e.unsupported = true
	return x
}
