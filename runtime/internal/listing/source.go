package listing

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/bestreply/bestreply/dsl"
	"github.com/bestreply/bestreply/runtime/internal/lower"
	"github.com/bestreply/bestreply/runtime/internal/study"
	"github.com/bestreply/bestreply/stdlib"
)

// Source gives a model as a script that rebuilds it when it is run from the folder dir, and that
// leaves the same group current. A kept result is preceded by the game that it came from.
func Source(w *study.Workspace, model *lower.Model, group *lower.Decl, dir string) string {
	r := &replay{
		printer:  printer{workspace: w, model: model, group: group, dir: dir, held: map[heldResult]string{}},
		meanings: map[string][]*lower.Decl{},
	}
	r.plan(model, listedNames(model))
	text := r.script()
	if len(text) > dsl.MaxScriptBytes {
		lower.Fail(dsl.Span{}.Errorf("the script would be longer than %d MB, the limit", dsl.MaxScriptBytes>>20).
			Fix("Save the long lists to .csv files, and read them with csv(...)."))
	}
	return text
}

// A heldResult is a result inside a kept value: an expression, and the model to read it in.
type heldResult struct {
	model      *lower.Model
	expression string
}

func heldResultOf(record lower.Record) heldResult {
	view := study.ViewOf(record)
	result, field, _ := strings.Cut(record.Kind(), ".")
	if index := study.IndexOf(record); index > 0 {
		result = fmt.Sprintf("equilibria[%d]", index)
	} else if view.Episode > 1 && result != "run" {
		result = fmt.Sprintf("%s_at(%d)", result, view.Episode)
	}
	return heldResult{view.Model, strings.TrimSuffix(result+"."+field, ".")}
}

func resultsIn(value lower.Value) (results []heldResult) {
	switch v := value.(type) {
	case lower.Record:
		return []heldResult{heldResultOf(v)}
	case lower.List:
		for _, item := range v {
			results = append(results, resultsIn(item)...)
		}
	}
	return results
}

// A stage is one game of the script, with the results that are kept from it.
type stage struct {
	model   *lower.Model
	names   []*lower.Decl
	results []heldResult
}

// A replay writes the games that kept results came from, oldest first, and then the present one.
type replay struct {
	printer
	stages []*stage
	// meanings holds everything that any stage calls by a name.
	meanings map[string][]*lower.Decl
}

// plan adds a model's stage after the stages that it needs.
func (r *replay) plan(model *lower.Model, names []*lower.Decl) *stage {
	for _, d := range slices.Concat(names, Structure(model)) {
		if word := dropWord(d); !slices.Contains(r.meanings[word], d) {
			r.meanings[word] = append(r.meanings[word], d)
		}
		for _, result := range append(resultsIn(d.Value), resultsIn(loopValues(d))...) {
			var from *stage
			if at := slices.IndexFunc(r.stages, func(s *stage) bool { return s.model == result.model }); at >= 0 {
				from = r.stages[at]
			} else {
				from = r.plan(result.model, withoutIdleResults(result.model))
			}
			if !slices.Contains(from.results, result) {
				from.results = append(from.results, result)
			}
		}
	}
	r.stages = append(r.stages, &stage{model: model, names: names})
	return r.stages[len(r.stages)-1]
}

// withoutIdleResults leaves out the kept results that nothing reads, or a keep in a loop would
// bring back the game of every pass.
func withoutIdleResults(model *lower.Model) []*lower.Decl {
	all, used := listedNames(model), map[string]bool{}
	for _, d := range slices.Concat(all, Structure(model)) {
		for _, e := range exprsOf(d) {
			e.Names(func(name *dsl.Expr) { used[name.Name] = true })
		}
	}
	return slices.DeleteFunc(all, func(d *lower.Decl) bool { return !used[d.Name] && resultsIn(d.Value) != nil })
}

// nameResults gives each result the name it is kept under where that is free in every stage, and
// otherwise one of the temporary names that it returns.
func (r *replay) nameResults() (temporary []string) {
	for _, d := range listedNames(r.model) {
		record, whole := d.Value.(lower.Record)
		shadows := slices.Contains(lower.ResultNames, d.Name) || slices.Contains(stdlib.Functions(), d.Name)
		if whole && len(r.meanings[d.Name]) == 1 && !shadows {
			result := heldResultOf(record)
			r.held[result] = cmp.Or(r.held[result], d.Name)
		}
	}
	serial := 0
	for _, s := range r.stages {
		for _, result := range s.results {
			for r.held[result] == "" {
				serial++
				if name := fmt.Sprint("kept_", serial); r.meanings[name] == nil {
					r.held[result] = name
					temporary = append(temporary, name)
				}
			}
		}
	}
	return temporary
}

func (r *replay) script() string {
	var paragraphs [][]string
	temporary := r.nameResults()
	for k, s := range r.stages[:len(r.stages)-1] {
		var names, keeps []string
		for _, result := range s.results {
			names = append(names, r.held[result])
			keeps = append(keeps, "keep "+r.held[result]+" = "+result.expression)
		}
		heading := "# The game behind " + strings.Join(names, ", ")
		declarations := slices.Concat(r.listing(s.model, s.names)...)
		paragraphs = append(paragraphs, slices.Concat([]string{heading}, declarations, keeps, r.drops(s, r.stages[k+1])))
	}
	paragraphs = append(paragraphs, r.listing(r.model, listedNames(r.model))...)
	return joinParagraphs(append(paragraphs, dropLines(temporary)))
}

// drops clears a stage away, but for the names that the next one declares again.
func (r *replay) drops(s, next *stage) []string {
	var words []string
	structure := s.model.Structure()
	for _, d := range structure.Shared {
		words = append(words, d.Name)
	}
	for _, g := range structure.Groups {
		for _, d := range g.Constraints {
			if slices.ContainsFunc(structure.Groups, func(g lower.Group) bool { return dropWord(g.Players) == d.Name }) {
				words = slices.Insert(words, 0, d.Name)
			}
		}
		words = append(words, dropWord(g.Players))
	}
	for _, d := range s.names {
		if d.Kind == lower.Setting && !strings.HasPrefix(d.Name, lower.GroupRuleKey("")) { // a group takes its rule along
			words = append(words, dropWord(d))
		}
	}
	var names []string // drop looks among these first, so any that hides one of the words must go
	for _, d := range s.names {
		isState := d.Kind == lower.State || d.Kind == lower.Random
		redeclared := slices.ContainsFunc(next.names, func(other *lower.Decl) bool { return other.Name == d.Name })
		stays := d.Kind == lower.Action || !isState && (r.holds(d) || redeclared)
		if d.Kind != lower.Setting && (!stays || slices.Contains(words, d.Name)) {
			names = append(names, d.Name)
		}
	}
	return dropLines(append(names, words...))
}

func dropLines(words []string) (lines []string) {
	for _, word := range words {
		lines = append(lines, "drop "+word)
	}
	return lines
}
