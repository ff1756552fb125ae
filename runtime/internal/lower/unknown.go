package lower

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/bestreply/bestreply/dsl"
	"github.com/bestreply/bestreply/stdlib"
)

// foreignNames maps what other languages call things to this one's names.
var foreignNames = map[string]string{
	"ln": "log", "length": "len", "size": "len", "numel": "len", "avg": "mean", "average": "mean", "clip": "clamp", "power": "pow",
	"arctan": "atan", "product": "prod", "maximum": "max", "minimum": "min", "fabs": "abs", "infinity": "inf", "rand": "uniform",
	"randn": "normal", "neighbours": "neighbors", "readcsv": "csv", "nash": "equilibrium", "True": "true", "False": "false",
	"stdev": "std", "stddev": "std", "sd": "std", "variance": "var", "percentile": "quantile", "inverse": "inv", "sorted": "sort",
	"append": "concat", "cat": "concat", "hstack": "concat", "concatenate": "concat", "eig": "eigenvalues", "eigvals": "eigenvalues",
	"eigen": "eigenvalues", "arctan2": "atan2", "interp1": "interp", "distinct": "unique", "read_csv": "csv", "loadtxt": "csv", "None": "nil",
	"expectation": "expect", "Phi": "normcdf", "pnorm": "normcdf", "logistic": "sigmoid", "expit": "sigmoid",
}

var foreignRemedies = map[string]string{
	"e":      "e is not predefined: write exp(1), or declare it with param e = ...",
	"E":      "Write expect(EXPR) for a mean over draws, or declare it with param E = ...",
	"N":      "Declare it with param N = ..., and write players N.",
	"np":     "Library functions need no prefix: exp(x).",
	"math":   "Library functions need no prefix: exp(x).",
	"median": "Write quantile(v, 0.5) for the median.",
	"range":  "Write a range as 1..N; it includes both ends.",
	"mod":    "Write a % b for a remainder.",
	"end":    "Write v[len(v)] for the last element, and close a loop with }.",
	"choice": "choice belongs in a draw: random coin = choice([0, 1])",
	"j":      "Give it a binder: sum(j in 1..N, ...).",
}

func unknownName(env *Env, model *Model, e *dsl.Expr, scope *Scope) *dsl.Error {
	if e.Form == dsl.Name && (isBuiltin(e.Name) || env.Functions[e.Name] != nil) {
		return e.Errorf("%s is a function", e.Name).Fix("Call it, as in %s(...); see help %[1]s.", e.Name)
	}
	known := slices.Concat(ResultNames, []string{"pi", "inf"})
	if e.Form == dsl.Call { // only a function can have been meant, and otherwise none
		known = slices.Concat(stdlib.Functions(), slices.Collect(maps.Keys(env.Functions)))
	}
	var own []string
	for _, d := range model.All() {
		if d.Kind != Setting {
			own = append(own, d.Name)
		}
	}
	for ; scope != nil; scope = scope.parent {
		own = append(own, scope.name)
	}
	err := e.Errorf("%s is not declared", e.Name)
	if slices.Contains(ObservedNames, e.Name) {
		return err.Fix("A player sees %s only in a rule, and in the next of their own state. Results have equilibrium.costs and run.costs.", e.Name)
	}
	if remedy := foreignRemedies[e.Name]; remedy != "" {
		return err.Fix("%s", remedy)
	}
	if base, index, ok := strings.Cut(e.Name, "_"); ok && slices.Contains(own, base) {
		return err.Fix("Did you mean %s[%s]?", base, index)
	}
	if base := strings.TrimRight(e.Name, "0123456789"); base != e.Name && slices.Contains(own, base) {
		return err.Fix("Did you mean %s[%s]?", base, e.Name[len(base):])
	}
	if guess := cmp.Or(foreignNames[e.Name], dsl.Closest(e.Name, own), dsl.Closest(e.Name, known)); guess != "" {
		return err.Fix("Did you mean %s?", guess)
	}
	if e.Form == dsl.Call {
		return err.Fix("Define it with let %s(z) = ...; help lists the library.", e.Name)
	}
	return err.Fix("Declare it with param %s = ... for a constant, or let %[1]s = ... for a formula.", e.Name)
}

// CheckNames reports the first name in a statement that nothing declares. It computes nothing.
func (env *Env) CheckNames(model *Model, s *dsl.Statement, scope *Scope) {
	for _, param := range s.Params {
		scope = scope.With(param, nil)
	}
	if s.Keyword == "rule" {
		return
	}
	for _, e := range s.Exprs() {
		inner := scope
		e.Names(func(name *dsl.Expr) {
			for _, arg := range name.Args {
				if binder, _, _ := arg.Binder(); binder != nil {
					inner = inner.With(binder.Name, nil)
				}
			}
			_, isConstant := predefined[name.Name]
			isWord := slices.Contains([]string{"i", "t", "T", "seed", "replies", "game", "next", "choice"}, name.Name)
			isObserved := slices.Contains(ObservedNames, name.Name) && s.IsDeclaration()
			isResult := slices.Contains(ResultNames, name.Name)
			isFunction := isBuiltin(name.Name) || env.Functions[name.Name] != nil
			isDeclared := model.Get(name.Name) != nil || inner.find(name.Name) != nil
			if !isConstant && !isWord && !isObserved && !isResult && !isFunction && !isDeclared {
				Fail(unknownName(env, model, name, inner))
			}
		})
	}
}

// Among words a remedy that lists the names to choose from, the likeliest first.
func Among(wrong, lead string, names []string) string {
	remedy := lead + " " + strings.Join(names, ", ") + "."
	if guess := dsl.Closest(wrong, names); guess != "" {
		return "Did you mean " + guess + "? " + remedy
	}
	return remedy
}

// appends reports whether a sum can only have been meant to join lists, as in Python: it has a list written
// out, and would drop its entries for want of any to add them to, or add one to a list of texts.
func appends(e *dsl.Expr, a, b Value) bool {
	for k, other := range []Value{b, a} {
		if e.Args[k].Form != dsl.List || len(e.Args[k].Args) == 0 {
			continue
		}
		if isEmptyOrTexts(other) {
			return true
		}
	}
	return false
}

func isEmptyOrTexts(v Value) bool {
	switch v := v.(type) {
	case Vector:
		return len(v) == 0
	case List:
		if len(v) == 0 {
			return true
		}
		_, isText := v[0].(string)
		return isText
	}
	return false
}

func concatRemedy(e *dsl.Expr) string {
	return "To join them, write concat(" + e.Args[0].Brief() + ", " + e.Args[1].Brief() + ")."
}
