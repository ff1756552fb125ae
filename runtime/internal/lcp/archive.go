package lcp

import (
	"bytes"
	"slices"
)

// An archive keeps the factors of one matrix, by active set. Play that follows a daily or yearly round meets
// the same sets again and again.
type archive struct {
	version int
	shift   float64
	known   map[string]*triangles
	// made counts the factorisations of this matrix, and entries those of the known ones.
	made, entries int
	// last is the factors last used, or nil, and lastKey their active set.
	last         *triangles
	key, lastKey []byte
}

// Factors are kept once a matrix has had so many, and up to so many entries in all.
const (
	leastArchived = 20
	mostArchived  = 500_000
)

// activeFactors gives those for the present sides, or nil if the matrix is singular.
func (s *Solver) activeFactors() *triangles {
	a := &s.archive
	if a.version != s.version || a.shift != s.shift {
		*a = archive{version: s.version, shift: s.shift, key: a.key, lastKey: a.lastKey}
	}
	a.key, a.lastKey = a.lastKey[:0], a.key
	for _, side := range s.side[:len(s.Step)] {
		a.key = append(a.key, byte(side*side))
	}
	if a.last != nil && bytes.Equal(a.key, a.lastKey) {
		return a.last
	}
	a.last = a.known[string(a.key)]
	if a.last != nil {
		return a.last
	}
	for k := range s.Step {
		s.diagonal[k] = s.shift
	}
	if s.factors.factor(&s.Matrix, s.diagonal, s.side, s.Check) {
		a.last = &s.factors.triangles
		a.keep()
	}
	return a.last
}

func (a *archive) keep() {
	a.made++
	if a.made < leastArchived || a.entries+len(a.last.rows) > mostArchived {
		return
	}
	if a.known == nil {
		a.known = map[string]*triangles{}
	}
	a.entries += len(a.last.rows) + len(a.last.steps)
	a.known[string(a.key)] = &triangles{slices.Clone(a.last.steps), slices.Clone(a.last.rows), slices.Clone(a.last.values)}
}
