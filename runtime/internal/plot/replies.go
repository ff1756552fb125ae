package plot

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/bestreply/bestreply/dsl"
	"github.com/bestreply/bestreply/runtime/internal/lower"
	"github.com/bestreply/bestreply/runtime/internal/sheet"
	"github.com/bestreply/bestreply/runtime/internal/study"
	"github.com/bestreply/bestreply/runtime/output"
)

const (
	curveSamples = 401
	// mostSteps is how much of the path of play is drawn, and framedSteps how much of it is sure to
	// be in the picture, should play run away.
	mostSteps, framedSteps = 200, 8
)

// drawReplies draws two scalar players' reaction curves, the path of play and the equilibria.
func (p *plotting) drawReplies(e *dsl.Expr) {
	w, view := p.Workspace, p.View(1)
	positions := view.Layout.ScriptOrder()
	if view.Staged() {
		lower.Fail(e.Errorf("replies are drawn for players who move at the same time").Fix("Write plot run to see the play of a game in stages."))
	}
	if view.Players != 2 || view.Size != 2 || len(positions) != 2 {
		lower.Fail(e.Errorf("replies needs two players with one number each, but this game has %d players and %d numbers", view.Players, len(positions)).
			Fix("Write plot run to see the play of a larger game."))
	}
	for _, clause := range []string{"logx", "logy"} {
		if p.switchedOn(clause) {
			lower.Fail(p.settings[clause].Name.Errorf("replies are drawn on plain axes").Fix("Remove %s.", clause))
		}
	}
	var path, equilibria [2][]float64
	if view.Varies() {
		p.Title = "episode 1"
		p.warn("the game changes with t, so these are the replies of episode 1, without the path of play")
	} else {
		path = p.pathOfPlay(view)
	}
	found, _ := lower.Items(view.Equilibria(w))
	for _, item := range found {
		equilibrium, _ := item.(*study.Equilibrium)
		x := equilibrium.Point(w).X
		equilibria[0] = append(equilibria[0], x[0])
		equilibria[1] = append(equilibria[1], x[1])
	}
	var names []string
	lo, hi := view.Box(w)
	for _, action := range sheet.Parts(p.Workspace.Pool, view.Layout, lower.FrameAt(1, lo)) {
		names = append(names, action.Columns...)
	}
	axes := [2]*output.Axis{&p.X, &p.Y}
	for k, axis := range axes {
		axis.Label = names[slices.Index(positions, k)]
		frame(axis, lo[k], hi[k], path[k][:min(len(path[k]), framedSteps)], equilibria[k])
	}
	p.xLimits.impose(&p.X)
	p.yLimits.impose(&p.Y)
	p.framed = true
	for player := range axes {
		other := axes[1-player]
		first := min(max(other.Min, lo[1-player]), hi[1-player])
		last := max(min(other.Max, hi[1-player]), first)
		samples := floats.Span(make([]float64, curveSamples), first, last)
		line := output.Line{Name: "reply of " + view.Layout.Who(player), Color: p.newColor()}
		line.X, line.Y = view.ReactionCurve(w, player, samples)
		if player == 0 {
			line.X, line.Y = line.Y, line.X
		}
		p.Lines = append(p.Lines, line)
	}
	p.Plane = true
	if path[0] != nil {
		p.Lines = append(p.Lines, output.Line{Name: "play", X: path[0], Y: path[1], Kind: output.PathLine})
	}
	if len(found) > 0 {
		p.Lines = append(p.Lines, output.Line{Name: "equilibrium", X: equilibria[0], Y: equilibria[1], Kind: output.PointsLine})
	}
}

// pathOfPlay gives each player's first actions, as far as play gets.
func (p *plotting) pathOfPlay(view study.View) (path [2][]float64) {
	err := study.Possibly(func() {
		study.Run{View: view}.Each(p.Workspace, func(f lower.Frame) bool {
			path[0] = append(path[0], p.placed(&p.X, f.X[0]))
			path[1] = append(path[1], p.placed(&p.Y, f.X[1]))
			return f.Episode < mostSteps
		})
	})
	if err != nil {
		p.warn("the plot has no path of play: %v", err)
	}
	return path
}
