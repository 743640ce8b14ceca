package find

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/archscan/archscan/arch"
	"github.com/archscan/archscan/internal/source/plan"
	"github.com/archscan/archscan/internal/source/remote"
	"github.com/archscan/archscan/internal/text/words"
	"github.com/archscan/archscan/inventory"
	"github.com/archscan/archscan/verdict"
)

// judge scans a plan until something fails. One failure settles it, while a pass needs every package.
func (s *search) judge(ctx context.Context, p *plan.Plan) (Attempt, error) {
	root, _ := p.Find(s.result.Name)
	attempt := Attempt{Version: root.Version, Build: root.Build}
	if isCPUBuild(root) {
		attempt.Outcome, attempt.Cause = NoGPUCode, CPUBuild
		return attempt, nil
	}
	verdicts := s.verdicts(p)
	for _, batch := range s.batches(ctx, p, root, s.isDoomed(verdicts.Inventory.Sources[0].CUDA)) {
		if s.findFailure(verdicts, p, &attempt) {
			return attempt, nil
		}
		if s.reader.Client.Received()+batch.cost > s.MaxBytes {
			return attempt, stop(fmt.Sprintf("%s %s would pass the download limit of %s; raise it with --max-download",
				root.Name, root.Version, words.Bytes(s.MaxBytes)))
		}
		for i, result := range s.reader.Artifacts(ctx, batch.artifacts) {
			s.scanned[batch.artifacts[i].URL] = result
		}
		if err := ctx.Err(); err != nil {
			return attempt, err
		}
		verdicts = s.verdicts(p)
	}
	if !s.findFailure(verdicts, p, &attempt) {
		s.conclude(verdicts, p, &attempt)
	}
	return attempt, nil
}

func isCPUBuild(a plan.Artifact) bool {
	_, local, _ := strings.Cut(a.Version, "+")
	variant := strings.ToLower(a.Build + local)
	return strings.Contains(variant, "cpu") && !strings.Contains(variant, "cuda") && !strings.Contains(variant, "gpu")
}

// verdicts judges as much of a plan as has been scanned.
func (s *search) verdicts(p *plan.Plan) *verdict.Result {
	results := make([]remote.Result, len(p.Artifacts))
	for i, a := range p.Artifacts {
		results[i] = s.scanned[a.URL]
	}
	inv := remote.Combine(s.Spec, p, results)
	inv.Packages = slices.DeleteFunc(inv.Packages, func(pkg inventory.Package) bool { return s.ignores(pkg.Name) })
	inv.Problems = slices.DeleteFunc(inv.Problems, func(problem inventory.Problem) bool { return s.ignores(problem.Package) })
	inv.Finish()
	return verdict.Judge(inv, s.Targets, verdict.Policy{})
}

func (s *search) ignores(name string) bool {
	return s.Policy.Waiver(verdict.Subject{Package: name}) != ""
}

// rulesOut is true for a version that fails even where nothing gates: that is never an answer.
func (s *search) rulesOut(v verdict.Verdict) bool {
	return v.Status == verdict.Fail || s.Policy.Gates(v.Status, "")
}

// lastCUDA is the last major version of CUDA that supports every target, or 0 if none has been dropped.
func (s *search) lastCUDA() (last int) {
	for _, target := range s.Targets {
		if info, _ := target.Capability.Info(); info.LastCUDA > 0 {
			last = min(cmp.Or(last, info.LastCUDA), info.LastCUDA)
		}
	}
	return last
}

// isDoomed reports whether a target or its driver rules out a CUDA version. It guides the search, and proves nothing.
func (s *search) isDoomed(cuda arch.Version) bool {
	return s.lastCUDA() > 0 && cuda.Major > s.lastCUDA() || cuda.Major > s.solver.CUDA().Major
}

type batch struct {
	artifacts []plan.Artifact
	cost      int64
}

