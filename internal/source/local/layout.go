package local

import (
	"path"
	"slices"
	"strings"

	"github.com/archscan/archscan/internal/link"
	"github.com/archscan/archscan/internal/spec"
	"github.com/archscan/archscan/inventory"
)

// Layout is what the link check needs of a source: a folder, an image or a package. It can be kept as JSON.
type Layout struct {
	Files []Linkable `json:"files,omitempty"`
	// Links gives the target of each symbolic link that is only another name for something, as it is written.
	Links map[string]string `json:"links,omitempty"`
	// Pins are the packages' requirements that have a condition on the version.
	Pins []inventory.Pin `json:"pins,omitempty"`
}

// Linkable is a library or a program, with or without GPU code.
type Linkable struct {
	// Name is its path in the inventory. Path starts as the same, and changes with Add.
	Name string `json:"name"`
	Path string `json:"path"`
	// Owners are the packages that list it, the one that wrote it first.
	Owners []inventory.PackageRef `json:"owners,omitempty"`
	// Overwritten names those of them that recorded another size, where the first recorded this one.
	Overwritten []string `json:"overwritten,omitempty"`
	// Symbols is nil if the inventory has a Problem for the file. It then satisfies whoever needs it, unless it is Gone.
	Symbols *Symbols `json:"symbols,omitempty"`
	HasCode bool     `json:"has_code,omitempty"`
	Gone    bool     `json:"gone,omitempty"`
}

// Add takes in another layout. place gives each of its paths the absolute one at which it lies, or will lie.
// source names the source of its packages, and is "" if that is the one that will be linked.
func (l *Layout) Add(other *Layout, source string, place func(path string) string) {
	for _, file := range other.Files {
		file.Path, file.Owners = place(file.Path), slices.Clone(file.Owners)
		for i := range file.Owners {
			file.Owners[i].Source = source
		}
		l.Files = append(l.Files, file)
	}
	for name, target := range other.Links {
		l.addLink(place(name), target)
	}
	for _, pin := range other.Pins {
		pin.Package.Source = source
		l.Pins = append(l.Pins, pin)
	}
}

func (l *Layout) addLink(name, target string) {
	if l.Links == nil {
		l.Links = map[string]string{}
	}
	l.Links[name] = target
}

// Under returns the place for Add that puts relative paths below a folder.
func Under(folder string) func(string) string {
	return func(name string) string {
		if path.IsAbs(name) {
			return name
		}
		return path.Join(folder, name)
	}
}

// layOut lists a binary, or a library that could not be read, for the link check.
func (a *assembly) layOut(entry Entry, pkg *owner) {
	file := Linkable{Name: entry.Path, Path: entry.Path, Gone: entry.isGone}
	if entry.Binary != nil {
		file.Symbols = entry.Binary.Symbols
		file.HasCode = entry.Binary.File != nil && len(entry.Binary.File.AllGroups()) > 0
	}
	isLibrary := strings.Contains(path.Base(entry.Path), ".so") || link.IsDLL(entry.Path) && !entry.isGone
	if file.Symbols == nil && (entry.Problem == "" || !isLibrary) {
		return
	}
	if target, isLink := a.tree.Links[entry.Path]; isLink && !standsForFile(entry.Path, target) {
		a.layout.addLink(entry.Path, target)
		return
	}
	delete(a.layout.Links, entry.Path)
	if pkg != nil {
		file.Owners, file.Overwritten = []inventory.PackageRef{pkg.Ref()}, a.owners.overwritten(entry)
	}
	a.layout.Files = append(a.layout.Files, file)
}

// standsForFile recognises the links that uv and conda make into their caches, in place of copies.
func standsForFile(name, target string) bool {
	_, inSite := inSiteFolder(name)
	return inSite && strings.Contains(target, "/") || strings.Contains(target, "/pkgs/")
}

// finishLayout adds what is known once the records have been checked.
func (a *assembly) finishLayout() {
	for i := range a.layout.Files {
		file := &a.layout.Files[i]
		for _, claim := range a.owners.claims[file.Path] {
			isKnown := func(known inventory.PackageRef) bool { return spec.SameName(known.Name, claim.owner.Name) }
			if !file.Gone && !claim.owner.listedByAnother && !claim.owner.isReplaced && !slices.ContainsFunc(file.Owners, isKnown) {
				file.Owners = append(file.Owners, claim.owner.Ref())
			}
		}
	}
	for _, pkg := range a.owners.all {
		for _, line := range pkg.pins {
			if !pkg.isReplaced {
				a.layout.Pins = append(a.layout.Pins, inventory.Pin{Package: pkg.Ref(), Requirement: line})
			}
		}
	}
}

// Link follows the links of a layout whose paths are absolute. It records the outcome in the unfinished inventory,
// under the source of that name. env says what lies around the layout, which supplies its Files, Links and Installed.
func (l *Layout) Link(inv *inventory.Inventory, source string, env link.Environment) *link.Result {
	return l.link(inv, source, env, (*linking).resolve)
}

func (l *Layout) link(inv *inventory.Inventory, source string, env link.Environment,
	resolve func(*linking, link.Environment) *link.Result,
) *link.Result {
	at := slices.IndexFunc(inv.Sources, func(s inventory.Source) bool { return s.Name == source })
	if at < 0 || len(l.Files) == 0 {
		return link.Resolve(env)
	}
	k := newLinking(l, inv, &inv.Sources[at])
	result := resolve(k, env)
	k.record(result, Under(env.Folders[0]))
	return result
}
