package lcp

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/mat"
)

// randomProblem is monotone and often singular: a sparse square, plus a skew part.
func randomProblem(random *rand.Rand, size int) (*Solver, *mat.Dense) {
	root, skew := mat.NewDense(size, size, nil), mat.NewDense(size, size, nil)
	for range 2 * size {
		root.Set(random.IntN(size/2+1), random.IntN(size), random.NormFloat64())
		skew.Set(random.IntN(size), random.IntN(size), random.NormFloat64())
	}
	var full mat.Dense
	full.Mul(root.T(), root)
	full.Add(&full, skew)
	full.Sub(&full, skew.T())
	s := NewSolver(size, size, func() {})
	s.Begin(size, 0)
	for row := range size {
		for column, value := range full.RawRowView(row) {
			if value != 0 { // in two parts, which must add up
				s.Add(row, column, value/2)
				s.Add(row, column, value/2)
			}
		}
		s.Q[row] = random.NormFloat64()
		s.Lo[row], s.Hi[row] = -float64(random.IntN(2)), float64(random.IntN(3))
	}
	s.End()
	return s, &full
}

// naturalResidual is how far the step is from its own projection, by dense arithmetic.
func naturalResidual(s *Solver, full *mat.Dense, shift float64) (most float64) {
	var slopes mat.VecDense
	slopes.MulVec(full, mat.NewVecDense(len(s.Step), s.Step))
	for k, step := range s.Step {
		slope := slopes.AtVec(k) + s.Q[k] + shift*step
		most = max(most, math.Abs(step-min(max(step-slope, s.Lo[k]), s.Hi[k])))
	}
	return most
}

func TestMonotoneProblemsAreSolved(t *testing.T) {
	const shift = 1e-10
	counts := map[Status]int{}
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 1))
		s, full := randomProblem(random, 2+random.IntN(40))
		guess := make([]int8, len(s.Q))
		for k := range guess {
			guess[k] = int8(random.IntN(3) - 1)
		}
		status := s.Solve(guess, shift, 1e-13)
		counts[status]++
		allowed := map[Status]float64{Exact: 1e-9, Close: 1e-5}[status]
		if left := naturalResidual(s, full, shift); status > Close || !(left <= allowed) {
			t.Errorf("seed %d ends with status %d and residual %g", seed, status, left)
		}
	}
	if counts[Exact] == 0 || counts[Close] == 0 {
		t.Errorf("the statuses are %v, so one method went untested", counts)
	}
}

func TestArchivedFactorsServeOnlyTheirOwnMatrix(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 1))
	s, full := randomProblem(random, 6)
	for round := range 300 {
		if round == 200 {
			s.Scale([]float64{1, 1, 1, 1, 1, 1}, []float64{2, 2, 2, 2, 2, 2})
			full.Scale(2, full)
		}
		for k := range s.Q {
			s.Q[k] = random.NormFloat64()
		}
		status := s.Solve(make([]int8, 6), 0.1, 1e-13)
		if left := naturalResidual(s, full, 0.1); status > Close || !(left <= 1e-6) {
			t.Fatalf("round %d ends with status %d and residual %g", round, status, left)
		}
	}
	if len(s.archive.known) == 0 {
		t.Error("nothing was archived")
	}
}

// Each of n unknowns has the slope x + total − 1, with the total as a further unknown.
func TestATotalMakesNoFill(t *testing.T) {
	const n = 5000
	s := NewSolver(n, n+1, func() {})
	s.Begin(n+1, 0)
	s.Add(n, n, -1)
	for k := range n {
		s.Add(k, k, 1)
		s.Add(k, n, 1)
		s.Add(n, k, 1)
		s.Q[k], s.Lo[k], s.Hi[k] = -1, 0, inf
	}
	s.End()
	status := s.Solve(make([]int8, n), 0, 1e-13)
	if status != Exact || !(math.Abs(s.Step[7]*(n+1)-1) < 1e-9) || len(s.factors.rows) > 2*n {
		t.Errorf("the status is %d, a step %g, and the factors have %d entries", status, s.Step[7], len(s.factors.rows))
	}
}

func TestARandomNetworkIsTooFull(t *testing.T) {
	const n = 5000
	s, random := NewSolver(n, n, func() {}), rand.New(rand.NewPCG(1, 1))
	s.Begin(n, 0)
	for k := range 5 * n {
		s.Add(k%n, random.IntN(n), 1)
	}
	s.End()
	if status := s.Solve(make([]int8, n), 1, 1e-13); status != TooFull {
		t.Errorf("the status is %d", status)
	}
}
