package dsl

// Form says which kind of expression an Expr is.
type Form uint8

// The forms, with the fields that each uses.
const (
	Number      Form = iota // Value
	Text                    // Name holds the text
	Truth                   // Value is 1 or 0
	Nil                     //
	Name                    // Name
	List                    // Args are the elements
	Unary                   // Name is -, + or not; Args[0]
	Binary                  // Name is the operator; Args[0] and Args[1]
	Conditional             // Args[0] ? Args[1] : Args[2]
	Call                    // Name(Args...)
	Index                   // Args[0][Args[1:]...]
	Field                   // Args[0].Name
)

// Expr is a node of expr's syntax tree, reduced to the forms that the language allows and given
// its full extent. A chained comparison shares its middle operand between two parents.
type Expr struct {
	Span
	Form  Form
	Name  string
	Value float64
	Args  []*Expr
	// Height is the number of levels below this node.
	Height int
	// Level is that of the innermost local variable that the expression uses and does not bind
	// itself, or 0. A function's arguments have ArgumentLevel, and each binder inside one more.
	Level int
}

// ArgumentLevel is the Level of a function's arguments.
const ArgumentLevel = 1

// IsComparison reports whether e compares two sides.
func (e *Expr) IsComparison() bool {
	switch e.Name {
	case "<", "<=", ">", ">=", "==", "!=":
		return e.Form == Binary
	}
	return false
}

// Is reports whether e is the given unary or binary operator.
func (e *Expr) Is(operator string) bool {
	return (e.Form == Binary || e.Form == Unary) && e.Name == operator
}

// Names calls visit for each name and called function in e, in order, and skips field names.
func (e *Expr) Names(visit func(*Expr)) {
	seen := map[*Expr]bool{}
	var walk func(*Expr)
	walk = func(e *Expr) {
		if e == nil || seen[e] {
			return
		}
		if len(e.Args) > 0 {
			seen[e] = true
		}
		if e.Form == Name || e.Form == Call {
			visit(e)
		}
		for _, arg := range e.Args {
			walk(arg)
		}
	}
	walk(e)
}

// Binder splits "j in LIST" or "j in LIST and FILTER and ...". The name is nil if e is neither.
func (e *Expr) Binder() (name, list *Expr, filters []*Expr) {
	switch {
	case e.Is("in") && e.Args[0].Form == Name:
		return e.Args[0], e.Args[1], nil
	case e.Is("and"):
		name, list, filters = e.Args[0].Binder()
		if name != nil {
			return name, list, append(filters, e.Args[1])
		}
	}
	return nil, nil, nil
}