// batches orders what is left to scan so that a failure is found for few bytes: what is free, then packages that
// failed in other versions, then what is small beside the package itself, then that, and then the rest by size.
// In a plan that is doomed, any library will show it, and the smallest serves for later versions too.
func (s *search) batches(ctx context.Context, p *plan.Plan, root plan.Artifact, doomed bool) (batches []batch) {
	items := make([]batch, 0, len(p.Artifacts))
	for _, a := range p.Artifacts {
		if _, done := s.scanned[a.URL]; !done && !s.ignores(a.Name) {
			items = append(items, batch{artifacts: []plan.Artifact{a}})
		}
	}
	var probes errgroup.Group
	probes.SetLimit(8)
	for i := range items {
		probes.Go(func() error {
			items[i].cost = s.reader.Cost(ctx, items[i].artifacts[0])
			return nil
		})
	}
	_ = probes.Wait() // Cost does not fail.

	// A project's other packages, such as libtorch beside pytorch, share its version.
	var ownCost int64
	for _, item := range items {
		if item.artifacts[0].Version == root.Version {
			ownCost += item.cost
		}
	}
	const free, suspect, small, own, rest = 0, 1, 2, 3, 4
	stage := func(item batch) int {
		switch a := item.artifacts[0]; {
		case item.cost == 0:
			return free
		case len(s.failed[inventory.NormalName(a.Name)]) > 0:
			return suspect
		case doomed:
			return rest
		case a.Version == root.Version:
			return own
		case item.cost <= ownCost/8:
			return small
		}
		return rest
	}
	slices.SortStableFunc(items, func(a, b batch) int { return cmp.Or(cmp.Compare(stage(a), stage(b)), cmp.Compare(a.cost, b.cost)) })
	const batchCost = 100e6 // Up to this much is fetched together.
	for i, item := range items {
		last := len(batches) - 1
		if i > 0 && stage(items[i-1]) == stage(item) && stage(item) != suspect && batches[last].cost+item.cost <= batchCost {
			batches[last] = batch{append(batches[last].artifacts, item.artifacts...), batches[last].cost + item.cost}
		} else {
			batches = append(batches, item)
		}
	}
	return batches
}

// findFailure completes the attempt if a package fails. The package itself is blamed before its dependencies.
func (s *search) findFailure(verdicts *verdict.Result, p *plan.Plan, attempt *Attempt) bool {
	for _, pkg := range verdicts.Packages {
		own := sameName(pkg.Name, s.result.Name)
		s.hadOwnCode = s.hadOwnCode || own && hasCode(pkg)
		t := slices.IndexFunc(pkg.Verdicts, s.rulesOut)
		if t < 0 {
			continue
		}
		culprit, _ := p.Find(pkg.Name)
		if name := inventory.NormalName(pkg.Name); !slices.Contains(s.failed[name], culprit.Version) {
			s.failed[name] = append(s.failed[name], culprit.Version)
		}
		if attempt.Outcome != Fails || own {
			attempt.Outcome, attempt.Deciding, attempt.culprit = Fails, []VerdictOn{{pkg, t}}, culprit
		}
	}
	return attempt.Outcome == Fails
}

// conclude completes an attempt whose plan has been scanned in full without a failure.
func (s *search) conclude(verdicts *verdict.Result, p *plan.Plan, attempt *Attempt) {
	var ownCode, pulledInCode bool
	attempt.Problems = verdicts.Inventory.Problems
	for _, pkg := range verdicts.Packages {
		if hasCode(pkg) && !slices.ContainsFunc(pkg.Verdicts, func(v verdict.Verdict) bool { return v.Reason == verdict.Unused }) {
			ownCode = ownCode || sameName(pkg.Name, s.result.Name)
			// A conda pin installs its package even beside a CPU build that has no use for it.
			pulledInCode = pulledInCode || s.Kind == inventory.Pip || slices.ContainsFunc(pkg.NeededBy, func(name string) bool { return sameName(name, s.result.Name) })
		}
		for t, judged := range pkg.Verdicts {
			if judged.Status == verdict.Unknown {
				attempt.Deciding = append(attempt.Deciding, VerdictOn{pkg, t})
			} else if judged.Status != verdict.Native {
				attempt.Warnings = append(attempt.Warnings, VerdictOn{pkg, t})
			}
		}
	}
	switch {
	case len(attempt.Problems)+len(attempt.Deciding) > 0:
		attempt.Outcome = NotAssessed
		attempt.final = slices.ContainsFunc(p.Skipped, func(skipped plan.Skipped) bool { return !s.ignores(skipped.Name) })
	case !ownCode && !pulledInCode:
		attempt.Outcome, attempt.Cause = NoGPUCode, NoCodeAnywhere
	case !ownCode && s.hadOwnCode:
		attempt.Outcome, attempt.Cause = NoGPUCode, NoOwnCode
	default:
		attempt.Outcome = Runs
	}
}

// hasCode reports whether a package has NVIDIA kernels that are loaded at run time.
func hasCode(pkg verdict.PackageResult) bool {
	return slices.ContainsFunc(pkg.Files, func(file verdict.FileResult) bool {
		return file.Type.IsLoaded() && slices.ContainsFunc(file.Groups, func(g inventory.Group) bool { return g.Modules > g.Empty })
	})
}
