package report

import (
	"math"
	"slices"

	"github.com/bestreply/bestreply/runtime"
)

// shownMembers lists the players of a group that a report shows, with −1 for each gap. In a large group
// they are the first, the last, and those whose actions stand out.
func shownMembers(size, group int, profile runtime.Profile) (members []int) {
	kept := slices.DeleteFunc(shown(size, mostRows), func(member int) bool { return member < 0 })
	for _, action := range profile {
		if action.Group == group && len(kept) < size {
			kept = append(kept, standingOut(totals(action, size), kept)...)
		}
	}
	slices.Sort(kept)
	kept = slices.Compact(kept)
	for k, member := range kept {
		if k > 0 && member > kept[k-1]+1 {
			members = append(members, -1)
		}
		members = append(members, member)
	}
	return members
}

// totals sums each player's numbers in an action.
func totals(action runtime.Action, size int) []float64 {
	if action.Owners == nil && action.Dim == 0 {
		return action.Values
	}
	sums := make([]float64, size)
	for k, x := range action.Values {
		if action.Owners != nil {
			sums[action.Owners[k]] += x
		} else {
			sums[k/action.Dim] += x
		}
	}
	return sums
}

// owned lists the positions, from 1, of the entries that a member chooses.
func owned(action runtime.Action, member int) []float64 {
	positions := []float64{}
	for k, owner := range action.Owners {
		if owner == member {
			positions = append(positions, float64(k+1))
		}
	}
	return positions
}

// standingOut lists the few values that differ from all the rest, or else the extremes that none of those
// shown reaches.
func standingOut(values []float64, shown []int) (positions []int) {
	const visible = 1e-7 // a share of a number that its printed digits show
	alike := func(a, b float64) bool { return !(math.Abs(a-b) > visible*math.Abs(b)) }
	lowest, highest := slices.Min(values), slices.Max(values)
	for _, usual := range []float64{lowest, highest, values[0], values[len(values)-1]} {
		positions = positions[:0]
		for k := 0; k < len(values) && len(positions) <= mostRows; k++ {
			if !alike(values[k], usual) {
				positions = append(positions, k)
			}
		}
		if len(positions) <= mostRows && 2*len(positions) < len(values) {
			return positions
		}
	}
	positions = nil
	for _, extreme := range []float64{lowest, highest} {
		if !slices.ContainsFunc(shown, func(k int) bool { return alike(values[k], extreme) }) {
			positions = append(positions, slices.Index(values, extreme))
		}
	}
	return positions
}
