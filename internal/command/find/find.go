// Package find looks for the newest version of a package that runs on given GPUs. Support is not monotonic
// in version, so it goes through versions from the newest down, and names only what it has scanned.
package find

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/archscan/archscan/arch"
	"github.com/archscan/archscan/internal/command"
	"github.com/archscan/archscan/internal/source"
	"github.com/archscan/archscan/internal/source/plan"
	"github.com/archscan/archscan/internal/source/remote"
	"github.com/archscan/archscan/internal/source/solver"
	"github.com/archscan/archscan/internal/text/words"
	"github.com/archscan/archscan/inventory"
	"github.com/archscan/archscan/verdict"
)

// Query is what to look for.
type Query struct {
	Kind inventory.PackageKind
	// Spec is a name, perhaps with a channel, extras or a range of versions.
	Spec    string
	Targets []arch.Target
	// Policy has the threshold that rules a version out. Its waivers name dependencies that do not count.
	Policy verdict.Policy
	// Python is the version whose conda builds are preferred, or zero.
	Python      arch.Version
	MaxVersions int
	MaxBytes    int64
}

// Outcome says how an attempt ended.
type Outcome string

// The outcomes.
const (
	Runs        Outcome = "runs"
	Fails       Outcome = "fails"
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
	Package verdict.PackageResult
	Target  int
}

// Attempt is one version and build, with everything that it pulls in.
type Attempt struct {
	Version string `json:"version"`
	Build   string `json:"build,omitempty"`
	// Pins hold dependencies back from what the solver would pick.
	Pins    []string `json:"pins,omitempty"`
	Outcome Outcome  `json:"outcome"`
	// Cause, Message, Deciding and Problems say why, as far as each applies. Message is the solver's.
	Cause    Cause               `json:"-"`
	Message  string              `json:"-"`
	Deciding []VerdictOn         `json:"-"`
	Problems []inventory.Problem `json:"-"`
	// Warnings are findings below the threshold.
	Warnings []VerdictOn `json:"-"`

	// culprit is the package that failed.
	culprit plan.Artifact
	// final is set where an older version would end the same way.
	final bool
}

// Result is the course and the end of a search.
type Result struct {
	Schema  int                   `json:"schema"`
	Targets []arch.Target         `json:"targets"`
	Name    string                `json:"name"`
	Kind    inventory.PackageKind `json:"kind"`
	// Found is nil if nothing that was tried runs. Install is the command for it.
	Found   *Attempt  `json:"found"`
	Install string    `json:"install,omitempty"`
	Tried   []Attempt `json:"tried"`
	// Stopped says why the search ended before the oldest version, without finding one.
	Stopped string `json:"stopped,omitempty"`
	// Complete is false if a version that might have been the answer went unread.
	Complete   bool  `json:"complete"`
	Downloaded int64 `json:"downloaded_bytes"`
	// CUDA is the version that the solver was told the driver supports.
	CUDA arch.Version `json:"-"`

	policy verdict.Policy
}

// ExitCode is 1 if no version runs, and 2 if the answer is not certain.
func (r *Result) ExitCode() int {
	return command.ExitCode(r.Found == nil && r.Complete && r.policy.Gates(verdict.Fail, ""), !r.Complete)
}

// stop ends a search early, with the reason.
type stop string

func (s stop) Error() string { return string(s) }

type search struct {
	Query
	solver *solver.Solver
	reader *remote.Reader
	result *Result
	// scanned holds the results of this run by address, so that --no-cache costs nothing twice.
	scanned map[string]remote.Result
	// failed lists the versions of each package that were seen to fail.
	failed   map[string][]string
	versions []string
	// hadOwnCode is set once a version of the package itself has shown GPU code.
	hadOwnCode bool
}

