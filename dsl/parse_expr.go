package dsl

import (
	"errors"
	"math"
	"sort"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/builtin"
	"github.com/expr-lang/expr/conf"
	"github.com/expr-lang/expr/file"
	exprparser "github.com/expr-lang/expr/parser"
)

// Limits on a script.
const (
	MaxScriptBytes = 16 << 20
	maxTokens      = 4_200_000 // a list of two million numbers, with room for the rest
	MaxNesting     = 200       // brackets inside brackets
	MaxChain       = 20_000    // operators applied one on top of another
)

// selectors wraps the inside of every index, since expr's grammar allows no comma there.
const selectors = "$selectors"

// plainCalls makes expr parse its own built-in names as ordinary calls.
var plainCalls = sync.OnceValue(func() *conf.Config {
	config := &conf.Config{Functions: conf.FunctionsTable{}}
	for _, name := range builtin.Names {
		config.Functions[name] = nil
	}
	return config
})

// exprWords are names here but keywords to expr, so they travel under a prefix.
var exprWords = map[string]bool{"let": true, "matches": true, "contains": true, "startsWith": true, "endsWith": true}

// A translation hands a run of tokens to expr's parser and maps its tree back onto them.
type translation struct {
	tokens  []token
	partner []int // the other half of each bracket
	offsets []int // where each token starts in the text that expr sees, in runes
	done    map[ast.Node]extent
}

// An extent is a converted expression with its first and last token.
type extent struct {
	*Expr
	first, last int
}

func parseExpr(tokens []token) *Expr {
	tr := &translation{tokens: tokens, partner: make([]int, len(tokens)), done: map[ast.Node]extent{}}
	tree, err := exprparser.ParseWithConfig(tr.spell(), plainCalls())
	if err != nil {
		panic(tr.explain(err))
	}
	e := tr.convert(tree.Node, 0).Expr
	resolve(e, nil)
	return e
}

func (tr *translation) opensIndex(k int) bool {
	return tr.tokens[k].is("[") && k > 0 && tr.tokens[k-1].endsOperand()
}

// spell writes the tokens in expr's grammar, refusing what expr would read in a surprising way.
func (tr *translation) spell() string {
	var text strings.Builder
	var open []int
	offset, conditionals := 0, 0
	for k, t := range tr.tokens {
		spelling := t.text
		inList := len(open) > 0 && tr.tokens[open[len(open)-1]].is("[") && !tr.opensIndex(open[len(open)-1])
		tr.checkNeighbours(k, inList)
		switch {
		case t.kind == number:
			spelling = spellNumber(t)
		case t.kind == quoted:
			spelling = strconv.Quote(t.text)
		case t.kind == word && exprWords[t.text]:
			spelling = "$" + t.text
		case t.is("if"):
			conditionals++
			if conditionals > MaxChain {
				panic(chainError(t.Span))
			}
		case t.kind == opening:
			open = append(open, k)
			if tr.opensIndex(k) {
				spelling = "[" + selectors + "("
			}
		case t.kind == closing:
			start := open[len(open)-1]
			open, tr.partner[k], tr.partner[start] = open[:len(open)-1], start, k
			if tr.opensIndex(start) {
				spelling = ")]"
			}
		}
		tr.offsets = append(tr.offsets, offset)
		offset += utf8.RuneCountInString(spelling) + 1
		text.WriteString(spelling)
		text.WriteByte(' ')
	}
	return text.String()
}

func spellNumber(t token) string {
	value, err := strconv.ParseFloat(strings.ReplaceAll(t.text, "_", ""), 64)
	if err != nil || math.IsInf(value, 0) {
		panic(t.Errorf("%s is too large for a number", t.Brief()).Fix("Numbers reach 1.8e308; write inf for infinity."))
	}
	return strconv.FormatFloat(value, 'e', -1, 64)
}

func (tr *translation) checkNeighbours(k int, inList bool) {
	t := tr.tokens[k]
	if t.is("=") {
		panic(t.Errorf("= cannot stand inside an expression").Fix("Write == to compare. Arguments go by position, without names."))
	}
	if k == 0 || !tr.tokens[k-1].endsOperand() {
		return
	}
	before := tr.tokens[k-1]
	starts := t.kind == word || t.kind == number || t.kind == quoted || t.is("(") && before.kind != word
	switch {
	case inList && (starts || t.is("[") && before.End < t.Start):
		panic(t.Errorf("a comma is missing before %s", t.Text()).Fix("Write a list as [1, 2, 3], and a product with *."))
	case starts:
		panic(t.Errorf("an operator is missing between %s and %s", before.Text(), t.Text()).
			Fix("Products need a *, as in 2*x, and functions need brackets, as in sqrt(x)."))
	case inList && (t.is("-") || t.is("+")) && before.End < t.Start && k+1 < len(tr.tokens) && tr.tokens[k+1].Start == t.End:
		a, b := before.Text(), tr.tokens[k+1].Text()
		panic(t.Errorf("this could be two elements or one").
			Fix("Write [%s, %s%s] for two elements, or [%s %s %s] for one.", a, t.text, b, a, t.text, b))
	}
}

func (tr *translation) tokenAt(offset int) int {
	return max(sort.SearchInts(tr.offsets, offset+1)-1, 0)
}

