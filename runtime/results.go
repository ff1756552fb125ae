package runtime

import (
	"context"
	"slices"

	"github.com/bestreply/bestreply/runtime/internal/analysis"
	"github.com/bestreply/bestreply/runtime/internal/command"
	"github.com/bestreply/bestreply/runtime/internal/host"
	"github.com/bestreply/bestreply/runtime/internal/lower"
	"github.com/bestreply/bestreply/runtime/internal/study"
)

// The values of a result's Basis. Like the verdicts and outcomes they are plain strings, so they also
// compare with what Eval gives.
const (
	// BasisExact is for an analysis whose numbers are the same everywhere in the box.
	BasisExact = string(analysis.Exact)
	// BasisProved is for what is shown by rule or by interval arithmetic.
	BasisProved = string(analysis.Proved)
	// BasisEstimated is for what rests on samples or starts.
	BasisEstimated = string(analysis.Estimated)
)

// The values of Analysis.Verdict.
const (
	// VerdictConverges says that best response is shown to converge from any start.
	VerdictConverges = study.Converges
	// VerdictLikely says that only estimates pass.
	VerdictLikely = study.Likely
	// VerdictUnstable says that best response is driven away from the equilibrium.
	VerdictUnstable = study.Unstable
	// VerdictUnknown says that no test decides.
	VerdictUnknown = study.Unknown
)

// Analysis holds the tests of whether best response converges; docs/theory.md defines each.
// Fields with a JSON name are those of the language. What needs a slope is NaN for discrete actions.
type Analysis struct {
	M         float64 `json:"m"`
	L         float64 `json:"L"`
	Rho       float64 `json:"rho"`
	Condition bool    `json:"condition"`
	// Basis is BasisExact, BasisProved or BasisEstimated.
	Basis string `json:"basis"`
	// Convex is nil where convexity is neither proved nor refuted.
	Convex   *bool   `json:"convex"`
	L0       float64 `json:"L0"`
	Spectral float64 `json:"spectral"`
	// LocalRate is nil when no equilibrium was found, or the rate there could not be worked out.
	LocalRate *float64 `json:"local_rate"`
	// Verdict is one of the Verdict constants.
	Verdict string `json:"verdict"`

	Game *Game `json:"-"`
	// Tested says that the tests speak of this game's rule and constraints.
	Tested bool `json:"-"`
	// Decisive is the JSON name of the field that decided the verdict.
	Decisive string `json:"-"`
	// WorstM and WorstL are where those values were found.
	WorstM, WorstL Place `json:"-"`
	// Window holds the lowest and highest profile searched, where the box is unbounded.
	Window []Profile `json:"-"`
	// Advice is a rule statement's expression under which play converges near the equilibrium,
	// where best response is not shown to and the Jacobian suggests one.
	Advice string `json:"-"`
}

// Place is a point of the box. Actions is nil where all points are alike, or at a jump.
type Place struct {
	Episode, Player int
	Actions         Profile
}

// analysis gathers the results. Unless full, it leaves out L0 and what the verdict does not need.
func (s *Session) analysis(v study.View, full bool) *Analysis {
	w := s.workspace
	verdict, decisive := v.Verdict(w)
	paper, first := v.Paper(w), v.Layout.FirstStage()

	place := func(worst analysis.Worst) Place {
		if paper.Constant {
			worst.X = nil
		}
		return Place{worst.Episode, v.Player(worst.Player), profileOf(first, worst.X)}
	}
	a := &Analysis{
		M: paper.M.Value, L: paper.L.Value, Rho: paper.Rho, Condition: paper.Condition(), Basis: string(paper.Basis), Verdict: verdict,
		Game: gameOf(v), Tested: v.Tested(w), Decisive: decisive, WorstM: place(paper.M), WorstL: place(paper.L),
	}
	if paper.Windowed {
		from, to := v.Window(w)
		a.Window = []Profile{profileOf(first, from), profileOf(first, to)}
	}
	if !full && (decisive == "condition" || !a.Tested) {
		return a
	}
	a.Spectral = v.Spectral(w).Radius

	if full || verdict != study.Converges {
		a.LocalRate = v.LocalRate(w)
	}
	if full {
		a.Convex, a.L0 = v.Convex(w), v.L0(w)
	}
	if a.Tested && a.LocalRate != nil && *a.LocalRate >= 1 {
		a.Advice = s.advice(v)
	}
	return a
}

