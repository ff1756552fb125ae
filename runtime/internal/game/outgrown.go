package game

import (
	"math"
	"slices"
)

// A game's scale is measured once, in episode 1 and at the typical values of its runtime parameters. This file
// tells when other episodes or values have moved the game far from it.

// farthest is the end of the prober's ladder.
var farthest = math.Pow(rung, rungs)

// Escapes says whether some pull turns round far below its coordinate's unit, and whether some does far beyond.
type Escapes struct{ Below, Beyond bool }

// Within reports whether there is no kind of escape but those of another.
func (e Escapes) Within(other Escapes) bool {
	return (!e.Below || other.Below) && (!e.Beyond || other.Beyond)
}

// Escapes probes the game at the present runtime parameters.
func (e *Evaluator) Escapes() Escapes {
	p := e.proberAt(1)
	return Escapes{Below: p.turnsBetween(1/farthest, 1/snug), Beyond: p.turnsBetween(snug, farthest)}
}

// A growth is the units to which a game has grown at one moment, or nil.
type growth struct {
	at    moment
	units []float64
}

// Outgrown reports whether the game happens far beyond its units in an episode, at the present runtime
// parameters. Its Box there then has units measured afresh.
func (e *Evaluator) Outgrown(episode int) bool {
	if !e.Varies() && !e.ReadsParams() || !e.wide() {
		return false
	}
	if now := (moment{episode, e.version}); e.growth.at != now {
		e.growth = growth{now, e.proberAt(episode).grownUnits()}
	}
	return e.growth.units != nil
}

func (e *Evaluator) proberAt(episode int) *prober {
	if e.prober == nil {
		e.prober = newProber(e)
	}
	p, box := e.prober, e.Box(episode)
	p.probed = episode
	p.lo, p.hi = box.Lo, box.Hi
	copy(p.origin, box.Origins)
	return p
}

// grownUnits is nil unless some pull turns round well beyond its unit.
func (p *prober) grownUnits() []float64 {
	clear(p.turns)
	p.findTurns(slices.Clone(p.origin))
	units, grown := slices.Clone(p.Units()), false
	for k, turn := range p.turns {
		if math.Abs(turn) > rung*units[k] {
			units[k], grown = math.Abs(turn), true
		}
	}
	if !grown {
		return nil
	}
	return units
}

// turnsBetween reports whether some pull turns round or dies away between two distances, in units, on either side.
func (p *prober) turnsBetween(near, far float64) bool { return !p.allBetween(near, far, goesOn) }

// allBetween reports whether each pull at two distances, on either side, passes a test.
func (p *prober) allBetween(near, far float64, passes func(near, far float64) bool) bool {
	units := p.Units()
	for _, side := range [2]float64{-1, 1} {
		p.pull(nil, everyCoordinate, func(k int) float64 { return side * near * units[k] })
		copy(p.signs, p.slopes)
		p.pull(nil, everyCoordinate, func(k int) float64 { return side * far * units[k] })
		if !slices.EqualFunc(p.signs, p.slopes, passes) {
			return false
		}
	}
	return true
}

func goesOn(near, far float64) bool {
	ends := near < 0 && far >= 0 || near > 0 && far <= 0
	return !ends
}
