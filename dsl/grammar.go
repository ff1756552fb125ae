package dsl

// forms shows how each statement is written.
var forms = map[string]string{
	"param":   "param a = 3",
	"let":     "let price = 10 - sum(q)",
	"keep":    "keep before = equilibrium",
	"players": "players 3 as firm",
	"player":  "player regulator",
	"action":  "action x in [0, 1] start 0.5",
	"state":   "state stock start 1 next stock - sum(x)",
	"random":  "random shock = normal(0, 1)",
	"cost":    "cost (x[i] - 1)^2",
	"payoff":  "payoff q[i]*(10 - sum(q))",
	"require": "require sum(x[i]) <= 1 as budget",
	"shared":  "shared sum(x) <= 1 as cap",
	"welfare": "welfare 10*sum(q) - sum(q)^2/2",
	"horizon": "horizon 200",
	"rule":    "rule damped(0.5)",
	"option":  "option tolerance = 1e-9",
	"drop":    "drop price",
	"analyze": "analyze",
	"solve":   "solve at 10",
	"play":    "play",
	"print":   "print equilibrium.x, analysis.rho",
	"assert":  `assert analysis.rho < 1, "too strongly coupled"`,
	"sweep":   "sweep a in [1, 2, 3] show equilibrium.x",
	"tune":    "tune tax in [0, 10] maximize tax*sum(equilibrium.q)",
	"plot":    `plot run.distance to "distance.svg" with logy, title = "Distance"`,
	"save":    `save run to "run.csv"`,
	"for":     "for n in 1..3 { print n }",
	"include": `include "market.game"`,
	"show":    "show",
	"reset":   "reset",
	"help":    "help action",
}

// statement reads what follows a keyword.
func (p *parser) statement(s *Statement, depth int) {
	switch s.Keyword {
	case "param", "let", "keep", "option":
		p.definition(s)
	case "player":
		s.Name = p.name()
	case "drop":
		s.Name = p.name()
		if s.Name.Name == "rule" && p.accept("for") {
			s.Group = p.name()
		}
	case "players", "require", "shared":
		s.Value = p.expr("as")
		if p.accept("as") {
			s.Name = p.name()
		}
	case "action":
		p.action(s)
	case "state", "random":
		p.state(s)
	case "cost", "payoff", "welfare", "horizon", "rule":
		if t := p.peek(); t.is("=") || t.is(":") {
			panic(t.Errorf("%s takes no %s", s.Keyword, t.text).Fix("Write it like this: %s", p.form))
		}
		s.Value = p.expr("for")
		if s.Keyword == "rule" && p.accept("for") {
			s.Name = p.name()
		}
	case "solve":
		if p.accept("at") {
			s.Value = p.expr()
		}
	case "print", "assert":
		s.Values = p.exprs()
	case "sweep":
		s.Clauses = p.ranges("show")
		p.expect("show")
		s.Values = p.exprs()
	case "tune":
		s.Clauses = p.ranges("minimize", "maximize")
		s.Maximize = p.accept("maximize")
		if !s.Maximize {
			p.expect("minimize")
		}
		s.Value = p.expr()
	case "plot":
		p.plot(s)
	case "save":
		s.Value = p.expr("to")
		p.expect("to")
		s.File = p.expr()
	case "include":
		s.File = p.expr()
	case "for":
		p.loop(s, depth)
	case "help":
		p.topic(s)
	}
}

func (p *parser) definition(s *Statement) {
	s.Name = p.name()
	if s.Keyword == "let" && p.accept("(") {
		s.Params = []string{}
		for !p.accept(")") {
			if len(s.Params) > 0 {
				p.expect(",")
			}
			s.Params = append(s.Params, p.name().Name)
		}
	}
	p.expect("=")
	s.Value = p.expr()
	if len(s.Params) > 0 {
		resolve(s.Value, s.Params)
	}
}