func (s *Session) advice(v study.View) string {
	if advice := v.Advise(s.workspace); advice != nil {
		return advice.String()
	}
	return ""
}

// Equilibrium is a profile at which no player gains by a global best reply.
type Equilibrium struct {
	Actions Profile   `json:"actions"`
	Costs   []float64 `json:"costs"`
	Payoffs []float64 `json:"payoffs"`
	// Gap is the most that any player gains by deviating, and Residual is ‖x − P(x − F(x))‖∞.
	Gap      float64 `json:"gap"`
	Residual float64 `json:"residual"`
	// Basis is BasisProved where Gap is a proved upper bound and negligible, and otherwise BasisEstimated.
	Basis string `json:"basis"`
	// Accuracy is a distance, in each coordinate, within which an exact equilibrium is proved to lie.
	// It is nil where none is shown and, from Session.Equilibrium, until Prove.
	Accuracy *float64 `json:"accuracy"`

	// Unique points to true where uniqueness is shown. From Session.Equilibrium it is nil until Prove.
	Unique *bool `json:"unique"`
	// Multipliers holds each constraint's prices, shaped like it, and by player for a require.
	Multipliers Fields `json:"multipliers"`
	Episode     int    `json:"episode"`

	Game *Game `json:"-"`
	// Unproved is the first player whose gain has no proved bound, or −1.
	Unproved int `json:"-"`
	// Truncated says that the proof stops at 1e12 times the actions' size, on an open side.
	Truncated bool `json:"-"`
	// Generalised says that a require involves other players, so that there may be many solutions.
	Generalised bool `json:"-"`
	// Later describes the stages after the first. From Session.Equilibrium it is nil until Prove.
	Later []LaterStage `json:"later,omitempty"`
	// Listing is set for one of "equilibria".
	Listing *Listing `json:"listing,omitempty"`

	session *Session
	record  *study.Equilibrium
}

// Prove fills in Accuracy, Unique and Later, which can take far longer than solving. It speaks of the
// game that was solved, whatever the session has declared since.
func (e *Equilibrium) Prove(ctx context.Context) error {
	proved := *e
	err := e.session.do(ctx, e.session.apart, func() {
		proved.addEvidence()
		if proved.Listing == nil && proved.record.Unique(proved.session.workspace) {
			proved.Unique = new(true)
		}
	})
	if err == nil {
		*e = proved
	}
	return err
}

func (e *Equilibrium) addEvidence() {
	w := e.session.workspace
	e.Accuracy, e.Later = nil, nil
	if accuracy := e.record.Accuracy(w); accuracy != nil {
		e.Accuracy = new(*accuracy)
	}
	for _, later := range e.record.Later(w) {
		e.Later = append(e.Later, LaterStage{later.Stage, study.Basis(later.Proved), later.Equilibria, later.Indifferent})
		e.Generalised = e.Generalised || later.Generalised
	}
}

// Equilibria lists the equilibria that were found. Its JSON is that of List.
type Equilibria struct {
	List []*Equilibrium
	// Complete says that there is proved to be no other, also where List is empty.
	Complete bool
}

func (s *Session) equilibria(v study.View) *Equilibria {
	found, _ := v.Equilibria(s.workspace).(lower.List)
	all := &Equilibria{List: make([]*Equilibrium, len(found)), Complete: v.Complete(s.workspace)}
	for k, item := range found {
		record, _ := item.(*study.Equilibrium)
		all.List[k] = s.described(record)
	}
	return all
}

// LaterStage is what is known of a stage, after the moves that an equilibrium makes before it.
type LaterStage struct {
	Stage int `json:"stage"`
	// Basis is BasisProved where none of its players can gain, and otherwise BasisEstimated.
	Basis string `json:"basis"`
	// Equilibria is how many it was found to have.
	Equilibria int `json:"equilibria"`
	// Indifferent says that there are several, all alike to its players, and none better for the stage before.
	Indifferent bool `json:"indifferent"`
}

