package runtime_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
)

// These are the terms of a cost in two goods Y and Z, of which the rival has S and O.
// The first are singular at a corner, and the last keep replies finite.
var cornerTerms = [][]string{
	{
		"3*$*(Y - 3*$)^2/Z", "3*$*Y^2/Z - 3*$*Y", "-3*$*Sqrt(Y*Z)", "-3*$*Y^0.3*Z^0.5", "-$*(Sqrt(Y) + Sqrt(Z))^2", "-3*$*Y*Z/(Y + Z)",
		"Y*Log(Y/Z) - 3*$*Y", "-3*$*Z*Log(1 + Y/Z)", "$/Y + $/Z", "3*$*Sqrt(Y^2 + Z^2) - 3*$*Y", "-3*$*Log(Y + Z)",
	},
	{"Y*(Y + S)/4", "$*Z*(Z + O)/3", "-3*$*Log(Z + O)", "-3*$*Y/(Y + S + 0.5)", "$*Y*O/3", "-3*$*Sqrt(Y*(Z + O))"},
	{"Z^4/20", "$*Z^2", "$*Y + $*Z + (Y + Z)^2/20", "$*(Y^1.5 + Z^1.5)"},
}

func TestRepliesLeaveSingularCorners(t *testing.T) {
	const inside = 1e-14
	grid := floats.LogSpan(make([]float64, 60), 1e-3, 20)
	eachSeed(t, 2, func(t *testing.T, random *rand.Rand) {
		cost := randomCost(random, cornerTerms...)
		units := [2]float64{1, 1}
		if random.IntN(2) == 0 {
			units = [2]float64{math.Pow10(random.IntN(13) - 6), math.Pow10(random.IntN(13) - 6)}
		}
		width := pick(random, 20, 1e4, math.Inf(1))
		start := pick(random, "", "start 0")
		budget := pick(random, math.Inf(1), math.Inf(1), 2)
		script := fmt.Sprintf(`horizon 2
players 2
  action y in [0, %[1]v] %[5]s
  action z in [0, %[2]v] %[5]s
let Y = y[i]/%[3]v
let Z = z[i]/%[4]v
let S = y[3 - i]/%[3]v
let O = z[3 - i]/%[4]v
  cost %[6]s
`, width*units[0], width*units[1], units[0], units[1], start, inLanguage.Replace(cost))
		if budget < width {
			script += fmt.Sprintf("  require Y + Z <= %v\n", budget)
		}
		p, o := newProbe(t, strings.ReplaceAll(script, "+Inf", "inf")), newOracle(t, cost)
		action := func(profile string, player int) (y, z float64) {
			y = p.number(fmt.Sprintf(profile, "y", player)) / units[0]
			z = p.number(fmt.Sprintf(profile, "z", player)) / units[1]
			return max(y, inside), max(z, inside)
		}
		wantReply := func(own, rival string) {
			o.S, o.O = action(rival, 2)
			o.Y, o.Z = action(own, 1)
			played := o.value()
			for _, o.Y = range grid {
				for _, o.Z = range grid {
					if gain := played - o.value(); o.Y+o.Z <= budget && !(gain < 1e-6) {
						t.Fatalf("%s gains %v by moving to (%v, %v)", fmt.Sprintf(own, "y", 1), gain, o.Y, o.Z)
					}
				}
			}
		}
		wantReply("equilibrium.%s[%d]", "equilibrium.%s[%d]")
		wantReply("run.%s[2, %d]", "run.%s[1, %d]")
	})
}
