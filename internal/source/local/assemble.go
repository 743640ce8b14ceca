package local

import (
	"cmp"
	"errors"
	"maps"
	"path"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/archscan/archscan/arch"
	"github.com/archscan/archscan/internal/text/hinted"
	"github.com/archscan/archscan/internal/vendors"
	"github.com/archscan/archscan/inventory"
)

// Assemble is Tree.Assemble for a tree of these entries.
func Assemble(source inventory.Source, entries []Entry) *inventory.Inventory {
	return (&Tree{Entries: entries}).Assemble(source)
}

// Assemble gives the files of a tree to their packages, and accounts for each. Each environment in the
// tree becomes a source of its own, named after source and its folder. It does not change the tree.
func (t *Tree) Assemble(source inventory.Source) *inventory.Inventory {
	inv, _ := t.AssembleLayouts(source)
	return inv
}

// AssembleLayouts is Assemble, and also gives the layout of each of those sources, by its name. Their paths are the tree's.
func (t *Tree) AssembleLayouts(source inventory.Source) (*inventory.Inventory, map[string]*Layout) {
	return t.assemble(source, carriage{})
}

func (t *Tree) assemble(source inventory.Source, carried carriage) (*inventory.Inventory, map[string]*Layout) {
	entries := withBlobsNamed(withHardLinks(sortedOnce(t.Entries)), t.Links)
	kinds := environmentsAmong(entries)
	parts := map[string]*assembly{}
	part := func(root string) *assembly {
		if parts[root] == nil {
			parts[root] = &assembly{tree: t, input: source, root: root, kind: kinds[root], carried: carried}
		}
		return parts[root]
	}
	part(".")
	for _, entry := range entries {
		holder := part(nearest(kinds, cmp.Or(entry.owner, entry.Path)))
		holder.entries = append(holder.entries, entry)
	}
	for folder, files := range t.Plain {
		part(nearest(kinds, folder+"/file")).setAside(NoGPUCode, files)
	}
	for name, target := range t.Links {
		part(nearest(kinds, name)).layout.addLink(name, target)
	}
	whole, present, layouts := new(inventory.Inventory), newPresence(t, entries), map[string]*Layout{}
	for _, root := range slices.Sorted(maps.Keys(parts)) {
		whole.Add(parts[root].finish(present))
		layouts[parts[root].source().Name] = new(parts[root].layout)
	}
	return whole, layouts
}

var errTwoMembers = hinted.New("the archive has two different members of this name", "pack it again")

// sortedOnce sorts entries by path, and keeps one for each. An archive can have a name twice. If
// the two differ, what gets installed depends on the tool that unpacks it.
func sortedOnce(entries []Entry) []Entry {
	sorted := make([]*Entry, len(entries))
	for i := range entries {
		sorted[i] = &entries[i]
	}
	slices.SortStableFunc(sorted, func(a, b *Entry) int { return cmp.Compare(a.Path, b.Path) })
	once := make([]Entry, 0, len(entries))
	for _, entry := range sorted {
		switch last := len(once) - 1; {
		case last < 0 || once[last].Path != entry.Path || once[last].owner != entry.owner:
			once = append(once, *entry)
		case entry.HardLink == entry.Path, entry.Irrelevant != "" && once[last].Irrelevant != "":
		case !reflect.DeepEqual(once[last], *entry):
			once[last] = problemEntry(entry.Path, errTwoMembers)
		}
	}
	return once
}

// withHardLinks gives each hard link the binary that it repeats.
func withHardLinks(entries []Entry) []Entry {
	originals := map[string]*Entry{}
	for i := range entries {
		if entries[i].Binary != nil {
			originals[entries[i].Path] = &entries[i]
		}
	}
	for i := range entries {
		if original := originals[entries[i].HardLink]; original != nil {
			entries[i].Size, entries[i].Binary = original.Size, original.Binary
		}
	}
	return entries
}

// environmentsAmong returns the kind of each folder that is an environment.
func environmentsAmong(entries []Entry) map[string]inventory.SourceKind {
	kinds := map[string]inventory.SourceKind{}
	for _, entry := range entries {
		switch metadataKindOf(entry.Path) {
		case condaRecord, condaMarker:
			kinds[path.Dir(path.Dir(entry.Path))] = inventory.CondaEnvironment
		case venvMarker:
			kinds[path.Dir(entry.Path)] = cmp.Or(kinds[path.Dir(entry.Path)], inventory.PipEnvironment)
		}
	}
	return kinds
}

