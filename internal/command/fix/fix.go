// Package fix looks for the smallest change that makes an environment, a project or a plan run on given GPUs.
// It changes nothing, and offers only what it has solved, read in full and judged.
package fix

import (
	"context"
	"maps"
	"slices"

	"github.com/archscan/archscan/arch"
	"github.com/archscan/archscan/internal/command"
	"github.com/archscan/archscan/internal/command/advice"
	"github.com/archscan/archscan/internal/command/trial"
	"github.com/archscan/archscan/internal/gate"
	"github.com/archscan/archscan/internal/grade"
	"github.com/archscan/archscan/internal/lists"
	"github.com/archscan/archscan/internal/rule"
	"github.com/archscan/archscan/internal/source"
	"github.com/archscan/archscan/inventory"
)

// Result is a remedy, or the reason why there is none.
type Result struct {
	Schema  int           `json:"schema"`
	Targets []arch.Target `json:"targets"`
	Name    string        `json:"name"`
	// Install has the commands that make Changes, in order. Both are empty unless they mend everything.
	Install []string `json:"install"`
	Changes []Change `json:"changes"`
	// Overridden says which of the user's own bounds the change crosses, and which of their own installs it undoes.
	Overridden string `json:"overridden,omitempty"`
	// Applied is set once the commands have been run.
	Applied *Applied `json:"applied,omitempty"`
	// Drivers has a driver for each target that fails, if that alone would mend everything.
	Drivers []DriverChange `json:"drivers,omitempty"`
	// Override is a value of HSA_OVERRIDE_GFX_VERSION that alone would mend everything. The empty value means to unset it.
	Override *string `json:"gfx_override_version,omitempty"`
	// Complete is false if something could not be assessed, or if a limit ended a search that found nothing.
	Complete   bool                `json:"complete"`
	Stopped    string              `json:"stopped,omitempty"`
	Problems   []inventory.Problem `json:"problems,omitempty"`
	Downloaded int64               `json:"downloaded_bytes"`

	Form Form `json:"-"`
	// Edits are left to the user, unless the change is applied.
	Edits []Edit `json:"edits,omitempty"`
	// Faults is what fails today, Unmended what nothing was found for, and Doubts the verdicts that are unknown.
	Faults, Unmended, Doubts []trial.VerdictOn `json:"-"`
	// Warnings are the findings below the threshold that remain afterwards.
	Warnings []trial.VerdictOn `json:"-"`
	Tried    []trial.Attempt   `json:"-"`
	// CPUBuilds have no GPU code today, and Unreplaced are those of them whose GPU build was sought in vain.
	CPUBuilds, Unreplaced []gate.CPUBuild `json:"-"`
	// Unlinked is true if a search could not follow links into the packages that stay.
	Unlinked bool `json:"-"`
	// HasCode is false if there is nothing that could be said to run.
	HasCode bool `json:"-"`
	// Unbuilt has the recipes for the packages that have no wheel.
	Unbuilt []Unbuilt `json:"-"`
	// Unserved indexes the targets whose driver does not support the GPU at all, so that no package can help.
	Unserved []int `json:"-"`

	remedy remedy
	// untried is as in the search.
	untried map[string]string
}

// Unbuilt is a package that has to be built from source.
type Unbuilt struct {
	Name string
	advice.Recipe
}

// ExitCode is 0 if the input runs as it is or once Install has run, 1 if no change of packages would do, and 2 in doubt.
func (r *Result) ExitCode() int {
	return command.ExitCode((len(r.Unmended) > 0 || r.lacksOnlyGPUBuilds()) && r.Complete, !r.Complete)
}

func (r *Result) lacksOnlyGPUBuilds() bool {
	return len(r.Unreplaced) > 0 && len(r.Install)+len(r.Unmended) == 0
}

// Diagnose judges an inventory as it is. If the result needs a search, Mend completes it.
func Diagnose(rules trial.Rules, inv *inventory.Inventory) *Result {
	r := &Result{Schema: inventory.Schema, Targets: rules.Targets, Install: []string{}, Changes: []Change{}}
	if len(inv.Sources) > 0 {
		r.Name = inv.Sources[0].Name
	}
	judged := gate.Judge(inv, rules.Targets, rules.Policy)
	r.Faults, r.Warnings, r.Doubts = assess(rules, judged)
	r.CPUBuilds, r.HasCode = judged.CPUBuilds, slices.ContainsFunc(judged.Packages, func(p rule.PackageResult) bool { return p.IsJudged() })
	for _, problem := range judged.Problems {
		if problem.Waived != "" {
			continue
		}
		r.Problems = append(r.Problems, problem.Problem)
		for _, recipe := range advice.WithoutWheel(problem.Problem, inv, rules.Targets) {
			r.Unbuilt = append(r.Unbuilt, Unbuilt{problem.Package, recipe})
		}
	}
	r.Complete = len(r.Problems)+len(r.Doubts) == 0
	if !slices.ContainsFunc(r.Faults, isOfLinks) { // No driver or setting mends those.
		r.Drivers = driversFor(rules, judged, r.Faults)
		r.Override = overrideFor(rules, judged, r.Faults)
	}
	if slices.ContainsFunc(r.Faults, isForOtherCPU) {
		r.Unmended = r.Faults // An installer takes only packages for the CPU of its environment.
	}
	return r
}

