package lower

import (
	"slices"

	"github.com/bestreply/bestreply/dsl"
	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/pool"
)

// A holding is an Ownership on a graph. An entry's number is looked up from its owner and slot, and that
// formula then stands for the two: this is how p[j] is known to be a player's own action.
type holding struct {
	*Ownership
	parts  []*heldPart
	places map[graph.Node]place
	// numbers holds each entry's part, member and slot, for an entry's number that is any other formula.
	numbers [3]Vector
}

// A heldPart is a part of a group. Its entries run slot by slot, and a slot left over repeats another's.
type heldPart struct {
	index, before, size, slots int
	entries, counts            Vector
	fewest                     float64
}

// A place is where an entry is held. Members and slots count from 1, within the part.
type place struct {
	part         int
	member, slot Value
}

func (ev *evaluator) holding(a ActionLayout) *holding {
	if h := ev.holdings[a.By]; h != nil {
		return h
	}
	h := &holding{Ownership: a.By, places: map[graph.Node]place{}}
	for k := range h.numbers {
		h.numbers[k] = make(Vector, len(h.Owners))
	}
	for k, placed := range ev.layout.parts(a.Name) {
		g := &ev.layout.Groups[placed.Group]
		p := &heldPart{index: k, before: g.Before, size: g.Size, slots: placed.Dim}
		members := h.Entries[g.Before:][:g.Size]
		longest := slices.MaxFunc(members, func(a, b Vector) int { return len(a) - len(b) })
		for slot := range p.slots {
			filler := 1.0
			if slot < len(longest) {
				filler = longest[slot]
			}
			p.entries = append(p.entries, slices.Repeat(Vector{filler}, g.Size)...)
		}
		for member, entries := range members {
			p.counts = append(p.counts, float64(len(entries)))
			for slot, entry := range entries {
				p.entries[slot*g.Size+member] = entry
				h.numbers[0][int(entry)-1] = float64(k)
				h.numbers[1][int(entry)-1] = float64(member + 1)
				h.numbers[2][int(entry)-1] = float64(slot + 1)
			}
		}
		// A table of one value would be folded to that number, which no longer says whose entry it is.
		p.entries = append(p.entries, 1, float64(len(h.Owners)))
		p.fewest = slices.Min(p.counts)
		h.parts = append(h.parts, p)
	}
	ev.holdings[a.By] = h
	return h
}

// entryAt is the number of the entry in a member's slot.
func (ev *evaluator) entryAt(h *holding, p *heldPart, member, slot Value) Value {
	skipped := ev.scalar(nil, graph.Mul, ev.minus(slot, 1.0), float64(p.size))
	entry := ev.element(p.entries, ev.plus(skipped, member))
	if n, symbolic := entry.(graph.Node); symbolic {
		h.places[n] = place{p.index, member, slot}
	}
	return entry
}

func (ev *evaluator) countOf(p *heldPart, member Value) Value {
	if p.fewest == float64(p.slots) {
		return p.fewest
	}
	return ev.element(p.counts, member)
}

// filled says whether a member's slot holds an entry.
func (ev *evaluator) filled(p *heldPart, member, slot Value) Value {
	if ev.enclose(slot).Hi <= p.fewest {
		return true
	}
	return ev.scalar(nil, graph.AtMost, slot, ev.countOf(p, member))
}

// currentPart gives the part of the current player, and their number in it.
func (ev *evaluator) currentPart(h *holding) (p *heldPart, member Value) {
	p = h.parts[slices.IndexFunc(h.parts, func(p *heldPart) bool { return p.before == ev.group.Before })]
	if number, plain := ev.player.(float64); plain {
		return p, number - float64(p.before)
	}
	return p, ev.g.Player()
}

// owned lists the entries of an action that the current player chooses.
func (ev *evaluator) owned(call *dsl.Expr, _ *Scope) Value {
	if len(call.Args) != 1 || call.Args[0].Form != dsl.Name {
		Fail(call.Errorf("owned takes the name of an action").Fix("Write owned(p), for action p[J] in [0, 1] by owners."))
	}
	name := call.Args[0]
	if ev.player == nil {
		ev.outOfPlace(&dsl.Expr{Span: call.Span, Name: "i"}, call.Brief()+", which is of player i,")
	}
	if ev.layout == nil { // in the start of a state, or the law of a draw
		ev.layout = ev.env.layOut(ev.model, ev.model.Structure(), ev.reads)
	}
	a, _ := ev.layout.Action(name.Name)
	if a.By == nil {
		Fail(name.Errorf("%s is no action with owners", name.Name).Fix("Declare it as action %s[J] in [LO, HI] by OWNERS.", name.Name))
	}
	number, plain := ev.player.(float64)
	if g := &ev.layout.Groups[a.Group]; ev.group != nil && ev.group.Players != g.Players || number > float64(g.Members) {
		Fail(name.Errorf("%s is an action of other players", name.Name).Fix("Read its entries by number: %s[j].", name.Name))
	}
	if plain {
		return a.By.Entries[int(number)-1]
	}
	h := ev.holding(a)
	p, member := ev.currentPart(h)
	return ev.lazy(sequence{first: 1.0, last: ev.countOf(p, member)}, func(slot Value) Value { return ev.entryAt(h, p, member, slot) })
}

