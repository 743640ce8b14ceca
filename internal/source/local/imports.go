package local

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/archscan/archscan/internal/format/archive"
	"github.com/archscan/archscan/internal/text/hinted"
	"github.com/archscan/archscan/internal/text/lazy"
	"github.com/archscan/archscan/internal/text/usertext"
	"github.com/archscan/archscan/inventory"
)

// survey scans a folder and the other places that its Python imports from, each once.
type survey struct {
	*Scanner
	ctx context.Context
	// visited has the real paths of the folders and files that have been taken in.
	visited map[string]bool
	inv     inventory.Inventory
	laidOut []laidOut
	// saving counts the folders whose files are still being written to the cache.
	saving *sync.WaitGroup
	// path has the places that Python imports from besides its environment, and turn is that of the one being scanned.
	path   []pathItem
	turn   turn
	isVenv bool
}

// Import is a folder or a zip from which Python imports.
type Import struct {
	Path string
	// Why ends the sentence "Python imports from PATH, which ...".
	Why string
}

// folder scans a folder, which may be an environment or hold several.
func (s *survey) folder(name string, reach reach) {
	tree, err := s.tree(name, reach, s.visited)
	if err != nil {
		s.inv.Add(Failed(name, err))
		return
	}
	root, _ := realPath(name) // the walk has just resolved it
	imports := pathFileImports(root, tree)
	editable := s.addEditableInstalls(root, tree)
	source := inventory.Source{Name: name, Kind: inventory.Folder}
	if len(s.laidOut) == 0 {
		source.Notes = noteOnOtherEnvironments(root)
	}
	inv, layouts := tree.AssembleLayouts(source)
	s.inv.Add(inv)
	s.keepLayouts(name, root, inv, layouts, editable, sitesIn(tree))
	s.addImages(name, tree.images)
	for _, base := range baseEnvironments(name) {
		s.imported(Import{Path: base})
	}
	for _, place := range imports {
		s.imported(place)
	}
}

// imported scans a place unless it is absent, which Python allows, or has been scanned.
func (s *survey) imported(place Import) {
	resolved, err := realPath(place.Path)
	if errors.Is(err, fs.ErrPermission) {
		s.inv.Add(Failed(place.Path, err))
	}
	if err != nil {
		return
	}
	defer s.enter(place, resolved)()
	if s.visited[resolved] {
		return
	}
	sources, packages := len(s.inv.Sources), len(s.inv.Packages)
	switch {
	case !IsDir(resolved):
		s.visited[resolved] = true
		if isZipFile(resolved) {
			s.inv.Add(s.Path(s.ctx, place.Path))
		}
	case holdsInstalledPackages(resolved):
		s.folder(place.Path, everything)
	default:
		s.folder(place.Path, importedLibraries)
	}
	hasCode := slices.ContainsFunc(s.inv.Packages[packages:], func(pkg inventory.Package) bool {
		return pkg.Source == place.Path && len(pkg.Files) > 0
	})
	if hasCode && place.Why != "" {
		source := &s.inv.Sources[sources]
		source.Notes = append(source.Notes, "Python imports from "+place.Path+", which "+place.Why+".")
	}
}

// isZipFile is also true of a file that cannot be read, so that the scan says why.
func isZipFile(name string) bool {
	head, err := noParent.readHead(name, make([]byte, HeadSize))
	return err != nil || archive.Detect(head) == archive.Zip || namedLikeArchive(name)
}

func holdsInstalledPackages(folder string) bool {
	children, _ := os.ReadDir(folder) // the walk reports a folder that it cannot read
	return IsSiteFolder(filepath.Base(folder)) || slices.ContainsFunc(children, func(child fs.DirEntry) bool {
		return strings.HasSuffix(child.Name(), ".dist-info") || child.Name() == "conda-meta"
	})
}

