package dsl

import "slices"

// binding lists the functions whose leading arguments may be binders.
var binding = []string{"sum", "prod", "mean", "min", "max", "logsumexp", "map", "count", "all", "any", "var", "std", "quantile"}

// levels is a set of local variables, as their rising levels.
type levels []int

func (a levels) union(b levels) levels {
	switch {
	case len(a) == 0:
		return b
	case len(b) == 0 || slices.Equal(a, b):
		return a
	}
	both := slices.Concat(a, b)
	slices.Sort(both)
	return slices.Compact(both)
}

func (a levels) upTo(level int) levels {
	end, _ := slices.BinarySearch(a, level+1)
	return a[:end]
}

// A resolver works out from the text which local variables each expression uses.
type resolver struct {
	// visible holds the level of each local variable in scope, and depth the innermost level.
	visible map[string]int
	depth   int
	// operands holds what comparisons compare, since a chain shares its middle operands.
	operands map[*Expr]levels
}

// resolve sets Level throughout an expression, which is the body of a function if it has params.
func resolve(e *Expr, params []string) {
	r := &resolver{visible: map[string]int{}, depth: ArgumentLevel, operands: map[*Expr]levels{}}
	for _, param := range params {
		r.visible[param] = ArgumentLevel
	}
	r.uses(e)
}

// uses gives the variables that e uses and does not bind itself.
func (r *resolver) uses(e *Expr) (used levels) {
	switch {
	case e.Form == Name:
		used = r.variable(e.Name)
	case e.Form == Call && slices.Contains(binding, e.Name):
		used = r.reduction(e.Args)
	case e.IsComparison():
		used = r.operand(e.Args[0]).union(r.operand(e.Args[1]))
	default:
		used = r.all(e.Args)
	}
	e.Level = 0
	if len(used) > 0 {
		e.Level = used[len(used)-1]
	}
	return used
}

func (r *resolver) variable(name string) levels {
	if level := r.visible[name]; level > 0 {
		return levels{level}
	}
	return nil
}

func (r *resolver) all(exprs []*Expr) (used levels) {
	for _, e := range exprs {
		used = used.union(r.uses(e))
	}
	return used
}

func (r *resolver) operand(e *Expr) levels {
	used, known := r.operands[e]
	if !known {
		used = r.uses(e)
		r.operands[e] = used
	}
	return used
}

// reduction resolves "j in LIST and FILTER, ..., BODY", or plain arguments.
func (r *resolver) reduction(args []*Expr) levels {
	if len(args) < 2 {
		return r.all(args)
	}
	name, list, filters := args[0].Binder()
	if name == nil {
		return r.all(args)
	}
	// A script may define its own function of this name, and then the name keeps its outer meaning.
	used := r.uses(list).union(r.variable(name.Name))
	outer := r.visible[name.Name]
	r.depth++
	r.visible[name.Name], name.Level = r.depth, r.depth
	inside := r.all(filters).union(r.reduction(args[1:]))
	r.depth--
	r.visible[name.Name] = outer
	return used.union(inside.upTo(r.depth))
}
