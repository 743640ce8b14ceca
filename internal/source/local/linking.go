package local

import (
	"errors"
	"fmt"
	"path"
	"slices"

	"github.com/archscan/archscan/arch"
	"github.com/archscan/archscan/internal/link"
	"github.com/archscan/archscan/internal/lists"
	"github.com/archscan/archscan/internal/spec"
	"github.com/archscan/archscan/internal/text/words"
	"github.com/archscan/archscan/internal/vendors"
	"github.com/archscan/archscan/inventory"
)

// linking carries one layout to the link check, and the result into the inventory.
type linking struct {
	*Layout
	inv    *inventory.Inventory
	source *inventory.Source
	// sources names it, and those that it imports from.
	sources []string
	// places indexes the inventory's packages, by how the layout names them.
	places map[inventory.PackageRef]int
	// damage says, by path, why the symbols of a file could not be read.
	damage map[string]error
}

func newLinking(l *Layout, inv *inventory.Inventory, source *inventory.Source) *linking {
	k := &linking{Layout: l, inv: inv, source: source, places: map[inventory.PackageRef]int{}, damage: map[string]error{}}
	// An inventory may have thousands of environments, and each is linked by itself.
	k.sources = []string{source.Name}
	for _, file := range l.Files {
		for _, owner := range file.Owners {
			k.sources = lists.AppendNew(k.sources, owner.In(source.Name).Source)
		}
	}
	for i := range inv.Packages {
		if !slices.Contains(k.sources, inv.Packages[i].Source) {
			continue
		}
		ref := inv.Packages[i].Ref()
		if ref.Source == source.Name {
			ref.Source = ""
		}
		k.places[ref] = i
	}
	return k
}

// find returns nil for a package that the inventory does not have.
func (k *linking) find(ref inventory.PackageRef) *inventory.Package {
	if at, found := k.places[ref]; found {
		return &k.inv.Packages[at]
	}
	return nil
}

func (k *linking) resolve(env link.Environment) *link.Result {
	env.Files, env.Links, env.Installed = k.files(), k.Links, k.installed()
	return link.Resolve(env)
}

func (k *linking) files() []link.File {
	files, packages := make([]link.File, len(k.Files)), map[inventory.PackageRef]*link.Package{}
	for i, file := range k.Files {
		files[i] = link.File{Path: file.Path, Overwritten: file.Overwritten, HasCode: file.HasCode, Gone: file.Gone}
		for _, ref := range file.Owners {
			if packages[ref] == nil {
				packages[ref] = &link.Package{PackageRef: ref}
				if pkg := k.find(ref); pkg != nil {
					packages[ref].Requires = pkg.Depends
				}
			}
			files[i].Owners = append(files[i].Owners, packages[ref])
		}
		switch symbols := file.Symbols; {
		case symbols == nil:
		case symbols.Damage != "":
			k.damage[file.Path] = errors.New(symbols.Damage)
		default:
			facts, err := symbols.Facts.Facts()
			if files[i].Facts, files[i].Stub = facts, symbols.Stub; err != nil {
				k.damage[file.Path] = err
			}
		}
	}
	return files
}

func (k *linking) installed() map[arch.Vendor]arch.Version {
	versions := map[arch.Vendor]arch.Version{}
	for _, i := range k.places {
		for _, vendor := range vendors.All {
			if pkg := &k.inv.Packages[i]; pkg.Source == k.source.Name {
				versions[vendor.Name] = versions[vendor.Name].Max(vendor.Installed(*k.source, pkg))
			}
		}
	}
	return versions
}

// record takes the result. absolute undoes the shortening of its paths.
func (k *linking) record(result *link.Result, absolute func(string) string) {
	k.source.Linking = &inventory.Linking{Faults: result.Faults}
	for i := range k.inv.Sources {
		if imported := &k.inv.Sources[i]; imported.Linking == nil && slices.Contains(k.sources, imported.Name) {
			imported.Linking = &inventory.Linking{} // its faults are the importer's
		}
	}
	for _, use := range result.LinkedBy {
		if pkg := k.find(use.Package); pkg != nil {
			pkg.LinkedBy = lists.SortedSet(append(pkg.LinkedBy, use.By...))
		}
	}
	isHole, isNeeded := map[string]bool{}, map[string]bool{}
	for _, fault := range result.Faults {
		k.addStandIns(fault)
		for _, name := range fault.Gone {
			isHole[absolute(name)] = true
		}
	}
	for _, name := range result.Unread {
		isNeeded[absolute(name)] = true
	}
	var holes []Linkable
	for _, file := range k.Files {
		if isHole[file.Path] {
			holes = append(holes, file)
		} else if err := k.damage[file.Path]; err != nil && (isNeeded[file.Path] || file.isLoaded()) {
			k.addDamage(file, err)
		}
	}
	k.withdrawProblems(holes)
	k.checkPins()
}

