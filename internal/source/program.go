package source

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/archscan/archscan/internal/format/dynamic"
	"github.com/archscan/archscan/internal/link"
	"github.com/archscan/archscan/internal/lists"
	"github.com/archscan/archscan/internal/source/local"
	"github.com/archscan/archscan/internal/text/lazy"
	"github.com/archscan/archscan/internal/text/words"
	"github.com/archscan/archscan/inventory"
)

// compilersLibrary matches what every program links. One for another CPU finds none of them here.
var compilersLibrary = lazy.Regexp(`^(?:ld-|ld64\.|lib(?:c|m|dl|rt|util|pthread|resolv|gcc_s|gomp|stdc\+\+)\.so|libc\.musl)`)

// withLibraries adds to the inventory of a program the libraries of its own tree, and those that it links from elsewhere.
// It leaves that of any other file alone.
func (s *Session) withLibraries(ctx context.Context, name string, inv *inventory.Inventory) *inventory.Inventory {
	program := resolved(name)
	if len(inv.Sources) != 1 || len(inv.Packages) != 1 || len(inv.Problems) > 0 || !s.isProgram(program) {
		return inv
	}
	linked, missing := s.start(program)
	standsAlone := len(inv.Packages[0].Files) > 0 || inv.Sources[0].Kind == inventory.Archive
	tree, taken := s.treeOf(program, linked, standsAlone), map[string]bool{program: true}
	for _, folder := range tree.folders {
		s.addFolder(ctx, inv, tree, folder, taken)
	}
	s.addNamed(ctx, inv, tree, taken)
	for _, library := range linked {
		if !taken[library] {
			s.addOutside(ctx, inv, name, library, []string{inv.Packages[0].Name})
		}
	}
	reportMissing(inv, slices.DeleteFunc(missing, compilersLibrary().MatchString))
	inv.Sources[0].Notes = append(inv.Sources[0].Notes, tree.notes()...)
	return inv
}

// start returns the libraries that a program would load here, and the names of those that it would not find.
func (s *Session) start(program string) (linked, missing []string) {
	if runtime.GOOS == "windows" {
		return nil, nil
	}
	return link.Start(link.Environment{Host: &s.libraries, Settings: s.loader()}, program)
}

// resolved returns the real path of a file that has just been read.
func resolved(name string) string {
	target, _ := filepath.EvalSymlinks(name)
	absolute, _ := filepath.Abs(target)
	return absolute
}

func isForWindows(program string) bool { return strings.EqualFold(filepath.Ext(program), ".exe") }

func (s *Session) isProgram(name string) bool {
	return isForWindows(name) || s.factsOf(name).Program && !local.NamedLikeLibrary(name)
}

// factsOf is empty for what is not dynamically linked for Linux.
func (s *Session) factsOf(binary string) *dynamic.Facts {
	if file := s.libraries.Open(binary); file != nil && file.Facts != nil {
		return file.Facts
	}
	return new(dynamic.Facts)
}

// addFolder judges a folder of the program's tree as if it had been named, less the files that the program would not load.
func (s *Session) addFolder(ctx context.Context, inv *inventory.Inventory, t *programTree, folder string, taken map[string]bool) {
	found, input := s.files.Path(ctx, folder), inv.Sources[0].Name
	inFolder := func(name string) string {
		if filepath.IsAbs(name) {
			return name
		}
		return filepath.ToSlash(filepath.Join(folder, name))
	}
	isKept := addSources(inv, found, folder)
	others := sync.OnceValue(func() map[string]bool { return s.othersFiles(t) })
	var pieces []inventory.Package
	for _, pkg := range found.Packages {
		if pkg.Source != folder {
			if isKept[pkg.Source] {
				inv.Packages = append(inv.Packages, pkg)
			}
			continue
		}
		files := pkg.Files
		pkg.Source, pkg.Files = input, nil
		for _, file := range files {
			file.Path = inFolder(file.Path)
			switch name := resolved(file.Path); {
			case taken[name]:
			case t.isOwn && t.wouldNotLoad(file, name, others()):
				t.leftOut = append(t.leftOut, filepath.Base(name))
			default:
				file.Linked, taken[name] = file.Linked || slices.Contains(t.linked, name), true
				pkg.Files = append(pkg.Files, file)
			}
		}
		if pkg.Kind != inventory.Unowned {
			inv.Packages = append(inv.Packages, pkg)
		} else if len(pkg.Files) > 0 {
			pieces = append(pieces, pkg)
		}
	}
	for _, problem := range found.Problems {
		if problem.Source == folder || problem.Source == "" {
			problem.Path = inFolder(problem.Path)
			inv.Packages[0].Incomplete = inv.Packages[0].Incomplete || problem.Package == ""
			problem.Source, problem.Input = input, false
		}
		inv.Problems = append(inv.Problems, problem)
	}
	t.addPieces(inv, pieces)
}

