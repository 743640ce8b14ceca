package trial

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/archscan/archscan/arch"
	"github.com/archscan/archscan/internal/cpubuild"
	"github.com/archscan/archscan/internal/gate"
	"github.com/archscan/archscan/internal/grade"
	"github.com/archscan/archscan/internal/lists"
	"github.com/archscan/archscan/internal/rule"
	"github.com/archscan/archscan/internal/source/local"
	"github.com/archscan/archscan/internal/source/plan"
	"github.com/archscan/archscan/internal/source/remote"
	"github.com/archscan/archscan/internal/spec"
	"github.com/archscan/archscan/internal/text/words"
	"github.com/archscan/archscan/inventory"
)

// Candidate is a solved plan that is tried for the sake of one of its packages.
type Candidate struct {
	Plan *plan.Plan
	Name string
	// Known has the packages of the plan that need no reading, by their Key.
	Known map[string]inventory.Package
	// Aside names, in the same way, the packages whose faults are not this candidate's.
	Aside map[string]bool
	// Prefix is where the plan is linked. Layouts has those of the Known packages that are not present there.
	Prefix  remote.Prefix
	Layouts map[string]*local.Layout
	// Excused, unless nil, tells what a fault of the links breaks whether or not the candidate is taken.
	Excused func(*inventory.LinkFault, inventory.Broken) bool
	// MayLackCode is true if it is tried only for what others link.
	MayLackCode bool
	// Accept is called if it runs. A later call, for one that runs whole, replaces an earlier one.
	Accept func(Attempt) error
}

// Key tells a package from the others of a plan.
func Key(kind inventory.PackageKind, name string) string {
	if kind == inventory.Conda {
		return "conda " + strings.ToLower(name) // Here a_b and a-b are two packages.
	}
	return string(kind) + " " + spec.NormalName(name)
}

// judging is the state of one call of judge.
type judging struct {
	*Trier
	Candidate
	root    plan.Artifact
	attempt Attempt
	// whole is set if there is an answer already, so that only one that runs whole is of use.
	whole bool
}

// judge scans a plan until something fails. One failure settles it, while a pass needs every package.
func (t *Trier) judge(ctx context.Context, c Candidate, whole bool) (Attempt, error) {
	root, _ := c.Plan.Find(c.Name)
	j := &judging{Trier: t, Candidate: c, root: root, whole: whole, attempt: Attempt{Version: root.Version, Build: root.Build}}
	err := j.run(ctx)
	return j.attempt, err
}

func (j *judging) run(ctx context.Context) error {
	if IsCPUBuild(j.root) {
		j.attempt.Outcome, j.attempt.Cause = NoGPUCode, CPUBuild
		return nil
	}
	for _, batch := range j.batches(ctx) {
		packages, _ := j.verdicts(false)
		if packages = slices.DeleteFunc(packages, leansOnOthers); j.findFailure(packages) || j.isNoBetter(packages) {
			return nil
		}
		if j.Downloaded()+batch.cost > j.MaxBytes {
			return Stop(fmt.Sprintf("%s %s would pass the download limit of %s; raise it with --max-download",
				j.root.Name, j.root.Version, words.Bytes(j.MaxBytes)))
		}
		j.read(ctx, batch)
		if ctx.Err() != nil || j.attempt.Outcome == PassedOver {
			return ctx.Err()
		}
	}
	if packages, problems := j.verdicts(true); !j.findFailure(packages) {
		j.conclude(packages, problems)
	}
	return nil
}

// IsCPUBuild goes by the build string, or by the local part of a wheel's version.
func IsCPUBuild(a plan.Artifact) bool { return cpubuild.IsLabelled(a.Version, a.Build) }

// plannedCUDA is the CUDA version that the candidate brings, as the names and versions of its packages tell.
func (j *judging) plannedCUDA() arch.Version {
	own := &plan.Plan{Artifacts: slices.DeleteFunc(slices.Clone(j.Plan.Artifacts), func(a plan.Artifact) bool {
		return !j.counts(a.Kind, a.Name)
	})}
	return remote.Combine(j.Name, own, make([]remote.Result, len(own.Artifacts))).Sources[0].CUDA
}

func (j *judging) counts(kind inventory.PackageKind, name string) bool {
	return !j.Aside[Key(kind, name)] && !j.Ignores(name)
}

// read scans a batch. A download that is screened stops at the first sign that the package lacks a GPU.
func (j *judging) read(ctx context.Context, b batch) {
	var hopeless func(plan.Artifact, remote.Result) bool
	if b.screened {
		hopeless = func(a plan.Artifact, soFar remote.Result) bool { return len(j.earlyEvidence(a, soFar)) > 0 }
	}
	for i, result := range j.reader.Screen(ctx, b.artifacts, hopeless) {
		if a := b.artifacts[i]; result.Partial {
			j.attempt.Outcome, j.attempt.Deciding = PassedOver, j.earlyEvidence(a, result)
		} else {
			j.scanned[a.URL] = result
		}
	}
}

