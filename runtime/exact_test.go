package runtime_test

import (
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"
)

func rat(x float64) *big.Rat     { return new(big.Rat).SetFloat64(x) }
func add(a, b *big.Rat) *big.Rat { return new(big.Rat).Add(a, b) }
func sub(a, b *big.Rat) *big.Rat { return new(big.Rat).Sub(a, b) }
func mul(a, b *big.Rat) *big.Rat { return new(big.Rat).Mul(a, b) }
func quo(a, b *big.Rat) *big.Rat { return new(big.Rat).Quo(a, b) }

func rounded(a *big.Rat) float64 {
	x, _ := a.Float64()
	return x
}

type rationals []*big.Rat

func rats(list []float64) (x rationals) {
	for _, v := range list {
		x = append(x, rat(v))
	}
	return x
}

func (x rationals) dot(y rationals) *big.Rat {
	total := rat(0)
	for k := range x {
		total.Add(total, mul(x[k], y[k]))
	}
	return total
}

// distance is the largest difference in a coordinate.
func (x rationals) distance(y rationals) *big.Rat {
	var gaps rationals
	for k := range x {
		gaps = append(gaps, new(big.Rat).Abs(sub(x[k], y[k])))
	}
	return slices.MaxFunc(gaps, (*big.Rat).Cmp)
}

// eliminate solves the system of an augmented matrix, which it overwrites, or gives nil if that is singular.
func eliminate(rows []rationals) (x rationals) {
	n := len(rows)
	for p := range n {
		at := slices.IndexFunc(rows[p:], func(row rationals) bool { return row[p].Sign() != 0 })
		if at < 0 {
			return nil
		}
		rows[p], rows[p+at] = rows[p+at], rows[p]
		for r, row := range rows {
			factor := quo(row[p], rows[p][p])
			for k := p; k <= n && r != p; k++ {
				row[k] = sub(row[k], mul(factor, rows[p][k]))
			}
		}
	}
	for p, row := range rows {
		x = append(x, quo(row[n], row[p]))
	}
	return x
}

// A quadraticGame has the costs m[i][i]·x²/2 + x·(Σ m[i][j]·x[j] − e[i]) for x in [0, hi], plus a fee
// for x > 0. Its numbers are short binary fractions, so that compiling it rounds nothing.
type quadraticGame struct {
	m      [][]float64
	e, fee []float64
	hi     float64
	// limit is shared, on the total, or 0 for none.
	limit float64
}

func binary(random *rand.Rand, lo, hi float64) float64 {
	return math.Round(65536*(lo+(hi-lo)*random.Float64())) / 65536
}

func newQuadraticGame(random *rand.Rand) quadraticGame {
	n, kind := 2+random.IntN(3), pick(random, "weak", "strong", "nearly singular", "concave", "fees", "fees", "pursuit", "shared")
	g := quadraticGame{hi: pick(random, 1.0, 3, 8), fee: make([]float64, n)}
	g.e = listOf(n, func(int) float64 { return binary(random, -0.5, 3) })
	coupling := pick(random, 1.0, 3)
	if kind == "weak" || kind == "shared" {
		coupling = 0.3
	}
	for i := range n {
		g.m = append(g.m, listOf(n, func(int) float64 { return binary(random, -coupling, coupling) }))
		g.m[i][i] = binary(random, 1, 2)
		switch kind {
		case "nearly singular":
			g.m[i] = slices.Repeat([]float64{1}, n)
			g.m[i][i] += binary(random, 1, 2) / (1 << 16)
			g.e[i] = 1 + binary(random, 0.1, 0.5)/(1<<16)
		case "concave":
			g.m[i][i] *= pick(random, -1.0, 1)
		case "fees", "pursuit":
			g.fee[i] = binary(random, 0.05, 1)
		}
	}
	if kind == "pursuit" { // player 1 enters if player 2 does, who enters if player 1 does not: often no equilibrium
		g.m[0][1], g.e[0] = binary(random, -3, -2), binary(random, 0, 0.3)
		g.m[1][0], g.e[1] = binary(random, 2, 3), binary(random, 2, 3)
	}
	if kind == "shared" {
		g.limit = binary(random, 0.5, 3)
	}
	return g
}

func (g quadraticGame) script() string {
	script := "param m = ["
	for _, row := range g.m {
		script += literal(row) + ", "
	}
	script = script[:len(script)-2] + fmt.Sprintf("]\nplayers %d\n  action x in [0, %v]\n", len(g.e), g.hi)
	script += fmt.Sprintf("  cost m[i, i]*x[i]^2/2 + x[i]*(sum(j in 1..len(x) and j != i, m[i, j]*x[j]) - %s[i])", literal(g.e))
	if slices.Max(g.fee) > 0 {
		script += fmt.Sprintf(" + (x[i] > 0 ? %s[i] : 0)", literal(g.fee))
	}
	if g.limit != 0 {
		script += fmt.Sprintf("\nshared sum(x) <= %v", g.limit)
	}
	return script + "\n"
}

