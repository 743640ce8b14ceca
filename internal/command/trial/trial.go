// Package trial is the search behind find and fix. It judges packages that are not installed, for as few downloaded bytes as it can.
package trial

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/archscan/archscan/arch"
	"github.com/archscan/archscan/internal/gate"
	"github.com/archscan/archscan/internal/grade"
	"github.com/archscan/archscan/internal/lists"
	"github.com/archscan/archscan/internal/rule"
	"github.com/archscan/archscan/internal/source"
	"github.com/archscan/archscan/internal/source/plan"
	"github.com/archscan/archscan/internal/source/remote"
	"github.com/archscan/archscan/internal/spec"
	"github.com/archscan/archscan/internal/vendors"
	"github.com/archscan/archscan/inventory"
)

// Rules say what a search accepts, and how far it goes.
type Rules struct {
	Targets []arch.Target
	// Policy has the threshold that rules a version out. Its waivers name packages that do not count.
	Policy      gate.Policy
	MaxVersions int
	MaxBytes    int64
	// MayGuess lets a search pass over a version that probably fails. Without it, only what check fails is ruled out.
	MayGuess bool
}

// Outcome says how an attempt ended.
type Outcome string

// The outcomes.
const (
	Runs        Outcome = "runs"
	Fails       Outcome = "fails"
	PassedOver  Outcome = "passed-over"
	NoGPUCode   Outcome = "no-gpu-code"
	Unsolvable  Outcome = "unsolvable"
	NotAssessed Outcome = "not-assessed"
	NotTried    Outcome = "not-tried"
)

// Cause is a reason for an outcome that no verdict gives.
type Cause int

// The causes.
const (
	CPUBuild Cause = iota + 1
	NoCodeAnywhere
	NoOwnCode
	NeedsNewerDriver
	EarlierBuild
)

// VerdictOn is a package on one of the targets.
type VerdictOn struct {
	Package rule.PackageResult
	Target  int
}

// Verdict is the one on that target.
func (on VerdictOn) Verdict() grade.Verdict { return on.Package.Verdicts[on.Target] }

// IsPartial reports whether the package runs only in part there.
func (on VerdictOn) IsPartial() bool { return on.Verdict().Status == grade.Partial }

// Attempt is one version and build, with everything that it pulls in.
type Attempt struct {
	// Name is left out by a search that tries only one package.
	Name    string `json:"name,omitempty"`
	Version string `json:"version"`
	Build   string `json:"build,omitempty"`
	// Pins hold dependencies back from what the solver would pick.
	Pins    []string `json:"pins,omitempty"`
	Outcome Outcome  `json:"outcome"`
	// Partial marks one that runs, with some of its kernels lost.
	Partial bool `json:"partial,omitempty"`
	// Cause, Message, Deciding and Problems say why, as far as each applies. Message is the solver's.
	Cause    Cause               `json:"-"`
	Message  string              `json:"-"`
	Deciding []VerdictOn         `json:"-"`
	Problems []inventory.Problem `json:"-"`
	// Warnings are findings below the threshold.
	Warnings []VerdictOn `json:"-"`
	// CUDA is, with NeedsNewerDriver, the version that the solver was told.
	CUDA arch.Version `json:"-"`
	// Culprit is the package that failed.
	Culprit plan.Artifact `json:"-"`
}

// Label names what was tried.
func (a Attempt) Label() string { return strings.TrimSpace(a.Name + " " + a.Version + " " + a.Build) }

// Ended returns a test for attempts with an outcome.
func Ended(outcome Outcome) func(Attempt) bool {
	return func(a Attempt) bool { return a.Outcome == outcome }
}

// Solver is what a search asks of a solver.Solver.
type Solver interface {
	Resolve(ctx context.Context, request *plan.Plan) (*plan.Plan, error)
	SearchIn(ctx context.Context, channels []string, spec string) ([]plan.Artifact, error)
	CUDA() arch.Version
}

// Trier solves and judges the plans of one search.
type Trier struct {
	Rules
	Solver Solver
	// Tried has every attempt so far, and Limited is set once MaxVersions has cut a route short.
	Tried   []Attempt
	Limited bool

	reader *remote.Reader
	show   func(activity string)
	// scanned holds the results of this run by address, so that --no-cache costs nothing twice.
	scanned map[string]remote.Result
	// failed lists the versions of each package that were seen to fail.
	failed map[string][]string
	// hadCode holds the packages of which some version has shown GPU code.
	hadCode map[string]bool
	// showsEarly holds those of which a version has failed in a way that its first modules show.
	showsEarly map[string]bool
	solved     map[string]func() (*plan.Plan, error)
}

