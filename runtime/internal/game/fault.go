package game

import (
	"errors"
	"fmt"

	"github.com/bestreply/bestreply/runtime/internal/pool"
)

// Trouble is what went wrong in a Fault.
type Trouble int

// The kinds of Trouble.
const (
	Undefined       Trouble = iota // a cost or constraint is NaN at Profile
	Unbounded                      // a cost falls without end, toward Profile
	BadInterval                    // a bound or start of Coordinate is NaN, or its interval empty
	Infeasible                     // the constraint numbered Source cannot be met
	EndlessWelfare                 // welfare rises without end, toward Profile
	UndefinedUpdate                // the rule or the next state numbered Source is NaN
	EndlessState                   // that state has become infinite
)

// Fault is a failure of the game itself. The caller knows the names to explain it with.
type Fault struct {
	Trouble Trouble
	// Group, Member and Coordinate count from 0.
	Group, Member, Coordinate int
	Episode                   int
	Profile                   []float64
	Source                    int
	// Proved says that an Infeasible constraint surely cannot be met.
	Proved bool
	// Whole says that, in a game in stages, the numbers are those of all stages and not of the first.
	Whole bool
}

func (f *Fault) Error() string {
	return fmt.Sprintf("fault %d for member %d of group %d in episode %d", f.Trouble, f.Member, f.Group, f.Episode)
}

// Attempt runs work, and reports false if that meets a fault. Any other failure goes on up.
func Attempt(work func()) bool {
	err := pool.Catch(work)
	if err != nil && !errors.As(err, new(*Fault)) {
		pool.Fail(err)
	}
	return err == nil
}
