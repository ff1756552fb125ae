package dsl

import (
	"cmp"
	"slices"
	"strings"
)

// Parse reads a script. A line without a keyword becomes a statement whose Keyword is "".
// The error, if any, is an *Error.
func Parse(source *Source) (statements []*Statement, err error) {
	defer catch(&err)
	p := newParser(source)
	statements = p.block(0)
	if t := p.peek(); t.kind != endOfText {
		panic(unopened(t))
	}
	return statements, nil
}

// ParseExpr reads a source that holds one expression.
func ParseExpr(source *Source) (e *Expr, err error) {
	defer catch(&err)
	p := newParser(source)
	e = p.expr()
	p.skipNewlines()
	if t := p.peek(); t.kind != endOfText {
		panic(t.Errorf("%s is not expected here", t.Text()).Fix("Give one expression; write a list as [1, 2]."))
	}
	return e, nil
}

func catch(err *error) {
	switch failure := recover().(type) {
	case nil:
	case *Error:
		explainHabit(failure)
		*err = failure
	default:
		panic(failure)
	}
}

type parser struct {
	tokens []token
	at     int
	form   string // how the current statement is written, for remedies
}

func newParser(source *Source) *parser {
	if len(source.Text) > MaxScriptBytes {
		panic(Span{Source: source, Line: 1}.Errorf("the script is longer than %d MB, the limit", MaxScriptBytes>>20).
			Fix("Put the data in a file and read it with csv(...)."))
	}
	tokens := tokenize(source)
	if len(tokens) > maxTokens+1 {
		panic(tokens[maxTokens].Errorf("the script has more than %d words and signs, the limit", maxTokens).
			Fix("Put the data in a file and read it with csv(...)."))
	}
	return &parser{tokens: joinLines(tokens), form: "1 + 2"}
}

// joinLines drops the line ends that do not end a statement, except those inside brackets.
func joinLines(tokens []token) []token {
	kept := tokens[:0]
	for k, t := range tokens {
		if t.kind == newline && len(kept) > 0 {
			before, after := kept[len(kept)-1], tokens[k+1]
			if after.kind == newline || before.kind == operator || before.kind == comma || after.continues() && !looksLikeComment(tokens[k:]) {
				continue
			}
		}
		kept = append(kept, t)
	}
	return kept
}

// looksLikeComment reports whether a line end is followed, with no indent, by % and a word.
func looksLikeComment(from []token) bool {
	return from[1].is("%") && from[1].Start == from[0].End && (from[2].kind == word || from[2].is("%"))
}

func (t token) continues() bool { return t.kind == operator && !t.is("not") && !t.is("!") }

// Continues reports whether a line starts with an operator, and so belongs to the one above.
func Continues(line string) bool { return tokenize(&Source{Text: line})[0].continues() }

func (p *parser) peek() token {
	t := p.tokens[p.at]
	if t.kind == invalid {
		panic(t.strayError())
	}
	return t
}

func (p *parser) accept(text string) bool {
	if !p.peek().is(text) {
		return false
	}
	p.at++
	return true
}

func (p *parser) expected(what string) *Error {
	t := p.peek()
	if p.atEnd() && p.at > 0 {
		last := p.tokens[p.at-1]
		err := last.Errorf("%s is missing after %s", what, last.Text()).Fix("Write it like this: %s", p.form)
		if t.kind == endOfText && (last.kind == operator || last.kind == comma) {
			err.Kind = Incomplete
		}
		return err
	}
	return t.Errorf("expected %s here", what).Fix("Write it like this: %s", p.form)
}

func (p *parser) expect(text string) {
	if !p.accept(text) {
		panic(p.expected(`"` + text + `"`))
	}
}

func (p *parser) atEnd() bool {
	t := p.peek()
	return t.kind == newline || t.kind == endOfText || t.is("}")
}

func (p *parser) skipNewlines() {
	for p.peek().kind == newline {
		p.at++
	}
}

func (p *parser) name() *Expr {
	t := p.peek()
	if t.kind != word || slices.Contains([]string{"if", "true", "false", "nil"}, t.text) {
		panic(p.expected("a name"))
	}
	p.at++
	return &Expr{Span: t.Span, Form: Name, Name: t.text}
}

func unopened(t token) *Error {
	return t.Errorf("this %s closes nothing", t.text).Fix("Remove it, or add the bracket that it should close.")
}

var closers = map[string]string{"(": ")", "[": "]", "{": "}"}

