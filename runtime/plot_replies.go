package runtime

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/bestreply/bestreply/dsl"
	"github.com/bestreply/bestreply/runtime/internal/lower"
	"github.com/bestreply/bestreply/runtime/internal/study"
)

const (
	curveSamples = 401
	// mostSteps is how much of the path of play is drawn, and framedSteps how much of it is sure to
	// be in the picture, should play run away.
	mostSteps, framedSteps = 200, 8
)

// drawReplies draws two scalar players' reaction curves, the path of play and the equilibria.
func (p *plotting) drawReplies(e *dsl.Expr) {
	w, view := p.workspace, p.workspace.View(&p.model, 1)
	if view.Players != 2 || view.Size != 2 {
		lower.Fail(e.Errorf("replies needs two players with one number each, but this game has %d players and %d numbers", view.Players, view.Size).
			Fix("Write plot run to see the play of a larger game."))
	}
	for _, clause := range []string{"logx", "logy"} {
		if p.switchedOn(clause) {
			lower.Fail(p.settings[clause].Name.Errorf("replies are drawn on plain axes").Fix("Remove %s.", clause))
		}
	}
	var path, equilibria [2][]float64
	if view.Varies {
		p.Title = "episode 1"
		p.warn("the game changes with t, so these are the replies of episode 1, without the path of play")
	} else if err := study.Possibly(func() {
		study.Run{View: view}.Each(w, func(episode int, x []float64) bool {
			path[0], path[1] = append(path[0], p.placed(&p.X, x[0])), append(path[1], p.placed(&p.Y, x[1]))
			return episode < mostSteps
		})
	}); err != nil {
		p.warn("the plot has no path of play: %v", err)
	}
	found, _ := lower.Items(view.Equilibria(w))
	for _, item := range found {
		equilibrium, _ := item.(*study.Equilibrium)
		x := equilibrium.Point(w).X
		equilibria[0], equilibria[1] = append(equilibria[0], x[0]), append(equilibria[1], x[1])
	}
	var names []string
	lo, hi := view.Box(w)
	for _, action := range profileOf(view.Layout, lo) {
		names = append(names, actionColumns(action)...)
	}
	axes := [2]*Axis{&p.X, &p.Y}
	for k, axis := range axes {
		axis.Label = names[k]
		axis.frame(lo[k], hi[k], path[k][:min(len(path[k]), framedSteps)], equilibria[k])
	}
	for player := range axes {
		other, line := axes[1-player], Line{Name: "reply of " + view.Layout.Who(player), Color: p.newColor()}
		if line.X, line.Y = view.ReactionCurve(w, player, floats.Span(make([]float64, curveSamples), other.Min, other.Max)); player == 0 {
			line.X, line.Y = line.Y, line.X
		}
		p.Lines = append(p.Lines, line)
	}
	if p.Plane = true; path[0] != nil {
		p.Lines = append(p.Lines, Line{Name: "play", X: path[0], Y: path[1], Kind: PathLine})
	}
	if len(found) > 0 {
		p.Lines = append(p.Lines, Line{Name: "equilibrium", X: equilibria[0], Y: equilibria[1], Kind: PointsLine})
	}
}

// frame shows an action's whole interval, unless that dwarfs the points of interest.
func (a *Axis) frame(lo, hi float64, points ...[]float64) {
	const margin, dwarfs = 0.5, 4
	if !a.fit(points...) {
		if a.Min, a.Max = lo, hi; !math.IsInf(hi-lo, 0) {
			return
		}
		a.Min = min(max(0, lo), hi)
		a.Max = a.Min
	}
	room := max(a.Max-a.Min, math.Abs(a.Min), math.Abs(a.Max))
	if room < 1e-9 {
		room = min(1, hi-lo)
	}
	a.Min, a.Max, a.Whole = max(lo, a.Min-margin*room), min(hi, a.Max+margin*room), false
	if hi-lo <= dwarfs*(a.Max-a.Min) {
		a.Min, a.Max = lo, hi
	}
}
