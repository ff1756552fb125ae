package script

import (
	"slices"

	"github.com/bestreply/bestreply/dsl"
	"github.com/bestreply/bestreply/runtime/internal/listing"
	"github.com/bestreply/bestreply/runtime/internal/lower"
)

var resultFunctions = []string{"equilibrium_at", "optimum_at", "sensitivity", "over"}

// reaches says whether expressions need results, and whether they need a value that a check
// cannot know.
func (x *execution) reaches(exprs []*dsl.Expr) (results, unknown bool) {
	seen := map[*lower.Decl]bool{}
	var visit func(name *dsl.Expr)
	visit = func(name *dsl.Expr) {
		d := x.model.Get(name.Name)
		results = results || d == nil && (slices.Contains(lower.ResultNames, name.Name) || slices.Contains(resultFunctions, name.Name))
		unknown = unknown || slices.Contains(x.unchecked, name.Name)
		if d != nil && d.Kind == lower.Param && !seen[d] {
			seen[d] = true
			x.model.Reaches(d.Expr, visit)
		}
	}
	for _, e := range exprs {
		x.model.Reaches(e, visit)
	}
	return results, unknown
}

// check stands in for a statement that would compute, and reports whether it did.
func (x *execution) check(st *dsl.Statement, scope *lower.Scope) bool {
	if st.IsDeclaration() && st.Keyword != "keep" || st.Keyword == "include" || st.Keyword == "reset" || st.Keyword == "help" {
		return false
	}
	x.workspace.CheckNames(&x.model, st, scope)
	results, unknown := x.reaches(st.Exprs())
	if results || slices.Contains(defaultCommands, st.Keyword) {
		x.checkGame(st.Keyword == "analyze" || st.Keyword == "play")
	}
	switch {
	case (results || unknown) && st.Keyword == "keep":
		x.unchecked = append(x.unchecked, st.Name.Name)
		x.set(&lower.Decl{Kind: lower.Kept, Name: st.Name.Name, Statement: st})
	case (results || unknown) && st.Keyword == "for":
		x.commands++
	case !results && !unknown && st.Keyword == "print":
		for _, e := range st.Values {
			x.workspace.Eval(&x.model, e, scope)
		}
		return false
	default:
		return false
	}
	return true
}

// checkGame compiles the game, unless it reads a value that a check cannot know.
func (x *execution) checkGame(needsHorizon bool) {
	var exprs []*dsl.Expr
	for _, d := range listing.InForce(&x.model) {
		if d.Kind != lower.Kept && d.Kind != lower.Formula && d.Kind != lower.Function && d.Kind != lower.Param {
			exprs = append(exprs, d.Statement.Exprs()...)
		}
	}
	if _, unknown := x.reaches(exprs); !unknown {
		view := x.workspace.View(&x.model, 1)
		view.CheckPlay(x.workspace)
		if needsHorizon {
			view.NeedHorizon()
		}
	}
}

// checkAll looks at the declarations that no command has read.
func (x *execution) checkAll() {
	for _, d := range listing.InForce(&x.model) {
		if d.Kind == lower.Kept {
			continue
		}
		x.workspace.CheckNames(&x.model, d.Statement, d.Scope)
		if _, unknown := x.reaches(d.Statement.Exprs()); d.Kind == lower.Param && !unknown {
			x.workspace.Constant(&x.model, d, nil)
		}
	}
	if len(x.model.Structure().Groups) > 0 {
		x.checkGame(false)
	}
}
