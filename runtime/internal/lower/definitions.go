package lower

import (
	"slices"
	"strings"

	"github.com/bestreply/bestreply/dsl"
)

// A definition is a name being evaluated, inside those that used it. A list made on demand keeps
// the chain under which it was written, so f(f(v)) is no circle, whenever its elements are read.
type definition struct {
	decl  *Decl
	outer *definition
	depth int
}

// chain lists the declarations, outermost first.
func (d *definition) chain() (decls []*Decl) {
	for ; d != nil; d = d.outer {
		decls = append(decls, d.decl)
	}
	slices.Reverse(decls)
	return decls
}

// enter guards against a definition that reaches itself. Call the result to leave.
func (env *Env) enter(d *Decl) (leave func()) {
	inner := &definition{decl: d, outer: env.active, depth: 1}
	for link := env.active; link != nil; link = link.outer {
		if link.decl == d {
			Fail(circle(inner.chain()[link.depth-1:]))
		}
		inner.depth++
	}
	if inner.depth > MaxCallDepth {
		Fail(d.Span().Errorf("definitions are nested more than %d deep, the limit", MaxCallDepth).Fix("Use a list and a binder in place of a long chain of names."))
	}
	return env.resume(inner, d.Span(), d.Expr.Height)
}

// reenter is enter for a function that may call itself. It stands in the chain once.
func (env *Env) reenter(d *Decl) (leave func()) {
	for link := env.active; link != nil; link = link.outer {
		if link.decl == d {
			return env.resume(env.active, d.Span(), d.Expr.Height)
		}
	}
	return env.enter(d)
}

// resume goes on under a chain of definitions, with so many more operations on the stack.
func (env *Env) resume(chain *definition, at dsl.Span, height int) (leave func()) {
	if env.height+height > maxHeight {
		Fail(at.Errorf("definitions make a chain of more than %d operations, the limit", maxHeight).
			Fix("Put the numbers in a list and write sum(...). If a function calls itself, check that it ends."))
	}
	outer := env.active
	env.active = chain
	env.height += height
	return func() {
		env.active = outer
		env.height -= height
	}
}

func circle(links []*Decl) *dsl.Error {
	var names []string
	for _, link := range links {
		names = append(names, strings.TrimPrefix(link.Name, OptionPrefix))
	}
	return links[0].Span().Errorf("%s is defined in terms of itself: %s", names[0], strings.Join(names, " → ")).
		Fix("Give one of them a new name. To build on the present value, write keep %s = ...", names[0])
}
