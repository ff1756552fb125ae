package game_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

// A generator writes whole random scripts. Lists have one of four lengths, by name: N and M count
// the players of two groups, D the entries of a vector action, and K is the length of plain data.
// All formulas are finite and of moderate size throughout the box.
type generator struct {
	*rand.Rand
	sizes map[string]int
	lines []string
	named map[string]bool
	// formulas and functions hold what has been declared with let. Formulas may use i of the first group.
	formulas, functions []string
}

// A context says what an expression may use.
type context struct {
	depth int
	// group is the length name of the group whose i it may use, or "".
	group   string
	binders []binder
	// terms is about how often the expression is evaluated, through the lists around it.
	terms int
}

// A binder is a local variable: an index into lists of the given length or, for "", a number.
type binder struct{ name, length string }

var (
	lengths = []string{"N", "M", "D", "K"}
	// Sizes lie on both sides of every threshold; the small ones do so once those are lowered.
	smallSizes = []int{1, 2, 2, 3, 3, 4, 5, 7, 8, 9}
	largeSizes = []int{16, 17, 31, 32, 33, 63, 64, 65, 66, 129, 256, 257, 300}
)

func (g *generator) pick(choices ...string) string { return choices[g.IntN(len(choices))] }

func (g *generator) say(format string, args ...any) {
	g.lines = append(g.lines, fmt.Sprintf(format, args...))
}

func randomScript(random *rand.Rand, large bool) string {
	g := &generator{Rand: random, sizes: map[string]int{}, named: map[string]bool{}}
	for _, length := range lengths {
		g.sizes[length] = smallSizes[g.IntN(len(smallSizes))]
	}
	for k := 0; large && k < 2; k++ {
		g.sizes[g.pick(lengths...)] = largeSizes[g.IntN(len(largeSizes))]
	}
	g.sizes["N"] = max(g.sizes["N"], 2)
	if g.sizes["N"]*g.sizes["D"] > 1500 {
		g.sizes[g.pick("N", "D")] = 3
	}
	g.sizes["D"], g.sizes["K"], g.sizes["M"] = max(g.sizes["D"], 2), max(g.sizes["K"], 2), max(g.sizes["M"], 2)
	for _, length := range lengths {
		g.say("param %s = %d", length, g.sizes[length])
	}
	g.say("horizon 5\nparam scale = 0.7")
	g.definitions()
	g.group("N", "firm", "action x in [-1, 1 + i/N]\naction v[D] in [-1, 1]")
	g.group("M", "buyer", "action y in [-1, 1]")
	g.group("", "solo", "action z in [-1, 1]")
	if g.IntN(3) == 0 {
		g.say("shared %s <= 1", g.side(context{depth: 2, terms: 1}))
	}
	return strings.Join(g.lines, "\n")
}

func (g *generator) definitions() {
	for k := range g.IntN(3) {
		body := g.number(context{depth: 2, terms: 30, binders: []binder{{"a", ""}}})
		g.say("let f%d(a) = %s", k, body)
		g.functions = append(g.functions, fmt.Sprint("f", k))
	}
	for k := range g.IntN(3) {
		g.say("let u%d = %s", k, g.number(context{depth: 2, terms: 1, group: "N"}))
		g.formulas = append(g.formulas, fmt.Sprint("u", k))
	}
	g.say("let twice(list) = map(item in list, 2*item)\nlet total(list) = sum(twice(list))/len(list)")
}

func (g *generator) group(length, name, actions string) {
	c := context{depth: 4, group: length, terms: 1}
	if length == "" {
		g.say("player %s", name)
	} else {
		g.say("players %s as %s", length, name)
		c.terms = g.sizes[length]
	}
	if length != "N" {
		c.depth = 2
	}
	g.say("%s\n%s %s", actions, g.pick("cost", "payoff"), g.number(c))
	if g.IntN(4) == 0 {
		c.depth = 2
		g.say("require %s %s 1", g.side(c), g.pick("<=", ">=", "=="))
	}
}

func (g *generator) side(c context) string {
	if g.IntN(2) == 0 {
		return g.number(c)
	}
	return g.list(c, g.affordable(c))
}

