package listing

import (
	"cmp"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bestreply/bestreply/dsl"
	"github.com/bestreply/bestreply/runtime/internal/host"
	"github.com/bestreply/bestreply/runtime/internal/lower"
	"github.com/bestreply/bestreply/runtime/internal/pool"
)

// An edit puts text in the place of an expression.
type edit struct {
	dsl.Span
	text string
}

// edited applies edits to the text that starts at an offset of their source.
func edited(text string, offset int, edits []edit) string {
	slices.SortStableFunc(edits, func(a, b edit) int { return a.Start - b.Start })
	var out strings.Builder
	done := 0
	for _, e := range edits {
		if start := e.Start - offset; start >= done {
			out.WriteString(text[done:start] + e.text)
			done = e.End - offset
		}
	}
	return out.String() + text[done:]
}

// walkScoped visits each part of a declaration, with the arguments and binders in force there.
func walkScoped(d *lower.Decl, visit func(e *dsl.Expr, bound []string)) {
	seen := map[*dsl.Expr]bool{}
	var walk func(e *dsl.Expr, bound []string)
	walk = func(e *dsl.Expr, bound []string) {
		if seen[e] {
			return
		}
		seen[e] = true
		visit(e, bound)
		for k, arg := range e.Args {
			name, list, filters := arg.Binder()
			if name == nil || e.Form != dsl.Call || k == len(e.Args)-1 {
				walk(arg, bound)
				continue
			}
			walk(list, bound)
			bound = append(slices.Clip(bound), name.Name)
			for _, filter := range filters {
				walk(filter, bound)
			}
		}
	}
	for _, e := range exprsOf(d) {
		if reassigned(d) {
			walk(e, nil)
		} else {
			walk(e, d.Statement.Params)
		}
	}
}

func loopValue(d *lower.Decl, e *dsl.Expr, bound []string) (lower.Value, bool) {
	if e.Form != dsl.Name || slices.Contains(bound, e.Name) {
		return nil, false
	}
	return d.Scope.Find(e.Name)
}

// loopValues lists the values of the loop variables that a declaration reads.
func loopValues(d *lower.Decl) (values lower.List) {
	walkScoped(d, func(e *dsl.Expr, bound []string) {
		if value, ok := loopValue(d, e, bound); ok {
			values = append(values, value)
		}
	})
	return values
}

// edits replaces loop variables by their values, and paths by those from the script's folder. A
// variable that must stay a name, as in x[-k], or that holds a result, is returned among loops.
func (p *printer) edits(model *lower.Model, d *lower.Decl) (edits []edit, loops []string) {
	excluded := map[*dsl.Expr]bool{}
	walkScoped(d, func(e *dsl.Expr, bound []string) {
		value, looped := loopValue(d, e, bound)
		switch {
		case looped && (excluded[e] || resultsIn(value) != nil):
			if !slices.Contains(loops, e.Name) {
				loops = append(loops, e.Name)
			}
		case looped:
			text := p.literal(value)
			if strings.HasPrefix(text, "-") {
				text = "(" + text + ")"
			}
			edits = append(edits, edit{e.Span, text})
		case e.Form == dsl.Index:
			for _, selector := range e.Args[1:] {
				if selector.Form == dsl.Unary && selector.Is("-") {
					excluded[selector.Args[0]] = true
				}
			}
		case readsFile(e) && !p.forPeople:
			if own := model.Get(e.Name); own == nil || own.Kind != lower.Function {
				edits = append(edits, p.movedPath(model, d, e.Args[0], bound)...)
			}
		}
	})
	return edits, loops
}

func (p *printer) movedPath(model *lower.Model, d *lower.Decl, file *dsl.Expr, bound []string) []edit {
	if host.Resolve(file.Span, ".") == host.Resolve(dsl.Span{}, p.dir) {
		return nil
	}
	file.Names(func(name *dsl.Expr) {
		if slices.Contains(bound, name.Name) {
			lower.Fail(file.Errorf("this path depends on %s, so it cannot be rewritten for another folder", name.Name).
				Fix("Save the game in %s, or write each path out.", cmp.Or(file.Source.Dir, "the current folder")))
		}
	})
	written := lower.Text(file, "the file's name", p.workspace.Eval(model, file, d.Scope))
	if filepath.IsAbs(written) {
		return nil
	}
	from, err := host.Physical(p.dir)
	target, base := path.Split(host.Resolve(file.Span, written))
	if err == nil {
		target, err = host.Physical(target)
	}
	if err != nil {
		pool.Fail(err)
	}
	target = filepath.Join(target, base)
	if relative, err := filepath.Rel(from, target); err == nil { // there is none between two drives
		target = relative
	}
	return []edit{{file.Span, p.literal(filepath.ToSlash(target))}}
}
