package listing

import (
	"cmp"
	"slices"
	"strings"

	"github.com/bestreply/bestreply/dsl"
	"github.com/bestreply/bestreply/runtime/internal/host"
	"github.com/bestreply/bestreply/runtime/internal/lower"
	"github.com/bestreply/bestreply/runtime/internal/pool"
	"github.com/bestreply/bestreply/runtime/internal/study"
)

// InForce lists every declaration of a model that a statement made, in their order.
func InForce(model *lower.Model) []*lower.Decl {
	all, structure := model.All(), model.Structure()
	for _, g := range structure.Groups {
		all = append(all, g.Players, g.Cost)
		all = append(all, g.Constraints...)
	}
	all = append(all, structure.Shared...)
	all = slices.DeleteFunc(all, func(d *lower.Decl) bool {
		return d == nil || d.Statement == nil || !d.Statement.IsDeclaration()
	})
	slices.SortStableFunc(all, func(a, b *lower.Decl) int { return a.Order - b.Order })
	return slices.Compact(all)
}

// Constraints lists each group's constraints, and then the shared ones.
func Constraints(structure lower.Structure) (all []*lower.Decl) {
	for _, g := range structure.Groups {
		all = append(all, g.Constraints...)
	}
	return append(all, structure.Shared...)
}

// Structure lists a model's constraints, groups and costs.
func Structure(model *lower.Model) []*lower.Decl {
	all := Constraints(model.Structure())
	for _, g := range model.Structure().Groups {
		all = append(all, g.Players)
		if g.Cost != nil {
			all = append(all, g.Cost)
		}
	}
	return all
}

// listedNames lists a model's names and settings, without those that no statement of theirs declares.

func listedNames(model *lower.Model) []*lower.Decl {
	all := slices.DeleteFunc(model.All(), func(d *lower.Decl) bool { return d.Name == lower.StructureKey || d.Name == lower.TableKey })
	slices.SortFunc(all, func(a, b *lower.Decl) int { return cmp.Or(a.Order-b.Order, strings.Compare(a.Name, b.Name)) })
	return all
}

// reassigned reports whether a declaration's value no longer comes from its statement.
func reassigned(d *lower.Decl) bool {
	return d.Statement == nil || d.Expr != d.Statement.Value
}

func exprsOf(d *lower.Decl) []*dsl.Expr {
	switch {
	case !reassigned(d):
		return d.Statement.Exprs()
	case d.Expr != nil:
		return []*dsl.Expr{d.Expr}
	}
	return nil
}

// dropWord is the name by which drop knows a declaration.
func dropWord(d *lower.Decl) string {
	switch {
	case d.Name == lower.HorizonKey:
		return "horizon"
	case d.Name == "" && d.Statement != nil && d.Statement.Keyword == "players":
		return "players"
	}
	return strings.TrimPrefix(strings.TrimPrefix(d.Name, lower.OptionPrefix), "·")
}

// Inputs lists the scripts that made a model's declarations, and the tables that they name. A param
// is read only when it is needed, so the host may not have seen them all.
func Inputs(w *study.Workspace, model *lower.Model) (paths []string) {
	for _, d := range InForce(model) {
		if name := d.Span().Source.Name; !slices.Contains(paths, name) {
			paths = append(paths, name)
		}
		for _, e := range d.Statement.Exprs() {
			e.Names(func(call *dsl.Expr) {
				if !readsFile(call) {
					return
				}
				_ = pool.Catch(func() { // a name that has no value here names no file
					if written, ok := w.Eval(model, call.Args[0], d.Scope).(string); ok {
						paths = append(paths, host.Resolve(call.Args[0].Span, written))
					}
				})
			})
		}
	}
	return paths
}

// readsFile reports whether an expression is a call whose first argument is a path.
func readsFile(e *dsl.Expr) bool {
	return e.Form == dsl.Call && (e.Name == "csv" || e.Name == "labels" || e.Name == "neighbors") && len(e.Args) > 0
}
