package lower

import (
	"math"
	"slices"

	"golang.org/x/text/unicode/norm"

	"github.com/bestreply/bestreply/dsl"
	"github.com/bestreply/bestreply/runtime/internal/threshold"
)

// Ownership says who chooses each entry of an action that is declared with by. To the engine that is a
// vector action: a player's entries fill its first slots, and the slots left over are held fixed.
type Ownership struct {
	// Owners holds each entry's member, from 0.
	Owners []int
	// Entries holds each member's entries, from 1.
	Entries []Vector
}

// roster evaluates a players line to the players' number and, if it lists them, their labels.
func (ev *evaluator) roster(group Group) (size int, labels []string) {
	if group.Single() {
		return 1, nil
	}
	const what = "the number of players"
	e := group.Players.Expr
	value := ev.setting(group.Players, e, what)
	items, listed := Items(value)
	if !listed {
		return Whole(e.Span, what, value, 1, MaxPlayers), nil
	}
	seen := map[string]bool{}
	for _, item := range items {
		ev.tick(1)
		label, isText := item.(string)
		label = norm.NFC.String(label)
		switch {
		case !isText:
			Fail(e.Errorf("a player's label is text, not %s", Brief(item)).Fix("Read a column as text with labels(FILE, COLUMN), or write players len(%s).", e.Brief()))
		case label == "":
			Fail(e.Errorf("the label of player %d is empty", len(labels)+1).Fix("Give every player a label."))
		case seen[label]:
			Fail(e.Errorf("two players have the label %q", label).Fix("For one player to a label, write players unique(%s).", e.Brief()))
		}
		seen[label], labels = true, append(labels, label)
	}
	return Whole(e.Span, what, float64(len(labels)), 1, MaxPlayers), labels
}

// ownership evaluates an action's by. Actions with the same owners share the result.
func (ev *evaluator) ownership(g *GroupLayout, d *Decl) *Ownership {
	e := d.Statement.By
	if g.Single() {
		Fail(e.Errorf("%s is one player, who chooses all of %s", g.Name, d.Name).Fix("Leave out by, or declare a group with players."))
	}
	count := ev.whole(d, d.Statement.Size, "the length of "+d.Name, MaxCoordinates)
	items, _ := Items(ev.setting(d, e, "the owners of "+d.Name))
	if len(items) != count {
		Fail(e.Errorf("%s has %d entries, but %s lists %d owners", d.Name, count, e.Brief(), len(items)).Fix("Give a list with one owner for each entry."))
	}
	numbers := map[Value]int{}
	for member, label := range g.Labels {
		numbers[label] = member + 1
	}
	o := &Ownership{Owners: make([]int, count), Entries: make([]Vector, g.Members)}
	for entry, item := range items {
		member := 0
		switch owner := item.(type) {
		case string:
			member = numbers[norm.NFC.String(owner)]
		case float64:
			if owner == math.Floor(owner) && owner <= float64(g.Members) {
				member = int(max(owner, 0))
			}
		}
		if member == 0 {
			Fail(noOwner(e, g, item, entry))
		}
		o.Owners[entry] = member - 1
		o.Entries[member-1] = append(o.Entries[member-1], float64(entry+1))
		if len(o.Entries[member-1]) > MaxActionSize {
			Fail(e.Errorf("%s owns more than %d entries of %s, the limit", g.Who(member-1), MaxActionSize, d.Name).Fix("Merge entries that are alike."))
		}
	}
	for _, earlier := range g.Actions {
		if earlier.By != nil && slices.Equal(earlier.By.Owners, o.Owners) {
			return earlier.By
		}
	}
	return o
}

func noOwner(e *dsl.Expr, g *GroupLayout, owner Value, entry int) *dsl.Error {
	label, isText := owner.(string)
	if !isText {
		return e.Errorf("the owner %s of entry %d is no player", Brief(owner), entry+1).Fix("An owner is a player's label, or a number from 1 to %d.", g.Members)
	}
	err := e.Errorf("the owner %q of entry %d is no player", label, entry+1)
	if g.Labels == nil {
		return err.Fix("These players have no labels. Write players unique(%s).", e.Brief())
	}
	return err.Fix("%s", Among(label, "The players are", g.Labels[:min(len(g.Labels), 12)]))
}

// slots is the most entries that any of some members has, and at least 1.
func (o *Ownership) slots(first, count int) int {
	most := 1
	for _, entries := range o.Entries[first:][:count] {
		most = max(most, len(entries))
	}
	return most
}

// partCost is what one more part costs to compile and to run, counted in slots.
var partCost = threshold.New("slots that a part of a group costs", 2000, 0)

// parts cuts a group into runs of players, so that few slots are left over beside an owner of very many
// entries. It gives their sizes.
func (g *GroupLayout) parts() (sizes []int) {
	const mostCuts, columnCost = 1000, 8
	if slices.ContainsFunc(g.Actions, func(a ActionLayout) bool { return a.By == nil }) {
		return []int{g.Members}
	}
	stride := (g.Members + mostCuts - 1) / mostCuts
	var widths []int
	for first := 0; first < g.Members; first += stride {
		width := 0
		for _, a := range g.Actions {
			width += a.By.slots(first, min(stride, g.Members-first))
		}
		widths = append(widths, width)
	}
	// The least cost of the players before each cut, and the cut before it.
	least := make([]int, len(widths)+1)
	before := make([]int, len(widths)+1)
	overhead := partCost.Get()
	for end := 1; end <= len(widths); end++ {
		least[end] = math.MaxInt
		width := 0
		for start := end - 1; start >= 0; start-- {
			width = max(width, widths[start])
			if cost := least[start] + width*((end-start)*stride+min(columnCost, overhead)) + overhead; cost <= least[end] {
				least[end], before[end] = cost, start
			}
		}
	}
	for end := len(widths); end > 0; end = before[end] {
		sizes = append(sizes, min(end*stride, g.Members)-before[end]*stride)
	}
	slices.Reverse(sizes)
	return sizes
}
