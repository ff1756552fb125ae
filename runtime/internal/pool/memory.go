package pool

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"runtime/metrics"
	"sync"
	"sync/atomic"
	"time"

	"github.com/dustin/go-humanize"
)

// ErrMemory is the cause of a failure for want of memory.
var ErrMemory = errors.New("more memory than the limit")

const (
	// pollInterval is how long a computation may go on without a look at the heap.
	pollInterval = 5 * time.Millisecond
	// leastReserved is the size, in bytes, below which allocations are left to the polls.
	leastReserved = 1 << 20
	// garbageShare is how far garbage may take the heap past the limit: by one part in so many. Without that
	// slack, a computation near its limit would do nothing but collect.
	garbageShare = 8
)

// A Budget is a context that also ends when the heap holds too much. Go does not say which goroutine
// holds what, so it is the heap of the whole process that counts.
//
// The heap is measured by those who call Err, and not by a watcher, so that they stand still while
// garbage is collected: what they allocated meanwhile would count as held. Done is not closed for it.
type Budget struct {
	context.Context
	// limit is in bytes, or 0 for the default.
	limit int64
	// due is set when pollInterval has passed since the last measurement.
	due     atomic.Bool
	refusal atomic.Pointer[error]

	measuring sync.Mutex
	timer     *time.Timer
}

// WithBudget limits the computations under a context to so many bytes, or for 0 to the
// default. Call Release when they have ended.
func WithBudget(ctx context.Context, limit int64) *Budget {
	b := &Budget{Context: ctx, limit: limit}
	b.timer = time.AfterFunc(pollInterval, func() { b.due.Store(true) })
	return b
}

// Release stops the timer, and collects what a refused computation has left.
func (b *Budget) Release() {
	b.timer.Stop()
	if b.refusal.Load() != nil {
		await(b.Context, runtime.GC)
	}
}

// Err is the context's error, or else one that wraps ErrMemory from the first refusal on.
func (b *Budget) Err() error {
	if b.due.Load() {
		b.poll()
	}
	if refusal := b.refusal.Load(); refusal != nil {
		return *refusal
	}
	return b.Context.Err()
}

func (b *Budget) poll() {
	b.measuring.Lock()
	defer b.measuring.Unlock()
	if b.due.Load() { // unless another goroutine has just measured
		b.measure(0)
		b.due.Store(false)
		b.timer.Reset(pollInterval)
	}
}

// Reserve fails the computation unless so many more rows of numbers fit its budget. It goes before what
// is large at one stroke; Check finds gradual growth. Nothing is given back: the heap itself is the count.
func (c *Pool) Reserve(rows, numbers int) {
	bytes := 8 * float64(rows) * float64(numbers)
	if bytes < leastReserved {
		return
	}
	if b, limited := c.context().(*Budget); limited {
		b.measuring.Lock()
		b.measure(bytes)
		b.measuring.Unlock()
	}
	c.Check()
}

// measure refuses if what is held leaves no room for so many more bytes.
func (b *Budget) measure(more float64) {
	if b.limit == 0 {
		b.limit = defaultLimit()
	}
	limit := float64(b.limit)
	if b.refusal.Load() != nil || more <= limit && heap()+more <= limit+limit/garbageShare {
		return
	}
	if more <= limit {
		finished := await(b.Context, runtime.GC)
		if !finished || heap()+more <= limit {
			return
		}
	}
	refusal := fmt.Errorf("this needs %w, %s", ErrMemory, humanize.Bytes(uint64(b.limit)))
	b.refusal.Store(&refusal)
}

// heap is the bytes in objects and stacks, with the garbage not yet collected.
func heap() float64 {
	return float64(readMetric("/memory/classes/heap/objects:bytes") + readMetric("/memory/classes/heap/stacks:bytes"))
}

func readMetric(name string) uint64 {
	sample := []metrics.Sample{{Name: name}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}
