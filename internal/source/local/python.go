package local

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/archscan/archscan/internal/text/hinted"
	"github.com/archscan/archscan/internal/text/lazy"
	"github.com/archscan/archscan/inventory"
)

// Python is where an interpreter imports from. It is worked out from files and variables, and nothing is run.
type Python struct {
	// Environment is its venv or conda environment, or "" if it has neither.
	Environment string
	// Imports are the other places.
	Imports []Import
}

var (
	interpreterName = lazy.Regexp(`^(?i)(?:python|pypy)w?(?:\d(?:\.\d+)?[dmt]*)?(?:\.exe)?$`)
	// versionedName matches an interpreter or its folder under lib. A "t" marks a free-threaded build.
	versionedName = lazy.Regexp(`^(?:python|pypy)(\d\.\d+t?)[dm]*(?:\.exe)?$`)
	windowsDLL    = lazy.Regexp(`^python(\d)(\d+t?)\.dll$`)
	venvVersion   = lazy.Regexp(`^\d\.\d+`)
)

// NamedLikePython reports whether a file has the name of an interpreter.
func NamedLikePython(name string) bool { return interpreterName().MatchString(filepath.Base(name)) }

// FindPython returns what the interpreter at a path would import.
func FindPython(executable string, getenv func(string) string) (Python, error) {
	// A venv is known by where its interpreter is named, and an installation by where that really lies.
	for _, prefix := range prefixesOf(executable) {
		if readVenvSettings(prefix) != nil {
			return PythonOf(prefix, getenv), nil
		}
	}
	resolved, err := realPath(executable)
	if err != nil {
		return Python{}, err
	}
	for _, prefix := range prefixesOf(executable) {
		if realPrefix, _ := realPath(prefix); isWithin(resolved, realPrefix) && IsDir(filepath.Join(prefix, "conda-meta")) {
			return PythonOf(prefix, getenv), nil
		}
	}
	for _, prefix := range prefixesOf(resolved) {
		if IsDir(filepath.Join(prefix, "conda-meta")) {
			return PythonOf(prefix, getenv), nil
		}
		if python, ok := installedPython(prefix, resolved, getenv); ok {
			return python, nil
		}
	}
	return Python{}, hinted.New("cannot tell what this Python would import: no environment or installation lies around it",
		"if it is a launcher, name the program that `python -c 'import sys; print(sys.executable)'` prints")
}

// prefixesOf lists the folders that an interpreter may belong to: its own on Windows, or the one above bin.
func prefixesOf(executable string) []string {
	folder, _ := filepath.Split(executable)
	if resolved, err := realPath(cmp.Or(folder, ".")); err == nil && strings.Contains(folder, "..") {
		folder = resolved
	}
	return []string{filepath.Clean(folder), filepath.Join(folder, "..")}
}

// PythonOf returns what the interpreter of an environment would import.
func PythonOf(environment string, getenv func(string) string) Python {
	python := Python{Environment: environment}
	settings := readVenvSettings(environment)
	if settings == nil || sharesSystemPackages(settings) {
		python.Imports = slices.Concat(userSites(versionsIn(environment, settings), getenv), homeSites(getenv))
	}
	python.Imports = append(python.Imports, pythonPath(getenv)...)
	return python
}

// installedPython is for an interpreter outside any environment. Its prefix, such as /usr, holds much that is not Python's.
func installedPython(prefix, executable string, getenv func(string) string) (python Python, ok bool) {
	versions := versionsIn(prefix, nil)
	if match := versionedName().FindStringSubmatch(filepath.Base(executable)); match != nil {
		versions = match[1:]
	}
	sites := siteFolders(prefix, versions)
	if len(sites) == 0 && (len(versions) == 0 || !IsDir(filepath.Join(prefix, "lib", "python"+versions[0]))) {
		return Python{}, false
	}
	for _, site := range sites {
		python.Imports = append(python.Imports, Import{Path: site})
	}
	python.Imports = slices.Concat(python.Imports, userSites(versions, getenv), homeSites(getenv), pythonPath(getenv))
	return python, true
}

// versionsIn lists the versions of Python that a prefix has. An environment nearly always has one.
func versionsIn(prefix string, venv map[string]string) (versions []string) {
	children, _ := os.ReadDir(filepath.Join(prefix, "lib")) // Windows has none
	for _, child := range children {
		// conda adds a link called python3.1, for tools that cut the version short.
		if match := versionedName().FindStringSubmatch(child.Name()); match != nil && child.IsDir() {
			versions = append(versions, match[1])
		}
	}
	if len(versions) > 0 {
		return versions
	}
	if version := venvVersion().FindString(cmp.Or(venv["version"], venv["version_info"])); version != "" {
		return []string{version}
	}
	children, _ = os.ReadDir(prefix) // the walk reports a folder that it cannot read
	for _, child := range children {
		if match := windowsDLL().FindStringSubmatch(child.Name()); match != nil {
			versions = append(versions, match[1]+"."+match[2])
		}
	}
	return versions
}

// userSites lists the folders into which `pip install --user` installs.
func userSites(versions []string, getenv func(string) string) (imports []Import) {
	if off := getenv("PYTHONNOUSERSITE"); off != "" && off != "0" {
		return nil
	}
	add := func(variable, usualBase string, below ...string) {
		base := getenv("PYTHONUSERBASE")
		if base == "" && getenv(variable) != "" {
			base = filepath.Join(getenv(variable), usualBase)
		}
		if base != "" {
			imports = append(imports, Import{filepath.Join(base, filepath.Join(below...)), isUserSite})
		}
	}
	for _, version := range versions {
		add("HOME", ".local", "lib", "python"+version, "site-packages")
		add("HOME", "Library/Python/"+version, "lib", "python", "site-packages") // a framework build on macOS
		add("APPDATA", "Python", "Python"+strings.ReplaceAll(version, ".", ""), "site-packages")
	}
	return imports
}

// homeSites lists the folders of installed packages under PYTHONHOME, which may name two prefixes.
func homeSites(getenv func(string) string) (imports []Import) {
	for _, prefix := range filepath.SplitList(getenv("PYTHONHOME")) {
		for _, site := range siteFolders(prefix, versionsIn(prefix, nil)) {
			imports = append(imports, Import{site, "is under PYTHONHOME"})
		}
	}
	return imports
}

// pythonPath leaves out an empty item. It means the working folder, and is nearly always a slip of `PYTHONPATH=$PYTHONPATH:DIR`.
func pythonPath(getenv func(string) string) (imports []Import) {
	for _, item := range filepath.SplitList(getenv("PYTHONPATH")) {
		if item != "" {
			imports = append(imports, Import{item, onPythonPath})
		}
	}
	return imports
}

// Python scans all that an interpreter would import. The inventory is not finished, and its links are not yet followed.
func (s *Scanner) Python(ctx context.Context, python Python) (*inventory.Inventory, []Installation) {
	var saving sync.WaitGroup
	defer saving.Wait()
	return s.PythonWhileSaving(ctx, python, &saving)
}

// PythonWhileSaving is Python, but may return while the cache is being written. The caller must wait for saving.
func (s *Scanner) PythonWhileSaving(ctx context.Context, python Python, saving *sync.WaitGroup) (*inventory.Inventory, []Installation) {
	survey := &survey{Scanner: s, ctx: ctx, visited: map[string]bool{}, saving: saving}
	if python.Environment != "" {
		survey.isVenv = readVenvSettings(python.Environment) != nil
		survey.folder(python.Environment, everything)
	}
	for _, place := range python.Imports {
		survey.imported(place)
	}
	return &survey.inv, survey.installations()
}