// pathFileImports lists the places that .pth files add. Python reads those only in a folder of installed packages.
func pathFileImports(root string, tree *Tree) (imports []Import) {
	for _, entry := range tree.Entries {
		if entry.Metadata == nil || len(entry.Metadata.Paths) == 0 {
			continue
		}
		site := filepath.Join(root, filepath.FromSlash(folderOf(entry.Path)))
		if !IsSiteFolder(filepath.Base(site)) {
			continue
		}
		for _, added := range entry.Metadata.Paths {
			if !filepath.IsAbs(added) {
				added = filepath.Join(site, added)
			}
			imports = append(imports, Import{Path: added, Why: "is named in " + path.Base(entry.Path)})
		}
	}
	slices.SortFunc(imports, func(a, b Import) int { return strings.Compare(a.Path+" "+a.Why, b.Path+" "+b.Why) })
	return imports
}

// addEditableInstalls gives each editable install the libraries of its source tree, and returns those folders.
func (s *survey) addEditableInstalls(root string, tree *Tree) (folders []string) {
	var added []Entry
	owned, walked := map[string]bool{}, map[string]bool{}
	for _, origin := range tree.Entries {
		if origin.Metadata == nil || origin.Metadata.EditableDir == "" {
			continue
		}
		dir, owner := origin.Metadata.EditableDir, path.Dir(origin.Path)
		if metadataKindOf(origin.Path) == eggLink {
			owner = origin.Path
		}
		if !filepath.IsAbs(dir) {
			dir = filepath.Join(root, filepath.Dir(origin.Path), dir)
		}
		source := s.sourceTree(dir, walked)
		resolved, _ := realPath(dir) // a folder that is gone has no files
		folders = append(folders, filepath.ToSlash(filepath.Clean(dir)))
		for name, target := range source.Links {
			tree.AddLink(filepath.ToSlash(filepath.Join(dir, name)), target)
		}
		for _, entry := range source.Entries {
			if entry.Irrelevant != "" && s.visited[resolved] {
				continue // the folder's own walk has settled it
			}
			// The source tree may lie inside the folder, and its libraries then belong to their package alone.
			if relative, err := filepath.Rel(root, filepath.Join(resolved, entry.Path)); err == nil {
				owned[filepath.ToSlash(relative)] = true
			}
			entry.Path, entry.owner = filepath.ToSlash(filepath.Join(dir, entry.Path)), owner
			added = append(added, entry)
		}
		if !s.visited[resolved] {
			for _, files := range source.Plain {
				tree.addPlain(folderOf(owner), files)
			}
		}
	}
	maps.Copy(s.visited, walked)
	tree.Entries = append(slices.DeleteFunc(tree.Entries, func(e Entry) bool { return owned[e.Path] }), added...)
	return folders
}

// sourceTree adds the folders that it walks to walked. Two installs may share one.
func (s *survey) sourceTree(dir string, walked map[string]bool) *Tree {
	visited := map[string]bool{}
	tree, err := s.tree(dir, projectLibraries, visited)
	maps.Copy(walked, visited)
	if errors.Is(err, fs.ErrNotExist) {
		err = hinted.New("the source folder of this editable install is gone", "install the package again, or uninstall it")
	}
	if err != nil {
		return &Tree{Entries: []Entry{problemEntry("", err)}}
	}
	return tree
}

// isPathFile tells Python's .pth files from PyTorch's saved models.
func isPathFile(name string, head []byte) bool {
	return strings.HasSuffix(name, ".pth") && len(head) > 0 && usertext.IsText(head)
}

// addedByCode matches the usual ways in which a line of code adds a folder that it spells out.
var addedByCode = lazy.Regexp(`(?:addsitedir\(|sys\.path\.append\(|sys\.path\.insert\(\s*\d+\s*,)\s*r?["']([^"']+)["']\s*[,)]`)

// readPathFile returns the places that a .pth file adds to Python's path.
func readPathFile(body io.Reader) (paths []string, err error) {
	const longest = 1 << 20
	text, err := usertext.Read(io.LimitReader(body, longest))
	for line := range strings.Lines(text) {
		line = strings.TrimRight(line, " \t\n")
		switch {
		case line == "", line[0] == '#':
		case strings.HasPrefix(line, "import "), strings.HasPrefix(line, "import\t"):
			for _, match := range addedByCode().FindAllStringSubmatch(line, -1) {
				paths = append(paths, match[1])
			}
		default:
			paths = append(paths, line)
		}
	}
	return paths, err
}
