package game

// InTurn calls work for one player at a time, in order. Work changes that player's action in the
// game's current profile, and later players see it: an aggregate is the new terms before the
// player and the old ones after, so that a round still costs O(N).
func (p *Pass) InTurn(work func(*Lanes)) {
	gm := p.game
	if !p.warm {
		p.Each(func(*Lanes) {}) // makes each block's data
		p.warm = true
	}
	for _, gr := range gm.Groups {
		seats := gr.seats()
		for _, a := range gr.aggregates {
			if a.before, a.subtracting = a.op.Identity(), false; a.after == nil {
				a.after = make([]float64, gr.Size)
			}
			for member, rest := gr.Size-1, a.op.Identity(); member >= 0; member-- {
				a.after[member], rest = rest, a.op.Evaluate(rest, a.terms[seats[member].offset])
			}
		}
		for member := range seats {
			seat := &seats[member]
			for _, a := range gr.aggregates {
				a.rest[0] = a.op.Evaluate(a.before, a.after[member])
			}
			p.Prepare()
			if work(p.Load(0, seat)); gm.terms != nil {
				gm.sumBlock(gm.terms.Load(0, seat))
			}
			for _, a := range gr.aggregates {
				a.before = a.op.Evaluate(a.before, a.terms[seat.offset])
			}
			gm.Crew.Check()
		}
		for _, a := range gr.aggregates {
			a.total, a.rest[0] = a.before, a.op.Identity()
		}
	}
}

// seats gives a block of one for each member.
func (gr *Group) seats() []Block {
	if gr.alone == nil {
		gr.alone = make([]Block, gr.Size)
		offset := 0
		for _, c := range gr.cohorts {
			for k := range c.Count {
				gr.alone[c.Member(k)] = c.block(k, 1)
				gr.alone[c.Member(k)].offset = offset + k
			}
			offset += c.Count
		}
	}
	return gr.alone
}
