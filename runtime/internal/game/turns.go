package game

// InTurn calls work for one player at a time, in order. Work changes that player's action in the
// point's profile, and later players see it: an aggregate is the new terms before the player and
// the old ones after, so that a round still costs O(N).
func (p *Pass) InTurn(at Point, work func(*Lanes)) {
	e := p.evaluator
	e.enter(at)
	for k, gr := range e.Groups {
		if k == len(p.seats) {
			p.seats = append(p.seats, gr.seats())
		}
		p.groupInTurn(gr, p.seats[k], work)
	}
	e.leave()
}

func (p *Pass) groupInTurn(gr *Group, seats []Block, work func(*Lanes)) {
	e := p.evaluator
	for _, a := range gr.aggregates {
		e.sums[a.index].startTurns(a, e.termsOf(a), seats)
	}
	for member := range seats {
		seat := &seats[member]
		for _, a := range gr.aggregates {
			s := &e.sums[a.index]
			s.rest[0] = a.op.Evaluate(s.before, s.after[member])
		}
		p.prepare()
		work(p.load(0, seat))
		if terms := e.totaler.terms; terms != nil {
			terms.work(terms.pass.load(0, seat))
		}
		for _, a := range gr.aggregates {
			s := &e.sums[a.index]
			s.before = a.op.Evaluate(s.before, e.termsOf(a)[seat.offset])
		}
		e.Pool.Check()
	}
	for _, a := range gr.aggregates {
		s := &e.sums[a.index]
		s.total, s.rest[0] = s.before, a.op.Identity()
	}
}

func (s *sums) startTurns(a *aggregate, terms []float64, seats []Block) {
	s.before, s.subtracting = a.op.Identity(), false
	if s.after == nil {
		s.after = make([]float64, len(seats))
	}
	rest := a.op.Identity()
	for member := len(seats) - 1; member >= 0; member-- {
		s.after[member] = rest
		rest = a.op.Evaluate(rest, terms[seats[member].offset])
	}
}

// seats gives a block of one for each member.
func (gr *Group) seats() []Block {
	seats, offset := make([]Block, gr.Size), 0
	for _, c := range gr.cohorts {
		for k := range c.Count {
			seats[c.Member(k)] = c.block(k, 1)
			seats[c.Member(k)].offset = offset + k
		}
		offset += c.Count
	}
	return seats
}