// Run searches. It returns an error only if it could not try anything.
func Run(ctx context.Context, query Query, online *source.Online) (*Result, error) {
	if query.Kind == inventory.Conda {
		query.Python = cmp.Or(online.Selection.Python.Version, online.Solver.LocalPython())
	}
	s := &search{
		Query: query, solver: online.Solver, reader: online.Reader, scanned: map[string]remote.Result{}, failed: map[string][]string{},
		result: &Result{Schema: inventory.Schema, Targets: query.Targets, Kind: query.Kind, CUDA: online.Solver.CUDA(), policy: query.Policy},
	}
	walk := s.pip
	if query.Kind == inventory.Conda {
		walk = s.conda
	}
	err := walk(ctx)
	s.result.Downloaded = s.reader.Client.Received()
	if ctx.Err() != nil {
		err = stop("interrupted")
	}
	if _, stopped := errors.AsType[stop](err); err != nil && !stopped && len(s.result.Tried) == 0 {
		return nil, err
	} else if err != nil {
		s.result.Stopped = remote.OneLine(err.Error())
	}
	s.result.Complete = err == nil && !slices.ContainsFunc(s.result.Tried, func(a Attempt) bool { return a.Outcome == NotAssessed })
	return s.result, nil
}

// admit counts a version against the limit.
func (s *search) admit(version string) error {
	if slices.Contains(s.versions, version) {
		return nil
	}
	if len(s.versions) >= s.MaxVersions {
		return stop(fmt.Sprintf("reached the limit of %s; raise it with --limit", words.Count(s.MaxVersions, "version")))
	}
	s.versions = append(s.versions, version)
	return nil
}

func (s *search) record(a Attempt) {
	s.result.Tried = append(s.result.Tried, a)
	if a.Outcome == Runs {
		s.result.Found = &a
	}
}

// maxRetries bounds how often one version is solved again with older dependencies.
const maxRetries = 8

// try judges a version as the solver gave it. If only a dependency fails, the version may still run with another:
// pin says how to hold that one back, and solve returns the new plan, or nil if there is none.
func (s *search) try(ctx context.Context, p *plan.Plan, pin func(*plan.Plan, Attempt) string, solve func(pins []string) (*plan.Plan, error)) (Attempt, error) {
	var pins []string
	for retries := 0; ; retries++ {
		attempt, err := s.judge(ctx, p)
		if err != nil {
			return attempt, err
		}
		attempt.Pins = slices.Clone(pins)
		s.record(attempt)
		if attempt.final {
			return attempt, stop("part of it cannot be assessed; if that part has no GPU code, name it with --ignore")
		}
		if attempt.Outcome != Fails || attempt.culprit.Version == attempt.Version || s.isPinned(p, attempt.culprit) || retries == maxRetries {
			return attempt, nil
		}
		next := pin(p, attempt)
		if slices.Contains(pins, next) {
			return attempt, nil
		}
		pins = append(slices.DeleteFunc(pins, func(old string) bool { return solver.CondaName(old) == solver.CondaName(next) }), next)
		if p, err = solve(pins); solver.IsUnsatisfiable(err) || err == nil && p == nil {
			return attempt, nil
		} else if err != nil {
			return attempt, err
		}
	}
}

// isPinned reports whether a wheel in the plan needs exactly this version. pip can take a minute to find that out.
func (s *search) isPinned(p *plan.Plan, culprit plan.Artifact) bool {
	return s.Kind == inventory.Pip && slices.ContainsFunc(p.Artifacts, func(a plan.Artifact) bool {
		return slices.ContainsFunc(a.Depends, func(requirement string) bool {
			name, version, _ := strings.Cut(strings.NewReplacer(" ", "", "(", "").Replace(requirement), "==")
			return sameName(name, culprit.Name) && strings.HasPrefix(version, culprit.Version)
		})
	})
}

// withoutFailed returns a spec for the culprit that rules out all its versions that have failed. pip and conda spell it alike.
func (s *search) withoutFailed(_ *plan.Plan, attempt Attempt) string {
	spec, separator := attempt.culprit.Name, ""
	for _, version := range s.failed[inventory.NormalName(spec)] {
		spec, separator = spec+separator+"!="+version, ","
	}
	return spec
}

func sameName(a, b string) bool { return inventory.NormalName(a) == inventory.NormalName(b) }
