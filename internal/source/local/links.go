package local

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"

	"github.com/archscan/archscan/internal/text/hinted"
	"github.com/archscan/archscan/internal/text/lazy"
	"github.com/archscan/archscan/internal/vendors"
)

func (w *walker) queueLink(link place) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.links = append(w.links, link)
}

// followLinkedFolders takes in the folders that the queued links lead to. Links claim their targets in
// the order of their names before any is walked, so the name under which a file is reported never varies.
func (w *walker) followLinkedFolders() {
	links := w.links
	w.links = nil
	slices.SortFunc(links, func(a, b place) int { return cmp.Compare(a.name, b.name) })
	written := slices.Clone(links)
	failures := make([]error, len(links))
	var resolving sync.WaitGroup
	for i := range links {
		w.requests.share(&resolving, func() { links[i].path, failures[i] = filepath.EvalSymlinks(links[i].path) })
	}
	resolving.Wait()
	var folders []place
	for i, link := range links {
		switch {
		case failures[i] != nil:
			w.settle(problemEntry(link.name, failures[i]))
		case link.path != w.root && isWithin(w.root, link.path), isSystemFolder(link.path):
			w.setAside(link, leadsAway)
		case w.reach == projectLibraries && !isWithin(link.path, w.root):
			w.setAside(link, neverImported)
		case w.visit(link.path):
			link.behindLink = true
			folders = append(folders, link)
			continue
		default:
			w.setAside(link, OtherName)
		}
		w.noteLink(written[i])
	}
	for _, folder := range folders {
		w.descend(folder)
	}
}

// noteLink must be called while no other goroutine walks.
func (w *walker) noteLink(link place) {
	if target, err := os.Readlink(link.path); err == nil {
		w.tree.AddLink(link.name, filepath.ToSlash(target))
	}
}

func isSystemFolder(folder string) bool {
	isDevices := isWithin(folder, "/dev") && !isWithin(folder, "/dev/shm")
	return isDevices || isWithin(folder, "/proc") || isWithin(folder, "/sys")
}

func isWithin(path, dir string) bool {
	rest, ok := strings.CutPrefix(path, strings.TrimSuffix(dir, string(filepath.Separator)))
	return ok && (rest == "" || rest[0] == filepath.Separator)
}

// dangling settles a link whose target cannot be reached.
func (w *walker) dangling(link place, err error) Entry {
	if !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ELOOP) && !errors.Is(err, syscall.ENOTDIR) {
		return problemEntry(link.name, err)
	}
	if namedLikeSources(link.name) {
		return Entry{Path: link.name, Irrelevant: leadsNowhere}
	}
	target, _ := os.Readlink(link.path) // a link that has gone too is judged by its own name
	entry := danglingEntry(link, filepath.ToSlash(target))
	entry.DanglesInside = !filepath.IsAbs(target) && isWithin(filepath.Join(filepath.Dir(link.path), target), w.root)
	return entry
}

// distributionsFolder matches where a system keeps its own files.
var distributionsFolder = lazy.Regexp(`^(?:usr|etc|var|lib\w*)/`)

// DanglingInImage settles a link of an image that leads nowhere. Outside Python's packages, a note is all that is
// said where the system may have it on purpose, or where a mount may supply the target's folder.
func DanglingInImage(name, target string) Entry {
	if !isLoaded(name) {
		return Entry{Path: name, Irrelevant: leadsNowhere}
	}
	_, inSite := inSiteFolder(name)
	isSystems := distributionsFolder().MatchString(name)
	entry := danglingEntry(place{name: name, path: name, packaged: isSystems}, target)
	if entry.Problem != "" && !inSite && (isSystems || path.Dir(target) != ".") {
		return Entry{Path: name, Irrelevant: leadsOutside}
	}
	entry.DanglesInside = !path.IsAbs(target)
	return entry
}

func danglingEntry(link place, target string) Entry {
	if !stoodForCode(link, target) {
		return Entry{Path: link.name, Irrelevant: leadsNowhere}
	}
	return problemEntry(link.name, hinted.New("a link whose target is gone", "restore the target, or install the package again"))
}

// stoodForCode reports whether a dangling link is named like a library, an archive or a folder of Python packages.
func stoodForCode(link place, target string) bool {
	base := path.Base(link.name)
	_, inSite := inSiteFolder(filepath.ToSlash(link.path))
	switch {
	case inSite:
		return isLoaded(base) || namedLikeCodeArchive(base) || path.Ext(base) == "" || path.Ext(base) == ".libs"
	case vendors.NVIDIA.Lookup(base).Origin == vendors.Driver: // only a machine with a GPU has the target
		return false
	case link.packaged && path.Ext(base) == ".so" && strings.Contains(target, ".so.") && !strings.Contains(target, "/"):
		return false // the name by which a linker finds a library that is not installed
	case link.packaged:
		leadsToSite := base == "lib" || strings.HasPrefix(base, "python") && path.Base(folderOf(link.name)) == "lib"
		return isLoaded(base) || namedLikeCodeArchive(base) || IsSiteFolder(base) || leadsToSite
	}
	return isLoaded(base) || namedLikeArchive(base) || IsSiteFolder(base)
}