func (tr *translation) explain(err error) *Error {
	var located *file.Error
	if !errors.As(err, &located) {
		return tr.tokens[0].Errorf("%v", err)
	}
	k := tr.tokenAt(located.From)
	t := tr.tokens[k]
	unfinished := strings.Contains(located.Message, "EOF")
	switch {
	case strings.Contains(located.Message, "nest") || strings.Contains(located.Message, "depth"):
		return t.Errorf("operations are nested more than 10000 deep, the limit").Fix("Name the inner parts with let.")
	case unfinished && !t.endsOperand():
		return t.Errorf("the expression stops short after %s", t.Text()).Fix("Finish it, or remove the %s.", t.Text())
	case unfinished:
		return t.Errorf("the expression stops short").Fix("A choice needs both outcomes: c ? a : b, or if c { a } else { b }.")
	case t.is(":"):
		return t.Errorf("a colon belongs only in c ? a : b").Fix("Write a range as 1..N, and a part of a list as v[2..4].")
	case t.is("if"):
		return t.Errorf("this if needs brackets around it").Fix("Write (if c { a } else { b }), or (c ? a : b).")
	}
	return t.Errorf("%s is not expected here", t.Text()).Fix("Look for a missing operand, operator or comma just before it.")
}

func chainError(at Span) *Error {
	return at.Errorf("the expression is a chain of more than %d operations, the limit", MaxChain).
		Fix("Put the numbers in a list and write sum(...).")
}

func (tr *translation) convert(node ast.Node, depth int) extent {
	if known, ok := tr.done[node]; ok {
		return known
	}
	at := tr.tokenAt(node.Location().From)
	if depth > MaxChain {
		panic(chainError(tr.tokens[at].Span))
	}
	out := extent{&Expr{}, at, at}
	children := tr.describe(node, &out)
	for k, child := range children {
		part := tr.convert(child, depth+1)
		out.Height = max(out.Height, part.Height+1)
		if k == 0 && out.Form == Conditional { // expr gives a conditional no usable place
			out.first, out.last = part.first, part.last
		}
		first, last := tr.withBrackets(part)
		out.first, out.last = min(out.first, first), max(out.last, last)
		out.Args = append(out.Args, part.Expr)
	}
	if out.Form == Conditional && out.first > 0 && tr.tokens[out.first-1].is("if") {
		out.first--
	}
	out.Span = tr.tokens[out.first].through(tr.tokens[out.last].Span)
	if len(children) > 0 {
		tr.done[node] = out
	}
	return out
}

// withBrackets widens an extent over the parentheses or braces that enclose just it.
func (tr *translation) withBrackets(e extent) (first, last int) {
	first, last = e.first, e.last
	for first > 0 && tr.tokens[first-1].kind == opening && !tr.tokens[first-1].is("[") && tr.partner[first-1] == last+1 {
		first, last = first-1, last+1
	}
	return first, last
}

var operatorNames = map[string]string{"**": "^", "&&": "and", "||": "or", "!": "not"}

func operatorName(spelling string) string {
	if name, ok := operatorNames[spelling]; ok {
		return name
	}
	return spelling
}

// describe fills in the form of one node and returns its children.
func (tr *translation) describe(node ast.Node, out *extent) []ast.Node {
	here := tr.tokens[out.first]
	switch n := node.(type) {
	case *ast.FloatNode:
		out.Form, out.Value = Number, n.Value
	case *ast.StringNode:
		out.Form, out.Name = Text, n.Value
	case *ast.BoolNode:
		out.Form = Truth
		if n.Value {
			out.Value = 1
		}
	case *ast.NilNode:
		out.Form = Nil
	case *ast.IdentifierNode:
		out.Form, out.Name = Name, here.text
	case *ast.ArrayNode:
		out.Form, out.last = List, tr.partner[out.first]
		return n.Nodes
	case *ast.UnaryNode:
		out.Form, out.Name = Unary, operatorName(n.Operator)
		return []ast.Node{n.Node}
	case *ast.BinaryNode:
		out.Form, out.Name = Binary, operatorName(n.Operator)
		return []ast.Node{n.Left, n.Right}
	case *ast.ConditionalNode:
		if n.Cond == n.Exp1 {
			panic(here.Errorf("?: needs a value between its signs").Fix("Write c ? a : b."))
		}
		out.Form = Conditional
		return []ast.Node{n.Cond, n.Exp1, n.Exp2}
	case *ast.CallNode:
		if _, plain := n.Callee.(*ast.IdentifierNode); !plain || here.kind != word {
			panic(here.Errorf("only a plain name can be called").Fix("Write f(x), not x.f(). Library functions need no prefix: exp(x)."))
		}
		out.Form, out.Name, out.last = Call, here.text, tr.partner[out.first+1]
		return n.Arguments
	case *ast.MemberNode:
		if index, ok := n.Property.(*ast.CallNode); ok {
			if len(index.Arguments) == 0 {
				panic(here.Errorf("the index is empty").Fix("Write x[i], or x alone for the whole list."))
			}
			out.Form, out.last = Index, tr.partner[out.first]
			return append([]ast.Node{n.Node}, index.Arguments...)
		}
		out.Form, out.Name = Field, here.text
		return []ast.Node{n.Node}
	default:
		panic(here.Errorf("%s is not expected here", here.Text()).Fix("Write a list as [1, 2], and group with ( )."))
	}
	return nil
}