func (p *parser) action(s *Statement) {
	s.Name = p.name()
	if p.accept("[") {
		s.Size = p.expr()
		if t := p.peek(); t.kind == comma {
			panic(t.Errorf("an action is a number or a vector, not a matrix").
				Fix("Lay its rows end to end in one vector, or declare an action for each row."))
		}
		p.expect("]")
	}
	p.expect("in")
	clauses := []string{"start", "stage", "by"}
	if p.accept("{") {
		p.skipNewlines()
		s.Values = p.exprs()
		p.skipNewlines()
		p.expect("}")
	} else {
		box := p.expr(clauses...)
		if !box.Is("..") && (box.Form != List || len(box.Args) != 2) {
			panic(box.Errorf("an action needs its two bounds in square brackets").
				Fix("Write [0, 1] for an interval, 0..10 for whole numbers, or {1, 2, 5} for listed values."))
		}
		s.Low, s.High, s.Whole = box.Args[0], box.Args[1], box.Is("..")
	}
	for {
		switch {
		case s.Start == nil && p.accept("start"):
			s.Start = p.expr(clauses...)
		case s.Stage == nil && p.accept("stage"):
			s.Stage = p.expr(clauses...)
		case s.By == nil && p.accept("by"):
			s.By = p.expr(clauses...)
			if s.Size == nil {
				panic(s.Name.Errorf("an action with owners needs its number of entries").Fix("Write %s[len(%s)].", s.Name.Name, s.By.Brief()))
			}

		default:
			return
		}
	}
}

// state reads a state or a draw.
func (p *parser) state(s *Statement) {
	s.Name = p.name()
	if p.accept("[") {
		if t := p.peek(); !t.is("i") {
			panic(t.Errorf("only i can stand here").Fix("Write %s %s[i] for one for each player. Its value sets its length.", s.Keyword, s.Name.Name))
		}
		p.at++
		p.expect("]")
		s.Each = true
	}
	if s.Keyword == "random" {
		p.expect("=")
	} else {
		p.expect("start")
		s.Start = p.expr("next")
		p.expect("next")
	}
	s.Value = p.expr()
}

func (p *parser) ranges(stops ...string) []Clause {
	var clauses []Clause
	for len(clauses) == 0 || p.accept(",") {
		name := p.name()
		p.expect("in")
		clauses = append(clauses, Clause{name, p.expr(stops...)})
	}
	return clauses
}

func (p *parser) plot(s *Statement) {
	for len(s.Values) == 0 || p.accept(",") {
		s.Values = append(s.Values, p.expr("against", "to", "with"))
		if p.accept("against") {
			x := p.expr("to", "with")
			for len(s.Against) < len(s.Values) {
				s.Against = append(s.Against, x)
			}
		}
	}
	for {
		switch {
		case s.File == nil && p.accept("to"):
			s.File = p.expr("with")
		case s.Clauses == nil && p.accept("with"):
			for len(s.Clauses) == 0 || p.accept(",") {
				setting := Clause{Name: p.name()}
				if p.accept("=") {
					setting.Value = p.expr("to")
				}
				s.Clauses = append(s.Clauses, setting)
			}
		default:
			return
		}
	}
}

func (p *parser) loop(s *Statement, depth int) {
	s.Name = p.name()
	p.expect("in")
	s.Value = p.expr("{", ":")
	brace := p.peek()
	p.expect("{")
	if depth >= MaxNesting {
		panic(brace.Errorf("loops are nested more than %d deep, the limit", MaxNesting).Fix("Use sweep, or a list of combinations."))
	}
	s.Body = p.block(depth + 1)
	if !p.accept("}") {
		panic(brace.Errorf("this { is never closed").Fix("End the loop with }.").Of(Incomplete))
	}
}

// topic reads the rest of a help line, such as "run.bounds", "(sum)" or "static regret", as one name.
func (p *parser) topic(s *Statement) {
	for ; !p.atEnd(); p.at++ {
		if t := p.peek(); t.kind != opening && t.kind != closing {
			if s.Name == nil {
				s.Name = &Expr{Span: t.Span, Form: Name}
			}
			if before := p.tokens[p.at-1]; s.Name.Name != "" && before.End < t.Start && !t.is(".") && !before.is(".") {
				s.Name.Name += " "
			}
			s.Name.Name += t.text
			s.Name.End = t.End
		}
	}
}
