package find

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/archscan/archscan/arch"
	"github.com/archscan/archscan/internal/compat"
	"github.com/archscan/archscan/internal/source/plan"
	"github.com/archscan/archscan/internal/source/remote"
	"github.com/archscan/archscan/internal/text/words"
	"github.com/archscan/archscan/inventory"
)

// judge scans a plan until something fails. One failure settles it, while a pass needs every package.
func (s *search) judge(ctx context.Context, p *plan.Plan) (Attempt, error) {
	root, _ := p.Find(s.result.Name)
	attempt := Attempt{Version: root.Version, Build: root.Build}
	if isCPUBuild(root) {
		attempt.Outcome, attempt.Reason = NoGPUCode, "a build for CPUs"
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
func (s *search) verdicts(p *plan.Plan) *compat.Result {
	results := make([]remote.Result, len(p.Artifacts))
	for i, a := range p.Artifacts {
		results[i] = s.scanned[a.URL]
	}
	inv := remote.Combine(s.Spec, p, results)
	inv.Packages = slices.DeleteFunc(inv.Packages, func(pkg inventory.Package) bool { return s.ignores(pkg.Name) })
	inv.Problems = slices.DeleteFunc(inv.Problems, func(problem inventory.Problem) bool { return s.ignores(problem.Package) })
	inv.Finish()
	return compat.Judge(inv, s.Targets)
}

func (s *search) ignores(name string) bool {
	return slices.ContainsFunc(s.Ignore, func(pattern string) bool {
		matched, _ := path.Match(inventory.NormalName(pattern), inventory.NormalName(name)) // A bad pattern matches nothing.
		return matched
	})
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
func (s *search) findFailure(verdicts *compat.Result, p *plan.Plan, attempt *Attempt) bool {
	for _, pkg := range verdicts.Packages {
		own := sameName(pkg.Name, s.result.Name)
		s.hadOwnCode = s.hadOwnCode || own && hasCode(pkg)
		t := slices.IndexFunc(pkg.Verdicts, func(v compat.Verdict) bool { return v.Status != compat.Unknown && s.Fails(v.Status) })
		if t < 0 {
			continue
		}
		culprit, _ := p.Find(pkg.Name)
		if name := inventory.NormalName(pkg.Name); !slices.Contains(s.failed[name], culprit.Version) {
			s.failed[name] = append(s.failed[name], culprit.Version)
		}
		if attempt.Outcome != Fails || own {
			attempt.Outcome, attempt.Reason, attempt.culprit = Fails, s.describe(pkg, t), culprit
		}
	}
	return attempt.Outcome == Fails
}

// conclude completes an attempt whose plan has been scanned in full without a failure.
func (s *search) conclude(verdicts *compat.Result, p *plan.Plan, attempt *Attempt) {
	var ownCode, pulledInCode bool
	var doubts []string
	for _, problem := range verdicts.Inventory.Problems {
		doubts = append(doubts, cmp.Or(problem.Package, problem.Path)+": "+strings.TrimPrefix(problem.Message, "not assessed: "))
	}
	for _, pkg := range verdicts.Packages {
		if hasCode(pkg) && !slices.ContainsFunc(pkg.Verdicts, func(v compat.Verdict) bool { return v.Reason == compat.Unused }) {
			ownCode = ownCode || sameName(pkg.Name, s.result.Name)
			// A conda pin installs its package even beside a CPU build that has no use for it.
			pulledInCode = pulledInCode || s.Kind == inventory.Pip || slices.ContainsFunc(pkg.NeededBy, func(name string) bool { return sameName(name, s.result.Name) })
		}
		for t, verdict := range pkg.Verdicts {
			if verdict.Status == compat.Unknown {
				doubts = append(doubts, s.describe(pkg, t))
			} else if verdict.Status != compat.Native {
				attempt.Warnings = append(attempt.Warnings, s.describe(pkg, t))
			}
		}
	}
	switch {
	case len(doubts) > 0:
		attempt.Outcome, attempt.Reason = NotAssessed, strings.Join(doubts, "; ")
		attempt.final = slices.ContainsFunc(p.Skipped, func(skipped plan.Skipped) bool { return !s.ignores(skipped.Name) })
	case !ownCode && !pulledInCode:
		attempt.Outcome, attempt.Reason = NoGPUCode, "neither it nor its dependencies have GPU code"
	case !ownCode && s.hadOwnCode:
		attempt.Outcome, attempt.Reason = NoGPUCode, "it has no GPU code of its own, unlike newer builds"
	default:
		attempt.Outcome = Runs
	}
}

// hasCode reports whether a package has NVIDIA kernels that are loaded at run time.
func hasCode(pkg compat.PackageResult) bool {
	return slices.ContainsFunc(pkg.Files, func(file compat.FileResult) bool {
		return file.Type.IsLoaded() && slices.ContainsFunc(file.Groups, func(g inventory.Group) bool { return g.Modules > g.Empty })
	})
}

// describe says in one line what is wrong with a package on target t.
func (s *search) describe(pkg compat.PackageResult, t int) string {
	verdict, target := pkg.Verdicts[t], s.Targets[t]
	gpu := cmp.Or(target.Name, target.Capability.String())
	var images []arch.Image
	var needs arch.Version
	for _, file := range pkg.Files {
		if v := file.Verdicts[t]; v.Effect() == verdict.Status {
			needs = needs.Max(v.NeedsCUDA)
			for _, variant := range v.Blocked {
				images = append(images, inventory.ImagesOf(variant.Entries)...)
			}
		}
	}
	switch {
	case verdict.Status == compat.JIT:
		return fmt.Sprintf("%s runs on %s only by JIT compilation", pkg.Label(), gpu)
	case verdict.Status == compat.Partial:
		return fmt.Sprintf("%s runs only in part on %s (%s)", pkg.Label(), gpu, verdict.Reason)
	case verdict.Status == compat.Unknown:
		return fmt.Sprintf("%s has no certain verdict on %s (%s)", pkg.Label(), gpu, verdict.Reason)
	case verdict.Reason == compat.NoImage && len(images) > 0:
		return fmt.Sprintf("%s has no code for %s, only %s", pkg.Label(), gpu, strings.Trim(fmt.Sprint(inventory.SortedImages(images)), "[]"))
	case verdict.Reason == compat.DriverTooOld && needs.IsZero():
		return fmt.Sprintf("%s is built for a newer CUDA than the driver of %s supports", pkg.Label(), gpu)
	case !needs.IsZero():
		return fmt.Sprintf("%s needs a driver for CUDA %s on %s", pkg.Label(), needs, gpu)
	}
	return fmt.Sprintf("%s cannot run on %s (%s)", pkg.Label(), gpu, verdict.Reason)
}
