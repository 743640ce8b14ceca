package local

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"
)

// place is a file or folder in a walk.
type place struct {
	name string // with slashes, relative to the root
	path string // on disk; only its last element may be a link
	// packaged is true inside an environment or a package.
	packaged bool
	// behindLink is true below a linked folder.
	behindLink bool
}

// child leaves the path empty. Most files never need theirs.
func (p place) child(base string) place {
	if p.name != "" {
		base = p.name + "/" + base
	}
	p.name, p.path = base, ""
	return p
}

// candidate is a file that is worth reading.
type candidate struct {
	place
	stamp     stamp
	isLink    bool
	treatment treatment
}

// reach says how much of a folder a walk takes in.
type reach int

const (
	everything reach = iota
	// projectLibraries leaves out all else that a source tree holds, such as data sets, old builds and environments.
	projectLibraries
	// importedLibraries also leaves out the top folders that Python cannot import by name.
	importedLibraries
)

// walker lists one folder. It looks at the first bytes of each file, unless it remembers them.
type walker struct {
	*Scanner
	ctx    context.Context
	root   string
	reach  reach
	memory *memory

	pending sync.WaitGroup
	mutex   sync.Mutex
	// visited has the real path of each folder that has been taken in.
	visited map[string]bool
	tree    Tree
	found   []candidate
	links   []place
	first   map[identity]*readFile
}

// realPath resolves links before "..", as the system does. filepath.Abs does it the other way round.
func realPath(name string) (string, error) {
	resolved, err := filepath.EvalSymlinks(name)
	if err != nil || filepath.IsAbs(resolved) {
		return resolved, err
	}
	working, err := os.Getwd()
	if err == nil {
		working, err = filepath.EvalSymlinks(working)
	}
	if os.IsPathSeparator(resolved[0]) || filepath.VolumeName(resolved) != "" {
		return filepath.Abs(resolved) // on Windows, relative to a drive
	}
	return filepath.Join(working, resolved), err
}

func (w *walker) walk() error {
	w.tree.onDisk, w.tree.installed = true, IsSiteFolder(filepath.Base(w.root))
	w.first = map[identity]*readFile{}
	w.visit(w.root)
	err := w.directory(place{path: w.root, packaged: w.tree.installed || w.reach != everything})
	w.pending.Wait()
	for err == nil && len(w.links) > 0 {
		w.followLinkedFolders()
		w.pending.Wait()
	}
	return err
}

// visit reports whether a folder is new to the scan.
func (w *walker) visit(folder string) bool {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	isNew := !w.visited[folder]
	w.visited[folder] = true
	return isNew
}

func (w *walker) settle(entry Entry) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.tree.Add(entry)
}

func (w *walker) setAside(item place, reason Reason) {
	w.settle(Entry{Path: item.name, Irrelevant: reason})
}

func (w *walker) descend(dir place) {
	w.requests.share(&w.pending, func() {
		if err := w.directory(dir); err != nil {
			w.settle(problemEntry(dir.name, err))
		}
	})
}

// batchSize is how many files of one folder a goroutine looks at. Others may take the rest.
const batchSize = 16

func (w *walker) directory(dir place) error {
	if err := w.ctx.Err(); err != nil {
		return err
	}
	folder, err := openFolder(dir.path)
	if err != nil {
		return err
	}
	children, err := folder.ReadDir(-1)
	var isConda, isVenv, holdsPackage bool
	for _, child := range children {
		isConda, isVenv = isConda || child.Name() == "conda-meta", isVenv || child.Name() == "pyvenv.cfg"
		holdsPackage = holdsPackage || strings.HasSuffix(child.Name(), ".dist-info")
	}
	if w.reach != everything && (isConda || isVenv) {
		w.setAside(dir, notPartOfIt)
		children = nil
	}
	dir.packaged = dir.packaged || isConda || isVenv || IsSiteFolder(path.Base(dir.name))

	var folders []place
	parent, files := parentOf(folder), children[:0]
	for _, child := range children {
		switch reason := w.reasonToLeaveOut(dir, child, isConda); {
		case reason != "":
			w.setAside(dir.child(child.Name()), reason)
		case child.IsDir():
			// A .dist-info makes the folders beside it a package, but not the archives beside it.
			sub := dir.child(child.Name())
			sub.path, sub.packaged = parent.pathOf(child.Name()), sub.packaged || holdsPackage
			folders = append(folders, sub)
		default:
			files = append(files, child)
		}
	}
	w.lookAtAll(parent, dir, files)
	_ = folder.Close() // it was only read
	for _, sub := range folders {
		if w.visit(sub.path) {
			w.descend(sub)
		} else {
			w.setAside(sub, OtherName)
		}
	}
	return err
}

