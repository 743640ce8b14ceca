package source

import (
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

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
	var linked, missing []string
	if runtime.GOOS != "windows" {
		linked, missing = link.Start(link.Environment{Host: &s.libraries, Settings: s.loader()}, program)
	}
	tree := s.treeOf(program, linked)
	strangers := s.addOwn(ctx, inv, tree)
	if source := &inv.Sources[0]; len(strangers) > 0 {
		source.Notes = append(source.Notes, "Not judged, since the program neither links nor names them: "+words.Some(strangers, 4)+
			". It could still open one by a name that it builds or is given; name their folder to check them.")
	}
	for _, library := range linked {
		if !tree.taken[library] {
			s.addOutside(ctx, inv, name, library, []string{inv.Packages[0].Name})
		}
	}
	reportMissing(inv, slices.DeleteFunc(missing, compilersLibrary().MatchString))
	s.setApart(inv, tree)
	return inv
}

// resolved returns the real path of a file that has just been read.
func resolved(name string) string {
	target, _ := filepath.EvalSymlinks(name)
	absolute, _ := filepath.Abs(target)
	return absolute
}

func isForWindows(program string) bool { return strings.EqualFold(filepath.Ext(program), ".exe") }

func (s *Session) isProgram(name string) bool {
	file := s.libraries.Open(name)
	return isForWindows(name) || file != nil && file.Facts != nil && file.Facts.Program && !local.NamedLikeLibrary(name)
}

// programTree is what came with a program, which it may open by name.
type programTree struct {
	program string
	linked  []string
	// places are folders and single libraries. isShared marks the folders that also serve other programs.
	places   []string
	isShared map[string]bool
	// named has the files of shared folders whose names the program or its libraries hold.
	named []string
	// taken has the files that have been given to the program.
	taken map[string]bool
}

func (s *Session) treeOf(program string, linked []string) *programTree {
	t := &programTree{program: program, linked: linked, isShared: map[string]bool{}, taken: map[string]bool{program: true}}
	folder, name := filepath.Dir(program), strings.TrimSuffix(filepath.Base(program), ".exe")
	prefix := folder
	if filepath.Base(folder) == "bin" {
		prefix = filepath.Dir(folder)
	}
	home := s.options.Getenv("HOME")
	isSystem := local.IsEnvironment(prefix) || slices.Contains([]string{"/", "/usr", "/usr/local", home, filepath.Join(home, ".local")}, prefix)
	beside, _ := os.ReadDir(folder) // what it links there is still followed
	// Windows looks beside a program first. Elsewhere, a link shows that the program does.
	looksBeside := isForWindows(program) || slices.ContainsFunc(linked, func(library string) bool { return filepath.Dir(library) == folder })
	shared := []string{folder}
	for _, lib := range []string{"lib", "lib64", "libexec"} {
		place := filepath.Join(prefix, lib)
		if isSystem || len(beside) > 1 {
			shared = append(shared, place)
		}
		if isSystem || prefix == folder {
			place = filepath.Join(place, name)
		}
		if info, err := os.Stat(place); err == nil && info.IsDir() {
			t.places, t.isShared[resolved(place)] = append(t.places, resolved(place)), len(beside) > 1
		}
	}
	for _, file := range beside {
		if looksBeside && !isSystem && local.NamedLikeLibrary(file.Name()) && file.Type().IsRegular() {
			t.places = append(t.places, filepath.Join(folder, file.Name()))
		}
	}
	offered := codeFilesIn(shared, slices.DeleteFunc(slices.Clone(t.places), func(place string) bool { return !t.isShared[place] }))
	t.named = offered.namedBy(append([]string{program}, linked...))
	t.places = lists.Distinct(slices.Concat(t.places, t.named))
	return t
}

