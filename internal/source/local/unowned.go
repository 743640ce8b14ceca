package local

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/archscan/archscan/arch"
	"github.com/archscan/archscan/internal/lists"
	"github.com/archscan/archscan/internal/text/lazy"
	"github.com/archscan/archscan/internal/vendors"
	"github.com/archscan/archscan/inventory"
)

// The files that nothing owns are divided into pieces of software, so that the kernels of one do not make up for another's.
// A piece stands on programs and libraries with kernels of their own. The other files serve the piece in whose folder they lie.

var (
	pluginFolder = lazy.Regexp(`(?i)^(?:.*?/)?(?:plug-?ins?|extensions|backends)/`)
	pythonModule = lazy.Regexp(`\.(?:cpython-[^/]*\.so|abi3\.so|pyd)$`)
)

// divide returns the packages into which an unowned one falls. If it is all one piece, that keeps its name.
func divide(whole inventory.Package, binaries []Entry, problems []inventory.Problem) []inventory.Package {
	pieces := piecesOf(whole.Files, binaries)
	if len(pieces) < 2 {
		return []inventory.Package{whole}
	}
	return packagesOf(whole.Name, pieces, problems)
}

// Pieces divides a program's files as a folder's would be. needed has what each binary links, with GPU code or without.
func Pieces(files []inventory.File, needed map[string][]string) [][]inventory.File {
	var binaries []Entry
	for _, name := range slices.Sorted(maps.Keys(needed)) {
		binary := &Binary{Needed: needed[name]}
		if i := slices.IndexFunc(files, func(file inventory.File) bool { return file.Path == name }); i >= 0 {
			binary.File = &files[i]
		}
		binaries = append(binaries, Entry{Path: name, Binary: binary})
	}
	return piecesOf(files, binaries)
}

func piecesOf(files []inventory.File, binaries []Entry) [][]inventory.File {
	leads := lists.Filter(files, StandsAlone)
	if len(leads) == 0 || len(files) == 1 {
		return [][]inventory.File{files}
	}
	joined := partition{}
	joinLinked(joined, leads, binaries)
	joinBuilds(joined, leads, binaries)
	joinAkin(joined, leads)
	joinSpare(joined, leads)
	joinAlike(joined, leads)
	homes, hasHost := map[string]string{}, map[string]bool{}
	for _, file := range leads {
		if home := homeOf(file.Path); !servesAnother(file) {
			homes[home], hasHost[joined.find(file.Path)] = cmp.Or(homes[home], file.Path), true
		}
	}
	for _, file := range files {
		switch host := homes[nearest(homes, ungrafted(file.Path))]; {
		case !StandsAlone(file):
			joined.join(file.Path, host) // those with no host stay together
		case host != "" && !hasHost[joined.find(file.Path)]:
			joined.join(file.Path, host)
		}
	}
	return joined.piecesOf(files)
}

// StandsAlone is true of a program or a library with kernels that are not a vendor's.
func StandsAlone(file inventory.File) bool {
	isBinary := file.Type == inventory.Library || file.Type == inventory.Executable
	return isBinary && len(imageLists(file)) > 0 && vendors.LibraryOf(&file).Name == ""
}

// Lead returns the file after which a piece is called.
func Lead(piece []inventory.File) inventory.File {
	return piece[max(0, slices.IndexFunc(piece, StandsAlone))]
}

// imageLists has the images of each group of modules with kernels.
func imageLists(file inventory.File) (all []string) {
	for _, group := range file.AllGroups() {
		if group.Modules > group.Empty {
			all = append(all, fmt.Sprint(group.Images))
		}
	}
	return all
}

// servesAnother recognises a plug-in, by its folder or by being made for one GPU.
func servesAnother(file inventory.File) bool {
	namesGPU := slices.ContainsFunc(vendors.All, func(vendor *vendors.Vendor) bool {
		build := vendor.BuildOf(file.Path)
		return !build.GPU.IsZero() || build.NamesProcessor || vendor.NamesGeneration(path.Base(file.Path))
	})
	isSuffixed := func(image arch.Image) bool { return image.Suffix != arch.Plain }
	isOrdinary := slices.ContainsFunc(file.AllGroups(), func(g inventory.Group) bool { return !slices.ContainsFunc(g.Images, isSuffixed) })
	return file.Type == inventory.Library && (namesGPU || !isOrdinary || pluginFolder().MatchString(file.Path))
}

// homeOf returns the folder that a binary's software was installed in.
func homeOf(name string) string {
	folder := path.Dir(name)
	if slices.Contains([]string{"bin", "lib", "lib64"}, path.Base(folder)) {
		return path.Dir(folder)
	}
	return folder
}