// errByOwner abandons a binder that runs over an action's entries, for binders over owners and their slots.
type errByOwner struct {
	binder graph.Node
	*holding
}

func (errByOwner) Error() string { return "the binder must run owner by owner" }

// ownedList is an action with owners as a list of entries, given each part's vector action by member.
func (ev *evaluator) ownedList(a ActionLayout, vectorAction func(ActionLayout) Value) Value {
	h, count := ev.holding(a), float64(len(a.By.Owners))
	var vectors []Value
	for _, placed := range ev.layout.parts(a.Name) {
		vectors = append(vectors, vectorAction(placed))
	}
	read := func(at place) Value { return ev.element(ev.element(vectors[at.part], at.member), at.slot) }
	return ev.lazy(sequence{first: 1.0, last: count}, func(j Value) Value {
		n, symbolic := j.(graph.Node)
		if !symbolic {
			part, _ := ev.element(h.numbers[0], j).(float64)
			return read(place{int(part), ev.element(h.numbers[1], j), ev.element(h.numbers[2], j)})
		}
		if at, known := h.places[n]; known {
			return read(at)
		}
		if span := ev.enclose(j); slices.Contains(ev.binders, n) && span.Lo >= 1 && span.Hi <= count && span.Hi-span.Lo >= count/4 {
			pool.Fail(errByOwner{n, h})
		}
		if ev.g.On(n, graph.OnOthers) {
			Fail(ev.indexing.Errorf("which entry %s reads cannot depend on actions", ev.indexing.Brief()).Fix("Choose with a condition: c ? %s[1] : %[1]s[2].", a.Name))
		}
		return ev.anyEntry(h, vectors, j)
	})
}

// anyEntry chooses among all slots.
func (ev *evaluator) anyEntry(h *holding, vectors []Value, j Value) Value {
	var byPart List
	for k, p := range h.parts {
		member := ev.scalar(nil, graph.Min, ev.element(h.numbers[1], j), float64(p.size))
		slots, _ := ev.element(vectors[k], member).(List)
		byPart = append(byPart, ev.pickByCases(slots, ev.node(ev.element(h.numbers[2], j))))
	}
	return ev.pickByCases(byPart, ev.node(ev.plus(ev.element(h.numbers[0], j), 1.0)))
}

// reduceByOwner reduces a sequence over entries, owner by owner. Each owner's total is then one term of an aggregate.
func (ev *evaluator) reduceByOwner(e *dsl.Expr, op graph.Op, s *sequence, h *holding) Value {
	whole := s.first == 1.0 && s.last == float64(len(h.Owners))
	reaches := func(j Value) Value {
		if whole {
			return ev.keeps(s, j)
		}
		return ev.spans(s, j)
	}
	over := func(op graph.Op, element func(j Value) Value) Value {
		upTo := func(count int, at func(Value) Value) Value {
			return ev.reduce(e, op, &sequence{first: 1.0, last: float64(count), at: at})
		}
		var totals List
		for _, p := range h.parts {
			totals = append(totals, upTo(p.size, func(member Value) Value {
				return upTo(p.slots, func(slot Value) Value {
					j := ev.entryAt(h, p, member, slot)
					guard := ev.onlyIf(ev.filled(p, member, slot), func() Value { return reaches(j) })
					return ev.term(e, op, guard, func() Value { return element(j) })
				})
			}))
		}
		return ev.reduce(e, op, totals)
	}
	if length := ev.length(s); length != nil {
		ev.requireSome(e, op, ev.scalar(e, graph.Less, 0.0, length))
	} else if op != graph.Add {
		ev.requireSome(e, op, over(graph.Or, func(Value) Value { return true }))
	}
	return over(op, s.at)
}

// perSlot spreads a bound or a start of an action with owners over the current player's slots.
func (ev *evaluator) perSlot(a ActionLayout, e *dsl.Expr, v Value) []Value {
	values := slices.Repeat([]Value{v}, a.Dim)
	if !isList(v) {
		return values
	}
	if ev.length(v) != float64(len(a.By.Owners)) {
		Fail(e.Errorf("%s is a list of %s, but %s has %d entries", e.Brief(), Brief(ev.length(v)), a.Name, len(a.By.Owners)).
			Fix("Give one number, or one for each entry. For a number per player, index the list with [i]."))
	}
	ev.indexing = e
	if ev.g == nil { // for an error's sake, which no slot left over has
		number, _ := ev.player.(float64)
		entries := append(slices.Clone(a.By.Entries[int(number)-1]), 1)
		for slot := range values {
			values[slot] = ev.element(v, entries[min(slot, len(entries)-1)])
		}
		return values
	}
	h := ev.holding(a)
	p, member := ev.currentPart(h)
	for slot := range values {
		values[slot] = ev.element(v, ev.entryAt(h, p, member, float64(slot+1)))
	}
	return values
}

// leftOver is the condition that the current player has no entry in a slot, counted from 0.
func (ev *evaluator) leftOver(a ActionLayout, slot int) graph.Node {
	p, member := ev.currentPart(ev.holding(a))
	return ev.g.Not(ev.node(ev.filled(p, member, float64(slot+1))))
}
