package interval

// Queue holds the boxes of a branch and bound. It gives out the least key first, and among equal
// keys the oldest. Unlike container/heap, it does not allocate for each item.
type Queue[T any] struct {
	items []queued[T]
	count int
}

type queued[T any] struct {
	key   float64
	order int
	item  T
}

func (q *Queue[T]) before(a, b int) bool {
	x, y := &q.items[a], &q.items[b]
	return x.key < y.key || x.key == y.key && x.order < y.order
}

// Len is the number of items waiting.
func (q *Queue[T]) Len() int { return len(q.items) }

// Push adds an item.
func (q *Queue[T]) Push(key float64, item T) {
	q.items, q.count = append(q.items, queued[T]{key, q.count, item}), q.count+1
	for at := len(q.items) - 1; at > 0 && q.before(at, (at-1)/2); at = (at - 1) / 2 {
		q.items[at], q.items[(at-1)/2] = q.items[(at-1)/2], q.items[at]
	}
}

// Pop removes the first item.
func (q *Queue[T]) Pop() (float64, T) {
	top, last := q.items[0], len(q.items)-1
	q.items[0], q.items = q.items[last], q.items[:last]
	for at := 0; ; {
		child := 2*at + 1
		if child+1 < last && q.before(child+1, child) {
			child++
		}
		if child >= last || !q.before(child, at) {
			return top.key, top.item
		}
		q.items[at], q.items[child], at = q.items[child], q.items[at], child
	}
}
