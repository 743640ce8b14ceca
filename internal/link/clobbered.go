package link

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/archscan/archscan/internal/vendors"
	"github.com/archscan/archscan/inventory"
)

// clobbered gives one fault for each set of packages that own the same binaries, if one of them is of the GPU stack.
func (r *resolver) clobbered(roots []*root) (faults []*inventory.LinkFault) {
	isOfStack, isForGPUs := r.classifyOwners(roots)
	var owners [][]*Package
	for _, o := range r.listed {
		if len(o.Owners) < 2 || o.Gone || !slices.ContainsFunc(o.Owners, func(owner *Package) bool { return isOfStack[owner] }) {
			continue
		}
		if strings.EqualFold(path.Ext(o.Path), ".dll") && !o.isOfGPUStack() {
			continue // on Windows, packages bring their own copies of a runtime into one folder
		}
		set := slices.SortedFunc(slices.Values(o.Owners), func(a, b *Package) int { return cmp.Compare(a.Name, b.Name) })
		at := slices.IndexFunc(owners, func(other []*Package) bool { return slices.Equal(set, other) })
		if at < 0 {
			at, owners, faults = len(faults), append(owners, set), append(faults, &inventory.LinkFault{Reason: inventory.Clobbered})
		}
		for _, owner := range set {
			severity := inventory.Warning
			if isForGPUs[owner] && !isForGPUs[o.owner] && slices.Contains(o.Overwritten, owner.Name) {
				severity = inventory.Failure // a build for the CPU has taken its place
			}
			addBroken(faults[at], owner.PackageRef, severity, r.relative(o.Path))
		}
	}
	return faults
}

// classifyOwners finds the packages of the GPU stack, and those among them that use a GPU themselves, as a framework's
// CPU build does not. The name counts too, since all the files that would show it may have been overwritten.
func (r *resolver) classifyOwners(roots []*root) (isOfStack, isForGPUs map[*Package]bool) {
	rootOf := map[*object]*root{}
	for _, next := range roots {
		rootOf[next.object] = next
	}
	isOfStack, isForGPUs = map[*Package]bool{}, map[*Package]bool{}
	for _, o := range r.listed {
		loaded := rootOf[o]
		usesGPU := o.HasCode || o.library.Origin > vendors.Driver || loaded != nil && (loaded.hasCode || len(loaded.vendors) > 0)
		for _, owner := range o.Owners {
			if _, seen := isForGPUs[owner]; !seen {
				isForGPUs[owner] = vendors.IsNamedForGPUs(owner.Name)
			}
			isForGPUs[owner] = isForGPUs[owner] || usesGPU && !slices.Contains(o.Overwritten, owner.Name)
			isOfStack[owner] = isOfStack[owner] || isForGPUs[owner] || loaded != nil || o.isOfGPUStack()
		}
	}
	return isOfStack, isForGPUs
}

func (o *object) isOfGPUStack() bool {
	return o.HasCode || o.library.Origin > vendors.Driver || vendors.FrameworkOf(o.Path) != nil
}

// withHoles gives one fault for each package whose files are gone, if that makes it or another package fail. It takes
// the place of the fault of the missing libraries. A lesser loss is left to the scan, which reports each absent file.
func (r *resolver) withHoles(faults []*inventory.LinkFault) []*inventory.LinkFault {
	var owners []*Package
	gone := map[*Package][]string{}
	for _, o := range r.listed {
		for _, owner := range o.Owners {
			if o.Gone && gone[owner] == nil {
				owners = append(owners, owner)
			}
			if o.Gone {
				gone[owner] = append(gone[owner], r.relative(o.Path))
			}
		}
	}
	for _, owner := range owners {
		at := slices.IndexFunc(faults, func(f *inventory.LinkFault) bool {
			return f.Provider == &owner.PackageRef && f.Reason == inventory.MissingLibrary && f.Severity() == inventory.Failure
		})
		if r.isGutted(owner) {
			if at < 0 {
				at, faults = len(faults), append(faults, &inventory.LinkFault{Provider: &owner.PackageRef})
			}
			addBroken(faults[at], owner.PackageRef, inventory.Failure, gone[owner]...)
		}
		if at >= 0 {
			faults[at].Reason, faults[at].Vendor, faults[at].Gone = inventory.Clobbered, "", gone[owner]
		}
	}
	return faults
}

// isGutted reports whether a package of the GPU stack has lost all its binaries, or all its Python modules.
func (r *resolver) isGutted(pkg *Package) bool {
	isOfStack := vendors.IsNamedForGPUs(pkg.Name)
	var hasAny, lostModule bool
	for _, o := range r.listed {
		if slices.Contains(o.Owners, pkg) {
			isOfStack = isOfStack || o.isOfGPUStack()
			hasAny = hasAny || !o.Gone
			lostModule = lostModule || o.Gone && strings.Contains(path.Base(o.Path), ".cpython-")
		}
	}
	return isOfStack && (!hasAny || lostModule && len(r.modules[pkg]) == 0)
}