// data declares random numbers with the given lengths, once.
func (g *generator) data(shape ...string) string {
	name := "w" + strings.Join(shape, "")
	if !g.named[name] {
		g.named[name] = true
		g.lines = append([]string{fmt.Sprintf("param %s = uniform(-1, 1, %s)", name, strings.Join(shape, ", "))}, g.lines...)
	}
	return name
}

// friends declares lists of very different lengths, some with the player in them or with repeats.
func (g *generator) friends(of, among string) string {
	name := "friends" + of + among
	if !g.named[name] {
		g.named[name] = true
		g.lines = append([]string{fmt.Sprintf("param %s = map(j in 1..%s, map(k in 1..(j == 2 ? %s + 3 : (j*j) %% 4), (j + %s*k) %% %[3]s + 1))",
			name, of, among, g.pick("1", "3"))}, g.lines...)
	}
	return name
}

// mostTerms keeps nested lists from taking long.
const mostTerms = 100_000

func (g *generator) affordable(c context) string {
	for range 6 {
		if length := g.pick(lengths...); c.terms*g.sizes[length] <= mostTerms {
			return length
		}
	}
	least := "N"
	for _, length := range lengths {
		if g.sizes[length] < g.sizes[least] {
			least = length
		}
	}
	return least
}

func (c context) deeper() context {
	c.depth--
	return c
}

func (g *generator) bind(c context, length string) (inner context, name string) {
	name = fmt.Sprint("j", len(c.binders))
	c.binders = append(c.binders[:len(c.binders):len(c.binders)], binder{name, length})
	c.terms *= g.sizes[length]
	return c.deeper(), name
}

// index is a position in lists of a length.
func (g *generator) index(c context, length string) string {
	choices := []string{"1", length, fmt.Sprintf("t %% %s + 1", length)}
	if c.group == length {
		choices = append(choices, "i", "i", "i", fmt.Sprintf("i %% %s + 1", length))
	}
	for _, b := range c.binders {
		if b.length == length {
			choices = append(choices, b.name, b.name, b.name, b.name, b.name, b.name, fmt.Sprintf("%s + 1 - %s", length, b.name))
		} else if b.length != "" {
			choices = append(choices, fmt.Sprintf("%s %% %s + 1", b.name, length))
		}
	}
	return g.pick(choices...)
}

func (g *generator) leaf(c context) string {
	length := g.pick(lengths...)
	switch g.IntN(12) {
	case 0:
		return g.pick("t/5", "scale", "z", fmt.Sprintf("%.2f", g.Float64()))
	case 1:
		return fmt.Sprintf("%s[%s]", g.data(length), g.index(c, length))
	case 2:
		other := g.pick(lengths...)
		return fmt.Sprintf("%s[%s, %s]", g.data(length, other), g.index(c, length), g.index(c, other))
	case 3:
		return fmt.Sprintf("y[%s]", g.index(c, "M"))
	case 4, 5, 6:
		return fmt.Sprintf("v[%s, %s]", g.index(c, "N"), g.index(c, "D"))
	case 7:
		if c.group == "N" && g.formulas != nil {
			return g.pick(g.formulas...)
		}
	case 8:
		if c.binders != nil {
			return fmt.Sprintf("sin(%s)", c.binders[g.IntN(len(c.binders))].name)
		}
	}
	return fmt.Sprintf("x[%s]", g.index(c, "N"))
}

func (g *generator) number(c context) string {
	if c.depth <= 0 {
		return g.leaf(c)
	}
	a := func() string { return g.number(c.deeper()) }
	switch g.IntN(12) {
	case 0, 1, 2:
		return fmt.Sprintf("(%s %s %s)", a(), g.pick("+", "-", "*"), a())
	case 3:
		return fmt.Sprintf(g.pick(shapes...), a())
	case 4:
		return fmt.Sprintf("(%s ? %s : %s)", g.condition(c), a(), a())
	case 5:
		if g.functions != nil {
			return fmt.Sprintf("%s(%s)", g.pick(g.functions...), a())
		}
	case 6, 7:
		return g.ofList(c)
	case 8:
		if c.group == "N" {
			return g.pick("(i > 1 ? x[i - 1] : 0)", "(x[i] > 0 ? sqrt(x[i]) : 0)", "mean(x[-i])", "max(x[-i])", "mean(mean(v[-i]))")
		}
	}
	return g.reduction(c)
}

