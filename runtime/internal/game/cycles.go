package game

import "slices"

// Influence that never comes back adds no eigenvalue, yet a long chain of it looks like a cycle to
// an iterative method. This file finds the links that lie on no cycle, so that they can be left out.

// A web is who reads whom. Its nodes are the players, then the groups, each of which reads all its
// members.
type web struct{ reads [][]int32 }

func (gm *Program) newWeb() *web {
	w := &web{make([][]int32, gm.Players+len(gm.Groups))}
	for k, gr := range gm.Groups {
		for member := range gr.Size {
			w.reads[gm.Players+k] = append(w.reads[gm.Players+k], int32(gr.FirstPlayer+member))
		}
	}
	return w
}

// source is the node that one of a link's values reads.
func (s *sheet) source(l *link, term int) int {
	if l.spread != nil {
		return s.game.Players + l.spread.group.Index
	}
	gr := s.game.columns[l.column]
	return gr.FirstPlayer + (l.position(term)-gr.Offset)%gr.Size
}

func (s *sheet) player(k int) int { return s.Group.FirstPlayer + s.Member(k) }

func (w *web) add(s *sheet, l *link, k, term int) {
	w.reads[s.player(k)] = append(w.reads[s.player(k)], int32(s.source(l, term)))
}

// components labels the nodes alike that reach each other, by Tarjan's method. That of gonum keeps
// its state in maps, which is too slow for a million players.
func (w *web) components() []int32 {
	labels := make([]int32, len(w.reads))
	lowest := make([]int32, len(w.reads))
	var open []int32
	var visit func(node int32)
	visit = func(node int32) {
		open = append(open, node)
		place := int32(len(open))
		lowest[node] = place
		for _, next := range w.reads[node] {
			if lowest[next] == 0 {
				visit(next)
			}
			if labels[next] == 0 {
				lowest[node] = min(lowest[node], lowest[next])
			}
		}
		if lowest[node] == place {
			for _, member := range open[place-1:] {
				labels[member] = node + 1
			}
			open = open[:place-1]
		}
	}
	for node := range w.reads {
		if lowest[node] == 0 {
			visit(int32(node))
		}
	}
	return labels
}

// depth is about the most steps that influence takes to cross a component.
func (w *web) depth(labels []int32) int {
	steps := make([]int32, len(w.reads))
	queue := make([]int32, 0, len(w.reads))
	for root, next := 0, 0; root < len(w.reads); root++ {
		if steps[root] == 0 {
			steps[root], queue = 1, append(queue, int32(root))
		}
		for ; next < len(queue); next++ {
			for _, read := range w.reads[queue[next]] {
				if steps[read] == 0 && labels[read] == labels[root] {
					steps[read], queue = steps[queue[next]]+1, append(queue, read)
				}
			}
		}
	}
	return int(slices.Max(steps))
}

// OnCycles returns Apply for the others' part, without the links between players that lie on no
// cycle through free coordinates. It holds for the Jacobian's current values. Depth is about the
// most steps that influence then takes to reach a player.
func (j *Jacobian) OnCycles(free []bool) (apply func(out, v []float64), depth int) {
	w := j.game.newWeb()
	j.eachTerm(func(s *sheet, l *link, k, term int) {
		if slices.ContainsFunc(l.entries, func(e entry) bool { return e.values[term] != 0 && free[s.Group.Position(e.row, s.Member(k))] }) {
			w.add(s, l, k, term)
		}
	})
	labels, cut := w.components(), map[*link][]bool{}
	j.eachTerm(func(s *sheet, l *link, k, term int) {
		if l.spread != nil || labels[s.player(k)] == labels[s.source(l, term)] {
			return
		}
		if cut[l] == nil {
			cut[l] = make([]bool, len(l.entries[0].values))
		}
		cut[l][term] = true
	})
	return func(out, v []float64) {
		j.product.cut = cut
		defer func() { j.product.cut = nil }()
		j.Apply(out, v, OthersPart)
	}, w.depth(labels)
}

// KeepCycles drops the links between players that lie on no cycle. Depth is as for OnCycles.
func (f *Influence) KeepCycles() (depth int) {
	w := f.jacobian.game.newWeb()
	for _, c := range f.channels {
		c.eachTerm(c.links[0], func(s *sheet, l *link, k, term int) {
			if c.felt[term] != 0 {
				w.add(s, l, k, term)
			}
		})
	}
	labels := w.components()
	for _, c := range f.channels {
		c.eachTerm(c.links[0], func(s *sheet, l *link, k, term int) {
			if c.exerted == nil && labels[s.player(k)] != labels[s.source(l, term)] {
				c.felt[term] = 0
			}
		})
	}
	return w.depth(labels)
}
