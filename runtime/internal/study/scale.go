package study

import (
	"maps"
	"slices"

	"github.com/bestreply/bestreply/runtime/internal/game"
	"github.com/bestreply/bestreply/runtime/internal/kernel"
)

// mostCornerParams is the most params whose ranges are probed at every corner.
const mostCornerParams = 6

// escapesIfUnsteady gives the escapes at the typical params, unless no corner of their ranges has more.
func (m *machine) escapesIfUnsteady() *game.Escapes {
	typical, params := new(game.Escapes), m.game.Params(nil)
	game.Attempt(func() { *typical = m.game.Escapes() })
	names := slices.Sorted(maps.Keys(m.Params))
	if len(names) > mostCornerParams {
		return typical
	}
	for corner := range 1 << len(names) {
		for k, name := range names {
			p := m.Params[name]
			kernel.Fill(p.In(params), [2]float64{p.Lo, p.Hi}[corner>>k&1])
		}
		if !m.keepsScale(params, *typical) {
			return typical
		}
	}
	return nil
}

// suits reports whether the machine's scale serves at some params. A game that they move far needs its own.
func (m *machine) suits(params []float64) bool {
	return m.escapes == nil || m.keepsScale(params, *m.escapes)
}

func (m *machine) keepsScale(params []float64, typical game.Escapes) (kept bool) {
	m.game.SetParams(params)
	game.Attempt(func() { kept = m.game.Escapes().Within(typical) })
	return kept
}