// joinLinked joins each lead with all that links it, directly or not. A library without kernels, such as libc, joins nothing else.
// Names decide, since a folder or an archive says nothing of the loader's path. Of several with one name, the nearest is meant.
func joinLinked(joined partition, leads []inventory.File, binaries []Entry) {
	named := map[string][]string{}
	for _, entry := range binaries {
		names := []string{path.Base(entry.Path)}
		if file := entry.Binary.File; file != nil {
			names = append(names, file.Soname)
		} else if stem, version, found := strings.Cut(names[0], ".so."); found {
			major, _, _ := strings.Cut(version, ".")
			names = append(names, stem+".so."+major)
		}
		for _, name := range lists.Distinct(names) {
			named[strings.ToLower(name)] = append(named[strings.ToLower(name)], entry.Path)
		}
	}
	users := map[string][]string{}
	for _, entry := range binaries {
		for _, name := range entry.Binary.Needed {
			if copies := named[strings.ToLower(name)]; len(copies) > 0 {
				used := slices.MaxFunc(copies, func(a, b string) int {
					return cmp.Compare(len(commonFolder(a, entry.Path)), len(commonFolder(b, entry.Path)))
				})
				users[used] = append(users[used], entry.Path)
			}
		}
	}
	for queue := lists.Map(leads, func(file inventory.File) string { return file.Path }); len(queue) > 0; queue = queue[1:] {
		for _, user := range users[queue[0]] {
			joined.join(user, queue[0])
		}
		queue = append(queue, users[queue[0]]...)
		delete(users, queue[0])
	}
}

// joinBuilds joins the builds of one file, from which its software picks one. Nothing picks between separate
// installs, which each have a bin folder, or for a library that a program links.
func joinBuilds(joined partition, leads []inventory.File, binaries []Entry) {
	installs := map[string]bool{}
	for _, entry := range binaries {
		if path.Base(folderOf(entry.Path)) == "bin" && !NamedLikeLibrary(entry.Path) {
			installs[homeOf(entry.Path)] = true
		}
	}
	isLead, isLinked := lists.Set(leads, func(file inventory.File) string { return file.Path }), linkedByPrograms(binaries)
	for _, file := range leads {
		if !isNamedAsBuild(file.Path) { // this is the copy that they would find
			isLinked[path.Base(file.Path)], isLinked[file.Soname] = false, false
		}
	}
	for _, file := range leads {
		if isLinked[path.Base(file.Path)] || isLinked[file.Soname] {
			continue
		}
		builds := "\x00builds in " + nearest(installs, file.Path) + "\x00"
		joined.join(file.Path, builds+vendors.WithoutPlatform(file.Path))
		for _, vendor := range vendors.All {
			build := vendor.BuildOfFile(file.Path, file.For(vendor.Name).Images())
			joined.join(file.Path, builds+build.Family)
			for _, twin := range vendors.WithoutOneWord(file.Path) {
				if isLead[twin] && !build.Version.IsZero() {
					joined.join(file.Path, twin)
				}
			}
		}
	}
}

// isNamedAsBuild reports whether a path names a GPU or a version of a platform.
func isNamedAsBuild(name string) bool {
	return slices.ContainsFunc(vendors.All, func(vendor *vendors.Vendor) bool { return vendor.BuildOf(name).Family != name })
}

// linkedByPrograms returns the names that programs link, directly or not. A program that is itself one of several builds,
// as a launcher's workers are, does not count.
func linkedByPrograms(binaries []Entry) map[string]bool {
	var queue []string
	needs, linked := map[string][]string{}, map[string]bool{}
	for _, entry := range binaries {
		if stem, _, _ := strings.Cut(path.Base(entry.Path), "."); NamedLikeLibrary(entry.Path) {
			needs[stem] = append(needs[stem], entry.Binary.Needed...)
		} else if path.Base(folderOf(entry.Path)) == "bin" || !isNamedAsBuild(entry.Path) {
			queue = append(queue, entry.Binary.Needed...)
		}
	}
	for ; len(queue) > 0; queue = queue[1:] {
		stem, _, _ := strings.Cut(queue[0], ".")
		linked[queue[0]], queue = true, append(queue, needs[stem]...)
		delete(needs, stem)
	}
	return linked
}

// joinAkin joins the libraries that something opens by name from one place.
func joinAkin(joined partition, leads []inventory.File) {
	for _, file := range leads {
		if place := placeOf(file); place != "" {
			joined.join(file.Path, "\x00place "+place)
		}
	}
}

