package script

import (
	"fmt"
	"slices"

	"github.com/bestreply/bestreply/dsl"
	"github.com/bestreply/bestreply/runtime/internal/listing"
	"github.com/bestreply/bestreply/runtime/internal/lower"
)

func (s *Session) setStructure(structure lower.Structure) {
	s.model.Set(lower.StructureKey, &lower.Decl{Kind: lower.Setting, Name: lower.StructureKey, Value: structure})
}

// restructure makes a declaration of players, an action, a cost or a constraint.
func (x *execution) restructure(d *lower.Decl) {
	structure, keyword := x.model.Structure().Clone(), d.Statement.Keyword
	at := slices.IndexFunc(structure.Groups, func(g lower.Group) bool { return g.Players == x.group })
	var old *lower.Decl
	switch {
	case keyword == "players" || keyword == "player":
		old = x.startGroup(&structure, d)
	case keyword == "shared":
		old = x.addConstraint(&structure, &structure.Shared, d)
	case at < 0:
		lower.Fail(d.Span().Errorf("%s belongs to a group of players, and none has been started", keyword).Fix("Put players 2, or player NAME, above it."))
	case keyword == "action":
		old = x.addAction(&structure, &structure.Groups[at], d)
	case keyword == "require":
		old = x.addConstraint(&structure, &structure.Groups[at].Constraints, d)
	default:
		g := &structure.Groups[at]
		old = g.Cost
		x.checkRead(d, old, "cost", "A group has one cost. For players who differ, use i in the formula, or start another group: player NAME")
		g.Cost = d
		x.dropLeftovers(structure, g)
	}
	x.setStructure(structure)
	x.noteReplaced(d, old)
}

func (x *execution) startGroup(structure *lower.Structure, d *lower.Decl) (old *lower.Decl) {
	at := slices.IndexFunc(structure.Groups, func(g lower.Group) bool { return g.Name == d.Name })
	if at < 0 {
		structure.Groups = append(structure.Groups, lower.Group{Name: d.Name, Players: d})
		x.group = d
		return nil
	}
	g := &structure.Groups[at]
	old = g.Players
	if d.Name == "" || old.Span().Brief() != d.Span().Brief() {
		x.checkRead(d, old, "group", "For two groups, give each its own name: players 2 as firm")
	}
	g.Players = d
	x.group = d
	return old
}

func (x *execution) addAction(structure *lower.Structure, g *lower.Group, d *lower.Decl) (old *lower.Decl) {
	d.Kind = lower.Action
	old = x.model.Get(d.Name)
	if at := slices.Index(g.Actions, old); at >= 0 {
		g.Actions[at] = d
	} else {
		if old != nil && old.Kind == lower.Action {
			x.checkRead(d, old, "action of another group", "Give each group's action its own name.")
		}
		removeFrom(structure, old)
		g.Actions = append(g.Actions, d)
	}
	x.model.Set(d.Name, d)
	return old
}

// dropLeftovers forgets what an earlier game left in a group that has been declared again with
// new actions: the actions that no cost reads any more, and the constraints on them.
func (x *execution) dropLeftovers(structure lower.Structure, g *lower.Group) {
	inherited := func(d *lower.Decl) bool { return d.Order < g.Players.Order }
	if !slices.ContainsFunc(g.Actions, inherited) || !slices.ContainsFunc(g.Actions, func(d *lower.Decl) bool { return !inherited(d) }) {
		return
	}
	used := map[string]bool{}
	for _, other := range structure.Groups {
		if other.Cost != nil {
			x.model.Reaches(other.Cost.Expr, func(name *dsl.Expr) { used[name.Name] = true })
		}
	}
	for _, action := range slices.Clone(g.Actions) {
		if !inherited(action) || used[action.Name] {
			continue
		}
		x.model.Set(action.Name, nil)
		x.note(g.Cost.Span(), "drops the action "+action.Name+", which no cost uses any more, and any constraint on it")
		g.Actions = slices.DeleteFunc(g.Actions, func(d *lower.Decl) bool { return d == action })
		g.Constraints = slices.DeleteFunc(g.Constraints, func(c *lower.Decl) (uses bool) {
			x.model.Reaches(c.Expr, func(name *dsl.Expr) { uses = uses || name.Name == action.Name })
			return uses
		})
	}
}

func (x *execution) addConstraint(structure *lower.Structure, list *[]*lower.Decl, d *lower.Decl) (old *lower.Decl) {
	all := listing.Constraints(*structure)
	named := func(other *lower.Decl) bool { return other.Name == d.Name }
	if d.Name == "" {
		for d.Name == "" || slices.ContainsFunc(all, named) {
			x.constraints++
			d.Name = fmt.Sprintf("c%d", x.constraints)
		}
	} else if at := slices.IndexFunc(all, named); at >= 0 {
		old = all[at]
		x.checkRead(d, old, "constraint", "Give each constraint its own name.")
		removeFrom(structure, old)
	}
	*list = append(*list, d)
	return old
}

func removeFrom(structure *lower.Structure, gone *lower.Decl) {
	is := func(d *lower.Decl) bool { return d == gone }
	structure.Shared = slices.DeleteFunc(structure.Shared, is)
	structure.Common = slices.DeleteFunc(structure.Common, is)
	for k := range structure.Groups {
		g := &structure.Groups[k]
		g.Actions = slices.DeleteFunc(g.Actions, is)
		g.Constraints = slices.DeleteFunc(g.Constraints, is)
		g.States = slices.DeleteFunc(g.States, is)
	}
}

// removeFromStructure forgets where an action, a state or a draw stands. It ignores any other declaration.
func (s *Session) removeFromStructure(d *lower.Decl) {
	if d == nil || d.Kind != lower.Action && d.Kind != lower.State && d.Kind != lower.Random {
		return
	}
	structure := s.model.Structure().Clone()
	removeFrom(&structure, d)
	s.setStructure(structure)
}

// addState declares a state or a draw. It is the current group's if each player has one, or if that is a lone player.
func (x *execution) addState(d *lower.Decl) {
	d.Kind = lower.State
	if d.Statement.Keyword == "random" {
		d.Kind = lower.Random
		lower.CheckDraw(d.Expr)
	}
	structure, old := x.model.Structure().Clone(), x.model.Get(d.Name)
	removeFrom(&structure, old)
	at := slices.IndexFunc(structure.Groups, func(g lower.Group) bool { return g.Players == x.group })
	switch single := at >= 0 && structure.Groups[at].Single(); {
	case d.Statement.Each && at < 0:
		lower.Fail(d.Span().Errorf("%s[i] belongs to a group of players, and none has been started", d.Name).Fix("Put players 2 above it, or leave [i] out for one that all share."))
	case d.Statement.Each && single:
		lower.Fail(d.Statement.Name.Errorf("a single player has no i").Fix("Write %s %s, without [i].", d.Statement.Keyword, d.Name))
	case d.Statement.Each || single:
		structure.Groups[at].States = append(structure.Groups[at].States, d)
	default:
		structure.Common = append(structure.Common, d)
	}
	x.model.Set(d.Name, d)
	x.setStructure(structure)
	x.noteReplaced(d, old)
}