func (f Linkable) isLoaded() bool { return f.HasCode || link.IsSharedObject(path.Base(f.Path)) }

// addStandIns gives a package to the broken files that none owns.
func (k *linking) addStandIns(fault inventory.LinkFault) {
	for _, broken := range fault.Breaks {
		if ref := broken.Package; k.find(ref) == nil {
			k.places[ref] = len(k.inv.Packages)
			k.inv.Packages = append(k.inv.Packages, inventory.Package{
				Name: ref.Name, Version: ref.Version, Kind: inventory.Unowned, Source: ref.In(k.source.Name).Source,
			})
		}
	}
}

func (k *linking) addDamage(file Linkable, err error) {
	problem := inventory.Problem{Path: file.Name, Source: k.source.Name}
	problem.Message, problem.Hint = describe(err)
	if len(file.Owners) > 0 {
		if pkg := k.find(file.Owners[0]); pkg != nil {
			problem.Package, problem.Source, pkg.Incomplete = pkg.Name, pkg.Source, true
		}
	}
	k.inv.Problems = append(k.inv.Problems, problem)
}

// withdrawProblems is for the absent files that a fault speaks for.
func (k *linking) withdrawProblems(holes []Linkable) {
	type place struct{ source, path string }
	isHole, owners := map[place]bool{}, map[*inventory.Package]bool{}
	for _, file := range holes {
		if pkg := k.find(file.Owners[0]); pkg != nil {
			isHole[place{pkg.Source, file.Name}], owners[pkg] = true, true
		}
	}
	k.inv.Problems = slices.DeleteFunc(k.inv.Problems, func(p inventory.Problem) bool {
		if !isHole[place{p.Source, p.Path}] {
			return false
		}
		counts := &k.inv.Sources[slices.IndexFunc(k.inv.Sources, func(s inventory.Source) bool { return s.Name == p.Source })].Counts
		counts.NotAssessed--
		counts.SetAside(string(reportedAbsent), 1)
		return true
	})
	for pkg := range owners {
		pkg.Incomplete = slices.ContainsFunc(k.inv.Problems, func(p inventory.Problem) bool { return p.Package == pkg.Name && p.Source == pkg.Source })
	}
}

// checkPins gives each fault the unmet pins that explain it. Any other on torch is a note: such packages often work.
func (k *linking) checkPins() {
	var torch []inventory.PackageRef
	for _, file := range k.Files {
		if len(file.Owners) > 0 && vendors.FrameworkOf(file.Path) == vendors.Torch && vendors.Torch.Has(file.Owners[0].Name) {
			torch = append(torch, file.Owners[0])
		}
	}
	explained := map[inventory.Pin]bool{}
	for i, fault := range k.source.Faults() {
		if fault.Provider == nil || fault.Severity() == inventory.Note {
			continue
		}
		for _, pin := range k.unmetPins(*fault.Provider) {
			if slices.ContainsFunc(fault.Breaks, func(b inventory.Broken) bool { return b.Package == pin.Package }) {
				explained[pin] = true
				pin.Requirement = withoutMarker(pin.Requirement)
				k.source.Linking.Faults[i].Pins = append(k.source.Linking.Faults[i].Pins, pin)
			}
		}
	}
	// With two installed, as in a venv and its base, the pin may be meant for either.
	if torch = slices.Compact(torch); len(torch) != 1 {
		return
	}
	var unmet []string
	for _, pin := range k.unmetPins(torch[0]) {
		if !explained[pin] && spec.ParsePip(pin.Requirement).Marker == "" {
			unmet = append(unmet, pin.Package.Label()+" asks for "+withoutMarker(pin.Requirement))
		}
	}
	if len(unmet) > 0 {
		note := fmt.Sprintf("%s is installed, but %s; that alone need not stop anything", torch[0].Label(), words.Some(unmet, 3))
		k.source.Notes = append(k.source.Notes, note)
	}
}

// unmetPins leaves out a package that has several pins for different platforms, if any of them is met.
func (k *linking) unmetPins(on inventory.PackageRef) (unmet []inventory.Pin) {
	isMet := map[inventory.PackageRef]bool{}
	for _, pin := range k.Pins {
		switch required := spec.ParsePip(pin.Requirement); {
		case !spec.SameName(required.Name, on.Name) && (required.Name != "torch" || !vendors.Torch.Has(on.Name)):
		case required.IsOnlyForExtras():
		case required.Admits(on.Version):
			isMet[pin.Package] = true
		default:
			unmet = append(unmet, pin)
		}
	}
	return slices.DeleteFunc(unmet, func(pin inventory.Pin) bool { return isMet[pin.Package] })
}

func withoutMarker(line string) string {
	required := spec.ParsePip(line)
	return required.Name + required.Range
}