// verdicts judges as much of the plan as has been scanned, and returns the packages and the problems that count.
// Links are followed only once all is read, since any package may have what another lacks.
func (j *judging) verdicts(isRead bool) ([]rule.PackageResult, []inventory.Problem) {
	results := make([]remote.Result, len(j.Plan.Artifacts))
	for i, a := range j.Plan.Artifacts {
		results[i] = j.scanned[a.URL]
		if pkg, known := j.Known[Key(a.Kind, a.Name)]; known {
			results[i] = remote.Result{Packages: []inventory.Package{pkg}, Layout: j.Layouts[Key(a.Kind, a.Name)]}
		}
	}
	inv := remote.Combine(j.Name, j.Plan, results)
	if isRead {
		j.link(inv, results)
	}
	inv.Problems = slices.DeleteFunc(inv.Problems, func(problem inventory.Problem) bool { return j.Ignores(problem.Package) })
	inv.Finish()
	isAside := func(pkg rule.PackageResult) bool {
		return j.Ignores(pkg.Name) || j.Aside[Key(pkg.Kind, pkg.Name)] && !isBroken(pkg)
	}
	return slices.DeleteFunc(slices.Clone(gate.Judge(inv, j.Targets, gate.Policy{}).Packages), isAside), inv.Problems
}

// leansOnOthers reports whether a package that has not been read yet may turn a failure of this one into a pass. Its code
// may lie in a device package, serve an optional feature of another, or be only an addition for some generations.
func leansOnOthers(pkg rule.PackageResult) bool {
	isElsewhere := func(c inventory.Code) bool { return c.Moved != nil || c.Side != nil || len(c.Packed) > 0 }
	leans := func(f rule.FileResult) bool {
		return f.Shape.Feature != "" || slices.ContainsFunc(f.File.Code, isElsewhere)
	}
	return generationsIn(pkg.Package.Files) == 0 ||
		slices.ContainsFunc(pkg.Parts, func(part rule.Part) bool { return slices.ContainsFunc(part.Files, leans) })
}

// generationsIn counts the architectures of the module that has most. Images such as sm_90a, which are additions, do not count.
func generationsIn(files []inventory.File) (most int) {
	for _, file := range files {
		for _, group := range file.AllGroups() {
			plain := lists.Filter(group.Images, func(image arch.Image) bool { return image.Suffix == arch.Plain })
			most = max(most, len(lists.Set(plain, arch.Image.Architecture)))
		}
	}
	return most
}

// findFailure completes the attempt if a package fails. The package itself is blamed before its dependencies.
func (j *judging) findFailure(packages []rule.PackageResult) bool {
	for _, pkg := range packages {
		own := spec.SameName(pkg.Name, j.Name)
		if own && pkg.IsJudged() {
			j.NoteCode(j.Name)
		}
		target := slices.IndexFunc(pkg.Verdicts, j.RulesOut)
		if target < 0 {
			continue
		}
		culprit := j.blame(VerdictOn{pkg, target})
		if spec.SameName(culprit.Name, pkg.Name) {
			j.NoteFailure(VerdictOn{pkg, target})
		} else {
			j.ruleOut(culprit.Name, culprit.Version)
		}
		if j.attempt.Outcome != Fails || own {
			j.attempt.Outcome, j.attempt.Deciding, j.attempt.Culprit = Fails, []VerdictOn{{pkg, target}}, culprit
		}
	}
	return j.attempt.Outcome == Fails
}

// isNoBetter completes the attempt if it cannot beat the answer that there is, so that the rest need not be read.
func (j *judging) isNoBetter(packages []rule.PackageResult) bool {
	for _, pkg := range packages {
		target := slices.IndexFunc(pkg.Verdicts, func(v grade.Verdict) bool { return v.Status == grade.Partial })
		if j.whole && target >= 0 {
			j.attempt.Outcome, j.attempt.Deciding = NotTried, []VerdictOn{{pkg, target}}
			return true
		}
	}
	return false
}

// conclude completes an attempt whose plan has been scanned in full without a failure.
func (j *judging) conclude(packages []rule.PackageResult, problems []inventory.Problem) {
	var ownCode, pulledInCode bool
	var scanned []inventory.Package
	attempt := &j.attempt
	attempt.Problems = problems
	isRoot := func(name string) bool { return spec.SameName(name, j.Name) }
	for _, pkg := range packages {
		scanned = append(scanned, *pkg.Package)
		unused := slices.ContainsFunc(pkg.Verdicts, func(v grade.Verdict) bool { return v.Reason == grade.Unused })
		if pkg.IsJudged() && !unused {
			ownCode = ownCode || isRoot(pkg.Name)
			// A conda pin installs its package even beside a CPU build that has no use for it.
			pulledInCode = pulledInCode || j.root.Kind == inventory.Pip || slices.ContainsFunc(pkg.NeededBy, isRoot)
		}
		for target, judged := range pkg.Verdicts {
			if judged.Status == grade.Unknown {
				attempt.Deciding = append(attempt.Deciding, VerdictOn{pkg, target})
			} else if judged.Status != grade.Native {
				attempt.Warnings = append(attempt.Warnings, VerdictOn{pkg, target})
			}
		}
	}
	switch {
	case len(attempt.Problems)+len(attempt.Deciding) > 0:
		attempt.Outcome = NotAssessed
	case !ownCode && !pulledInCode && !j.MayLackCode:
		attempt.Outcome, attempt.Cause = NoGPUCode, NoCodeAnywhere
	case cpubuild.IsCPUFramework(j.Name, scanned):
		attempt.Outcome, attempt.Cause = NoGPUCode, CPUBuild
	case !ownCode && j.hadCode[spec.NormalName(j.Name)]:
		attempt.Outcome, attempt.Cause = NoGPUCode, NoOwnCode
	default:
		attempt.Outcome = Runs
		attempt.Partial = slices.ContainsFunc(attempt.Warnings, VerdictOn.IsPartial)
	}
}
