package script

import (
	"fmt"
	"strings"

	"github.com/bestreply/bestreply/dsl"
	"github.com/bestreply/bestreply/runtime/internal/command"
	"github.com/bestreply/bestreply/runtime/internal/lower"
)

func assert(c *command.Command) {
	st := c.Statement
	if len(st.Values) > 2 {
		lower.Fail(st.Values[2].Errorf("assert takes one condition and one message").Fix("Join conditions with and."))
	}
	claim := st.Values[0]
	value := c.Eval(claim)
	passed, truths := holds(value)
	if !truths {
		lower.Fail(claim.Errorf("assert needs a condition, but this is %s", lower.Describe(value)).Fix("Compare, as in assert abs(a - b) < 1e-9."))
	}
	message := "assertion failed"
	if len(st.Values) == 2 {
		message += ": " + lower.Text(st.Values[1], "the message", c.Eval(st.Values[1]))
	}
	if !passed {
		lower.Fail(claim.Errorf("%s", message).Of(dsl.NoAnswer).Fix("%s", strings.Join(sides(c, claim), "\n")))
	}
	c.Emit("assert", true)
}

// holds reports whether a value is true throughout, and whether it is made of truth values at all.
func holds(v lower.Value) (all, truths bool) {
	items, isList := lower.Items(v)
	if !isList {
		all, truths = v.(bool)
		return all, truths
	}
	all = true
	for _, item := range items {
		itemHolds, isTruth := holds(item)
		if !isTruth {
			return false, false
		}
		all = all && itemHolds
	}
	return all, true
}

// sides shows the values in the comparison that made a condition false.
func sides(c *command.Command, claim *dsl.Expr) (lines []string) {
	switch {
	case claim.Is("and"):
		if first, _ := holds(c.Eval(claim.Args[0])); first {
			return sides(c, claim.Args[1])
		}
		return sides(c, claim.Args[0])
	case claim.Is("or"):
		return append(sides(c, claim.Args[0]), sides(c, claim.Args[1])...)
	case claim.Form == dsl.Call && claim.Name == "all" && len(claim.Args) == 1:
		return sides(c, claim.Args[0])
	case claim.Form != dsl.Binary:
		return []string{claim.Brief() + " is false"}
	}
	for k, side := range claim.Args {
		lines = append(lines, fmt.Sprintf("%-6s %s", [2]string{"left:", "right:"}[k], lower.Format(c.Eval(side), -1, 12)))
	}
	return lines
}
