package local

import (
	"cmp"
	"maps"
	"path"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/archscan/archscan/internal/text/hinted"
	"github.com/archscan/archscan/inventory"
)

// Assemble gives the entries of a tree to their packages. Each environment in the tree becomes a
// source of its own, named after source and its folder. It does not change the entries.
func Assemble(source inventory.Source, entries []Entry) *inventory.Inventory {
	entries = sortedOnce(entries)
	kinds := map[string]inventory.SourceKind{}
	for _, entry := range entries {
		switch metadataKindOf(entry.Path) {
		case condaRecord, condaMarker:
			kinds[path.Dir(path.Dir(entry.Path))] = inventory.CondaEnvironment
		case venvMarker:
			kinds[path.Dir(entry.Path)] = cmp.Or(kinds[path.Dir(entry.Path)], inventory.PipEnvironment)
		}
	}
	originals := map[string]Entry{}
	for _, entry := range entries {
		if entry.Binary != nil {
			originals[entry.Path] = entry
		}
	}
	byRoot := map[string][]Entry{".": nil}
	for _, entry := range entries {
		if original, ok := originals[entry.HardLink]; ok {
			entry.Size, entry.Binary = original.Size, original.Binary
		}
		root := nearest(kinds, cmp.Or(entry.owner, entry.Path))
		byRoot[root] = append(byRoot[root], entry)
	}
	whole := new(inventory.Inventory)
	for _, root := range slices.Sorted(maps.Keys(byRoot)) {
		part := source
		if root != "." {
			part.Name, part.Kind, part.Notes = strings.TrimSuffix(source.Name, "/")+"/"+root, kinds[root], nil
		} else if source.Kind == inventory.Folder {
			part.Kind = cmp.Or(kinds[root], part.Kind)
		}
		whole.Add(assembleEnvironment(part, byRoot[root], kinds[root] != ""))
	}
	return whole
}

// sortedOnce sorts entries by path, and keeps one for each. An archive can have a name twice. If
// the two differ, what gets installed depends on the tool that unpacks it.
func sortedOnce(entries []Entry) (once []Entry) {
	for _, entry := range slices.SortedStableFunc(slices.Values(entries), func(a, b Entry) int { return cmp.Compare(a.Path, b.Path) }) {
		switch last := len(once) - 1; {
		case last < 0 || once[last].Path != entry.Path || once[last].owner != entry.owner:
			once = append(once, entry)
		case entry.HardLink != entry.Path && !reflect.DeepEqual(once[last], entry):
			once[last] = problemEntry(entry.Path, hinted.New("the archive has two different members of this name", "pack it again"))
		}
	}
	return once
}

// nearest returns the closest folder above name that is a key of folders, or ".".
func nearest[V any](folders map[string]V, name string) string {
	for dir := path.Dir(name); dir != "." && dir != "/"; dir = path.Dir(dir) {
		if _, ok := folders[dir]; ok {
			return dir
		}
	}
	return "."
}

func assembleEnvironment(source inventory.Source, entries []Entry, isEnvironment bool) *inventory.Inventory {
	owners := newOwners(entries)
	unowned := &owner{Package: inventory.Package{Name: sourceBase(source), Kind: inventory.Unowned}}
	inv, archives := new(inventory.Inventory), new(inventory.Inventory)
	for _, entry := range entries {
		if entry.Binary == nil && entry.Problem == "" && entry.inner == nil {
			continue
		}
		pkg, ships := owners.of(entry, isEnvironment)
		switch {
		case !ships, entry.Problem == errEmpty.Error() && owners.recordedEmpty(entry.Path):
		case entry.inner != nil:
			if pkg == nil && !isEnvironment {
				archives.Add(entry.inner)
			}
		case entry.Problem != "":
			problem := inventory.Problem{Path: entry.Path, Message: entry.Problem, Hint: entry.Hint}
			if pkg != nil {
				problem.Package = pkg.Name
			}
			cmp.Or(pkg, unowned).Incomplete = true
			inv.Problems = append(inv.Problems, problem)
		default:
			pkg = cmp.Or(pkg, unowned)
			pkg.binaries = append(pkg.binaries, entry)
		}
	}
	reported := map[*Binary]bool{}
	for _, pkg := range append(owners.all, unowned) {
		// The .dist-info of a conda package, or of a vendored one, is no package of its own.
		if pkg.listedByAnother && len(pkg.binaries) == 0 {
			continue
		}
		pkg.Files = pkg.files(reported)
		inv.Packages = append(inv.Packages, pkg.Package)
	}
	inv.AsSource(source)
	inv.Add(archives)
	return inv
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
		for _, name := range []string{file.Soname, path.Base(file.Path)} {
			file.Linked = file.Linked || slices.ContainsFunc(linkedBy[strings.ToLower(name)], func(b *Binary) bool { return b != entry.Binary })
		}
		if compiler := file.Compiler; compiler != nil && compiler.Name == "nvrtc" && compiler.CUDA.IsZero() {
			file.Compiler = &inventory.Compiler{Name: compiler.Name, CUDA: nvrtcVersionByName(path.Base(file.Path), o.siblings(file.Path))}
		}
		files = append(files, file)
	}
	return append(files, sideFolders(o.binaries)...)
}

func (o *owner) siblings(name string) (names []string) {
	for _, entry := range o.binaries {
		if path.Dir(entry.Path) == path.Dir(name) {
			names = append(names, path.Base(entry.Path))
		}
	}
	return names
}
