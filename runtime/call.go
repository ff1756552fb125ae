package runtime

import (
	"context"
	"errors"
	"iter"
	"time"

	"github.com/bestreply/bestreply/dsl"
	"github.com/bestreply/bestreply/runtime/internal/host"
	"github.com/bestreply/bestreply/runtime/internal/pool"
)

// The engine looks at its context often, but one step over millions of numbers can take a while. So a call
// does its work on another goroutine, and leaves it behind if it is slow to stop. That work ends at its next
// look, and the session's next call waits for it.

// patience is how long stopped work has to say where it was.
const patience = 50 * time.Millisecond

// ask makes one call of the API, which gives a result.
func ask[T any](ctx context.Context, s *Session, work func() T) (T, error) {
	var result, none T
	err := s.do(ctx, s.apart, func() { result = work() })
	if err != nil {
		return none, err // work that was left behind may yet write the result
	}
	return result, nil
}

// A runner runs work that heeds a context: Session.apart or Session.inline.
type runner func(ctx context.Context, work func() error) error

// do runs work within the session's limits. It may be nested, when Output asks for more.
func (s *Session) do(ctx context.Context, run runner, work func()) error {
	if s.limits.time > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, s.limits.time)
		defer cancel()
	}
	if s.limits.memory >= 0 {
		budget := pool.WithBudget(ctx, s.limits.memory)
		defer budget.Release()
		ctx = budget
	}
	return run(ctx, func() error {
		leader := s.workspace.Pool
		outer := leader.Context
		defer func() { leader.Context = outer }()
		leader.Context = ctx
		err := host.Guard(dsl.Span{}, func() {
			leader.Check()
			work()
			for _, warning := range s.workspace.Shortfalls.Take() {
				s.emit("warning", warning.Span, warning.Error())
			}
		})
		if errors.Is(err, ErrMemoryLimit) {
			s.workspace.ForgetStudies()
		}
		return err
	})
}

// A task is work on a goroutine of its own. The host's callbacks still run on the caller's.
type task struct {
	callbacks chan func()
	// returned answers each callback, with any task that it has left behind.
	returned chan *task
	// left is closed when the caller stops waiting, and ended when the work is over.
	left, ended chan struct{}
}

func (t *task) wait() {
	if t != nil {
		<-t.ended
	}
}

// apart runs work as a task.
func (s *Session) apart(ctx context.Context, work func() error) error {
	t := &task{callbacks: make(chan func()), returned: make(chan *task), left: make(chan struct{}), ended: make(chan struct{})}
	var err error
	before := s.behind
	go func() {
		defer close(t.ended)
		growStack(0)
		before.wait()
		err = s.as(t, work)
	}()
	unfinished := t
	defer func() { // also if a callback panics
		close(t.left)
		s.behind = unfinished
	}()
	stopped := ctx.Done()
	var overdue <-chan time.Time
	for {
		select {
		case <-t.ended:
			unfinished = nil
			return err
		case callback := <-t.callbacks:
			callback()
			t.returned <- s.behind
		case <-stopped:
			stopped, overdue = nil, time.After(patience)
		case <-overdue:
			at, reports := s.statements.Running()
			if !reports {
				return host.AsError(at, ctx.Err())
			}
		}
	}
}

// growStack spares a new goroutine from copying its stack several times over, which would slow the
// shortest calls by a fifth.
//
//go:noinline
func growStack(index int) byte {
	var frame [24 << 10]byte
	return frame[index]
}

// inline runs work on the caller's goroutine.
func (s *Session) inline(_ context.Context, work func() error) error {
	s.behind.wait()
	return s.as(nil, work)
}

func (s *Session) as(t *task, work func() error) error {
	outer := s.task
	defer func() { s.task = outer }()
	s.task = t
	return work()
}

// callHost runs a callback on the caller's goroutine, and reports false if the caller has left.
func (s *Session) callHost(callback func()) bool {
	t := s.task
	if t == nil {
		host.Call(callback)
		return true
	}
	select {
	case t.callbacks <- callback:
	case <-t.left:
		return false
	}
	select {
	case behind := <-t.returned:
		behind.wait()
		return true
	case <-t.left: // the callback has panicked
		return false
	}
}

// leastHandedOver is the width of a row that repays being handed from one goroutine to another.
const leastHandedOver = 10_000

// stream gives the host a sequence of the engine's, whose rows have so many numbers each. An error ends it.
func stream[T any](ctx context.Context, s *Session, width int, rows iter.Seq[T]) iter.Seq2[T, error] {
	run := s.inline
	if width >= leastHandedOver {
		run = s.apart
	}
	return func(yield func(T, error) bool) {
		more := true
		err := s.do(ctx, run, func() {
			for row := range rows {
				heard := s.callHost(func() { more = yield(row, nil) })
				if !heard || !more {
					break
				}
			}
		})
		if err != nil && more {
			var none T
			yield(none, err)
		}
	}
}