// Listing places an equilibrium in the list of all that were found.
type Listing struct {
	// LocalRate is below 1 where best response draws nearby play to this equilibrium, and NaN
	// where it could not be worked out.
	LocalRate float64 `json:"local_rate"`
	// Index counts from 1 to Count.
	Index, Count, Starts int `json:"-"`
	// Complete points to true where there is proved to be no other.
	Complete *bool `json:"complete"`
	// Continuum says that the list looks like samples of a curve or region of equilibria.
	Continuum bool `json:"continuum"`
}

func (s *Session) equilibrium(e *study.Equilibrium) *Equilibrium {
	w := s.workspace
	point, costs := e.Point(w), e.Costs(w)
	result := &Equilibrium{
		Actions: profileOf(e.Layout, point.X), Costs: slices.Clone(costs), Payoffs: study.Negated(costs), Residual: point.Residual,
		Multipliers: Fields{}, Episode: e.Episode, Game: gameOf(e.View), Generalised: e.Generalised(w), session: s, record: e,
	}
	gap := e.Gap(w)
	result.Gap = gap.Bound
	result.Basis = study.Basis(gap.Proved())
	result.Unproved = gap.Unproved
	result.Truncated = gap.Truncated

	for k, c := range e.Layout.NamedConstraints {
		result.Multipliers = append(result.Multipliers, Field{c.Name, s.export(e.Multiplier(w, k), c.Span())})
	}
	return result
}

// described is equilibrium with all that a report says.
func (s *Session) described(e *study.Equilibrium) *Equilibrium {
	w := s.workspace
	result := s.equilibrium(e)
	result.addEvidence()
	if e.Index > 0 {
		result.Listing = &Listing{LocalRate: e.LocalRate(w), Index: e.Index}
		result.Listing.Count, result.Listing.Starts, result.Listing.Continuum = e.Search(w)
	}
	if host.ReportsUnique(w, e) {
		result.Unique = new(true)
	}
	if e.Index > 0 && (result.Unique != nil || e.Enumerated(w)) {
		result.Listing.Complete = new(true)
	}

	return result
}

// Optimum is the profile of most welfare that was found.
type Optimum struct {
	Actions Profile `json:"actions"`
	Welfare float64 `json:"welfare"`
	// Basis is BasisProved where no profile has more welfare, and otherwise BasisEstimated.
	Basis string `json:"basis"`

	Costs   []float64 `json:"costs"`
	Payoffs []float64 `json:"payoffs"`
	// PriceOfAnarchy is that of the worst equilibrium found. It is nil where the two welfares differ in sign, or no equilibrium was found.
	PriceOfAnarchy *float64 `json:"price_of_anarchy"`
	Episode        int      `json:"episode"`

	Game *Game `json:"-"`
}

func (s *Session) optimum(o study.Optimum) *Optimum {
	w := s.workspace
	x, costs := o.Profile(w), o.Costs(w)
	result := &Optimum{
		Actions: profileOf(o.Layout, x), Welfare: o.Welfare(w, x), Basis: study.Basis(o.Proved(w)),
		Costs: costs, Payoffs: study.Negated(costs), Episode: o.Episode, Game: gameOf(o.View),
	}
	_ = study.Possibly(func() { result.PriceOfAnarchy = o.PriceOfAnarchy(w) })
	return result
}

// Tuning is the result of tune.
type Tuning struct {
	Params Fields `json:"params"`
	// Objective is the value reached, and Expression what it is the value of.
	Objective  float64 `json:"objective"`
	Expression string  `json:"-"`
}

func tuningOf(found command.Tuning) *Tuning {
	tuning := &Tuning{Objective: found.Objective, Expression: found.Expression}
	for k, name := range found.Names {
		tuning.Params = append(tuning.Params, Field{name, host.Export(found.Values[k], nil)})
	}
	return tuning
}
