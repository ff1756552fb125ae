package study

import (
	"maps"
	"math"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"

	"github.com/bestreply/bestreply/runtime/internal/lower"
	"github.com/bestreply/bestreply/runtime/internal/pool"
)

// A family holds what the copies of one model compile for each other. Which compilation serves a copy
// follows from the original and the copy's own values, so results do not depend on who asks first.
type family struct {
	original lower.Model
	exact    *variant
	// evaluated has the original's params worked out, so that no later copy reads its files again.
	evaluated atomic.Pointer[lower.Env]

	// variants holds those with runtime parameters, by their names, lengths and ranges.
	variants
}

type variants struct {
	mutex      sync.Mutex
	adjustable map[string]*variant
}

// mostVariants bounds a family's memory. Past it, all are forgotten.
const mostVariants = 64

// A variant is a compilation that is made once, or nil where it cannot be.
type variant struct {
	// turn is a lock that a cancelled call need not wait for.
	turn     chan struct{}
	tried    atomic.Bool
	compiled *compilation
}

func newVariant() *variant { return &variant{turn: make(chan struct{}, 1)} }

// Copy makes a workspace for another goroutine, which shares compilations with all other copies made
// for the same model.
func (w *Workspace) Copy(model *lower.Model) *Workspace {
	if w.offspring == nil || !w.offspring.original.Equal(model) {
		w.offspring = &family{original: model.Snapshot(), exact: newVariant()}
	}
	env := w.offspring.evaluated.Load()
	if env == nil {
		env = w.Env
	}
	leader := pool.New(w.Pool.Context, w.Pool.Threads)
	leader.Progress = w.Pool.Progress
	copied := &Workspace{Read: w.Read, borrowed: map[*Study]*results{}, family: w.offspring, offspring: w.offspring}
	copied.Env = env.Fork(copied, leader)
	copied.Shortfalls = new(lower.Shortfalls)
	return copied
}

// get compiles on a fork, of which nothing reaches the caller's workspace. A stop is not remembered.
func (v *variant) get(w *Workspace, compile func(fork *Workspace) *compilation) *compilation {
	if v.tried.Load() {
		return v.compiled
	}
	select {
	case v.turn <- struct{}{}:
		defer func() { <-v.turn }()
	case <-w.Pool.Context.Done():
		w.Pool.Check()
	}
	if !v.tried.Load() {
		var compiled *compilation
		_ = pool.Catch(func() { compiled = compile(w.Fork(w.Pool.Threads)) }) // a copy that compiles alone meets the error again
		w.Pool.Check()
		v.compiled = compiled
		v.tried.Store(true)
	}
	return v.compiled
}

// study gives a study on one of the family's compilations, or nil if none can serve a model.
func (f *family) study(w *Workspace, model *lower.Model) *Study {
	if f == nil {
		return nil
	}
	exact := f.exact.get(w, func(fork *Workspace) *compilation {
		compiled := fork.compile(&f.original, nil, nil, 0, 1).compilation
		f.evaluated.Store(fork.Env)
		return compiled
	})
	if exact == nil || exact.Stages != nil { // the later stages' memory is part of their program
		return nil
	}
	c := exact
	if !exact.Reads.Hold(model) {
		c = f.adjusted(w, exact, model)
	}
	if c == nil {
		return nil
	}
	reads, params, ok := w.paramsFor(c, model)
	if !ok {
		return nil
	}
	return &Study{Program: c.program, Layout: c.Layout, Seed: c.program.Seed, model: model, reads: reads, quick: c, params: params, owner: w}
}

// An opening is a param as a variant is compiled for it.
type opening struct {
	name    string
	typical lower.Value
	lower.Range
}

