package lcp

import (
	"math"
	"slices"
)

// A factorisation may take so many operations, and so many more for each entry. Beyond that, a method
// that only multiplies by the matrix does better.
const (
	freeOperations  = 2e7
	entryOperations = 200
)

// minimumDegree orders the columns so that elimination makes little fill (Tinney and Walker, 1967). Those
// that meet very many others, as a total does, come last. It gives nil if the factors would be too full.
func (m *Matrix) minimumDegree(allowance float64, check func()) []int32 {
	neighbours, last := m.graph(max(100, 2*int(math.Sqrt(float64(m.size)))))
	// A column waits in the bucket of each degree that it has had, and counts in that of its present one.
	buckets, done := make([][]int32, m.size), make([]bool, m.size)
	for _, k := range last {
		done[k] = true
	}
	for k := m.size - 1; k >= 0; k-- {
		buckets[len(neighbours[k])] = append(buckets[len(neighbours[k])], int32(k))
	}
	order := make([]int32, 0, m.size)
	operations := math.Pow(float64(len(last)), 3) / 3
	mostOperations := allowance + freeOperations + entryOperations*float64(len(m.rows))
	var merged []int32
	for degree := 0; len(order)+len(last) < m.size; {
		waiting := buckets[degree]
		if len(waiting) == 0 {
			degree++
			continue
		}
		k := waiting[len(waiting)-1]
		buckets[degree] = waiting[:len(waiting)-1]
		clique := neighbours[k]
		if done[k] || len(clique) != degree {
			continue
		}
		if len(order)%256 == 0 || degree > 256 {
			check()
		}
		order, done[k], neighbours[k] = append(order, k), true, nil
		operations += float64(degree * degree)
		if operations+float64(degree*degree)*float64(m.size-len(order))/3 > mostOperations { // degrees seldom fall
			return nil
		}
		for _, other := range clique {
			merged = union(merged[:0], neighbours[other], clique, k, other)
			neighbours[other] = append(neighbours[other][:0], merged...)
			buckets[len(merged)] = append(buckets[len(merged)], other)
			degree = min(degree, len(merged))
		}
	}
	if operations > mostOperations {
		return nil
	}
	return append(order, last...)
}

// graph lists, for each column, those that it shares an entry with, rising. It leaves out the columns
// that have more than so many, and lists them apart.
func (m *Matrix) graph(most int) (neighbours [][]int32, crowded []int32) {
	counts := make([]int32, m.size)
	for _, row := range m.rows {
		counts[row]++
	}
	neighbours = make([][]int32, m.size)
	room := make([]int32, 2*len(m.rows))
	for k, count := range counts {
		count += m.starts[k+1] - m.starts[k]
		neighbours[k], room = room[:0:count], room[count:]
	}
	for column := range int32(m.size) {
		rows, _ := m.Column(int(column))
		for _, row := range rows {
			if row != column {
				neighbours[row] = append(neighbours[row], column)
				neighbours[column] = append(neighbours[column], row)
			}
		}
	}
	left := make([]bool, m.size)
	for k, list := range neighbours {
		slices.Sort(list)
		neighbours[k] = slices.Compact(list)
		if len(neighbours[k]) > most {
			left[k], neighbours[k], crowded = true, nil, append(crowded, int32(k))
		}
	}
	for k := 0; k < m.size && crowded != nil; k++ {
		neighbours[k] = slices.DeleteFunc(neighbours[k], func(other int32) bool { return left[other] })
	}
	return neighbours, crowded
}

// union appends the members of two rising lists, but for two.
func union(to, a, b []int32, except, andExcept int32) []int32 {
	for len(a) > 0 || len(b) > 0 {
		var next int32
		switch {
		case len(b) == 0 || len(a) > 0 && a[0] < b[0]:
			next, a = a[0], a[1:]
		case len(a) == 0 || b[0] < a[0]:
			next, b = b[0], b[1:]
		default:
			next, a, b = a[0], a[1:], b[1:]
		}
		if next != except && next != andExcept {
			to = append(to, next)
		}
	}
	return to
}