// expr reads up to a line end, comma or closing bracket, or one of the stop words after a
// complete expression.
func (p *parser) expr(stops ...string) *Expr {
	var run, open []token
	for ; ; p.at++ {
		t := p.peek()
		if len(open) == 0 {
			complete := len(run) > 0 && run[len(run)-1].endsOperand()
			if p.atEnd() || t.kind == comma || t.kind == closing || complete && slices.ContainsFunc(stops, t.is) {
				break
			}
		}
		switch t.kind {
		case newline:
			continue
		case endOfText:
			last := open[len(open)-1]
			panic(last.Errorf("this %s is never closed", last.text).Fix("Add the missing %s.", closers[last.text]).Of(Incomplete))
		case opening:
			open = append(open, t)
			if len(open) > MaxNesting {
				panic(t.Errorf("brackets are nested more than %d deep, the limit", MaxNesting).Fix("Name the inner parts with let."))
			}
		case closing:
			if last := open[len(open)-1]; closers[last.text] != t.text {
				panic(t.Errorf("this %s does not match the %s on line %d", t.text, last.text, last.Line).Fix("Close it with %s.", closers[last.text]))
			}
			open = open[:len(open)-1]
		case word:
			p.checkNoStatementInside(open)
		}
		run = append(run, t)
	}
	if len(run) == 0 || run[len(run)-1].kind == operator && p.peek().kind == endOfText {
		panic(p.expected("an expression"))
	}
	return parseExpr(run)
}

// checkNoStatementInside blames an open bracket, not the innocent statement that it swallows.
func (p *parser) checkNoStatementInside(open []token) {
	if len(open) == 0 || p.tokens[p.at-1].kind != newline || !p.atKeyword() {
		return
	}
	if next := p.tokens[p.at+1]; p.tokens[p.at-2].endsOperand() || next.kind == word || next.kind == number {
		last := open[len(open)-1]
		panic(last.Errorf("this %s is never closed", last.text).Fix("Add the missing %s.", closers[last.text]))
	}
}

func (p *parser) exprs() []*Expr {
	all := []*Expr{p.expr()}
	for p.accept(",") {
		all = append(all, p.expr())
	}
	return all
}

// atKeyword reports whether a statement may start here. Some keywords may also be a script's own names,
// and count only before a name.
func (p *parser) atKeyword() bool {
	t := p.peek()
	return t.kind == word && forms[t.text] != "" && (!t.is("state") && !t.is("random") || p.tokens[p.at+1].kind == word)
}

func (p *parser) block(depth int) []*Statement {
	var statements []*Statement
	for p.skipNewlines(); !p.atEnd(); p.skipNewlines() {
		first := p.peek()
		s := &Statement{}
		p.form = "print 1 + 2"
		if p.atKeyword() {
			s.Keyword, p.form = first.text, forms[first.text]
			p.at++
			p.statement(s, depth)
		} else {
			p.checkBare()
			s.Values = p.exprs()
		}
		if t := p.peek(); t.kind == closing && !t.is("}") {
			panic(unopened(t))
		} else if !p.atEnd() {
			panic(t.Errorf("%s is not expected here", t.Text()).Fix("Write it like this: %s", p.form))
		}
		s.Span = first.through(p.tokens[p.at-1].Span)
		statements = append(statements, s)
	}
	return statements
}

// checkBare recognises lines that were meant as statements, though they start with no keyword.
func (p *parser) checkBare() {
	first, second := p.peek(), p.tokens[p.at+1]
	if first.is("%") {
		panic(first.Errorf("a line cannot start with %%").Fix("Comments start with #."))
	}
	if first.kind != word || first.is("if") {
		return
	}
	end := p.at
	for p.tokens[end+1].kind != newline && p.tokens[end+1].kind != endOfText {
		end++
	}
	line := strings.TrimRight(first.through(p.tokens[end].Span).Brief(), "; ")
	assigns := slices.IndexFunc(p.tokens[p.at:end+1], func(t token) bool { return t.is("=") })
	switch {
	case second.is("="):
		panic(first.Errorf("a declaration starts with a keyword").
			Fix("Write \"param %s\" for a constant, or \"let %s\" for a formula.", line, line))
	case second.is("(") && assigns > 0 && p.tokens[p.at+assigns-1].is(")"):
		panic(first.Errorf("a declaration starts with a keyword").Fix("Write \"let %s\" for a function.", line))
	case second.kind == word || second.kind == number || second.kind == quoted:
		panic(UnknownStatement(first.Span))
	}
}

var foreignStatements = map[string]string{
	"min": "cost", "minimize": "cost", "minimise": "cost", "max": "payoff", "maximize": "payoff", "maximise": "payoff",
	"utility": "payoff", "profit": "payoff", "def": "let", "function": "let", "var": "action", "variable": "action",
	"const": "param", "parameter": "param", "import": "include", "load": "include", "disp": "print", "constraint": "require",
	"subject": "require", "analyse": "analyze", "clear": "reset", "del": "drop", "doc": "help", "man": "help", "who": "show", "whos": "show", "while": "for",
}

// MeantKeyword is the keyword that a word misspells, or stands for in another language, or "".
func MeantKeyword(word string) string {
	return cmp.Or(foreignStatements[strings.ToLower(word)], Closest(word, Keywords()))
}

// UnknownStatement is the error for a first word that is no keyword.
func UnknownStatement(first Span) *Error {
	err := first.Errorf("%s is not a statement", first.Text())
	keyword := MeantKeyword(first.Text())
	if keyword == "" {
		return err.Fix("A line starts with a keyword such as param, players, action, cost or print.")
	}
	return err.Fix("Did you mean %s? Write it like this: %s", keyword, forms[keyword])
}
