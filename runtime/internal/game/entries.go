package game

// Dense writes the Jacobian of F out, row by row.
func (j *Jacobian) Dense(matrix []float64) {
	clear(matrix)
	n := j.game.Size
	for _, s := range j.sheets {
		gr := s.Group
		for k := range s.Count {
			member := s.Member(k)
			for d, entries := range s.own {
				for _, e := range entries {
					matrix[gr.Position(e.row, member)*n+gr.Position(d, member)] += e.values[k]
				}
			}
		}
	}
	j.eachTerm(func(s *sheet, l *link, k, term int) {
		for _, e := range l.entries {
			l.addTo(matrix[s.Group.Position(e.row, s.Member(k))*n:][:n], s.Member(k), term, e.values[term])
		}
	})
}

// eachTerm visits every value of every link, with the place k of its player in the cohort.
func (j *Jacobian) eachTerm(visit func(s *sheet, l *link, k, term int)) {
	for _, s := range j.sheets {
		for at := range s.linked {
			s.eachTerm(&s.linked[at], visit)
		}
	}
}

func (s *sheet) eachTerm(l *link, visit func(s *sheet, l *link, k, term int)) {
	for k := range s.Count {
		for term, end := l.span(k); term < end; term++ {
			visit(s, l, k, term)
		}
	}
}

// addTo adds a multiple of the port's derivative, for one member, to a row over the profile.
func (l *link) addTo(row []float64, member, term int, factor float64) {
	if l.spread == nil {
		row[l.position(term)] += factor
		return
	}
	for c, weights := range l.spread.weights {
		to := row[l.spread.group.Position(l.spread.coordinates[c], 0):]
		for other, weight := range weights {
			if !l.exclusive || other != member {
				to[other] += factor * weight
			}
		}
	}
}

// Diagonal copies out the diagonal of the Jacobian of F.
func (j *Jacobian) Diagonal(diagonal []float64) {
	clear(diagonal)
	for _, s := range j.sheets {
		for d, entries := range s.own {
			for _, e := range entries {
				if e.row == d {
					s.give(diagonal, e.values, d)
				}
			}
		}
	}
}

// EachOwn visits each player's own block, which the visitor may overwrite, with the positions of
// its coordinates. Coordinates that are not free are left out.
func (j *Jacobian) EachOwn(free []bool, visit func(player int, block []float64, positions []int)) {
	for _, s := range j.sheets {
		dim := len(s.own)
		block := make([]float64, dim*dim)
		positions := make([]int, dim)
		packed := make([]int, dim)
		for k := range s.Count {
			member, count := s.Member(k), 0
			for d := range dim {
				packed[d] = -1
				if free[s.Group.Position(d, member)] {
					packed[d], positions[count], count = count, s.Group.Position(d, member), count+1
				}
			}
			clear(block[:count*count])
			for d, entries := range s.own {
				for at := 0; at < len(entries) && packed[d] >= 0; at++ {
					if e := &entries[at]; packed[e.row] >= 0 {
						block[packed[e.row]*count+packed[d]] = e.values[k]
					}
				}
			}
			if k&255 == 0 || dim > 64 {
				j.game.Pool.Check()
			}
			visit(s.Group.FirstPlayer+member, block[:count*count], positions[:count])
		}
	}
}