// assembly makes one source: an environment in a tree, or all that lies outside any.
type assembly struct {
	tree  *Tree
	input inventory.Source
	root  string
	// kind is empty if root is no environment.
	kind    inventory.SourceKind
	carried carriage
	entries []Entry

	owners  *owners
	unowned *owner
	counts  inventory.Counts
	judged  map[*Binary]bool
	// excused lists the files that were shipped damaged, and saved the inventories that were passed over.
	excused, saved []string
	// linkedAway lists the links to what their archive does not hold.
	linkedAway []string
	// inv has the source's own packages, and archives the sources that were found inside it.
	inv, archives inventory.Inventory
	layout        Layout
}

func (a *assembly) source() inventory.Source {
	source := a.input
	if a.root != "." {
		source.Name, source.Kind, source.Notes = a.labelOf(a.root), a.kind, nil
	} else if source.Kind == inventory.Folder {
		source.Kind = cmp.Or(a.kind, source.Kind)
	}
	return source
}

func (a *assembly) labelOf(name string) string { return labelIn(a.input.Name, name) }

func labelIn(input, name string) string {
	if path.IsAbs(name) {
		return name
	}
	return strings.TrimSuffix(input, "/") + "/" + name
}

func (a *assembly) finish(present presence) *inventory.Inventory {
	source := a.source()
	a.owners, a.judged = newOwners(a.entries), map[*Binary]bool{}
	if a.root == "." && a.tree.Package != nil {
		a.owners.addWhole(a.tree.Kind, a.tree.Package)
	}
	a.unowned = &owner{Package: inventory.Package{Name: sourceBase(source), Kind: inventory.Unowned}}
	for _, entry := range a.entries {
		pkg, ships := a.owners.of(entry, a.kind != "")
		if !ships && entry.Metadata == nil {
			entry = Entry{Path: entry.Path, Irrelevant: NeverInstalled}
		}
		a.place(entry, pkg, a.carried)
	}
	a.checkRecords(present)
	a.checkEditableInstalls()
	a.finishLayout()
	reported := map[*Binary]bool{}
	for _, pkg := range a.owners.all {
		// The .dist-info of a conda package, or of a vendored one, is no package of its own.
		if pkg.listedByAnother && len(pkg.binaries) == 0 {
			continue
		}
		pkg.Files, pkg.LinksPlatform = pkg.files(reported), pkg.links(isSurelyVendors)
		a.inv.Packages = append(a.inv.Packages, pkg.Package)
	}
	a.unowned.Files = a.unowned.files(reported)
	a.inv.Packages = append(a.inv.Packages, divide(a.unowned.Package, a.unowned.binaries, a.inv.Problems)...)
	source.Counts, source.Counts.Unit = a.counts, "file"
	source.Notes = slices.Concat(source.Notes, a.notesOnUnseen(),
		noteOf("Not read, since they are damaged exactly as their package shipped them: %s.", a.excused),
		noteOf("Not followed, since they link to what their archive does not hold: %s.", a.linkedAway),
		noteOf("Saved inventories are read only if they are named: %s.", a.saved))
	a.inv.AsSource(source)
	a.inv.Add(&a.archives)
	return &a.inv
}

// place is the one way out for an entry: it is judged, set aside for a reason, or named as not assessed.
func (a *assembly) place(entry Entry, pkg *owner, carried carriage) {
	entry = asSideFile(entry)
	switch {
	case entry.Archive != nil:
		a.placeArchive(entry, pkg, carried)
	case entry.Problem != "":
		a.placeProblem(entry, pkg, carried)
	case entry.Binary != nil:
		a.layOut(entry, pkg)
		pkg = cmp.Or(pkg, a.unowned)
		pkg.binaries = append(pkg.binaries, entry)
		a.countBinary(entry)
	case entry.Metadata != nil && metadataKindOf(entry.Path) == distWheel:
		a.setAside(NoGPUCode, 1) // as every release has counted it
	case entry.Metadata != nil:
		a.setAside(isMetadata, 1)
	case entry.HardLink != "":
		a.setAside(OtherName, 1)
	case entry.Irrelevant == savedInventory:
		a.placeSaved(entry, pkg)
	case entry.Irrelevant == leadsOutside:
		a.linkedAway = append(a.linkedAway, entry.Path)
		a.setAside(leadsOutside, 1)
	case entry.Irrelevant != "":
		a.setAside(entry.Irrelevant, 1)
	default:
		a.notAssessed(problemEntry(entry.Path, hinted.Wrap(errNoOutcome, "please report this as a fault of archscan")), pkg)
	}
}