// shapes keep a number or a list of moderate size.
var shapes = []string{
	"sin(%s)", "tanh(%s)", "sqrt(1 + (%s)^2)", "log(2 + cos(%s))", "exp(sin(%s))", "abs(%s - 0.123)", "max(%s, 0.234)", "(-%s)",
	"(1/(2 + sin(%s)))", "(%s/2)^2", "softplus(%s)",
}

func (g *generator) condition(c context) string {
	length := g.affordable(c)
	switch g.IntN(4) {
	case 0:
		return fmt.Sprintf("%s == %s", g.index(c, length), g.index(c, length))
	case 1:
		return fmt.Sprintf("%s(%s < 0.345)", g.pick("all", "any"), g.list(c.deeper(), length))
	}
	return g.number(c.deeper()) + " > 0.0456"
}

func (g *generator) ofList(c context) string {
	length := g.affordable(c)
	list := func() string { return g.list(c.deeper(), length) }
	switch g.IntN(8) {
	case 0, 1:
		return fmt.Sprintf("(dot(%s, %s)/%s)", list(), list(), length)
	case 2:
		return fmt.Sprintf("(%s)[%s]", list(), g.index(c, length))
	case 3:
		if c.terms*g.sizes[length]*g.sizes[length] <= mostTerms {
			return fmt.Sprintf("(quad(%s, %s)/%s^2)", g.data(length, length), list(), length)
		}
	case 4:
		return fmt.Sprintf("(norm(%s)/%s)", list(), length)
	}
	return fmt.Sprintf("%s(%s)", g.pick("mean", "mean", "max", "min", "logsumexp", "total"), list())
}

func (g *generator) reduction(c context) string {
	length := g.affordable(c)
	inner, j := g.bind(c, length)
	domain, mayBeEmpty := "1.."+length, true
	switch g.IntN(8) {
	case 0:
		of := g.pick(lengths...)
		domain = fmt.Sprintf("%s[%s]", g.friends(of, length), g.index(c, of))
	case 1:
		domain = fmt.Sprintf("%s..%s", g.index(c, length), g.index(c, length))
	case 2:
		domain += fmt.Sprintf(" and %s != %s", j, g.index(c, length))
	case 3:
		domain += " and " + g.condition(inner)
	default:
		mayBeEmpty = false
	}
	body := g.number(inner)
	switch {
	case g.IntN(10) == 0:
		return fmt.Sprintf("prod(%s in %s, 1 + sin(%s)/%s)", j, domain, body, length)
	case mayBeEmpty || g.IntN(2) == 0:
		return fmt.Sprintf("(sum(%s in %s, %s)/%s)", j, domain, body, length)
	}
	return fmt.Sprintf("%s(%s in %s, %s)", g.pick("mean", "max", "min", "logsumexp"), j, domain, body)
}

func (g *generator) plainList(c context, length string) string {
	choices := []string{g.data(length)}
	switch length {
	case "N":
		choices = append(choices, "x", "x", fmt.Sprintf("transpose(v)[%s]", g.pick("1", "D")))
	case "M":
		choices = append(choices, "y", "y")
	case "D":
		own := fmt.Sprintf("v[%s]", g.index(c, "N"))
		choices = append(choices, own, own, own, "mean(v)")
	}
	return g.pick(choices...)
}

func (g *generator) list(c context, length string) string {
	if c.depth <= 0 {
		return g.plainList(c, length)
	}
	list := func() string { return g.list(c.deeper(), length) }
	inner, j := g.bind(c, length)
	switch g.IntN(10) {
	case 0:
		return fmt.Sprintf("(%s %s %s)", list(), g.pick("+", "-", "*"), list())
	case 1:
		return fmt.Sprintf("(%s %s %s)", list(), g.pick("+", "*"), g.number(c.deeper()))
	case 2:
		return fmt.Sprintf(g.pick(shapes...), list())
	case 3, 4:
		return fmt.Sprintf("map(%s in 1..%s, %s)", j, length, g.number(inner))
	case 5, 6, 7:
		other := g.affordable(inner)
		return fmt.Sprintf("(matvec(%s, %s)/%s)", g.data(length, other), g.list(c.deeper(), other), other)
	case 8:
		return fmt.Sprintf(g.pick("twice(twice(%s))/4", "softmax(%s)", "(cumsum(%s)/"+length+")"), list())
	}
	return g.plainList(c, length)
}