// addSources keeps the archives and environments of a folder that have something to report, and returns their names.
// The rest counts toward the program.
func addSources(inv, found *inventory.Inventory, folder string) (isKept map[string]bool) {
	isKept = lists.Set(found.Problems, func(problem inventory.Problem) string { return problem.Source })
	for _, pkg := range found.Packages {
		isKept[pkg.Source] = isKept[pkg.Source] || len(pkg.Files) > 0
	}
	for _, source := range found.Sources {
		if source.Name != folder && isKept[source.Name] {
			inv.Sources = append(inv.Sources, source)
			continue
		}
		inv.Sources[0].Counts.Add(source.Counts)
		inv.Sources[0].Notes = append(inv.Sources[0].Notes, source.Notes...)
	}
	return isKept
}

// addNamed adds the files outside those folders whose names the program or its libraries hold.
func (s *Session) addNamed(ctx context.Context, inv *inventory.Inventory, t *programTree, taken map[string]bool) {
	var files []inventory.File
	needed := map[string][]string{}
	for _, name := range t.named {
		if taken[name] || slices.ContainsFunc(t.folders, func(folder string) bool { return isBelow(name, folder) }) {
			continue
		}
		found := s.files.Installed(ctx, name)
		needed[filepath.ToSlash(name)] = s.factsOf(name).Needed
		for _, file := range lists.Gather(found.Packages, func(pkg inventory.Package) []inventory.File { return pkg.Files }) {
			file.Named = false
			files = append(files, file)
		}
		for _, source := range found.Sources {
			inv.Sources[0].Counts.Add(source.Counts)
		}
		for _, problem := range found.Problems {
			problem.Source, problem.Package, problem.Input, inv.Packages[0].Incomplete = inv.Sources[0].Name, "", false, true
			inv.Problems = append(inv.Problems, problem)
		}
	}
	if len(files) > 0 {
		t.addPieces(inv, lists.Map(local.Pieces(files, needed), func(piece []inventory.File) inventory.Package {
			return inventory.Package{Kind: inventory.Unowned, Source: inv.Sources[0].Name, Files: piece}
		}))
	}
}

// addPieces gives the program's package the pieces that it links, or else the only one. The others stay apart, so that
// its other kernels do not make up for them.
func (t *programTree) addPieces(inv *inventory.Inventory, pieces []inventory.Package) {
	isLinked := func(file inventory.File) bool { return slices.Contains(t.linked, resolved(file.Path)) }
	for _, piece := range pieces {
		own := &inv.Packages[0]
		isAll := len(pieces) == 1 && len(own.Files) == 0
		// Loose kernels and a vendor's libraries are no software by themselves.
		if isAll || slices.ContainsFunc(piece.Files, isLinked) || !slices.ContainsFunc(piece.Files, local.StandsAlone) {
			own.Files = append(own.Files, piece.Files...)
			continue
		}
		_, place, _ := strings.Cut(piece.Name, "/")
		piece.Name, piece.NeededBy = own.Name+"/"+cmp.Or(place, path.Base(local.Lead(piece.Files).Path)), []string{own.Name}
		inv.Packages = append(inv.Packages, piece)
	}
}

// notes say what lies around the program and was not judged.
func (t *programTree) notes() []string {
	if len(t.leftOut) > 0 {
		return []string{fmt.Sprintf("Not judged, since they serve other programs, or this one links another copy: %s. Name %s to check them too.",
			words.Some(lists.Distinct(t.leftOut), 4), t.prefix)}
	}
	around, err := os.ReadDir(t.prefix)
	mayHoldCode := func(entry fs.DirEntry) bool { return entry.IsDir() || local.NamedLikeLibrary(entry.Name()) }
	if t.isOwn || err == nil && !slices.ContainsFunc(around, mayHoldCode) {
		return nil
	}
	return []string{t.prefix + " is not this program's alone, so not all of it was judged. " +
		"If the program opens files by a name that it builds or is given, name their folder too."}
}

// reportMissing makes the scan incomplete if the libraries that were not found may have all of the program's kernels.
func reportMissing(inv *inventory.Inventory, missing []string) {
	if len(missing) == 0 {
		return
	}
	source := &inv.Sources[0]
	if slices.ContainsFunc(inv.Packages, func(pkg inventory.Package) bool { return !pkg.Outside && len(pkg.Files) > 0 }) {
		source.Notes = append(source.Notes, fmt.Sprintf("Not checked, since the loader would not find them here: %s.", words.Some(missing, 6)))
		return
	}
	inv.Problems = append(inv.Problems, lists.Map(missing, func(name string) inventory.Problem {
		return inventory.Problem{
			Path: name, Source: source.Name, Message: "the program links this library, and the loader would not find it",
			Hint: "load the program's modules, or set LD_LIBRARY_PATH as when you run it",
		}
	})...)
}