// isTied reports whether a library in a place is the program's. Beside other programs, it must be linked or named, or lie
// in a folder of the program's name, or be a plug-in, which links one of the program's libraries from that place.
func (s *Session) isTied(t *programTree, place, library string) bool {
	isInOwnFolder := strings.Contains(filepath.ToSlash(library), "/"+filepath.Base(t.program)+"/")
	if !t.isShared[place] || isInOwnFolder || slices.Contains(t.linked, library) || slices.Contains(t.named, library) {
		return true
	}
	return slices.ContainsFunc(s.neededBy(library), func(name string) bool {
		return slices.Contains(t.linked, resolved(filepath.Join(place, name)))
	})
}

func (s *Session) neededBy(binary string) []string {
	if file := s.libraries.Open(binary); file != nil && file.Facts != nil {
		return file.Facts.Needed
	}
	return nil
}

// addOwn gives the program's package its files from the tree. It returns the names of the others.
func (s *Session) addOwn(ctx context.Context, inv *inventory.Inventory, t *programTree) (strangers []string) {
	own := &inv.Packages[0]
	var folders []string
	for _, place := range t.places {
		if t.taken[place] || slices.ContainsFunc(folders, func(folder string) bool { return strings.HasPrefix(place, folder) }) {
			continue
		}
		folders = append(folders, place+string(filepath.Separator))
		found := s.files.Installed(ctx, place)
		for _, file := range lists.Gather(found.Packages, func(pkg inventory.Package) []inventory.File { return pkg.Files }) {
			name := filepath.FromSlash(file.Path)
			if !filepath.IsAbs(name) {
				name = filepath.Join(place, name)
			}
			if !s.isTied(t, place, name) {
				strangers = append(strangers, filepath.Base(name))
			} else if !t.taken[name] {
				file.Path, file.Named, file.Linked = filepath.ToSlash(name), false, file.Linked || slices.Contains(t.linked, name)
				own.Files, t.taken[name] = append(own.Files, file), true
			}
		}
		t.taken[place] = true
		for _, source := range found.Sources {
			inv.Sources[0].Counts.Add(source.Counts)
		}
		for _, problem := range found.Problems {
			problem.Source, problem.Package, problem.Input, own.Incomplete = own.Source, "", false, true
			inv.Problems = append(inv.Problems, problem)
		}
	}
	return strangers
}

// setApart makes a package of each library that the program would open and that stands by itself, so that the
// program's other kernels do not make up for it.
func (s *Session) setApart(inv *inventory.Inventory, t *programTree) {
	own, needed := inv.Packages[0], map[string][]string{}
	files := slices.Clone(own.Files)
	for i, file := range files {
		if file.Named {
			files[i].Path = filepath.ToSlash(t.program)
		}
		needed[files[i].Path] = s.neededBy(filepath.FromSlash(files[i].Path))
	}
	for _, binary := range append([]string{t.program}, t.linked...) {
		needed[filepath.ToSlash(binary)] = s.neededBy(binary)
	}
	pieces, isApart := local.Pieces(files, needed), map[string]bool{}
	isStarted := func(file inventory.File) bool {
		return file.Named || slices.Contains(t.linked, filepath.FromSlash(file.Path))
	}
	for _, piece := range pieces {
		if len(pieces) == 1 || slices.ContainsFunc(piece, isStarted) {
			continue
		}
		inv.Packages = append(inv.Packages, inventory.Package{
			Name: own.Name + "/" + path.Base(piece[0].Path), Kind: inventory.Unowned, Source: own.Source,
			Files: piece, NeededBy: []string{own.Name},
		})
		for _, file := range piece {
			isApart[file.Path] = true
		}
	}
	inv.Packages[0].Files = slices.DeleteFunc(own.Files, func(file inventory.File) bool { return isApart[file.Path] })
}

// reportMissing makes the scan incomplete if the libraries that were not found may have all of the program's kernels.
func reportMissing(inv *inventory.Inventory, missing []string) {
	if len(missing) == 0 {
		return
	}
	source := &inv.Sources[0]
	if len(inv.Packages[0].Files) > 0 {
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
