package lower

import (
	"cmp"
	"math"
	"math/cmplx"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/bestreply/bestreply/dsl"
	"github.com/bestreply/bestreply/runtime/internal/graph"
)

const (
	// MaxMatrixOrder is the most rows of a matrix that is factorised.
	MaxMatrixOrder = 2000
	// worstCondition is the condition number from which a solution may have under two right digits.
	worstCondition = 1e14
)

// dense copies a list of plain rows of one length. It gives nil for any other value.
func dense(v Value) *mat.Dense {
	rows, _ := v.(List)
	var numbers []float64
	for k, item := range rows {
		row, _ := item.(Vector)
		if len(row) == 0 || len(numbers) != k*len(row) {
			return nil
		}
		numbers = append(numbers, row...)
	}
	if numbers == nil {
		return nil
	}
	return mat.NewDense(len(rows), len(numbers)/len(rows), numbers)
}

// Matrix is a list of rows, which share the memory of m.
func Matrix(m *mat.Dense) Value {
	rows := make(List, m.RawMatrix().Rows)
	for k := range rows {
		rows[k] = Vector(slices.Clip(m.RawRowView(k)))
	}
	return rows
}

// cubed is about the number of operations that factorising a matrix takes.
func cubed(m *mat.Dense) int {
	order := min(m.RawMatrix().Rows, 1000) // which fits 32 bits, and is long in any case
	return order * order * order
}

// isTame reports whether no product of two such entries, nor a sum of those, leaves the range of floats.
func isTame(m *mat.Dense) bool {
	return m != nil && !slices.ContainsFunc(m.RawMatrix().Data, func(x float64) bool { return x != 0 && !(math.Abs(x) > 1e-140 && math.Abs(x) < 1e140) })
}

// matmul takes a plain list for a row on the left, and for a column on the right.
func (ev *evaluator) matmul(call *dsl.Expr, scope *Scope) Value {
	args := ev.needList(call, call.Args, ev.arguments(call, scope, 2))
	left, right := args[0], args[1]
	if a, b := dense(left), dense(right); isTame(a) && isTame(b) && a.RawMatrix().Cols == b.RawMatrix().Rows {
		checkLength(call, float64(a.RawMatrix().Rows)*float64(b.RawMatrix().Cols+1))
		ev.env.Pool.Reserve(a.RawMatrix().Rows, b.RawMatrix().Cols)
		var product mat.Dense
		operations := min(float64(len(a.RawMatrix().Data))*float64(b.RawMatrix().Cols), math.MaxInt32)
		ev.env.Pool.Await(int(operations), func() { product.Mul(a, b) })
		return Matrix(&product)
	}
	isMatrix := func(list Value) bool { return ev.length(list) != 0.0 && isList(ev.element(list, 1.0)) }
	ev.knownLength(call, left)
	ev.knownLength(call, right)
	inner := func(row, column Value) Value {
		if !isList(row) || isMatrix(row) || isMatrix(column) {
			Fail(call.Errorf("matmul needs matrices of numbers").Fix("Write a matrix as [[1, 2], [3, 4]]."))
		}
		if m, n := ev.length(row), ev.length(column); ev.scalar(call, graph.Equal, m, n) == false {
			failUndefined(call.Errorf("matmul needs as many columns on the left as rows on the right, not %s and %s", Brief(m), Brief(n)).
				Fix("Check their order, or use transpose."))
		}
		ev.checkSameLength(call, row, column)
		return ev.total(call, ev.numeric(call, graph.Mul, row, column))
	}
	times := func(row Value) Value { return inner(row, right) }
	if isMatrix(right) {
		columns := ev.transpose(call, ev.items(call, right))
		times = func(row Value) Value { return ev.each(columns, func(column Value) Value { return inner(row, column) }) }
		height, _ := ev.length(left).(float64)
		if width, _ := ev.length(columns).(float64); isMatrix(left) {
			checkLength(call, height*(width+1))
		}
	}
	if isMatrix(left) {
		return ev.each(left, times)
	}
	return times(left)
}

func isFinite(m *mat.Dense) bool {
	return !slices.ContainsFunc(m.RawMatrix().Data, func(x float64) bool { return math.IsInf(x, 0) || math.IsNaN(x) })
}

// square copies a call's first argument.
func square(call *dsl.Expr, v Value) *mat.Dense {
	m, arg := dense(v), call.Args[0]
	if m == nil {
		Fail(arg.Errorf("%s needs a square matrix of numbers, but %s is %s", call.Name, arg.Brief(), Describe(v)).Fix("Write its rows as [[1, 2], [3, 4]]."))
	}
	switch rows, columns := m.Dims(); {
	case rows != columns:
		Fail(arg.Errorf("%s needs a square matrix, but %s is %d by %d", call.Name, arg.Brief(), rows, columns).Fix("Give it as many rows as columns."))
	case rows > MaxMatrixOrder:
		Fail(arg.Errorf("%s has more than %d rows, the limit for %s", arg.Brief(), MaxMatrixOrder, call.Name).Fix("Use a smaller matrix."))
	case !isFinite(m):
		Fail(arg.Errorf("%s needs finite numbers, but %s holds inf", call.Name, arg.Brief()).Fix("Replace it by a number."))
	}
	return m
}