var errNoOutcome = errors.New("it was listed but never examined")

func (a *assembly) countBinary(entry Entry) {
	switch {
	case a.judged[entry.Binary]:
		a.setAside(OtherName, 1)
	case entry.Binary.File == nil && !IsSideFile(entry.Path):
		a.setAside(NoGPUCode, 1)
	default:
		a.judged[entry.Binary] = true
		a.counts.Judged++
	}
}

func (a *assembly) placeProblem(entry Entry, pkg *owner, carried carriage) {
	switch {
	case carried.isVouchedFor && entry.MayBeData:
		a.excused = append(a.excused, entry.Path)
		a.setAside(shippedDamaged, 1)
	case entry.Problem == errEmpty.Error() && a.owners.recordedEmpty(entry.Path):
		a.setAside(placeholder, 1)
	case entry.DanglesInside && pkg != nil && slices.Contains([]inventory.PackageKind{inventory.Conda, inventory.Debian, inventory.RPM}, pkg.Kind):
		// A split package links to files of its siblings. If those are installed, their own records list them.
		a.setAside(leadsNowhere, 1)
	default:
		a.layOut(entry, pkg)
		a.notAssessed(entry, pkg)
	}
}

func (a *assembly) setAside(reason Reason, files int) { a.counts.SetAside(string(reason), files) }

func (a *assembly) notAssessed(entry Entry, pkg *owner) {
	problem := inventory.Problem{Path: entry.Path, Message: entry.Problem, Hint: entry.Hint}
	if pkg != nil {
		problem.Package = pkg.Name
	}
	cmp.Or(pkg, a.unowned).Incomplete = true
	a.inv.Problems = append(a.inv.Problems, problem)
	a.counts.NotAssessed++
}

// sourceBase names the package of the files that nothing owns.
func sourceBase(source inventory.Source) string {
	name := baseName(source.Name)
	if name == "." || name == ".." {
		if absolute, err := filepath.Abs(source.Name); err == nil {
			return baseName(absolute)
		}
	}
	return name
}

// files returns the package's files with GPU code, leaving out other names of a reported one.
func (o *owner) files(reported map[*Binary]bool) (files []inventory.File) {
	linkedBy := map[string][]*Binary{}
	for _, entry := range o.binaries {
		for _, name := range entry.Binary.Needed {
			linkedBy[strings.ToLower(name)] = append(linkedBy[strings.ToLower(name)], entry.Binary)
		}
	}
	for _, entry := range o.binaries {
		if entry.Binary.File == nil || reported[entry.Binary] {
			continue
		}
		reported[entry.Binary] = true
		file := *entry.Binary.File
		file.Path = entry.Path
		isAnother := func(b *Binary) bool { return b != entry.Binary }
		for _, name := range []string{file.Soname, path.Base(file.Path)} {
			file.Linked = file.Linked || slices.ContainsFunc(linkedBy[strings.ToLower(name)], isAnother)
		}
		if compiler := file.For(arch.NVIDIA).Compiler; compiler != nil && compiler.Name == "nvrtc" && compiler.CUDA.IsZero() {
			cuda := nvrtcVersionByName(path.Base(file.Path), o.siblings(file.Path))
			file.Code = slices.Clone(file.Code)
			file.For(arch.NVIDIA).Compiler = &inventory.Compiler{Name: compiler.Name, CUDA: cuda}
		}
		files = append(files, file)
	}
	files = append(files, sideFolders(o.binaries)...)
	if sign, found := o.signOfRunTimeCode(files); found {
		files = append(files, sign)
	}
	return files
}

func (o *owner) siblings(name string) (names []string) {
	for _, entry := range o.binaries {
		if path.Dir(entry.Path) == path.Dir(name) {
			names = append(names, path.Base(entry.Path))
		}
	}
	return names
}

func isSurelyVendors(library string) bool {
	return isVendors(library) && !vendors.LibraryNamed(library).Common
}