func (w *walker) reasonToLeaveOut(dir place, child fs.DirEntry, isConda bool) Reason {
	base, atTop := child.Name(), dir.name == ""
	switch {
	case base == ".git", atTop && isConda && child.IsDir() && slices.Contains([]string{"pkgs", "envs", "conda-bld"}, base):
		return notPartOfIt
	case w.reach != everything && isNeverImported(dir.name, base):
		return neverImported
	case w.reach == importedLibraries && atTop && child.IsDir() && strings.ContainsAny(base, "- "):
		return neverImported
	case child.Type()&(fs.ModeDevice|fs.ModeNamedPipe|fs.ModeSocket) != 0:
		return notAFile
	}
	return ""
}

// isNeverImported picks out of a source tree what is hidden, and the copies that setuptools leaves behind.
func isNeverImported(dir, base string) bool {
	kind, _, _ := strings.Cut(base, ".")
	return kind == "" || path.Base(dir) == "build" && base != kind && (kind == "lib" || kind == "temp" || kind == "bdist")
}

// lookAtAll returns once every file of a folder has been looked at.
func (w *walker) lookAtAll(parent parentFolder, dir place, files []fs.DirEntry) {
	var batches sync.WaitGroup
	for len(files) > batchSize {
		batch := files[:batchSize]
		files = files[batchSize:]
		w.requests.share(&batches, func() { w.lookAtBatch(parent, dir, batch) })
	}
	w.lookAtBatch(parent, dir, files)
	batches.Wait()
}

func (w *walker) lookAtBatch(parent parentFolder, dir place, files []fs.DirEntry) {
	if len(files) == 0 {
		return
	}
	var head [HeadSize]byte
	began, plain := time.Now(), 0
	for _, file := range files {
		item := dir.child(file.Name())
		switch entry, settled := w.look(parent, file.Name(), item, !file.Type().IsRegular(), head[:]); {
		case !settled:
		case entry.Irrelevant == NoGPUCode && !isLookedFor(item.name):
			plain++
		default:
			w.settle(entry)
		}
	}
	w.files.Add(int64(len(files)))
	w.pace.note(time.Since(began) / time.Duration(len(files)))
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.tree.addPlain(path.Clean(dir.name), plain)
}

// look settles a file or a link, or else queues it to be read or followed.
func (w *walker) look(parent parentFolder, base string, item place, isLink bool, head []byte) (entry Entry, settled bool) {
	if w.reach != everything && !isLink && !isProjectLibrary(base) {
		return Entry{Path: item.name, Irrelevant: NoGPUCode}, true
	}
	if isLink {
		item.path = parent.pathOf(base)
	}
	found := candidate{place: item, isLink: isLink}
	var err error
	stamped := isLink || w.memory != nil
	if stamped {
		found.stamp, err = w.stampOf(parent, base)
	}
	switch {
	case err != nil && isLink:
		return w.dangling(item, err), true
	case err != nil:
		return vanished(item, err), true
	case found.stamp.kind == folderFile:
		w.queueLink(item)
		return Entry{}, false
	case found.stamp.kind == specialFile:
		return Entry{Path: item.name, Irrelevant: notAFile}, true
	case w.reach != everything && !isProjectLibrary(base):
		return Entry{Path: item.name, Irrelevant: NoGPUCode}, true
	}
	found.treatment, err = w.treatmentOf(parent, base, found, head)
	if err == nil && found.treatment != passOver && !stamped {
		found.stamp, err = w.stampOf(parent, base)
	}
	switch {
	case err != nil:
		return vanished(item, err), true
	case found.treatment == passOver:
		return Entry{Path: item.name, Irrelevant: NoGPUCode}, true
	}
	found.path = parent.pathOf(base)
	if found.treatment == openAsImage && w.options.OpenImage != nil {
		w.setImageAside(found)
		return Entry{}, false
	}
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.found = append(w.found, found)
	return Entry{}, false
}

func isProjectLibrary(name string) bool {
	return NamedLikeLibrary(name) || namedLikeCompressedLibrary(name) || extensionOf(name) == ".jar"
}

func (w *walker) treatmentOf(parent parentFolder, base string, file candidate, head []byte) (treatment, error) {
	if known, ok := w.memory.find(file); ok {
		return known.treatment, nil
	}
	needed := readAsMetadata
	if !IsMetadata(file.name) {
		head, err := parent.readHead(base, head)
		if err != nil {
			return passOver, err
		}
		needed = treatmentOf(file.name, identify(file.name, head), head)
	}
	w.memory.keep(file, needed, nil)
	return needed, nil
}

// vanished excuses the caches that Python writes and renames while it runs. A library that goes is another matter.
func vanished(item place, err error) Entry {
	if errors.Is(err, fs.ErrNotExist) && (!mayBeBinary(item.name) || strings.Contains(item.name, "__pycache__")) {
		return Entry{Path: item.name, Irrelevant: NoGPUCode}
	}
	return problemEntry(item.name, err)
}