// equilibrate scales each row by a power of two, so that its largest entry is near 1, and gives the exponents.
func equilibrate(m *mat.Dense) []int {
	exponents := make([]int, m.RawMatrix().Rows)
	for k := range exponents {
		_, exponents[k] = math.Frexp(floats.Norm(m.RawRowView(k), math.Inf(1)))
	}
	scaleDown(m, exponents)
	return exponents
}

func scaleDown(m *mat.Dense, exponents []int) {
	m.Apply(func(row, _ int, x float64) float64 { return math.Ldexp(x, -exponents[row]) }, m)
}

// solve gives A⁻¹B, and spoils both. Rows and columns are scaled first, so that their units do not
// make A singular.
func (ev *evaluator) solve(call *dsl.Expr, a, b *mat.Dense) *mat.Dense {
	scaleDown(b, equilibrate(a))
	transposed := mat.DenseCopyOf(a.T())
	columns := equilibrate(transposed)
	var lu mat.LU
	var x mat.Dense
	var err error
	ev.env.Pool.Await(cubed(a), func() {
		lu.Factorize(transposed)
		err = lu.SolveTo(&x, true, b)
	})
	if err != nil || !(lu.Cond() < worstCondition) {
		failUndefined(call.Args[0].Errorf("%s is singular, or too nearly so for %s", call.Args[0].Brief(), call.Name).Fix("Look for a row that is a combination of the others."))
	}
	scaleDown(&x, columns)
	return finiteResult(call, &x)
}

func finiteResult(call *dsl.Expr, m *mat.Dense) *mat.Dense {
	if !isFinite(m) {
		Fail(call.Errorf("%s is too large for a float", call.Brief()).Fix("Use other units."))
	}
	m.Apply(func(_, _ int, x float64) float64 { return withoutNegativeZero(x) }, m)
	return m
}

func (ev *evaluator) linsolve(call *dsl.Expr, scope *Scope) Value {
	return ev.onConstants(call, ev.arguments(call, scope, 2), func(args []Value) Value {
		a, b := square(call, args[0]), dense(args[1])
		column, isColumn := args[1].(Vector)
		if len(column) > 0 {
			b = mat.NewDense(len(column), 1, slices.Clone(column))
		}
		if order := a.RawMatrix().Rows; b == nil || b.RawMatrix().Rows != order || !isFinite(b) {
			Fail(call.Args[1].Errorf("linsolve needs %d finite numbers or rows on the right, but %s is %s", order, call.Args[1].Brief(), Describe(args[1])).
				Fix("Give it one for each row of the matrix."))
		}
		x := ev.solve(call, a, b)
		if isColumn {
			return Vector(mat.Col(nil, 0, x))
		}
		return Matrix(x)
	})
}

func (ev *evaluator) inverse(call *dsl.Expr, scope *Scope) Value {
	return ev.onConstants(call, ev.arguments(call, scope, 1), func(args []Value) Value {
		a := square(call, args[0])
		order := a.RawMatrix().Rows
		identity := mat.NewDense(order, order, nil)
		for k := range order {
			identity.Set(k, k, 1)
		}
		return Matrix(ev.solve(call, a, identity))
	})
}

func (ev *evaluator) eigenvalues(call *dsl.Expr, scope *Scope) Value {
	return ev.onConstants(call, ev.arguments(call, scope, 1), func(args []Value) Value {
		a := square(call, args[0])
		var values []complex128
		ev.env.Pool.Await(cubed(a), func() { values = spectrum(a) })
		if values == nil {
			Fail(call.Errorf("the eigenvalues of %s were not found", call.Args[0].Brief()).Fix("Bring its entries nearer to one size."))
		}
		// Sizes are compared in fewer digits, so that rounding does not order those that are equal.
		largest := cmplx.Abs(slices.MaxFunc(values, func(x, y complex128) int { return cmp.Compare(cmplx.Abs(x), cmplx.Abs(y)) }))
		size := func(x complex128) float64 { return math.Round(1e12 * math.Log(cmplx.Abs(x)/largest)) }
		slices.SortFunc(values, func(x, y complex128) int {
			return cmp.Or(cmp.Compare(size(y), size(x)), cmp.Compare(real(y), real(x)), cmp.Compare(imag(y), imag(x)))
		})
		pairs := mat.NewDense(len(values), 2, nil)
		for k, value := range values {
			pairs.SetRow(k, []float64{real(value), imag(value)})
		}
		return Matrix(finiteResult(call, pairs))
	})
}

// spectrum gives nil if the QR iteration fails. A symmetric matrix has its own method, whose values are exactly real.
func spectrum(a *mat.Dense) (values []complex128) {
	if !mat.Equal(a, a.T()) {
		var general mat.Eigen
		if general.Factorize(a, mat.EigenNone) {
			values = general.Values(nil)
		}
		return values
	}
	var symmetric mat.EigenSym
	if symmetric.Factorize(mat.NewSymDense(a.RawMatrix().Rows, a.RawMatrix().Data), false) {
		for _, value := range symmetric.Values(nil) {
			values = append(values, complex(value, 0))
		}
	}
	return values
}
