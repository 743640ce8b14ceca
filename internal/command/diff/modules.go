package diff

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/archscan/archscan/arch"
	"github.com/archscan/archscan/internal/compat"
	"github.com/archscan/archscan/internal/finding"
	"github.com/archscan/archscan/internal/text/words"
	"github.com/archscan/archscan/inventory"
)

func (c comparison) fileMatches() []match[compat.FileResult] {
	withKernels := func(pkg *compat.PackageResult) []compat.FileResult {
		return slices.DeleteFunc(slices.Clone(pkg.Files), func(f compat.FileResult) bool {
			return len(f.Shape.Variants) == 0 || f.Compiler != nil || !f.Type.IsLoaded() && !f.Named
		})
	}
	return matchUp(withKernels(c.Old.pkg), withKernels(c.New.pkg),
		func(f compat.FileResult) string { return f.Path },
		func(f compat.FileResult) string { return path.Base(f.Path) },
		func(f compat.FileResult) string { return stem(f.Path) },
		func(f compat.FileResult) string { return stem(path.Base(f.Path)) })
}

// counterpart returns the old release's version of a file, or nil.
func (c comparison) counterpart(file compat.FileResult) *compat.FileResult {
	if c.Old.pkg == nil {
		return nil
	}
	for _, m := range c.fileMatches() {
		if m.after != nil && m.after.File == file.File {
			return m.before
		}
	}
	return nil
}

// stillServed lists the targets whose loss the package's own verdict does not already tell.
func (c comparison) stillServed() (targets []int) {
	for t := range c.targets {
		if before, after := c.Old.Verdicts[t].Status, c.New.Verdicts[t].Status; after <= before && before <= compat.Partial {
			targets = append(targets, t)
		}
	}
	return targets
}

// files looks inside each file, where run-time selection can hide a loss from the package's verdict.
func (c comparison) files() (findings []finding.Finding) {
	other := c.start(compat.Native, OtherChanges, "CHANGED")
	other.Summary = c.subject().Label() + " has other changes"
	var added, removed []string
	for _, m := range c.fileMatches() {
		switch {
		case m.before == nil:
			added = append(added, m.after.Path)
		case m.after == nil && c.isGone(*m.before):
			findings = append(findings, c.goneFile(*m.before))
		case m.after == nil:
			removed = append(removed, m.before.Path)
		default:
			findings = append(findings, c.modules(*m.before, *m.after)...)
			if text := imageChanges(m.before.Shape, m.after.Shape); text != "" && len(other.Details) < mostFiles {
				other.Add("Images", m.after.Path+": "+text)
			}
		}
	}
	other.Add("Added", words.Some(added, mostFiles))
	if other.Add("Removed", words.Some(removed, mostFiles)); len(other.Details) > 0 {
		findings = append(findings, other)
	}
	return findings
}

// isGone reports whether the code of a file that the new release lacks is nowhere else in it. A
// bundled library may have become a dependency, and an alternative has others to stand in for it.
func (c comparison) isGone(file compat.FileResult) bool {
	ownModules := func(pkg *compat.PackageResult) (count int) {
		for _, f := range pkg.Files {
			if !f.Shape.Vendor && f.Type.IsLoaded() && f.Shape.Rule != compat.Pool {
				count += compat.CountModules(f.Shape.Variants)
			}
		}
		return count
	}
	key := compat.AlternativeKey(c.Old.pkg.Package, file.File)
	return !file.Shape.Vendor && file.Shape.Rule != compat.Pool &&
		2*(ownModules(c.Old.pkg)-ownModules(c.New.pkg)) > compat.CountModules(file.Shape.Variants) &&
		!slices.ContainsFunc(c.New.pkg.Files, func(f compat.FileResult) bool { return compat.AlternativeKey(c.New.pkg.Package, f.File) == key })
}

