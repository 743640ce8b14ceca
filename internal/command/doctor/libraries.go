package doctor

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/archscan/archscan/internal/compat"
	"github.com/archscan/archscan/internal/finding"
	"github.com/archscan/archscan/internal/host/loader"
	"github.com/archscan/archscan/internal/nvlib"
	"github.com/archscan/archscan/internal/text/words"
)

// The reasons of findings about libraries.
const (
	MissingLibrary compat.Reason = "missing-library"
	StubLibrary    compat.Reason = "stub-library"
	MixedVersions  compat.Reason = "mixed-versions"
	OutsideLibrary compat.Reason = "outside-library"
)

func failure(reason compat.Reason, summary string) finding.Finding {
	return finding.Finding{Status: compat.Fail, Reason: reason, Summary: summary, Gates: true}
}

func warning(reason compat.Reason, summary string) finding.Finding {
	return finding.Finding{Status: compat.Partial, Label: "WARN", Reason: reason, Summary: summary}
}

// LibraryFindings flags what an environment would load wrongly, worst first. Libraries with the
// same fault share a block. hasDriver says that the driver's libraries ought to be there.
func LibraryFindings(resolved loader.Result, hasDriver bool) (findings []finding.Finding) {
	for _, fault := range []struct {
		applies  func(loader.Library) bool
		describe func([]loader.Library) finding.Finding
	}{
		{func(l loader.Library) bool { return l.Path == "" && !l.Optional && l.Origin != nvlib.Driver }, missing},
		{func(l loader.Library) bool { return l.Stub }, stubs},
		{func(l loader.Library) bool { return l.Path == "" && l.Soname == loader.DriverLibrary && hasDriver }, missingDriver},
		{func(l loader.Library) bool { return l.Outside && !l.Stub && l.Origin != nvlib.Driver }, outside},
	} {
		for _, group := range byPlace(resolved.Libraries, fault.applies) {
			findings = append(findings, fault.describe(group))
		}
	}
	for _, conflict := range resolved.Conflicts {
		findings = append(findings, mixed(conflict))
	}
	finding.Sort(findings)
	return findings
}

// byPlace groups the chosen libraries by their folder and the way to it.
func byPlace(libraries []loader.Library, chosen func(loader.Library) bool) (groups [][]loader.Library) {
	for _, library := range libraries {
		if !chosen(library) {
			continue
		}
		i := slices.IndexFunc(groups, func(group []loader.Library) bool {
			return filepath.Dir(group[0].Path) == filepath.Dir(library.Path) && group[0].Route == library.Route
		})
		if i < 0 {
			i, groups = len(groups), append(groups, nil)
		}
		groups[i] = append(groups[i], library)
	}
	return groups
}

func sonames(libraries []loader.Library) (names []string) {
	for _, library := range libraries {
		names = append(names, library.Soname)
	}
	return names
}

// subject starts a sentence on some libraries, with the verb in the right number.
func subject(libraries []loader.Library, one, many string) string {
	return words.List(sonames(libraries), "and") + " " + words.Pick(len(libraries), one, many)
}

func neededBy(libraries ...loader.Library) string {
	var files []string
	for _, library := range libraries {
		for _, file := range library.NeededBy {
			if file = shortPath(file); !slices.Contains(files, file) {
				files = append(files, file)
			}
		}
	}
	return words.Some(files, 2)
}

// shortPath drops the way to site-packages, which is the same for every Python package.
func shortPath(path string) string {
	if _, rest, ok := strings.Cut(path, "/site-packages/"); ok && !filepath.IsAbs(path) {
		return rest
	}
	return path
}

func missing(libraries []loader.Library) finding.Finding {
	f := failure(MissingLibrary, subject(libraries, "is", "are")+" missing")
	f.Add("Needed by", neededBy(libraries...))
	f.Add("Error", `"`+libraries[0].Soname+`: cannot open shared object file"`)
	f.Add("Fix", "install "+words.Pick(len(libraries), "it", "them")+" into the environment, from conda or an nvidia-* wheel, in that major version")
	return f
}

// optionalNotes mentions the missing libraries that a sound installation can do without.
func optionalNotes(resolved loader.Result) (notes []string) {
	for _, library := range resolved.Libraries {
		if library.Optional {
			notes = append(notes, library.Soname+" is missing, which matters only if you use "+neededBy(library))
		}
	}
	return notes
}

func missingDriver(libraries []loader.Library) finding.Finding {
	f := warning(MissingLibrary, "there is a GPU, but the driver's "+libraries[0].Soname+" is not where the loader looks")
	f.Add("Fix", "install the driver's CUDA library and run ldconfig; in a container, add compute to NVIDIA_DRIVER_CAPABILITIES")
	return f
}

func stubs(libraries []loader.Library) finding.Finding {
	f := failure(StubLibrary, subject(libraries, "is a link stub", "are link stubs")+", with names for the linker and no code")
	for _, library := range libraries {
		f.Add("File", library.Path)
	}
	f.Add("Found by", string(libraries[0].Route))
	f.Add("Needed by", neededBy(libraries...))
	fix := "remove the stub or the link to it, so that the real library is found"
	if libraries[0].Route == loader.LibraryPath {
		fix = "take " + filepath.Dir(libraries[0].Path) + " off LD_LIBRARY_PATH"
	}
	f.Add("Fix", fix)
	return f
}

func outside(libraries []loader.Library) finding.Finding {
	first := libraries[0]
	f := warning(OutsideLibrary, subject(libraries, "comes", "come")+" from outside the environment")
	f.Add("Folder", filepath.Dir(first.Path))
	route := string(first.Route)
	if first.Link != "" {
		route = "the link " + first.Link
	}
	f.Add("Found by", route)
	var shadowed []string
	for _, library := range libraries {
		if library.Shadows != "" {
			shadowed = append(shadowed, shortPath(library.Shadows))
		}
	}
	f.Add("Hides", words.Some(shadowed, 2))
	f.Add("Needed by", neededBy(libraries...))
	fix := "if this is not meant, install " + words.Pick(len(libraries), "it", "them") + " into the environment"
	switch {
	case first.Route == loader.LDPreload:
		fix = "if this is not meant, unset LD_PRELOAD"
	case first.Route == loader.LibraryPath && len(shadowed) == len(libraries):
		fix = "take that folder off LD_LIBRARY_PATH, so that the environment's own copy is used"
	case len(shadowed) == len(libraries):
		fix = "if this is not meant, replace the files that need " + words.Pick(len(libraries), "it", "them") + ": they do not find the environment's own copy first"
	case first.Route == loader.LibraryPath:
		fix += " and take that folder off LD_LIBRARY_PATH"
	}
	f.Add("Fix", fix)
	return f
}

func mixed(conflict loader.Conflict) finding.Finding {
	names := words.List(sonames(conflict.Libraries), "and")
	f := warning(MixedVersions, names+" are different major versions, which meet in a program that imports the packages of both")
	if conflict.Binary != "" {
		f = failure(MixedVersions, fmt.Sprintf("%s loads different major versions at once: %s", shortPath(conflict.Binary), names))
	}
	for _, library := range conflict.Libraries {
		f.Add("Needed by", neededBy(library)+" ("+library.Soname+")")
	}
	f.Add("Fix", "install builds of these packages that were made for the same CUDA version")
	return f
}
