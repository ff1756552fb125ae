package graph

import (
	"math"

	"github.com/bestreply/bestreply/runtime/internal/interval"
)

// Inputs is what compiled code reads beside its own memory.
type Inputs struct {
	// Params holds the runtime parameters, and Profile all players' actions.
	Params, Profile []float64
	// Radii, if not nil, has enclosures take the box of these radii about the profile.
	Radii []float64
	// Check, if set, is called now and then in long loops, and may fail the computation.
	Check func()
}

// Action encloses the coordinate at a position of the profile.
func (in *Inputs) Action(position int) interval.Interval {
	z := interval.Action(in.Profile[position], in.Profile[position])
	if in.Radii == nil {
		return z
	}
	return interval.Add(z, interval.Action(-in.Radii[position], in.Radii[position]))
}

type source uint8

const (
	fromData source = iota
	fromParams
	fromProfile
	// fromBuffer has numbers that its owner rewrites between runs.
	fromBuffer
	// fromChance has no numbers: an expectation, or the episode's draws, must take its place.
	fromChance
)

// Table is a list of numbers that Lookup or Read indexes, counting from 1: fixed data, or a
// stretch of the Inputs. It never changes.
type Table struct {
	source       source
	data         []float64
	offset, size int
	// whole encloses all entries.
	whole interval.Interval
	// deps is what the entries change with.
	deps Deps
}

// AddTable registers fixed data, which must not change, and returns its number for Lookup.
func (g *Graph) AddTable(values []float64) int {
	lo, hi, fractional := math.Inf(1), math.Inf(-1), false
	for _, v := range values {
		if !(v >= lo && v <= hi) { // rare, and the built-ins are slow
			lo, hi = min(lo, v), max(hi, v)
		}
		fractional = fractional || v != math.Floor(v)
	}
	whole := interval.Hull(interval.Point(lo), interval.Point(hi))
	if fractional {
		whole.Flags |= interval.Fractional
	}
	g.tables = append(g.tables, &Table{data: values, size: len(values), whole: whole})
	return len(g.tables) - 1
}

// AddBuffer is AddTable for numbers that change within a range, under code that one goroutine runs.
func (g *Graph) AddBuffer(values []float64, whole interval.Interval) int {
	g.tables = append(g.tables, &Table{source: fromBuffer, data: values, size: len(values), whole: whole})
	return len(g.tables) - 1
}

// Param is a runtime parameter: a list of numbers that changes without compiling again.
type Param struct {
	// Table is its number for Lookup.
	Table        int
	offset, size int
}

// AddParam makes room in Inputs.Params for a parameter. All that is shown of an expression holds
// only while its numbers stay from lo to hi.
func (g *Graph) AddParam(size int, lo, hi float64) Param {
	whole := interval.Interval{Lo: lo, Hi: hi, Flags: interval.Fractional}
	g.tables = append(g.tables, &Table{source: fromParams, offset: g.params, size: size, whole: whole, deps: OnParam})
	g.params += size
	return Param{len(g.tables) - 1, g.params - size, size}
}

// AddState is AddParam for numbers that change from episode to episode.
func (g *Graph) AddState(size int, lo, hi float64) Param {
	p := g.AddParam(size, lo, hi)
	g.tables[p.Table].deps |= OnEpisode
	return p
}

// AddRandom makes a table of random numbers, which no code can read, and returns its number for Lookup.
func (g *Graph) AddRandom(size int, whole interval.Interval) int {
	g.tables = append(g.tables, &Table{source: fromChance, size: size, whole: whole, deps: OnParam})
	return len(g.tables) - 1
}

// Offset is where the parameter starts in Inputs.Params.
func (p Param) Offset() int { return p.offset }

// Size is how many numbers it has.
func (p Param) Size() int { return p.size }

// ParamOf is the parameter that n reads, for which IsParam must hold.
func (g *Graph) ParamOf(n Node) Param { return Param{g.Aux(n), g.Table(n).offset, g.Table(n).size} }

