package diff

import (
	"maps"
	"path"
	"slices"

	"github.com/archscan/archscan/arch"
	"github.com/archscan/archscan/inventory"
	"github.com/archscan/archscan/verdict"
)

func (c comparison) fileMatches() []match[verdict.FileResult] {
	withKernels := func(pkg *verdict.PackageResult) []verdict.FileResult {
		return slices.DeleteFunc(slices.Clone(pkg.Files), func(f verdict.FileResult) bool {
			return len(f.Shape.Variants) == 0 || f.Compiler != nil || !f.Type.IsLoaded() && !f.Named
		})
	}
	return matchUp(withKernels(c.Old.pkg), withKernels(c.New.pkg),
		func(f verdict.FileResult) string { return f.Path },
		func(f verdict.FileResult) string { return path.Base(f.Path) },
		func(f verdict.FileResult) string { return stem(f.Path) },
		func(f verdict.FileResult) string { return stem(path.Base(f.Path)) })
}

// counterpart returns the old release's version of a file, or nil.
func (c comparison) counterpart(file verdict.FileResult) *verdict.FileResult {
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
	for t := range c.Targets {
		if before, after := c.Old.Verdicts[t].Status, c.New.Verdicts[t].Status; after <= before && before <= verdict.Partial {
			targets = append(targets, t)
		}
	}
	return targets
}

// files looks inside each file, where run-time selection can hide a loss from the package's verdict.
func (c comparison) files() (changes []Change) {
	other := c.change(OtherChanges, "", "", nil)
	for _, m := range c.fileMatches() {
		switch {
		case m.before == nil:
			other.Added = append(other.Added, m.after.Path)
		case m.after == nil && c.isGone(*m.before):
			gone := c.change(ModulesLost, m.before.Path, c.waiver(m.before.Path, arch.Capability{}), nil)
			gone.Had = m.before.Shape.Variants
			changes = append(changes, gone)
		case m.after == nil:
			other.Removed = append(other.Removed, m.before.Path)
		default:
			changes = append(changes, c.modules(*m.before, *m.after)...)
			dropped, added := imagesWithout(m.before.Shape, m.after.Shape), imagesWithout(m.after.Shape, m.before.Shape)
			if len(dropped)+len(added) > 0 {
				other.Images = append(other.Images, ImageChange{m.after.Path, dropped, added})
			}
		}
	}
	if len(other.Images)+len(other.Added)+len(other.Removed) > 0 {
		changes = append(changes, other)
	}
	return changes
}

// isGone reports whether the code of a file that the new release lacks is nowhere else in it. A
// bundled library may have become a dependency, and an alternative has others to stand in for it.
func (c comparison) isGone(file verdict.FileResult) bool {
	ownModules := func(pkg *verdict.PackageResult) (count int) {
		for _, f := range pkg.Files {
			if !f.Shape.Vendor && f.Type.IsLoaded() && f.Shape.Rule != verdict.Pool {
				count += verdict.CountModules(f.Shape.Variants)
			}
		}
		return count
	}
	key := verdict.AlternativeKey(c.Old.pkg.Package, file.File)
	return !file.Shape.Vendor && file.Shape.Rule != verdict.Pool &&
		2*(ownModules(c.Old.pkg)-ownModules(c.New.pkg)) > verdict.CountModules(file.Shape.Variants) &&
		!slices.ContainsFunc(c.New.pkg.Files, func(f verdict.FileResult) bool { return verdict.AlternativeKey(c.New.pkg.Package, f.File) == key })
}

// imagesWithout returns the images of one file that the other lacks.
func imagesWithout(a, b *verdict.Shape) []arch.Image {
	others := inventory.ImagesIn(b.WithInputs(b.Variants))
	return slices.DeleteFunc(inventory.ImagesIn(a.WithInputs(a.Variants)), func(image arch.Image) bool { return slices.Contains(others, image) })
}

// lostModules estimates how many modules got worse on a GPU. Modules have no names, and releases
// add and remove them, so it counts only as far as fewer are served and more are not.
func lostModules(before, after *verdict.Shape, gpu arch.Capability) (lost int, variants []*inventory.Variant) {
	for _, worst := range []verdict.Status{verdict.JIT, verdict.Native} {
		unserved := func(shape *verdict.Shape) []*inventory.Variant {
			return slices.DeleteFunc(slices.Clone(shape.Variants), func(v *inventory.Variant) bool { return shape.Status(v, gpu) <= worst })
		}
		was, now := unserved(before), unserved(after)
		moreUnserved := verdict.CountModules(now) - verdict.CountModules(was)
		fewerServed := moreUnserved + verdict.CountModules(before.Variants) - verdict.CountModules(after.Variants)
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

func (c comparison) modules(before, after verdict.FileResult) (changes []Change) {
	if after.Shape.Rule == verdict.Pool || before.Shape.Rule == verdict.Pool {
		return nil // a pool has one module for each architecture, so their numbers mean nothing
	}
	counts, variants := map[int]int{}, map[int][]*inventory.Variant{}
	for _, t := range c.stillServed() {
		if count, lost := lostModules(before.Shape, after.Shape, c.Targets[t].Capability); count > 0 {
			counts[t], variants[t] = count, lost
		}
	}
	for _, change := range c.inFile(ModulesLost, slices.Sorted(maps.Keys(counts)), after.Path) {
		most := slices.MaxFunc(change.Targets, func(a, b int) int { return counts[a] - counts[b] })
		change.Modules = ModuleLoss{counts[most], verdict.CountModules(after.Shape.Variants), c.Targets[most].Capability}
		change.Has = variants[most]
		changes = append(changes, change)
	}
	return changes
}
