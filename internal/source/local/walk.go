package local

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/archscan/archscan/internal/text/hinted"
)

// candidate is a file that is worth reading, or that could not be looked at.
type candidate struct {
	name     string // with slashes, relative to the root
	path     string // on disk
	size     int64
	id       fileID
	content  contentKind
	metadata metadataKind
	err      error
}

func (c candidate) isBinary() bool { return c.content != otherContent && c.content != archiveContent }

// place is a file or folder in a walk.
type place struct {
	name string // with slashes, relative to the root
	path string // on disk, without links
	// installed is true inside an environment or a package, where an archive is only data.
	installed bool
}

type walker struct {
	*Scanner
	ctx context.Context
	// sourceTree restricts the walk to the libraries of a project: it may also hold data sets and environments.
	sourceTree bool
	// skipped are the folders in which a base conda environment keeps its cache and other environments.
	skipped []string
	// walked are the root and the outside folders that links have led to.
	walked []string

	// helpers has a token for each goroutine that is walking.
	helpers chan struct{}
	pending sync.WaitGroup
	mutex   sync.Mutex
	found   []candidate
	links   []place
}

// walk lists the files under root that are worth reading, looking at the first bytes of each.
func (s *Scanner) walk(ctx context.Context, root string, sourceTree bool) ([]candidate, error) {
	resolved, err := filepath.Abs(root)
	if err == nil {
		resolved, err = filepath.EvalSymlinks(resolved)
	}
	if err != nil {
		return nil, err
	}
	w := &walker{Scanner: s, ctx: ctx, sourceTree: sourceTree, walked: []string{resolved}, helpers: make(chan struct{}, s.options.Workers)}
	if isDir(filepath.Join(resolved, "conda-meta")) {
		w.skipped = []string{filepath.Join(resolved, "pkgs"), filepath.Join(resolved, "envs")}
	}
	top := place{path: resolved, installed: strings.HasSuffix(resolved, "-packages")}
	w.helpers <- struct{}{}
	err = w.directory(top)
	if <-w.helpers; err != nil {
		w.pending.Wait()
		return nil, err
	}
	// Links are followed in a fixed order, so that the name under which a file is reported never varies.
	for w.pending.Wait(); len(w.links) > 0; w.pending.Wait() {
		links := w.links
		w.links = nil
		slices.SortFunc(links, func(a, b place) int { return cmp.Compare(a.name, b.name) })
		for _, link := range links {
			w.follow(link)
			w.pending.Wait()
		}
	}
	return w.found, nil
}

func (w *walker) add(found ...candidate) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.found = append(w.found, found...)
}

// descend walks a folder, on another goroutine if one is free.
func (w *walker) descend(dir place) {
	run := func() {
		if err := w.directory(dir); err != nil {
			w.add(candidate{name: dir.name, err: err})
		}
	}
	select {
	case w.helpers <- struct{}{}:
		w.pending.Go(func() {
			defer func() { <-w.helpers }()
			run()
		})
	default:
		run()
	}
}

func (w *walker) directory(dir place) error {
	if err := w.ctx.Err(); err != nil {
		return err
	}
	folder, err := Open(dir.path)
	if err != nil {
		return err
	}
	children, err := folder.ReadDir(-1)
	isEnvironment := slices.ContainsFunc(children, func(c fs.DirEntry) bool { return c.Name() == "conda-meta" || c.Name() == "pyvenv.cfg" })
	if w.sourceTree && isEnvironment {
		children = nil
	}
	dir.installed = dir.installed || isEnvironment
	// A .dist-info makes the folders beside it a package, but not the archives beside it.
	holdsPackage := slices.ContainsFunc(children, func(c fs.DirEntry) bool { return strings.HasSuffix(c.Name(), ".dist-info") })
	var folders []place
	head := make([]byte, HeadSize)
	for _, child := range children {
		item := place{path.Join(dir.name, child.Name()), dir.path + string(filepath.Separator) + child.Name(), dir.installed}
		switch {
		case w.sourceTree && isNeverImported(item.name), child.Name() == ".git":
		case child.IsDir() && !slices.Contains(w.skipped, item.path) && !slices.Contains(w.walked, item.path):
			item.installed = item.installed || holdsPackage
			folders = append(folders, item)
		case child.Type().IsRegular():
			w.file(folder, child.Name(), item, head)
		case child.Type()&(fs.ModeSymlink|fs.ModeIrregular) != 0 && (namedLikeArchive(item.name) || !w.pointsInside(item)):
			w.mutex.Lock()
			w.links = append(w.links, item)
			w.mutex.Unlock()
		}
	}
	_ = folder.Close() // it was only read
	for _, sub := range folders {
		w.descend(sub)
	}
	return err
}