// IsData reports whether n reads a table of AddTable's.
func (g *Graph) IsData(n Node) bool { return g.Op(n) == Lookup && g.Table(n).source == fromData }

// IsRandom reports whether n reads a table of AddRandom's.
func (g *Graph) IsRandom(n Node) bool { return g.Op(n) == Lookup && g.Table(n).source == fromChance }

// IsState reports whether n reads a parameter of AddState's.
func (g *Graph) IsState(n Node) bool { return g.Op(n) == Lookup && g.Table(n).deps&OnEpisode != 0 }

// In is the parameter's part of Inputs.Params.
func (p Param) In(params []float64) []float64 { return params[p.offset:][:p.size] }

// IsParam reports whether n reads a runtime parameter.
func (g *Graph) IsParam(n Node) bool { return g.Op(n) == Lookup && g.Table(n).source == fromParams }

// Column is where one coordinate of a group's action lies in a profile, and its range.
type Column struct {
	Offset, Size int
	Range        interval.Interval
}

// SetColumns gives Read nodes their meaning.
func (g *Graph) SetColumns(columns []Column) {
	g.columns = make([]*Table, len(columns))
	for k, c := range columns {
		g.columns[k] = &Table{source: fromProfile, offset: c.Offset, size: c.Size, whole: c.Range}
	}
}

// HasColumns reports whether SetColumns has given any.
func (g *Graph) HasColumns() bool { return len(g.columns) > 0 }

// Lookup is the entry of a table at index. An index outside the table reads its nearest end.
func (g *Graph) Lookup(table int, index Node) Node {
	t, deps := g.tables[table], g.Deps(index)
	at, fixed := g.Value(index)
	switch {
	case t.source != fromData:
		deps |= t.deps
	case fixed:
		return g.Const(t.data[Position(at, t.size)])
	case t.whole.Lo == t.whole.Hi:
		return g.Const(t.whole.Lo)
	}
	return g.intern(node{op: Lookup, aux: uint64(table), args: [3]Node{index}, deps: deps})
}

// Table is the table that a Lookup or Read node reads.
func (g *Graph) Table(n Node) *Table {
	if g.Op(n) == Read {
		return g.columns[g.Aux(n)]
	}
	return g.tables[g.Aux(n)]
}

// Position is the place, from 0, that an index reads in a list of the given size.
func Position(index float64, size int) int {
	if index >= float64(size) {
		return size - 1
	}
	if index >= 1 {
		return int(index) - 1
	}
	return 0
}

// Values lists the entries.
func (t *Table) Values(in *Inputs) []float64 {
	switch t.source {
	case fromParams:
		return in.Params[t.offset:][:t.size]
	case fromProfile:
		return in.Profile[t.offset:][:t.size]
	}
	return t.data
}

// known reports whether the entries themselves are at hand, and not only their range.
func (t *Table) known(in *Inputs) bool {
	return t.source == fromData || in != nil && (t.source == fromParams && in.Params != nil || t.source == fromProfile && in.Profile != nil)
}

// longestScan is the most entries that an enclosure looks at one by one.
const longestScan = 1024

// Enclose bounds the entries over a range of indices. What the inputs do not give may lie
// anywhere in its range.
func (t *Table) Enclose(index interval.Interval, in *Inputs) interval.Interval {
	first, last := Position(index.Lo, t.size), Position(index.Hi, t.size)
	z := t.whole
	if t.known(in) && last-first <= longestScan {
		z = t.entry(first, in)
		for k := first + 1; k <= last; k++ {
			z = interval.Hull(z, t.entry(k, in))
		}
	}
	z.Flags |= index.Flags & interval.Overflow
	if index.Has(interval.Moving) {
		z.Flags |= interval.Moving
		if first != last {
			z.Flags |= interval.Broken
		}
	}
	return z
}

func (t *Table) entry(k int, in *Inputs) interval.Interval {
	if t.source == fromProfile {
		return in.Action(t.offset + k)
	}
	return interval.Point(t.Values(in)[k])
}