// adjusted gives the variant whose runtime parameters are those that differ from the original's, or nil.
func (f *family) adjusted(w *Workspace, exact *compilation, model *lower.Model) *compilation {
	var openings []opening
	var key []byte
	for _, name := range w.changedParams(exact, model) {
		o, ok := f.open(w, model, name)
		if !ok {
			return nil
		}
		openings = append(openings, o)
		key = append(key, name...)
		for _, x := range []float64{float64(lower.Size(o.typical)), o.Lo, o.Hi} {
			key = strconv.AppendUint(append(key, ' '), math.Float64bits(x), 16)
		}
		key = append(key, ' ')
	}
	if openings == nil {
		return nil
	}
	return f.variant(key).get(w, func(fork *Workspace) *compilation {
		typical, ranges := f.original, map[string]lower.Range{}
		for _, o := range openings {
			Assign(&typical, o.name, o.typical)
			ranges[o.name] = o.Range
		}
		m := fork.compile(&typical, ranges, nil, 0, 10_000)
		if m.Stages != nil || m.losesConvexity(func() *machine { return exact.newMachine(fork.Pool) }) {
			return nil
		}
		return m.compilation
	})
}

func (f *variants) variant(key []byte) *variant {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	v := f.adjustable[string(key)]
	if v == nil {
		if f.adjustable == nil || len(f.adjustable) >= mostVariants {
			f.adjustable = map[string]*variant{}
		}
		v = newVariant()
		f.adjustable[string(key)] = v
	}
	return v
}

// changedParams lists, in order, the params of a compilation that a model has changed, with those that are
// worked out from them. It is nil if anything else has changed.
func (w *Workspace) changedParams(c *compilation, model *lower.Model) []string {
	changed := map[string]bool{}
	for name, old := range c.Reads {
		d := model.Get(name)
		isParam := d != nil && old != nil && d.Kind == lower.Param && old.Kind == lower.Param
		switch {
		case d != old && !isParam:
			return nil
		case d != old:
			changed[name] = true
		case isParam && d.Expr != nil:
			reads := lower.Reads{}
			if pool.Catch(func() { w.Constant(model, d, reads) }) != nil {
				return nil
			}
			if !reads.Hold(c.model) {
				changed[name] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(changed))
}

// open gives a param the range around its original value if that holds the new one, and otherwise a range
// between powers of 4. It fails unless the new value is a number or a list of them.
func (f *family) open(w *Workspace, model *lower.Model, name string) (opening, bool) {
	var value lower.Value
	if pool.Catch(func() { value = w.Constant(model, model.Get(name), nil) }) != nil {
		return opening{}, false
	}
	r, ok := lower.RangeOf(value)
	if !ok {
		return opening{}, false
	}
	original := f.evaluated.Load().Evaluated(f.original.Get(name))
	if usual, ok := lower.RangeOf(original); ok && lower.Size(original) == lower.Size(value) && usual.Widened(4).Holds(r) {
		return opening{name, original, usual.Widened(4)}, true
	}
	r = r.Widened(2)
	r = lower.Range{Lo: -powerAbove(-r.Lo), Hi: powerAbove(r.Hi)}
	var typical lower.Value = r.Lo/2 + r.Hi/2
	if numbers, isList := lower.AsNumbers(value); isList {
		typical = slices.Repeat(lower.Vector{r.Lo/2 + r.Hi/2}, len(numbers))
	}
	return opening{name, typical, r}, !math.IsInf(r.Hi-r.Lo, 0)
}

// powerAbove is the least of 0 and the powers of 4, with either sign, that is not below x.
func powerAbove(x float64) float64 {
	if x < 0 {
		return -math.Pow(4, math.Floor(math.Log2(-x)/2))
	}
	return math.Pow(4, math.Ceil(math.Log2(x)/2))
}

// briefly is with for work that keeps nothing of the machine. Where the workspace has none for the study
// yet, it borrows an idle one, since a new one costs many times as much as solving a small game.
func (s *Study) briefly(w *Workspace, work func(*machine, *results)) {
	r := s.results(w)
	if r.quick != nil || s.Staged() || w.family == nil {
		s.with(w, work)
		return
	}
	m, _ := s.quick.idle.Get().(*machine)
	if m == nil {
		m = s.quick.newMachine(pool.New(w.Pool.Context, w.Pool.Threads))
	}
	leader := m.game.Pool
	leader.Context, leader.Progress = w.Pool.Context, w.Pool.Progress
	m.game.SetParams(s.params)
	w.explaining(s.model, m.Compiled, func() { work(m, r) })
	m.equilibria().Forget()
	s.quick.idle.Put(m) // not after a failure, which may have left it half way
}
