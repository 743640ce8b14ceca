package local

import (
	"maps"
	"slices"
	"strings"

	"github.com/archscan/archscan/internal/link"
	"github.com/archscan/archscan/internal/text/lazy"
	"github.com/archscan/archscan/internal/text/words"
	"github.com/archscan/archscan/inventory"
)

// carriage says whether a file lies in an archive that a package carries, and whether the package's record, or a digest
// over the whole tree, vouches for that archive. Some are broken on purpose, as a test's input.
type carriage struct{ inArchive, isVouchedFor bool }

// placeArchive makes an archive a source of its own if it is loose or holds packages. Otherwise its members are files of pkg.
func (a *assembly) placeArchive(entry Entry, pkg *owner, carried carriage) {
	carried.inArchive = carried.inArchive || pkg != nil || a.isInstalled(entry.Path)
	carried.isVouchedFor = carried.isVouchedFor || a.tree.IsVerified || pkg != nil && pkg.record.digests.Shares(entry.Digests)
	if entry.Problem != "" && pythonsTests().MatchString(a.labelOf(entry.Path)) {
		carried = carriage{inArchive: true, isVouchedFor: true}
	}
	// Any other loose archive may be the very release that is being checked, and cannot be waived.
	isData := inTestFolder(entry.Path) || entry.MayBeData && !namedLikeCodeArchive(entry.Path) && !NamedLikePackage(entry.Path)
	if entry.Problem != "" && a.input.Kind != inventory.Archive && (isData || entry.MayBeData && carried.inArchive) {
		entry.Hint += "; if it is only data, pass --ignore " + words.ShellQuote(waiverFor(entry.Path))
	}
	switch {
	case entry.Problem != "" && carried.inArchive:
		a.placeProblem(entry, pkg, carried)
	case entry.Problem != "":
		failed := inventory.Failed(a.labelOf(entry.Path), entry.Problem, entry.Hint)
		failed.Problems[0].Input = !isData
		a.archives.Add(failed)
		a.counts.NotAssessed++
	case !carried.inArchive || entry.Archive.Package != nil ||
		slices.ContainsFunc(entry.Archive.Entries, func(e Entry) bool { return IsMetadata(e.Path) }):
		a.countOpened(entry, pkg, carried)
		a.addSource(entry.Archive.assembleArchive(a.labelOf(entry.Path), carried), carried)
	default:
		a.countOpened(entry, pkg, carried)
		for _, files := range entry.Archive.Plain {
			a.setAside(NoGPUCode, files)
		}
		loadable := len(a.layout.Files)
		for _, member := range withHardLinks(sortedOnce(entry.Archive.Entries)) {
			member.Path = entry.Path + "/" + member.Path
			a.place(member, pkg, carried)
		}
		a.layout.Files = a.layout.Files[:loadable] // what is packed up is not loaded
	}
}

// pythonsTests matches the test package of Python's standard library, on Unix and on Windows. Some of its archives are
// damaged on purpose, and a Python that was built from source has no record to vouch for them.
var pythonsTests = lazy.Regexp(`/(?:lib(?:64)?/python\d\.\d+t?|Lib)/test/`)

// waiverFor returns a pattern for a file, and for all that lie with it in folders of tests.
func waiverFor(name string) string {
	if folder := testFolderOf(name); folder != "" {
		return folder + "/**"
	}
	return name
}

// countOpened accounts for the archive itself, or for the program that carries it.
func (a *assembly) countOpened(entry Entry, pkg *owner, carried carriage) {
	if entry.Archive = nil; entry.Binary == nil {
		entry.Irrelevant = opened
	}
	a.place(entry, pkg, carried)
}

func (a *assembly) isInstalled(name string) bool {
	_, inSite := inSiteFolder(name)
	return inSite || a.kind != "" || a.tree.installed || a.input.Kind == inventory.Image
}

// addSource leaves out a carried package with nothing to report, such as the pip that comes with Python.
func (a *assembly) addSource(inner *inventory.Inventory, carried carriage) {
	hasCode := slices.ContainsFunc(inner.Packages, func(pkg inventory.Package) bool { return len(pkg.Files) > 0 })
	hasNotes := slices.ContainsFunc(inner.Sources, func(source inventory.Source) bool { return len(source.Notes) > 0 })
	if !carried.inArchive || hasCode || hasNotes || len(inner.Problems) > 0 {
		a.archives.Add(inner)
		return
	}
	for _, source := range inner.Sources {
		a.counts.Add(source.Counts)
	}
}

// AssembleArchive is Assemble for the members of an archive. It puts the archive's name before the paths of its problems,
// and gives the archive, and the packages that lie directly in it, their size as shipped.
func (t *Tree) AssembleArchive(name string) *inventory.Inventory {
	return t.assembleArchive(name, carriage{})
}

// AssemblePackage is AssembleArchive, and also gives the layout of the archive's own files.
func (t *Tree) AssemblePackage(name string) (*inventory.Inventory, *Layout) {
	inv, layouts := t.AssembleLayouts(inventory.Source{Name: name, Kind: inventory.Archive})
	return t.asArchive(name, inv, layouts), layouts[name]
}

func (t *Tree) assembleArchive(name string, carried carriage) *inventory.Inventory {
	inv, layouts := t.assemble(inventory.Source{Name: name, Kind: inventory.Archive}, carried)
	return t.asArchive(name, inv, layouts)
}

// linkPacked follows the links of an archive's environments, and of its one folder of installed packages.
// The machine on which it will be unpacked is not known, so that one's libraries are taken to exist.
func (t *Tree) linkPacked(name string, inv *inventory.Inventory, layouts map[string]*Layout) {
	unpacked := Under("/unpacked")
	follow := func(root string, packages link.Import) {
		source := name
		if root != "." {
			source = labelIn(name, root)
		}
		if layouts[source] == nil {
			return
		}
		var all Layout
		all.Add(layouts[source], "", unpacked)
		all.Link(inv, source, link.Environment{Folders: []string{unpacked(root)}, ImportPath: []link.Import{packages}, HostIsGranted: true})
	}
	environments := environmentsAmong(t.Entries)
	for _, root := range slices.Sorted(maps.Keys(environments)) {
		follow(root, link.Import{Folder: unpacked(root), IsPrefix: true})
	}
	if sites := layouts[name].used(sitesIn(t)); len(sites) == 1 && environments["."] == "" && !NamedLikePackage(name) {
		follow(".", link.Import{Folder: unpacked(sites[0])})
	}
}

func (t *Tree) asArchive(name string, inv *inventory.Inventory, layouts map[string]*Layout) *inventory.Inventory {
	t.linkPacked(name, inv, layouts)
	for i := range inv.Sources {
		if inv.Sources[i].Name == name {
			inv.Sources[i].Size = t.Size
		}
	}
	for i := range inv.Packages {
		if inv.Packages[i].Source == name {
			inv.Packages[i].Size = t.Size
		}
	}
	for i, problem := range inv.Problems {
		if !strings.HasPrefix(problem.Path, name+"/") {
			inv.Problems[i].Path = name + "/" + problem.Path
		}
	}
	return inv
}