// isNeverImported picks out of a source tree what is hidden, and the copies that setuptools leaves behind.
func isNeverImported(name string) bool {
	dir, base := path.Split(name)
	kind, _, _ := strings.Cut(base, ".")
	return kind == "" || path.Base(dir) == "build" && base != kind && (kind == "lib" || kind == "temp" || kind == "bdist")
}

// file looks at a regular file. parent is its open folder, or nil if base is a whole path.
func (w *walker) file(parent *os.File, base string, item place, head []byte) {
	w.files.Add(1)
	found := candidate{name: item.name, path: item.path}
	if w.sourceTree && !NamedLikeLibrary(item.name) {
		return
	}
	if found.metadata = metadataKindOf(item.name); found.metadata == noMetadata {
		if head, found.err = readHeadAt(parent, base, head); found.err == nil {
			found.content = identify(item.name, head)
			if !item.installed && namedLikeArchive(item.name) {
				found.content = archiveContent
			}
			if found.content == otherContent || found.content == archiveContent && item.installed {
				if found.err = damagedLibrary(item.name, head); found.err == nil {
					return
				}
			}
		}
	}
	if found.err == nil {
		var info fs.FileInfo
		if info, found.err = os.Stat(item.path); found.err == nil {
			found.size, found.id = info.Size(), idOf(info)
		}
	}
	// Python writes and renames its caches while it runs. A library that vanishes is another matter.
	if !errors.Is(found.err, fs.ErrNotExist) || mayBeBinary(item.name) && !strings.Contains(item.name, "__pycache__") {
		w.add(found)
	}
}

// pointsInside is a cheap test for the usual link, whose target the walk reaches by itself.
func (w *walker) pointsInside(link place) bool {
	target, err := os.Readlink(link.path)
	return err == nil && !filepath.IsAbs(target) && w.covers(filepath.Join(filepath.Dir(link.path), target))
}

func (w *walker) covers(path string) bool {
	within := func(dir string) bool { return isWithin(path, dir) }
	return slices.ContainsFunc(w.walked, within) && !slices.ContainsFunc(w.skipped, within)
}

func isWithin(path, dir string) bool {
	rest, ok := strings.CutPrefix(path, strings.TrimSuffix(dir, string(filepath.Separator)))
	return ok && (rest == "" || rest[0] == filepath.Separator)
}

// follow takes in the target of a link that leaves the tree, as every file does in uv's symlink mode.
func (w *walker) follow(link place) {
	target, err := filepath.EvalSymlinks(link.path)
	var info fs.FileInfo
	if err == nil {
		info, err = os.Stat(target)
	}
	switch {
	case errors.Is(err, fs.ErrPermission):
		w.add(candidate{name: link.name, err: err})
	case err != nil:
		// Split conda packages have dangling links on purpose. An installed Python package has none.
		if NamedLikeLibrary(link.name) && strings.Contains(link.path, "site-packages") || !link.installed && namedLikeArchive(link.name) {
			w.add(candidate{name: link.name, err: hinted.New("a link whose target is gone", "install the package again")})
		}
	case w.covers(target), isWithin(w.walked[0], target):
	case info.Mode().IsRegular():
		w.file(nil, target, place{link.name, target, link.installed}, make([]byte, HeadSize))
	case info.IsDir() && !w.sourceTree && !isWithin(target, "/proc") && !isWithin(target, "/sys") && !isWithin(target, "/dev"):
		w.walked = append(w.walked, target)
		w.descend(place{link.name, target, link.installed})
	}
}