// linear is the coefficient of a player's own action.
func (g quadraticGame) linear(i int, x rationals) *big.Rat {
	row := rats(g.m[i])
	row[i] = rat(0)
	return sub(row.dot(x), rat(g.e[i]))
}

func (g quadraticGame) cost(i int, x rationals, own *big.Rat) *big.Rat {
	cost := mul(own, add(mul(rat(g.m[i][i]/2), own), g.linear(i, x)))
	if own.Sign() > 0 {
		cost.Add(cost, rat(g.fee[i]))
	}
	return cost
}

func (g quadraticGame) welfare(x rationals) *big.Rat {
	total := rat(0)
	for i := range x {
		total.Sub(total, g.cost(i, x, x[i]))
	}
	return total
}

// slack is what the shared limit leaves.
func (g quadraticGame) slack(x rationals) *big.Rat {
	return sub(rat(g.limit), x.dot(slices.Repeat(rationals{rat(1)}, len(x))))
}

// gain is the most that any player gains, by a move to an end or to a stationary point.
func (g quadraticGame) gain(x rationals) *big.Rat {
	gains := rationals{rat(0)}
	for i := range x {
		hi := rat(g.hi)
		if g.limit != 0 {
			hi = slices.MinFunc(rationals{hi, add(x[i], g.slack(x))}, (*big.Rat).Cmp)
		}
		for _, y := range (rationals{rat(0), hi, quo(g.linear(i, x), rat(-g.m[i][i]))}) {
			if y.Sign() >= 0 && y.Cmp(hi) <= 0 {
				gains = append(gains, sub(g.cost(i, x, x[i]), g.cost(i, x, y)))
			}
		}
	}
	return slices.MaxFunc(gains, (*big.Rat).Cmp)
}

// faces visits the feasible solutions of m·x + price = e on each face of the feasible set.
func (g quadraticGame) faces(m [][]float64, visit func(x rationals, price *big.Rat)) {
	n := len(g.e)
	unitRow := func(k int, value float64) rationals {
		row := make([]float64, n+2)
		row[k], row[n+1] = 1, value
		return rats(row)
	}
	count := int(math.Pow(3, float64(n)))
	if g.limit != 0 {
		count *= 2
	}
	for face := range count {
		var rows []rationals
		for i := range n {
			rows = append(rows, []rationals{unitRow(i, 0), unitRow(i, g.hi), rats(slices.Concat(m[i], []float64{1, g.e[i]}))}[face%3])
			face /= 3
		}
		rows = append(rows, []rationals{unitRow(n, 0), rats(append(slices.Repeat([]float64{1}, n), 0, g.limit))}[face])
		z := eliminate(rows)
		if z == nil || slices.ContainsFunc(z[:n], func(v *big.Rat) bool { return v.Sign() < 0 || v.Cmp(rat(g.hi)) > 0 }) {
			continue
		}
		if g.limit == 0 || g.slack(z[:n]).Sign() >= 0 {
			visit(z[:n], z[n])
		}
	}
}

// variational reports whether all players' first-order conditions hold at one price.
func (g quadraticGame) variational(x rationals, price *big.Rat) bool {
	for i := range x {
		slope := add(sub(rats(g.m[i]).dot(x), rat(g.e[i])), price).Sign()
		if slope > 0 && x[i].Sign() > 0 || slope < 0 && x[i].Cmp(rat(g.hi)) < 0 {
			return false
		}
	}
	return price.Sign() >= 0
}

func (g quadraticGame) equilibria() (all []rationals) {
	g.faces(g.m, func(x rationals, price *big.Rat) {
		known := slices.ContainsFunc(all, func(y rationals) bool { return x.distance(y).Sign() == 0 })
		if !known && g.gain(x).Sign() == 0 && (g.limit == 0 || g.variational(x, price)) {
			all = append(all, x)
		}
	})
	return all
}

func (g quadraticGame) mostWelfare() float64 {
	var hessian [][]float64
	for i := range g.m {
		hessian = append(hessian, listOf(len(g.m), func(j int) float64 { return g.m[i][j] + g.m[j][i] }))
		hessian[i][i] = g.m[i][i]
	}
	most := math.Inf(-1)
	g.faces(hessian, func(x rationals, _ *big.Rat) { most = max(most, rounded(g.welfare(x))) })
	return most
}

