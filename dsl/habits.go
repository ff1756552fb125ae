package dsl

import (
	"cmp"
	"regexp"
	"strings"
	"sync"
)

// A habit is a way of writing that MATLAB or Python has and this language lacks. Its message, if
// any, and its remedy may use the pattern's groups.
type habit struct {
	pattern         *regexp.Regexp
	message, remedy string
	// hangs marks a line that would otherwise wait for more.
	hangs bool
}

// habits are tried in order, and only on a line that has failed to parse.
var habits = sync.OnceValue(func() []habit {
	pattern := func(text string) *regexp.Regexp {
		return regexp.MustCompile(strings.ReplaceAll(text, "NAME", `[\pL_][\pL\pN_]*`))
	}
	const function, choice = "Write let $1($2) = $3", "A choice is an expression: c ? a : b, or if c { a } else { b }."
	return []habit{
		{pattern(`^\? ?([\pL_.]+)$|^([\pL_.]+)\?$`), "? does not ask for help", "Write help $1$2", true},
		{pattern(`^(?:if|elif|else)\b[^?]*:$`), "there is no if statement", choice, true},
		{pattern(`^if\b.*\{ ?(?:print|param|let|keep|solve|play)\b`), "there is no if statement", choice, false},
		{pattern(`^%|% ?\pL+ \pL`), "% does not start a comment", "Comments start with #.", false},
		{pattern(`^(?:import (?:numpy|math|scipy|matplotlib|pandas)|from [\w.]+ import)\b`), "there is nothing to import", "The library is always there, without a prefix: exp(x). help lists it.", false},
		{pattern(`^(?:let |param )?(NAME) ?= ?lambda ([^:]*): ?(.*)`), "a function is declared with let", function, false},
		{pattern(`^(?:let |param )?(NAME) ?= ?@\(([^)]*)\) ?([^;]*)`), "a function is declared with let", function, false},
		{pattern(`^(?:def|function)\b.*?(NAME) ?\(([^)]*)\)`), "a function is declared with let", "Write it as one formula: let $1($2) = ...", false},
		{pattern(`^for (?:i|t) (?:in range\(|=)|^for (?:i|t) in [^{]*:$`), "", "Write for k in 1..3 { print k }\nA range includes both ends, and the names i and t are reserved.", false},
		{pattern(`^for (NAME) ?(?:in range\(|=)`), "", "Write for $1 in 1..3 { print $1 }\nA range includes both ends.", false},
		{pattern(`\b(sum|min|max|all|any)\((.+) for (NAME) in ([^()]+)\)`), "the binder comes first", "Write $1($3 in $4, $2)", false},
		{pattern(`\[([^\[]+) for (NAME) in ([^\]]+)\]`), "a list is built with map", "Write map($2 in $3, $1)", false},
		{pattern(`[\pL\pN)\]] if [^{]+ else [^{]`), "", choice, false},
		{pattern(`^(analyze|solve|play|show|reset) ?\(\);?$`), "$1 is a statement, and takes no brackets", "Write $1", false},
		{pattern(`^(print|plot|assert) ?\(((?:[^()]|\([^()]*\))+,(?:[^()]|\([^()]*\))+)\);?$`), "$1 is a statement, and takes no brackets", "Write $1 $2", false},
		{pattern(`^(action .* in) ?\(([^()]*,[^()]*)\)(.*)`), "an action needs its two bounds in square brackets", "Write $1 [$2]$3", false},
		{pattern(`^(NAME) ?([-+*/])= ?([^;]+)`), "there is no $2=", "Write keep $1 = $1 $2 ($3)", false},
		{pattern(`^(NAME)(?:\[[^=]*\]|\(\d[^=]*\)) ?=[^=]`), "an element cannot be set by itself", "Declare the whole list: param $1 = [1, 2, 3], or param $1 = map(j in 1..3, j^2)", false},
		{pattern(`^NAME(?:, ?NAME)+ ?=[^=]`), "a declaration starts with a keyword, and declares one name", "Write a line for each: param a = 1", false},
		{pattern(`^(players|horizon) ?= ?([^;]+)`), "$1 takes no =", "Write $1 $2", false},
		{pattern(`\[ ?: ?[\],]|, ?: ?\]`), "a colon belongs only in c ? a : b", "Write v for a whole list, A[r] for a row, and A[1..len(A), c] for a column.", false},
	}
})

// longestHabit keeps lines of data out of remedies.
const longestHabit = 500

// explainHabit rewords a syntax error whose line is written as in another language.
func explainHabit(err *Error) {
	before, rest := err.Span.around()
	if len(before)+len(rest) > longestHabit {
		return
	}
	line := OneLine(before + rest)
	for _, h := range habits() {
		if match := h.pattern.FindStringSubmatchIndex(line); match != nil && (h.hangs || err.Kind != Incomplete) {
			expand := func(template string) string { return string(h.pattern.ExpandString(nil, template, line, match)) }
			err.Kind, err.Message, err.Remedy = Mistake, cmp.Or(expand(h.message), err.Message), expand(h.remedy)
			return
		}
	}
	if err.Span.Text() == ";" && OneLine(rest) == ";" {
		err.Remedy = "Leave it out: a statement ends with its line, and a declaration prints nothing."
	}
}
