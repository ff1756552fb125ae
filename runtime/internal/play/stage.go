package play

import (
	"fmt"
	"math"
	"slices"

	"github.com/bestreply/bestreply/runtime/internal/game"
	"github.com/bestreply/bestreply/runtime/internal/kernel"
	"github.com/bestreply/bestreply/runtime/internal/pool"
	"github.com/bestreply/bestreply/runtime/internal/tape"
)

// stageCode computes the formulas of a stage's updates, in one pass. All evaluators share it.
type stageCode struct {
	kernel *game.Kernel
	parts  []stagePart // by cohort
}

type stagePart struct {
	// programs holds that of the players' own formulas, and that of the shared ones. Either may be nil.
	programs [2]tape.Runner
	// slots holds, by update, where its results start, and reply where the best reply is loaded, or −1.
	slots []int
	reply int
}

func (u *Update) computedBy(c *game.Cohort) bool {
	return u.Count > 0 && u.Group == c.Group.Index && (!u.Shared || c.Index == 0)
}

func compileStage(compiler *game.Compiler, updates []Update) *stageCode {
	code := &stageCode{}
	code.kernel = compiler.NewKernel(compiler.Rounds, func(c *game.Formulas, plan *kernel.Plan) {
		part := stagePart{slots: make([]int, len(updates)), reply: -1}
		if kernel.Used(plan.Graph, c.Group.Reply, c.Update) != nil {
			part.reply = plan.Slots()
			for _, n := range c.Group.Reply {
				plan.Hold(n)
			}
		}
		for side, shared := range [2]bool{false, true} {
			program, empty := plan.NewProgram(), true
			for k, u := range updates {
				if !u.computedBy(c.Cohort) || u.Shared != shared {
					continue
				}
				part.slots[k], empty = plan.Slots(), false
				for _, n := range c.Update[u.First:][:u.Count] {
					program.Output(n)
				}
			}
			if !empty {
				part.programs[side] = program.Compile()
			}
		}
		code.parts = append(code.parts, part)
	})
	return code
}

// A stage is one stepper's means of making a stage's updates.
type stage struct {
	*stageCode
	stepper *Stepper
	updates []Update
	// pass is nil if there are no formulas, and everyone says that some are not shared.
	pass     *game.Pass
	everyone bool
	work     func(*game.Lanes)
	rules    []stagedRule
}

// A stagedRule is a rule with the groups whose next action a stage finishes by it.
type stagedRule struct {
	name   string
	groups []bool
	finish func(move)
}

func (s *Stepper) newStage(number int, updates []Update) *stage {
	st := &stage{stepper: s, updates: updates}
	for _, u := range updates {
		st.everyone = st.everyone || u.Count > 0 && !u.Shared
		if u.Kind == NextAction {
			st.addRule(u.Group)
		}
	}
	if slices.ContainsFunc(updates, func(u Update) bool { return u.Count > 0 }) {
		st.stageCode = game.Compiled(s.Game.Evaluator, fmt.Sprint("stage ", number), func(c *game.Compiler) *stageCode { return compileStage(c, updates) })
		st.pass, st.work = s.Game.Bind(st.kernel), st.compute
	}
	return st
}

func (st *stage) addRule(group int) {
	s, name := st.stepper, st.stepper.Rules[group]
	at := slices.IndexFunc(st.rules, func(r stagedRule) bool { return r.name == name })
	if at < 0 {
		at = len(st.rules)
		st.rules = append(st.rules, stagedRule{name: name, groups: make([]bool, len(s.Rules))})
		if prepare := Rules[name].prepare; prepare != nil {
			st.rules[at].finish = prepare(s)
		}
	}
	st.rules[at].groups[group] = true
}

func isFirst(b *game.Block) bool { return b.Cohort.Index == 0 && b.First == 0 }

func (st *stage) run(at game.Point, next []float64) {
	s := st.stepper
	switch {
	case st.everyone:
		st.pass.Each(at, st.work)
	case st.pass != nil:
		st.pass.Serially(at, isFirst, st.work)
	}
	for _, r := range st.rules {
		if r.finish != nil {
			r.finish(move{at, r.groups, next})
		}
	}
	params := s.Game.Inputs.Params
	for k := range st.updates {
		switch u := &st.updates[k]; {
		case u.Kind == Copy && u.InProfile:
			copy(u.into(params, at.Episode), at.X[u.From:])
		case u.Kind == Copy:
			copy(u.into(params, at.Episode), params[u.From:])
		case u.Kind == NextState:
			s.checkRange(u.Source)
		case u.Kind == Publish:
			s.publish(u, at, next)
		}
	}
	if s.changes {
		s.Game.ParamsChanged()
	}
}

func (st *stage) compute(l *game.Lanes) {
	s, part := st.stepper, &st.parts[l.Cohort.Index]
	if part.reply >= 0 {
		l.LoadProfile(part.reply, s.replies)
	}
	if part.programs[0] != nil {
		part.programs[0].Run(&l.Memory, l.Lanes)
	}
	if part.programs[1] != nil && l.First == 0 {
		part.programs[1].Run(&l.Memory, 1)
	}
	for k := range st.updates {
		if u := &st.updates[k]; u.computedBy(l.Cohort) && (!u.Shared || l.First == 0) {
			st.store(l, u, part.slots[k])
		}
	}
}

func (st *stage) store(l *game.Lanes, u *Update, slot int) {
	s, size, lanes := st.stepper, l.Cohort.Group.Size, l.Lanes
	if u.Shared {
		size, lanes = 1, 1
	}
	for d := range u.Count {
		row := l.Row(slot + d)[:lanes]
		if total := kernel.Sum(row); u.Kind != Record && math.IsNaN(total-total) {
			st.check(l, u, d*size, row)
		}
		switch {
		case u.Kind == NextAction:
			l.Scatter(s.next[l.Cohort.Group.Position(d, 0):], row)
		case u.Shared:
			u.into(s.Game.Inputs.Params, s.episode)[d] = row[0]
		default:
			l.Scatter(u.into(s.Game.Inputs.Params, s.episode)[d*size:], row)
		}
	}
}

// check fails at a result that is NaN, or at a state that has just become infinite. After the horizon a
// state may have no value, as data often ends there.
func (st *stage) check(l *game.Lanes, u *Update, column int, row []float64) {
	s := st.stepper
	for lane, value := range row {
		member := l.Cohort.Member(l.First + lane)
		if u.Shared {
			member = 0
		}
		fault := &game.Fault{Trouble: game.UndefinedUpdate, Group: u.Group, Member: member, Episode: s.episode, Source: u.Source}
		switch {
		case math.IsNaN(value) && (u.Kind != NextState || s.episode != s.Horizon):
		case math.IsInf(value, 0) && u.Kind == NextState && s.Game.Inputs.Params[u.From+column+member] != value:
			fault.Trouble = game.EndlessState
		default:
			continue
		}
		fault.Profile = slices.Clone(l.Memory.Inputs.Profile)
		pool.Fail(fault)
	}
}