// checkEquilibrium holds a result's gap and accuracy against the exact equilibria, and gives its place among them.
func (g quadraticGame) checkEquilibrium(p probe, result string, exact []rationals) int {
	found := p.list(result + ".x")
	if !near(found, found, 0) {
		p.Fatalf("%s is %v", result, found)
	}
	x := rats(found)
	var distances rationals
	for _, y := range exact {
		distances = append(distances, x.distance(y))
	}
	distance := slices.MinFunc(distances, (*big.Rat).Cmp)
	gain, gap := g.gain(x), p.number(result+".gap")
	if rounded(gain) > 1e-7 {
		p.Errorf("%s is %v, where a player gains %v", result, found, rounded(gain))
	}
	if p.value(result+".basis") == "proved" && (!(gap <= 1e-7) || gain.Cmp(rat(gap)) > 0) {
		p.Errorf("%s is %v with the proved gap %v, but a player gains %v", result, found, gap, rounded(gain))
	}
	accuracy, shown := p.value(result + ".accuracy").(float64)
	if shown && (!(accuracy < g.hi) || distance.Cmp(rat(accuracy)) > 0) {
		p.Errorf("%s is %v with accuracy %v, but %v from an exact one", result, found, accuracy, rounded(distance))
	}
	return slices.Index(distances, distance)
}

func TestProofsAgreeWithRationalArithmetic(t *testing.T) {
	eachSeed(t, 1, func(t *testing.T, random *rand.Rand) {
		g := newQuadraticGame(random)
		p, exact := newProbe(t, g.script()), g.equilibria()
		count, complete := int(p.number("len(equilibria)")), p.value("equilibria.complete")
		if count > len(exact) || count < len(exact) && (complete == true || count == 0) {
			t.Fatalf("%d equilibria are listed, with complete %v, of %d", count, complete, len(exact))
		}
		listed := map[int]bool{}
		for k := range count {
			listed[g.checkEquilibrium(p, fmt.Sprintf("equilibria[%d]", k+1), exact)] = true
		}
		if len(listed) < count {
			t.Error("an equilibrium is listed twice")
		}
		if exact != nil {
			g.checkEquilibrium(p, "equilibrium", exact)
			if len(exact) > 1 && p.value("equilibrium.unique") == true {
				t.Errorf("one of %d equilibria is called unique", len(exact))
			}
		}
		_, err := p.session.Equilibrium(t.Context(), 1)
		if exact == nil && !noEquilibrium(err) {
			t.Errorf("there is no equilibrium, but the error is %v", err)
		}

		got, want := p.number("optimum.welfare"), g.mostWelfare()
		if !near([]float64{got}, []float64{want}, 1e-6) {
			t.Errorf("optimum.welfare is %v (%v), want %v", got, p.value("optimum.basis"), want)
		}

		convex := true
		for i, fee := range g.fee {
			convex = convex && fee == 0 && g.m[i][i] > 0
		}
		if claim := p.value("analysis.convex"); claim != nil && claim != convex {
			t.Errorf("analysis.convex is %v", claim)
		}
	})
}

// crowdEquilibrium solves a[i]·x[i] + c·Σ x = e[i] for x ≥ 0, by dropping those who would go below 0.
func crowdEquilibrium(a, e []float64, c float64) rationals {
	x, out := make(rationals, len(a)), make([]bool, len(a))
	for dropped := true; dropped; {
		top, bottom := rat(0), rat(1)
		for i := range a {
			if !out[i] {
				top.Add(top, quo(rat(e[i]), rat(a[i])))
				bottom.Add(bottom, quo(rat(c), rat(a[i])))
			}
		}
		price := mul(rat(c), quo(top, bottom))
		dropped = false
		for i := range a {
			x[i] = quo(sub(rat(e[i]), price), rat(a[i]))
			if x[i].Sign() < 0 {
				dropped = dropped || !out[i]
				x[i], out[i] = rat(0), true
			}
		}
	}
	return x
}

// Many players take another proof of accuracy than a few do.
func TestAccuracyHoldsInCrowds(t *testing.T) {
	eachSeed(t, 6, func(t *testing.T, random *rand.Rand) {
		n, c := pick(random, 30, 100, 500), pick(random, 1.0/1024, 1.0/64, 1)
		a := listOf(n, func(int) float64 { return pick(random, 1, 1.5, 2.5, 7) })
		e := listOf(n, func(int) float64 { return binary(random, 1, 3) })
		p := newProbe(t, fmt.Sprintf("param a = %s\nparam e = %s\nplayers %d\n  action x in [0, %s]\n  cost x[i]*((a[i] + %v)*x[i]/2 + %[5]v*sum(x[-i]) - e[i])\noption tolerance = %v\n",
			literal(a), literal(e), n, pick(random, "4", "inf"), c, pick(random, 1e-9, 1e-5)))
		found := p.list("equilibrium.x")
		if !near(found, found, 0) {
			t.Fatalf("the equilibrium is %v", found)
		}
		distance := rats(found).distance(crowdEquilibrium(a, e, c))
		accuracy, shown := p.value("equilibrium.accuracy").(float64)
		if rounded(distance) > 1e-3 || shown && (!(accuracy < 1) || distance.Cmp(rat(accuracy)) > 0) {
			t.Errorf("the accuracy is %v, and the exact equilibrium %v away", accuracy, rounded(distance))
		}
	})
}
