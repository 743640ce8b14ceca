package local

import (
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/archscan/archscan/internal/lists"
	"github.com/archscan/archscan/internal/text/hinted"
	"github.com/archscan/archscan/internal/text/lazy"
)

// imageLayer matches the layers of a saved container image.
var imageLayer = lazy.Regexp(`(?:^|/)(?:blobs/sha256/[0-9a-f]{64}|[0-9a-f]{64}/layer\.tar)$`)

func (o *owner) lacksItsBuild() bool {
	return o.editableDir != "" && o.isCompiled && len(o.binaries) == 0 && !o.Incomplete
}

var errBuiltElsewhere = hinted.New("this editable install has kernels in its source, but no library was found there",
	"check the folder that it is built in; if it was built without them, waive it with --ignore")

// checkEditableInstalls is for a folder. In an archive or an image, their libraries are read with all else.
func (a *assembly) checkEditableInstalls() {
	for _, folder := range slices.Sorted(maps.Keys(a.owners.dists)) {
		if pkg := a.owners.dists[folder]; a.tree.onDisk && pkg.lacksItsBuild() && hasKernelSource(pkg.editableDir) {
			a.notAssessed(problemEntry(folder, errBuiltElsewhere), pkg)
		}
	}
}

// hasKernelSource is the sign that a library is missing. Many tools give a wheel a platform's tag although they built nothing.
func hasKernelSource(project string) (found bool) {
	_ = fs.WalkDir(os.DirFS(project), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || name == ".": // the scan of the folder reports an error
		case entry.IsDir() && (entry.Name()[0] == '.' || IsEnvironment(filepath.Join(project, name))):
			return fs.SkipDir
		case hasExtension(name, ".cu", ".hip"):
			found = true
			return fs.SkipAll
		}
		return nil //nolint:nilerr // see the first case
	})
	return found
}

// noteOnOtherEnvironments names those in a conda installation's envs, which its walk leaves out.
func noteOnOtherEnvironments(root string) []string {
	marks, _ := fs.Glob(os.DirFS(root), "envs/*/conda-meta") // the pattern is sound
	if !IsDir(filepath.Join(root, "conda-meta")) {
		return nil
	}
	return noteOf("Only the base environment was checked. For %s, name each or give --all-envs.", lists.Map(marks, path.Dir))
}

// notesOnUnseen names what the files show to be there, although the scan has not seen all of it.
func (a *assembly) notesOnUnseen() (notes []string) {
	var unbuilt []string
	for _, pkg := range a.owners.all {
		if pkg.lacksItsBuild() {
			unbuilt = append(unbuilt, pkg.Label())
		}
	}
	if slices.ContainsFunc(a.entries, func(e Entry) bool { return e.Archive != nil && imageLayer().MatchString(e.Path) }) {
		notes = append(notes, "The layers of an image in "+a.source().Name+" were read as plain archives. Name the image to judge it as a whole.")
	}
	return append(notes, noteOf("No library was found for the editable install of %s. If it is built elsewhere, check that folder.", unbuilt)...)
}

// NoteOnWorkingFolder names the extensions that were built in place there. Whether Python imports them depends on how it is started.
func NoteOnWorkingFolder() []string {
	atTop, _ := filepath.Glob("*.*") // the patterns are sound
	inPackages, _ := filepath.Glob("*/*.*")
	modules := lists.Filter(slices.Concat(atTop, inPackages), pythonModule().MatchString)
	return noteOf("Python may also import from the working folder, which is checked only if you name it. It has %s.", modules)
}
