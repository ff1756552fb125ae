package kernel

import (
	"github.com/bestreply/bestreply/runtime/internal/graph"
	"github.com/bestreply/bestreply/runtime/internal/tape"
)

// Terms is a loop that hands out its terms, and does not reduce them.
type Terms struct {
	before sequence
	body   *body
}

// Terms compiles expressions of a loop's binder. The loop's own Op and Body play no part.
func (p *Plan) Terms(l graph.Loop, terms []graph.Node) *Terms {
	s := p.stager()
	b := s.newBody(l, graph.Map(terms, p.Cheap), false)
	s.prepare(b.operands())
	s.provide(b.operands())
	b.bind(s)
	return &Terms{s.stages, b}
}

// Run writes each lane's terms, from where start says. Expression k goes to out[k].
func (t *Terms) Run(m *tape.Memory, lanes int, start func(lane int) int, out [][]float64) {
	t.before.Run(m, lanes)
	inner := t.body.enter(m)
	for lane := range lanes {
		at := start(lane)
		t.body.each(m, inner, lane, func(_ float64, count int) {
			for k := range t.body.outputs {
				if terms := &t.body.outputs[k]; terms.varies() {
					copy(out[k][at:], terms.row(inner, count))
				} else {
					Fill(out[k][at:][:count], terms.at(inner, 0))
				}
			}
			at += count
		})
	}
}
