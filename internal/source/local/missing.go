package local

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/archscan/archscan/internal/format/digest"
	"github.com/archscan/archscan/internal/spec"
	"github.com/archscan/archscan/internal/text/hinted"
	"github.com/archscan/archscan/inventory"
)

// isLoaded reports whether a file of this name can be loaded at run time, so that a package is broken without it.
func isLoaded(name string) bool {
	inner, _ := uncompressedName(name)
	return NamedLikeLibrary(inner) || extensionOf(inner) == ".ptx" || isCompiler(name)
}

// isCompiler recognises the one program without which a package's kernels do not run.
func isCompiler(name string) bool {
	return strings.Contains(name, "ptxas") && ptxasName().MatchString(path.Base(name)) && (path.Ext(name) == "" || hasExtension(name, ".exe"))
}

// isLookedFor reports whether the absence of a recorded file of this name means something.
func isLookedFor(name string) bool {
	return mayBeBinary(name) && (MayHoldCode(name) || isPythonRecord(name) || isCompiler(name))
}

// isPythonRecord recognises the files that pip removes or rewrites when it replaces a package.
func isPythonRecord(name string) bool {
	return strings.HasSuffix(name, ".dist-info/RECORD") || strings.HasSuffix(name, ".dist-info/METADATA") ||
		strings.HasSuffix(name, ".egg-info/PKG-INFO")
}

// presence knows which of the files that are looked for a tree has.
type presence struct {
	entries map[string]*Entry
	onDisk  bool
}

func newPresence(t *Tree, entries []Entry) presence {
	p := presence{entries: make(map[string]*Entry, len(entries)), onDisk: t.onDisk}
	for i := range entries {
		p.entries[entries[i].Path] = &entries[i]
	}
	return p
}

// has takes a file for present if a folder above it could not be read, or is a link in an archive.
func (p presence) has(name string) bool {
	if p.entries[name] != nil {
		return true
	}
	above := p.entries[nearest(p.entries, name)]
	return above != nil && (above.Problem != "" || !p.onDisk && above.Irrelevant == OtherName)
}

// record is a package's list of its files.
type record struct {
	// base is the folder that the paths are relative to.
	base    string
	files   map[string]int64
	digests digest.Set
}

// frozenMarker lies at the top of what PyInstaller has collected: the metadata of some packages, and only the files in use.
const frozenMarker = "base_library.zip"

// absent lists the recorded files that are looked for and not there.
func (r record) absent(present presence) (names []string) {
	for name := range r.files {
		if isLookedFor(name) && !present.has(path.Join(r.base, name)) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.DeleteFunc(names, func(name string) bool { return r.hasElsewhere(name, present) })
}

// hasElsewhere knows the installers that put a file in another place than they record.
func (r record) hasElsewhere(name string, present presence) bool {
	// pip install --target moves what lay above site-packages into it.
	if below := strings.TrimLeft(name, "./"); strings.HasPrefix(name, "../") && present.has(path.Join(r.base, below)) {
		return true
	}
	// conda records the files of a noarch package twice, once as they lay in the package.
	if below, ok := strings.CutPrefix(name, "site-packages/"); ok {
		for other := range maps.Keys(r.files) {
			if strings.HasSuffix(other, "/site-packages/"+below) {
				return true
			}
		}
	}
	return false
}

// checkRecords accounts for the files that a package's record lists and the tree lacks.
func (a *assembly) checkRecords(present presence) {
	absent, whole := map[*owner][]string{}, map[string]bool{}
	installation := func(pkg *owner) string { return pkg.record.base + "/" + spec.NormalName(pkg.Name) }
	for _, pkg := range a.owners.all {
		// conda's record is the true one of a package that it installed: it moves files after pip has listed them.
		if !pkg.listedByAnother && present.entries[path.Join(pkg.record.base, frozenMarker)] == nil {
			absent[pkg] = pkg.record.absent(present)
			whole[installation(pkg)] = whole[installation(pkg)] || len(absent[pkg]) == 0 && len(pkg.record.files) > 0
		}
	}
	for _, pkg := range a.owners.all {
		// An interrupted upgrade can leave the old .dist-info beside the new one.
		pkg.isReplaced = len(absent[pkg]) > 0 && whole[installation(pkg)] || pkg.replacedByPip(absent[pkg], present)
		for _, name := range absent[pkg] {
			a.place(absentEntry(pkg, name, present), pkg, carriage{})
		}
	}
}

// replacedByPip reports whether pip has removed or reinstalled a conda package, whose record then stays behind.
func (o *owner) replacedByPip(absent []string, present presence) bool {
	if o.Kind != inventory.Conda {
		return false
	}
	for name, size := range o.record.files {
		if !strings.HasSuffix(name, ".dist-info/RECORD") {
			continue
		}
		if entry := present.entries[path.Join(o.record.base, name)]; entry != nil && size > 0 && entry.Size != size {
			return true
		}
	}
	return slices.ContainsFunc(absent, isPythonRecord)
}

func absentEntry(pkg *owner, recorded string, present presence) Entry {
	name := path.Join(pkg.record.base, recorded)
	switch {
	case pkg.isReplaced:
		return Entry{Path: name, Irrelevant: uninstalled}
	case !isLoaded(name):
		return Entry{Path: name, Irrelevant: slimmedAway}
	case path.IsAbs(recorded), !present.onDisk && strings.HasPrefix(name, "../"):
		return Entry{Path: name, Irrelevant: recordedAway}
	}
	entry := problemEntry(name, hinted.New("its package lists this file, but it is missing",
		"install the package again; if it was removed on purpose, waive it with --ignore"))
	entry.isGone = true
	return entry
}
