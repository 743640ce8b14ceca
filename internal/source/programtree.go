package source

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/archscan/archscan/internal/format/dynamic"
	"github.com/archscan/archscan/internal/lists"
	"github.com/archscan/archscan/internal/source/local"
	"github.com/archscan/archscan/inventory"
)

// programTree is what came with a program, which it may open by name.
type programTree struct {
	program string
	linked  []string
	// prefix is the folder that it was installed in. isOwn is false if that also serves other software.
	prefix string
	isOwn  bool
	// folders are judged whole. named has the files whose names the program or its libraries hold.
	folders, named []string
	// leftOut has the files with GPU code in those folders that it would not load.
	leftOut []string
}

var libraryFolders = []string{"lib", "lib64", "libexec"}

// treeOf takes all of a prefix that is the program's own. Of a shared one it takes the folders that bear the program's name.
func (s *Session) treeOf(program string, linked []string, standsAlone bool) *programTree {
	folder, name := filepath.Dir(program), strings.TrimSuffix(filepath.Base(program), ".exe")
	t := &programTree{program: program, linked: linked, prefix: folder}
	if slices.Contains(append([]string{"bin", "sbin", "Scripts"}, libraryFolders...), filepath.Base(folder)) {
		t.prefix = filepath.Dir(folder)
	}
	var places []string
	switch isLoose := t.prefix == folder && !s.looksAround(t, standsAlone); {
	case isLoose, s.isShared(t.prefix):
		places = lists.Map(append([]string{"share"}, libraryFolders...), func(lib string) string { return filepath.Join(lib, name) })
		if s.opensLibraries(program) {
			places = append(places, "_internal") // PyInstaller's
		}
	case local.IsDir(filepath.Join(t.prefix, ".git")): // a checkout also has old builds, environments and test data
		places = libraryFolders
	default:
		t.isOwn, places = true, []string{"."}
	}
	for _, place := range places {
		if place = filepath.Join(t.prefix, place); local.IsDir(place) {
			t.folders = lists.AppendNew(t.folders, resolved(place))
		}
	}
	searched := []string{folder}
	for _, lib := range libraryFolders {
		searched = append(searched, filepath.Join(t.prefix, lib))
	}
	for _, place := range slices.Concat(s.factsOf(program).RPath, s.factsOf(program).RunPath) {
		searched = append(searched, strings.NewReplacer("$ORIGIN", folder, "${ORIGIN}", folder).Replace(place))
	}
	t.named = codeFilesIn(searched).namedBy(append([]string{program}, linked...))
	return t
}

// looksAround reports whether a program outside any bin folder has a use for what lies beside it. Without that,
// the folder may be no more than where it was put.
func (s *Session) looksAround(t *programTree, standsAlone bool) bool {
	isBeside := func(library string) bool { return isBelow(library, t.prefix) }
	return isForWindows(t.program) || slices.ContainsFunc(t.linked, isBeside) || !standsAlone && s.opensLibraries(t.program)
}

func (s *Session) opensLibraries(program string) bool {
	dlopen := dynamic.DigestOf("dlopen")
	return isForWindows(program) ||
		slices.ContainsFunc(s.factsOf(program).Imports, func(symbol dynamic.Import) bool { return symbol.Digest == dlopen })
}

// isShared recognises the system's prefixes, a Python's, a home folder with its usual ones, and a folder in which anyone may write.
func (s *Session) isShared(prefix string) bool {
	above, base := filepath.Dir(prefix), filepath.Base(prefix)
	isHome := func(folder string) bool {
		isSet := func(variable string) bool {
			return s.options.Getenv(variable) != "" && resolved(s.options.Getenv(variable)) == folder
		}
		return isSet("HOME") || isSet("USERPROFILE") || filepath.Dir(folder) == "/home"
	}
	isUsual := strings.HasPrefix(base, ".") || slices.Contains([]string{"Desktop", "Documents", "Downloads", "go"}, base)
	pythons, _ := fs.Glob(os.DirFS(prefix), "lib/python*/site-packages") // the pattern is sound
	info, err := os.Stat(prefix)
	return prefix == above || slices.Contains([]string{"/usr", "/usr/local", "/opt", "/opt/local"}, prefix) || above == "/usr" ||
		local.IsEnvironment(prefix) || local.IsEnvironment(above) || len(pythons) > 0 ||
		isHome(prefix) || isHome(above) && isUsual || err != nil || info.Mode()&fs.ModeSticky != 0
}

// othersFiles returns the programs beside this one, with all that they link.
func (s *Session) othersFiles(t *programTree) map[string]bool {
	others := map[string]bool{}
	beside, _ := os.ReadDir(filepath.Dir(t.program)) // the scan of the folder reports it
	for _, entry := range beside {
		if other := filepath.Join(filepath.Dir(t.program), entry.Name()); entry.Type().IsRegular() && s.isProgram(other) {
			linked, _ := s.start(other)
			for _, name := range append(linked, other) {
				others[name] = true
			}
		}
	}
	return others
}

// wouldNotLoad is true of a file that only other programs use, and of a namesake of a library that this one links.
func (t *programTree) wouldNotLoad(file inventory.File, name string, others map[string]bool) bool {
	isNamesake := func(library string) bool { return filepath.Base(library) == filepath.Base(name) }
	return !slices.Contains(t.linked, name) && !slices.Contains(t.named, name) &&
		(others[name] || file.Type == inventory.Library && slices.ContainsFunc(t.linked, isNamesake))
}

func isBelow(name, folder string) bool {
	return strings.HasPrefix(name, folder+string(filepath.Separator))
}