func (c comparison) goneFile(file compat.FileResult) finding.Finding {
	f := c.start(compat.Partial, ModulesLost, "LOST")
	f.Summary, f.Files = c.subject().Label()+" has a file that lost all its GPU code, or was removed", []string{file.Path}
	if c.Waive != nil {
		f.Waived = c.Waive(c.subject(), file.Path, nil)
	}
	f.Add("File", file.Path)
	f.Add("Had", finding.Contents(file.Shape.Variants))
	f.Add("Kernels", finding.ExampleKernels(file.Shape.Variants))
	return f
}

const mostFiles = 5

func imageChanges(before, after *compat.Shape) string {
	without := func(a, b *compat.Shape) []arch.Image {
		others := inventory.ImagesIn(b.WithInputs(b.Variants))
		return slices.DeleteFunc(inventory.ImagesIn(a.WithInputs(a.Variants)), func(image arch.Image) bool { return slices.Contains(others, image) })
	}
	var parts []string
	if dropped := without(before, after); len(dropped) > 0 {
		parts = append(parts, "dropped "+strings.Join(words.Strings(dropped), " "))
	}
	if added := without(after, before); len(added) > 0 {
		parts = append(parts, "added "+strings.Join(words.Strings(added), " "))
	}
	return strings.Join(parts, "; ")
}

// lostModules estimates how many modules got worse on a GPU. Modules have no names, and releases
// add and remove them, so it counts only as far as fewer are served and more are not.
func lostModules(before, after *compat.Shape, gpu arch.Capability) (lost int, variants []*inventory.Variant) {
	for _, worst := range []compat.Status{compat.JIT, compat.Native} {
		unserved := func(shape *compat.Shape) []*inventory.Variant {
			return slices.DeleteFunc(slices.Clone(shape.Variants), func(v *inventory.Variant) bool { return shape.Status(v, gpu) <= worst })
		}
		was, now := unserved(before), unserved(after)
		moreUnserved := compat.CountModules(now) - compat.CountModules(was)
		fewerServed := moreUnserved + compat.CountModules(before.Variants) - compat.CountModules(after.Variants)
		if count := min(moreUnserved, fewerServed); count > lost {
			lost, variants = count, now
			// Lists that the old release did not have are the likeliest place of the loss.
			if fresh := slices.DeleteFunc(slices.Clone(now), func(v *inventory.Variant) bool {
				return slices.ContainsFunc(was, func(old *inventory.Variant) bool {
					return slices.Equal(inventory.ImagesOf(old.Entries), inventory.ImagesOf(v.Entries))
				})
			}); len(fresh) > 0 {
				variants = fresh
			}
		}
	}
	return lost, variants
}

func (c comparison) modules(before, after compat.FileResult) (findings []finding.Finding) {
	if after.Shape.Rule == compat.Pool || before.Shape.Rule == compat.Pool {
		return nil // a pool has one module for each architecture, so their numbers mean nothing
	}
	counts, variants := map[int]int{}, map[int][]*inventory.Variant{}
	for _, t := range c.stillServed() {
		if count, lost := lostModules(before.Shape, after.Shape, c.targets[t].Capability); count > 0 {
			counts[t], variants[t] = count, lost
		}
	}
	c.byWaiver(func(int) string { return after.Path }, slices.Sorted(maps.Keys(counts)), func(waiver string, targets []int) {
		f := c.start(compat.Partial, ModulesLost, "LOST")
		f.Targets, f.Waived, f.Files = targets, waiver, []string{after.Path}
		f.Summary = c.subject().Label() + " has modules that lost " + c.capabilities(targets)
		most := slices.MaxFunc(targets, func(a, b int) int { return counts[a] - counts[b] })
		f.Add("File", after.Path)
		f.Add("Lost", fmt.Sprintf("at least %s of %s on %s", words.Number(counts[most]),
			words.Count(compat.CountModules(after.Shape.Variants), "module"), c.targets[most].Capability))
		f.Add("Has", finding.Contents(variants[most]))
		f.Add("Kernels", finding.ExampleKernels(variants[most]))
		findings = append(findings, f)
	})
	return findings
}
