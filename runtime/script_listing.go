package runtime

import (
	"cmp"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bestreply/bestreply/dsl"
	"github.com/bestreply/bestreply/runtime/internal/crew"
	"github.com/bestreply/bestreply/runtime/internal/lower"
)

// A scribe writes declarations back as text.
type scribe struct {
	*Session
	// forPeople shortens long lists, and leaves paths and kept results as they were written.
	forPeople bool
	dir       string
	// held names the results that earlier lines of the script have kept.
	held map[heldResult]string
}

// mostItemsListed is the longest list that show gives whole.
const mostItemsListed = 24

func joinParagraphs(paragraphs [][]string) string {
	var texts []string
	for _, lines := range paragraphs {
		if len(lines) > 0 {
			texts = append(texts, strings.Join(lines, "\n")+"\n")
		}
	}
	return strings.Join(texts, "\n")
}

// listedNames lists a model's names and settings, without those that no statement of theirs declares.
// A custom rule is held under two keys, and listed once.
func listedNames(model *lower.Model) []*lower.Decl {
	all := slices.DeleteFunc(model.All(), func(d *lower.Decl) bool { return d.Name == lower.StructureKey || d.Name == lower.TableKey })
	slices.SortFunc(all, func(a, b *lower.Decl) int { return cmp.Or(a.Order-b.Order, strings.Compare(a.Name, b.Name)) })
	return slices.Compact(all)
}

// holds reports whether a declaration is a result that an earlier line has kept under its name.
func (w *scribe) holds(d *lower.Decl) bool {
	record, whole := d.Value.(lower.Record)
	return whole && w.held[heldResultOf(record)] == d.Name
}

// listing gives paragraphs of lines: constants and formulas, each group, then the rest.
func (w *scribe) listing(model *lower.Model, names []*lower.Decl) [][]string {
	lines := func(indent string, all ...*lower.Decl) (lines []string) {
		for _, d := range all {
			if d != nil && !w.holds(d) {
				lines = append(lines, indent+w.declaration(model, d))
			}
		}
		return lines
	}
	only := func(kinds ...lower.Kind) []*lower.Decl {
		return slices.DeleteFunc(slices.Clone(names), func(d *lower.Decl) bool { return !slices.Contains(kinds, d.Kind) })
	}
	paragraphs := [][]string{lines("", append(only(lower.Param, lower.Kept), only(lower.Formula, lower.Function)...)...)}
	structure := model.Structure()
	var reopened []string
	for k, g := range structure.Groups {
		paragraphs = append(paragraphs, append(lines("", g.Players), lines("  ", slices.Concat(g.Actions, []*lower.Decl{g.Cost}, g.Constraints)...)...))
		if model == &w.model && g.Players == w.group && g.Name != "" && k < len(structure.Groups)-1 {
			reopened = []string{w.declaration(model, g.Players) + "  # the current group"}
		}
	}
	return append(paragraphs, lines("", slices.Concat(structure.Shared, only(lower.Setting))...), reopened)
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

// head is the text before the value of a param, a kept value, the horizon or an option.
func head(d *lower.Decl) string {
	switch {
	case d.Kind == lower.Param:
		return "param " + d.Name + " = "
	case d.Kind == lower.Kept:
		return "keep " + d.Name + " = "
	case d.Name == lower.HorizonKey:
		return "horizon "
	}
	return "option " + dropWord(d) + " = "
}

func (w *scribe) declaration(model *lower.Model, d *lower.Decl) string {
	switch {
	case w.forPeople && resultsIn(d.Value) != nil:
		return d.Span().Text() + "  # as it was then"
	case reassigned(d) && d.Expr == nil:
		return head(d) + w.literal(d.Value)
	}
	edits, loops := w.edits(model, d)
	var text string
	if reassigned(d) {
		text = head(d) + edited(d.Expr.Source.Text, 0, edits)
	} else if text = edited(d.Span().Text(), d.Span().Start, edits); d.Statement.Name == nil && slices.Contains([]string{"require", "shared"}, d.Statement.Keyword) {
		text += " as " + d.Name
	}
	for _, name := range loops {
		value, _ := d.Scope.Find(name)
		text = "for " + name + " in [" + w.literal(value) + "] { " + text + " }"
	}
	return text
}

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
func (w *scribe) edits(model *lower.Model, d *lower.Decl) (edits []edit, loops []string) {
	excluded := map[*dsl.Expr]bool{}
	walkScoped(d, func(e *dsl.Expr, bound []string) {
		value, looped := loopValue(d, e, bound)
		switch {
		case looped && (excluded[e] || resultsIn(value) != nil):
			if !slices.Contains(loops, e.Name) {
				loops = append(loops, e.Name)
			}
		case looped:
			text := w.literal(value)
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
		case e.Form == dsl.Call && (e.Name == "csv" || e.Name == "neighbors") && len(e.Args) > 0 && !w.forPeople:
			if own := model.Get(e.Name); own == nil || own.Kind != lower.Function {
				edits = append(edits, w.movedPath(model, d, e.Args[0], bound)...)
			}
		}
	})
	return edits, loops
}

func (w *scribe) movedPath(model *lower.Model, d *lower.Decl, file *dsl.Expr, bound []string) []edit {
	if path.Clean(file.Source.Dir) == path.Clean(filepath.ToSlash(w.dir)) {
		return nil
	}
	file.Names(func(name *dsl.Expr) {
		if slices.Contains(bound, name.Name) {
			lower.Fail(file.Errorf("this path depends on %s, so it cannot be rewritten for another folder", name.Name).
				Fix("Save the game in %s, or write each path out.", cmp.Or(file.Source.Dir, "the current folder")))
		}
	})
	written := lower.Text(file, "the file's name", w.workspace.Eval(model, file, d.Scope))
	if filepath.IsAbs(written) {
		return nil
	}
	from, err := filepath.Abs(w.dir)
	var target string
	if err == nil {
		target, err = filepath.Abs(resolve(file.Span, written))
	}
	if err != nil {
		crew.Fail(err)
	}
	if relative, err := filepath.Rel(from, target); err == nil { // there is none between two drives
		target = relative
	}
	return []edit{{file.Span, w.literal(filepath.ToSlash(target))}}
}

func (w *scribe) literal(value lower.Value) string {
	if w.forPeople {
		return lower.Format(value, -1, mostItemsListed)
	}
	switch v := value.(type) {
	case lower.Record:
		return w.held[heldResultOf(v)]
	case lower.List:
		items := make([]string, len(v))
		for k, item := range v {
			items[k] = w.literal(item)
		}
		return "[" + strings.Join(items, ", ") + "]"
	case string:
		for _, quotes := range [][2]string{{`"`, `"`}, {"'", "'"}, {"„", "“"}} {
			if !strings.ContainsAny(v, quotes[1]+"\r\n") {
				return quotes[0] + v + quotes[1]
			}
		}
		lower.Fail(dsl.Span{}.Errorf("the text %q cannot be written in a script", v).Fix("Text stands on one line, and lacks one kind of quote."))
	}
	return lower.Format(value, -1, 0)
}
