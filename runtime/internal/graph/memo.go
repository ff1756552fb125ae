package graph

// Memo maps nodes to values, faster than a map and without the cost of a slice over the whole
// graph. The zero Memo is empty.
type Memo[T any] struct {
	books []*[64]*page[T]
}

type page[T any] struct {
	known  uint32
	values [32]T
}

func (m *Memo[T]) page(n Node) *page[T] {
	if at := int(n >> 11); at < len(m.books) && m.books[at] != nil {
		return m.books[at][n>>5&63]
	}
	return nil
}

// Get returns the value stored for n.
func (m *Memo[T]) Get(n Node) (value T, ok bool) {
	if p := m.page(n); p != nil {
		return p.values[n&31], p.known>>(n&31)&1 != 0
	}
	return value, false
}

// Set stores the value for n and returns it.
func (m *Memo[T]) Set(n Node, value T) T {
	p := m.page(n)
	if p == nil {
		at := int(n >> 11)
		if at >= len(m.books) {
			m.books = append(m.books, make([]*[64]*page[T], at+1-len(m.books))...)
		}
		if m.books[at] == nil {
			m.books[at] = new([64]*page[T])
		}
		p = new(page[T])
		m.books[at][n>>5&63] = p
	}
	p.values[n&31] = value
	p.known |= 1 << (n & 31)
	return value
}

// Delete forgets n.
func (m *Memo[T]) Delete(n Node) {
	if p := m.page(n); p != nil {
		p.known &^= 1 << (n & 31)
	}
}
