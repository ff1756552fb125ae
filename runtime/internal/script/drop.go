package script

import (
	"fmt"
	"slices"
	"strings"

	"github.com/bestreply/bestreply/dsl"
	"github.com/bestreply/bestreply/runtime/internal/listing"
	"github.com/bestreply/bestreply/runtime/internal/lower"
	"github.com/bestreply/bestreply/runtime/internal/study"
)

func (x *execution) reset() {
	x.model = lower.Model{}
	x.workspace.ForgetDropped(&x.model)
	x.declarations = declarations{order: x.order, readUpTo: x.order, everDeclared: x.everDeclared}
	for key, o := range x.overrides {
		if _, standsAlone := study.KeyOf(&x.model, o.name); standsAlone {
			x.applyOverride(key)
		}
	}
}

// settingKeys gives the names by which drop knows the settings.
var settingKeys = map[string]string{
	"horizon": lower.HorizonKey, "T": lower.HorizonKey, "rule": lower.RuleKey, "welfare": lower.WelfareKey, "table": lower.TableKey,
	"gradients": lower.OptionPrefix + "gradients", "tolerance": lower.OptionPrefix + "tolerance", "seed": lower.OptionPrefix + "seed",
	"samples": lower.OptionPrefix + "samples",
}

func (x *execution) drop(name *dsl.Expr) {
	if d := x.model.Get(name.Name); d != nil {
		x.model.Set(name.Name, nil)
		x.removeFromStructure(d)
		x.workspace.ForgetDropped(&x.model)
		return
	}
	dropped := x.dropFromStructure(name.Name)
	if dropped {
		return
	}
	keys := []string{settingKeys[name.Name]}
	for _, g := range x.model.Structure().Groups {
		if name.Name == "rule" {
			keys = append(keys, lower.GroupRuleKey(g.Name))
		}
	}
	if slices.ContainsFunc(keys, func(key string) bool { return x.model.Get(key) != nil }) {
		for _, key := range keys {
			x.model.Set(key, nil)
		}
		return
	}
	var names []string
	for _, d := range listing.InForce(&x.model) {
		if d.Name != "" && !strings.HasPrefix(d.Name, "·") {
			names = append(names, d.Name)
		}
	}
	err := name.Errorf("there is no %s to drop", name.Name).Fix("show lists the declarations.")
	if guess := dsl.Closest(name.Name, names); guess != "" {
		err.Remedy = fmt.Sprintf("Did you mean %s?", guess)
	}
	lower.Fail(err)
}

// dropRuleFor returns a group to the game's rule.
func (x *execution) dropRuleFor(group *dsl.Expr) {
	key := x.ruleKey(group)
	if x.model.Get(key) == nil {
		lower.Fail(group.Errorf("%s has no rule of its own to drop", group.Name).Fix("Write drop rule to forget the game's."))
	}
	x.model.Set(key, nil)
}

// dropFromStructure forgets a constraint or a group. The unnamed group is called players.
// It reports whether there was one of that name.
func (s *Session) dropFromStructure(name string) bool {
	structure := s.model.Structure().Clone()
	constraints := listing.Constraints(structure)
	constraint := slices.IndexFunc(constraints, func(d *lower.Decl) bool { return d.Name == name })
	group := slices.IndexFunc(structure.Groups, func(g lower.Group) bool { return g.Name == name || g.Name == "" && name == "players" })
	switch {
	case constraint >= 0:
		removeFrom(&structure, constraints[constraint])
	case group >= 0:
		g := structure.Groups[group]
		for _, d := range slices.Concat(g.Actions, g.States) {
			s.model.Set(d.Name, nil)
		}
		s.model.Set(lower.GroupRuleKey(g.Name), nil)
		structure.Groups = slices.Delete(structure.Groups, group, group+1)
	default:
		return false
	}
	s.setStructure(structure)
	return true
}
