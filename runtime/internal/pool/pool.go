// Package pool runs a computation: it shares loops among goroutines, watches for cancellation and
// the memory limit, and carries a failure from deep inside a solver back to the caller.
package pool

import (
	"cmp"
	"context"
	"runtime"
	"sync/atomic"
	"time"
)

type failure struct{ err error }

// Fail abandons the computation. Catch, further up the stack, returns err.
func Fail(err error) { panic(failure{err}) }

// Catch runs work and returns the error that it gave to Fail, if any.
func Catch(work func()) (err error) {
	defer Recover(&err)
	work()
	return nil
}

// Recover is Catch for use with defer.
func Recover(err *error) {
	switch caught := recover().(type) {
	case nil:
	case failure:
		*err = caught.err
	default:
		panic(caught)
	}
}

// Pool is the context and the goroutines of one computation. One goroutine leads it.
type Pool struct {
	Context context.Context
	Threads int
	// Progress, if set, hears how far a long task has come.
	Progress func(task string, done, total int)

	// leader, if not nil, has the context.
	leader  *Pool
	current atomic.Pointer[loop]
	helping []atomic.Bool
}

// New makes a pool of at most the given number of goroutines, the leader included.
func New(ctx context.Context, threads int) *Pool {
	return &Pool{Context: ctx, Threads: threads, helping: make([]atomic.Bool, threads)}
}

// Alone makes a pool of the leader's goroutine only, which follows this one's context.
func (c *Pool) Alone() *Pool { return &Pool{Threads: 1, leader: cmp.Or(c.leader, c)} }

func (c *Pool) context() context.Context { return cmp.Or(c.leader, c).Context }

// Check fails the computation if its context has ended, or its Budget is spent.
func (c *Pool) Check() {
	if err := c.context().Err(); err != nil {
		Fail(err)
	}
}

// CheckAt is Check for a loop of cheap steps: it looks only at one step in many.
func (c *Pool) CheckAt(step int) {
	if step&0xffff == 0xffff {
		c.Check()
	}
}

// mostUnwatched is the number of operations that a library may take without a look at the context.
const mostUnwatched = 20_000_000

// SortingWork is about the operations that sorting takes for each number.
const SortingWork = 64

// Await runs a library call of about so many operations, which cannot check the context itself. If that
// ends first, the call is left to finish alone, so it must write only to memory that the failure drops.
func (c *Pool) Await(operations int, call func()) {
	if operations <= mostUnwatched {
		call()
		return
	}
	await(c.context(), call)
	c.Check()
}

// await runs call on another goroutine, and reports whether it finished before the context ended.
func await(ctx context.Context, call func()) bool {
	done := make(chan any, 1)
	go func() {
		defer func() { done <- recover() }()
		call()
	}()
	select {
	case <-ctx.Done():
		return false
	case caught := <-done:
		if caught != nil {
			panic(caught)
		}
		return true
	}
}

// Report checks the context and passes progress on.
func (c *Pool) Report(task string, done, total int) {
	c.Check()
	if c.Progress != nil {
		c.Progress(task, done, total)
	}
}

// A loop gives each worker a run of items. Workers keep to their own run while it lasts, so that
// the same data meets the same cache in every round, and then take from the others'.
type loop struct {
	work    func(worker, item int)
	runs    []run
	grain   int
	pending atomic.Int64
	panics  []caught // by worker
	// stopAt is the first item known to have failed. Items before it still run, so that the
	// failure reported does not depend on the number of threads.
	stopAt atomic.Int64
}

type run struct {
	next atomic.Int64
	end  int64
	_    [48]byte // one cache line each
}

type caught struct {
	item  int
	value any
}

// Each calls work for the items 0 to count−1 and waits. No two calls with the same worker
// number overlap. A panic in any call resumes on the caller's goroutine.
func (c *Pool) Each(count int, work func(worker, item int)) {
	workers := min(c.Threads, count)
	if workers <= 1 {
		for item := range count {
			if item&15 == 15 {
				c.Check()
			}
			work(0, item)
		}
		return
	}
	l := &loop{work: work, runs: make([]run, c.Threads), grain: min(1+count/(16*workers), 8), panics: make([]caught, c.Threads)}
	for w := range c.Threads {
		l.runs[w].next.Store(int64(count * w / c.Threads))
		l.runs[w].end = int64(count * (w + 1) / c.Threads)
	}
	l.pending.Store(int64(count))
	l.stopAt.Store(int64(count))
	c.current.Store(l)
	for w := 1; w < workers; w++ {
		if !c.helping[w].Swap(true) {
			go c.help(w)
		}
	}
	l.share(c, 0)
	for polls := 0; l.pending.Load() > 0; polls++ {
		runtime.Gosched()
		if polls > mostPolls {
			time.Sleep(linger)
		}
	}
	c.current.Store(nil)
	for _, p := range l.panics {
		if p.value != nil && int64(p.item) == l.stopAt.Load() {
			panic(p.value)
		}
	}
}

// linger is how long an idle helper waits for the next loop. Waking a sleeping thread takes as
// long as a whole round of a middling game.
const linger = 300 * time.Microsecond

// mostPolls ends the wait under a clock that stands still, as in a synctest bubble.
const mostPolls = 10_000

func (c *Pool) help(worker int) {
	defer c.helping[worker].Store(false)
	var last *loop
	for idle, polls := time.Now(), 0; time.Since(idle) < linger && polls < mostPolls; runtime.Gosched() {
		polls++
		for range 200 {
			if l := c.current.Load(); l != nil && l != last {
				l.share(c, worker)
				last, idle, polls = l, time.Now(), 0
			}
		}
	}
}

func (l *loop) share(c *Pool, worker int) {
	taken := int64(0)
	for k := range l.runs {
		r := &l.runs[(worker+k)%len(l.runs)]
		for {
			end := r.next.Add(int64(l.grain))
			first := end - int64(l.grain)
			if first >= r.end {
				break
			}
			end = min(end, r.end)
			l.attempt(c, worker, int(first), int(end))
			taken += end - first
		}
	}
	l.pending.Add(-taken)
}

func (l *loop) attempt(c *Pool, worker, first, end int) {
	item := first
	defer func() {
		if value := recover(); value != nil {
			l.panics[worker] = caught{item, value}
			for at := l.stopAt.Load(); int64(item) < at && !l.stopAt.CompareAndSwap(at, int64(item)); {
				at = l.stopAt.Load()
			}
		}
	}()
	for ; item < end && int64(item) < l.stopAt.Load(); item++ {
		c.Check()
		l.work(worker, item)
	}
}