// New returns a Trier.
func New(rules Rules, online *source.Online) *Trier {
	return &Trier{
		Rules: rules, Solver: online.Solver, reader: online.Reader, show: online.ShowActivity,
		scanned: map[string]remote.Result{}, failed: map[string][]string{}, hadCode: map[string]bool{},
		showsEarly: map[string]bool{}, solved: map[string]func() (*plan.Plan, error){},
	}
}

// Downloaded counts the bytes of packages that were fetched.
func (t *Trier) Downloaded() int64 { return t.reader.Client.Received() }

// Scanned returns what was read of an artifact.
func (t *Trier) Scanned(a plan.Artifact) remote.Result { return t.scanned[a.URL] }

// Solve asks the solver, unless this search has asked it the same before. The caller must not change the answer.
func (t *Trier) Solve(ctx context.Context, request *plan.Plan) (*plan.Plan, error) {
	key, err := json.Marshal(request)
	if err != nil {
		return nil, err
	}
	if t.solved[string(key)] == nil {
		t.solved[string(key)] = sync.OnceValues(func() (*plan.Plan, error) { return t.Solver.Resolve(ctx, request) })
	}
	return t.solved[string(key)]()
}

// Ignores reports whether a waiver covers the whole of a package.
func (r Rules) Ignores(name string) bool {
	return r.Policy.Waiver(gate.Subject{Package: name}) != ""
}

// RulesOut is true for a verdict that fails even where nothing gates: that is never an answer.
func (r Rules) RulesOut(v grade.Verdict) bool {
	return v.Status == grade.Fail || r.Policy.Gates(v.Status, "")
}

// Siblings returns the names under which a package may be published for other versions of the targets' platforms.
func (r Rules) Siblings(name string) (names []string) {
	for _, vendor := range vendors.Among(r.Targets) {
		names = append(names, vendor.Packaging.Siblings(name, r.Targets)...)
	}
	return names
}

// NoteFailure remembers a version that was read whole, and fails.
func (t *Trier) NoteFailure(on VerdictOn) {
	t.ruleOut(on.Package.Name, on.Package.Version)
	if failsEarly(on) {
		t.showsEarly[spec.NormalName(on.Package.Name)] = true
	}
}

// ruleOut remembers a version that holdBack is to exclude.
func (t *Trier) ruleOut(name, version string) {
	name = spec.NormalName(name)
	t.failed[name] = lists.AppendNew(t.failed[name], version)
}

// NoteCode remembers that a package has GPU code, so that a version without any is no answer.
func (t *Trier) NoteCode(name string) { t.hadCode[spec.NormalName(name)] = true }

// holdBack returns the pins with which a version that failed by a dependency may still run, or nil if there are none.
func (t *Trier) holdBack(p *plan.Plan, name string, attempt Attempt) []string {
	pin := t.pinFor(p, name, attempt)
	if pin == "" || slices.Contains(attempt.Pins, pin) {
		return nil
	}
	replaced := func(old string) bool { return spec.CondaName(old) == spec.CondaName(pin) }
	return append(slices.DeleteFunc(slices.Clone(attempt.Pins), replaced), pin)
}

// pinFor holds back all of conda's CUDA if the plan's release has dropped a target, and else the culprit alone.
func (t *Trier) pinFor(p *plan.Plan, name string, attempt Attempt) string {
	root, _ := p.Find(name)
	culprit := attempt.Culprit
	// A project's other packages, such as libtorch beside pytorch, are tied to its version.
	isOwn := spec.SameName(culprit.Name, name) || culprit.Version == root.Version && isPinned(p, culprit)
	if attempt.Outcome != Fails || isOwn || culprit.Name == "" {
		return ""
	}
	cuda, _ := p.Find("cuda-version")
	version, _ := arch.ParseVersion(cuda.Version)
	if last := vendors.LastCUDA(t.Targets); last > 0 && last < version.Major {
		return fmt.Sprintf("cuda-version<%d", last+1)
	}
	// pip can take a minute to find out that a pinned package cannot move.
	if isPinned(p, culprit) {
		return ""
	}
	// pip and conda spell this alike.
	pin, separator := culprit.Name, ""
	for _, version := range t.failed[spec.NormalName(culprit.Name)] {
		pin, separator = pin+separator+"!="+version, ","
	}
	return pin
}

// isPinned reports whether a package of the plan needs exactly this version of another.
func isPinned(p *plan.Plan, pinned plan.Artifact) bool {
	return slices.ContainsFunc(p.Artifacts, func(a plan.Artifact) bool {
		return slices.ContainsFunc(a.Depends, func(line string) bool {
			needed := spec.Parse(spec.Kind(a.Kind), line)
			return spec.SameName(needed.Name, pinned.Name) && needed.IsExact() && needed.Admits(pinned.Version)
		})
	})
}