// joinSpare joins with one library of their folder those that do not count beside it: builds for further systems and
// CPUs, and libraries with only embedded modules.
func joinSpare(joined partition, leads []inventory.File) {
	rank := func(file inventory.File) string {
		isLinked := slices.ContainsFunc(file.AllGroups(), func(g inventory.Group) bool { return g.Role != inventory.EmbeddedRole })
		return fmt.Sprint(!isLinked, file.OS != "linux", file.CPU != "x86_64", file.OS, file.CPU)
	}
	for _, files := range lists.GroupBy(lists.Filter(leads, isOpenedByName), func(file inventory.File) string { return path.Dir(file.Path) }) {
		first := slices.MinFunc(files, func(a, b inventory.File) int { return cmp.Compare(rank(a), rank(b)) })
		for _, file := range files {
			if rank(file) != rank(first) {
				joined.join(file.Path, first.Path)
			}
		}
	}
}

// isOpenedByName is false for a program, and for a library with a version in its name, which is made to be linked by anyone.
func isOpenedByName(file inventory.File) bool {
	return file.Type != inventory.Executable && !strings.Contains(file.Soname, ".so.")
}

// placeOf returns the folder whose Python modules, or whose plug-ins, are taken for parts of one thing. It is "" for any
// other file, since lying side by side shows nothing.
func placeOf(file inventory.File) string {
	isModule := file.LinksTorch || pythonModule().MatchString(file.Path)
	if below, inSite := inSiteFolder(file.Path); inSite {
		top, _, _ := strings.Cut(below, "/")
		return strings.TrimSuffix(file.Path, below) + strings.TrimSuffix(top, ".libs")
	}
	switch top, _, isNested := strings.Cut(file.Path, "/"); {
	case ungrafted(file.Path) != file.Path:
		return path.Dir(ungrafted(file.Path))
	case !isOpenedByName(file):
		return ""
	case isNested && top != "" && isModule:
		return top
	case isModule, servesAnother(file):
		return path.Clean(cmp.Or(pluginFolder().FindString(file.Path), path.Dir(file.Path)))
	}
	return ""
}

// ungrafted moves a library that was copied into NAME.libs to the folder that it serves.
func ungrafted(name string) string { return strings.Replace(name, ".libs/", "/", 1) }

// joinAlike joins pieces with the same images, which have the same verdict: the libraries of one folder, and any in a
// long list, such as a build's test programs.
func joinAlike(joined partition, leads []inventory.File) {
	const mostToList = 12
	pieces := joined.piecesOf(leads)
	for _, files := range pieces {
		images := lists.SortedSet(lists.Gather(files, imageLists))
		switch alike := "\x00images " + files[0].CPU + files[0].OS + images[0]; {
		case len(images) > 1:
		case len(pieces) > mostToList:
			joined.join(files[0].Path, alike)
		case files[0].Type == inventory.Library:
			joined.join(files[0].Path, alike+path.Dir(files[0].Path))
		}
	}
}

// packagesOf names each piece after the whole and its folder, or its first file if the folder does not tell it apart.
func packagesOf(whole string, pieces [][]inventory.File, problems []inventory.Problem) (packages []inventory.Package) {
	folders, sharers := make([]string, len(pieces)), map[string]int{}
	for i, files := range pieces {
		folders[i] = path.Dir(files[0].Path)
		for _, file := range files {
			folders[i] = commonFolder(folders[i]+"/file", file.Path)
		}
		sharers[folders[i]]++
	}
	for i, files := range pieces {
		name := folders[i]
		if sharers[name] > 1 || path.Join(whole, name) == whole {
			name = Lead(files).Path
		}
		isInside := func(p inventory.Problem) bool {
			return p.Package == "" && commonFolder(folders[i]+"/file", p.Path) == folders[i]
		}
		packages = append(packages, inventory.Package{
			Name: path.Join(whole, name), Kind: inventory.Unowned, Files: files, Incomplete: slices.ContainsFunc(problems, isInside),
		})
	}
	return packages
}

// commonFolder returns the deepest folder that holds both files.
func commonFolder(a, b string) string {
	folder := folderOf(a)
	for folder != "." && folder != "/" && (!strings.HasPrefix(b, folder) || !strings.HasPrefix(b[len(folder):], "/")) {
		folder = folderOf(folder)
	}
	return folder
}

// partition keeps disjoint sets of names. Each name leads to another of its set, and the last stands for the set.
type partition map[string]string

func (p partition) find(name string) string {
	next, leadsOn := p[name]
	if !leadsOn {
		return name
	}
	p[name] = p.find(next)
	return p[name]
}

func (p partition) join(a, b string) {
	if a, b = p.find(a), p.find(b); a != b {
		p[a] = b
	}
}

func (p partition) piecesOf(files []inventory.File) (pieces [][]inventory.File) {
	for _, piece := range lists.GroupBy(files, func(file inventory.File) string { return p.find(file.Path) }) {
		pieces = append(pieces, piece)
	}
	return pieces
}