func isOfLinks(on trial.VerdictOn) bool { return on.Breakage() != nil }

func isForOtherCPU(on trial.VerdictOn) bool { return on.Verdict().Reason == grade.WrongCPU }

// NeedsSearch reports whether a diagnosis has found something that other packages might mend.
func (r *Result) NeedsSearch() bool {
	return len(r.Faults)+len(command.Unintended(r.CPUBuilds)) > 0 && len(r.Unmended) == 0
}

// assess sorts the verdicts that are not native, of the packages that count.
func assess(rules trial.Rules, result *gate.Result) (faults, warnings, doubts []trial.VerdictOn) {
	for _, pkg := range result.Packages {
		for target, judged := range pkg.Verdicts {
			switch on := (trial.VerdictOn{Package: pkg, Target: target}); {
			case judged.Status == grade.Native || rules.Ignores(pkg.Name):
			case rules.RulesOut(judged):
				faults = append(faults, on)
			case judged.Status == grade.Unknown:
				doubts = append(doubts, on)
			default:
				warnings = append(warnings, on)
			}
		}
	}
	return faults, warnings, doubts
}

func faultKey(on trial.VerdictOn) string { return trial.Key(on.Package.Kind, on.Package.Name) }

// Mend searches for the change of packages that removes a diagnosis's faults.
func (r *Result) Mend(ctx context.Context, trier *trial.Trier, setup *Setup, online *source.Online) {
	rules := trier.Rules
	r.Name, r.Form, r.Unlinked = setup.Name, setup.Form, !setup.canLink
	r.Unserved = unserved(rules.Targets, r.Faults)
	if len(r.Unserved) > 0 {
		r.Unmended = r.Faults
		return
	}
	before := newState(setup.members)
	s := &search{Trier: trier, setup: setup, now: before, failing: set{}, unlisted: set{}, lookedUp: set{}, untried: map[string]string{}}
	isStray := func(on trial.VerdictOn) bool {
		if broken := on.Breakage(); broken != nil {
			return !setup.canLink || broken.Source.Name != setup.Name
		}
		return on.Package.Source != setup.Name || on.Package.Outside || !before.has(faultKey(on))
	}
	for _, fault := range r.Faults {
		if isStray(fault) {
			r.Unmended = append(r.Unmended, fault)
		} else if !isOfLinks(fault) {
			s.noteFault(fault)
		}
	}
	var stopped string
	r.Unreplaced, stopped = s.replaceCPUBuilds(ctx, command.Unintended(r.CPUBuilds))
	err := s.mendAll(ctx)
	if err == nil {
		err = s.mendLinks(ctx)
	}
	r.Tried, r.untried, r.Downloaded = s.Tried, s.untried, r.Downloaded+s.Downloaded()
	faults, warnings, doubts := assess(rules, s.judgeNow())
	r.Unmended = append(r.Unmended, faults...)
	if len(r.Unmended) > 0 {
		r.Stopped = s.WhyStopped(err)
		r.Complete = r.Stopped == "" && !slices.ContainsFunc(r.Tried, trial.Ended(trial.NotAssessed))
		return
	}
	r.Warnings = slices.Concat(slices.DeleteFunc(r.Warnings, func(on trial.VerdictOn) bool { return !isStray(on) }), warnings)
	r.Doubts = slices.Concat(slices.DeleteFunc(r.Doubts, func(on trial.VerdictOn) bool { return !isStray(on) }), doubts)
	r.Complete = len(r.Problems)+len(r.Doubts) == 0
	r.Changes = command.OrEmpty(changesBetween(before, s.now))
	if len(r.Changes) > 0 {
		r.prescribe(setup, online, before, s.now)
	}
	if r.lacksOnlyGPUBuilds() {
		r.Stopped = stopped
		r.Complete = r.Complete && stopped == "" && !slices.ContainsFunc(r.Tried, trial.Ended(trial.NotAssessed))
	}
}

func (s *search) noteFault(fault trial.VerdictOn) {
	s.failing[faultKey(fault)] = true
	s.NoteFailure(fault)
	if fault.Package.IsJudged() {
		s.NoteCode(fault.Package.Name)
	}
}

// mendAll goes on after a package that cannot be mended, so that the report can say which ones are the obstacle.
func (s *search) mendAll(ctx context.Context) error {
	hopeless := set{}
	for culprit := s.nextCulprit(hopeless); culprit != ""; culprit = s.nextCulprit(hopeless) {
		subjects := s.subjects(culprit)
		later, err := s.mend(ctx, subjects)
		if err != nil {
			return err
		}
		if later == nil {
			// What it needs was part of each of its trials.
			maps.Copy(hopeless, s.now.below(culprit))
			maps.Copy(hopeless, lists.Set(subjects, func(key string) string { return key }))
			continue
		}
		hopeless[culprit] = true // This ends the loop even if a step should bring a fault back.
		s.advance(later)
	}
	return nil
}

// advance takes a step, and judges again: a package that failed only through another one is mended with it.
func (s *search) advance(later *state) {
	s.now, s.failing = later, set{}
	faults, _, _ := assess(s.Rules, s.judgeNow())
	for _, fault := range faults {
		if !isOfLinks(fault) {
			s.noteFault(fault)
		}
	}
}
