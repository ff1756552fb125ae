// Package listing writes a model's declarations back as text: for people to read, or as a script
// that rebuilds them.
package listing

import (
	"slices"
	"strings"

	"github.com/bestreply/bestreply/dsl"
	"github.com/bestreply/bestreply/runtime/internal/lower"
	"github.com/bestreply/bestreply/runtime/internal/study"
)

// Show lists a model's declarations for people. The current group is given by its Players.
func Show(model *lower.Model, group *lower.Decl) string {
	p := &printer{model: model, group: group, forPeople: true}
	return joinParagraphs(p.listing(model, listedNames(model)))
}

// Declaration is one declaration as Show lists it.
func Declaration(model *lower.Model, d *lower.Decl) string {
	p := &printer{model: model, forPeople: true}
	return p.declaration(model, d)
}

// A printer writes declarations as text.
type printer struct {
	// workspace evaluates paths, so a listing for people needs none.
	workspace *study.Workspace
	// model is the present one, as against those behind kept results, and group its current group.
	model *lower.Model
	group *lower.Decl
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

// holds reports whether a declaration is a result that an earlier line has kept under its name.
func (p *printer) holds(d *lower.Decl) bool {
	record, whole := d.Value.(lower.Record)
	return whole && p.held[heldResultOf(record)] == d.Name
}

// listing gives paragraphs of lines: constants and formulas, each group, then the rest.
func (p *printer) listing(model *lower.Model, names []*lower.Decl) [][]string {
	lines := func(indent string, all ...*lower.Decl) (lines []string) {
		for _, d := range all {
			if d != nil && !p.holds(d) {
				lines = append(lines, indent+p.declaration(model, d))
			}
		}
		return lines
	}
	only := func(kinds ...lower.Kind) []*lower.Decl {
		return slices.DeleteFunc(slices.Clone(names), func(d *lower.Decl) bool { return !slices.Contains(kinds, d.Kind) })
	}
	structure := model.Structure()
	paragraphs := [][]string{lines("", slices.Concat(only(lower.Param, lower.Kept), only(lower.Formula, lower.Function), structure.Common)...)}
	var reopened []string
	for k, g := range structure.Groups {
		body := slices.Concat(g.Actions, g.States, []*lower.Decl{g.Cost}, g.Constraints)
		paragraphs = append(paragraphs, append(lines("", g.Players), lines("  ", body...)...))
		if model == p.model && g.Players == p.group && g.Name != "" && k < len(structure.Groups)-1 {
			reopened = []string{p.declaration(model, g.Players) + "  # the current group"}
		}
	}
	return append(paragraphs, lines("", slices.Concat(structure.Shared, only(lower.Setting))...), reopened)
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

func (p *printer) declaration(model *lower.Model, d *lower.Decl) string {
	switch {
	case p.forPeople && resultsIn(d.Value) != nil:
		return d.Span().Text() + "  # as it was then"
	case reassigned(d) && d.Expr == nil:
		return head(d) + p.literal(d.Value)
	}
	edits, loops := p.edits(model, d)
	var text string
	if reassigned(d) {
		text = head(d) + edited(d.Expr.Source.Text, 0, edits)
	} else {
		text = edited(d.Span().Text(), d.Span().Start, edits)
		if d.Statement.Name == nil && slices.Contains([]string{"require", "shared"}, d.Statement.Keyword) {
			text += " as " + d.Name
		}
	}
	for _, name := range loops {
		value, _ := d.Scope.Find(name)
		text = "for " + name + " in [" + p.literal(value) + "] { " + text + " }"
	}
	return text
}

func (p *printer) literal(value lower.Value) string {
	if p.forPeople {
		return lower.Format(value, -1, mostItemsListed)
	}
	switch v := value.(type) {
	case lower.Record:
		return p.held[heldResultOf(v)]
	case lower.List:
		items := make([]string, len(v))
		for k, item := range v {
			items[k] = p.literal(item)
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
