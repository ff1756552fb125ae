package play

import (
	"errors"

	"github.com/bestreply/bestreply/runtime/internal/chance"
	"github.com/bestreply/bestreply/runtime/internal/game"
	"github.com/bestreply/bestreply/runtime/internal/graph"
)

// Dynamics says how one episode leads to the next. Its formulas are the groups' Update, and all that it
// remembers lies in the runtime parameters. The zero Dynamics is best response without states.
type Dynamics struct {
	// Rules names each group's rule, and Replying says whether the group's play needs its best replies.
	Rules    []string
	Replying []bool
	// States lists the states and draws.
	States []State
	// Stages holds the updates. Those of one stage need only the results of earlier ones.
	Stages [][]Update
	// Prices is how many of the last states are the shared constraints' multipliers.
	Prices int
	// Noisy says that some rule follows a draw, and Remembers that one follows a state or the past.
	Noisy, Remembers bool
}

// State is a state or a draw, in this episode and the next.
type State struct {
	Now, Next graph.Param
	// Draw is nil for a state.
	Draw *chance.Draw
	// All that is shown of the game holds while the state stays from Lo to Hi.
	Lo, Hi float64
}

// ErrOutOfRange is the failure of play in which a State's Next has left its range.
var ErrOutOfRange = errors.New("a state left its assumed range")

// UpdateKind says what an Update makes.
type UpdateKind int

// The kinds of Update.
const (
	// NextAction computes a group's rule, or its argument.
	NextAction UpdateKind = iota
	// NextState computes the Next of a state.
	NextState
	// Record keeps formulas for past.
	Record
	// Copy keeps the numbers at From for past.
	Copy
	// Publish gives out a group's next action as it will be played.
	Publish
)

// Update is one step toward the next episode.
type Update struct {
	Kind  UpdateKind
	Group int
	// Shared says that its formulas are the same for all players, and so are computed for the first alone.
	Shared bool
	// Its formulas are Count of the group's, from First.
	First, Count int
	// To is where the results go. If Depth is not 0, that holds so many episodes' in a ring.
	To    graph.Param
	Depth int
	// From is a state's Now, or where a Copy starts: in the parameters, or in the profile if InProfile.
	From      int
	InProfile bool
	// Source is the caller's number for the statement that it comes from.
	Source int
}

// Frame is an episode of play: its profile, and its states and draws one after another.
type Frame struct {
	game.Point
	State []float64
}

// StateSize is the length of a Frame's State.
func (d *Dynamics) StateSize() (size int) {
	for _, state := range d.States {
		size += state.Now.Size()
	}
	return size
}

// StateIn appends the State that some runtime parameters hold.
func (d *Dynamics) StateIn(to, params []float64) []float64 {
	for _, state := range d.States {
		to = append(to, state.Now.In(params)...)
	}
	return to
}

// into is where an update's results for an episode go.
func (u *Update) into(params []float64, episode int) []float64 {
	all := u.To.In(params)
	if u.Depth == 0 {
		return all
	}
	size := len(all) / u.Depth
	return all[episode%u.Depth*size:][:size]
}
