package local

import (
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/archscan/archscan/internal/link"
	"github.com/archscan/archscan/internal/lists"
	"github.com/archscan/archscan/inventory"
)

// Installation is a source on this machine's disk, laid out with all that its Python imports from elsewhere.
type Installation struct {
	// Source is its name, and IsEnvironment is false for a plain folder.
	Source        string
	IsEnvironment bool
	// Sites are the real paths of the places in it where several wheels are installed side by side, as by `pip --target`.
	Sites []string
	// Folders are the real paths of all those places, its own first.
	Folders []string
	// ImportPath has them in the order in which Python looks.
	ImportPath []link.Import
	Layout
}

// laidOut is a source that a survey has assembled.
type laidOut struct {
	source inventory.Source
	// root is the real path of the folder that was walked, and folders those of the source and of its editable installs.
	root    string
	folders []string
	layout  *Layout
	// isImported is false for the folder that was named, and for the environments inside any.
	isImported bool
	sites      []string
}

// keepLayouts notes the sources of one walked folder.
func (s *survey) keepLayouts(name, root string, inv *inventory.Inventory, layouts map[string]*Layout, editable, sites []string) {
	isImported := len(s.laidOut) > 0
	for _, folder := range editable {
		s.path = append(s.path, pathItem{link.Import{Folder: folder}, s.turn})
	}
	for _, source := range inv.Sources {
		if layout := layouts[source.Name]; layout != nil {
			folder, _ := realPath(source.Name) // the walk has just been there
			folders := append([]string{filepath.ToSlash(folder)}, editable...)
			s.laidOut = append(s.laidOut, laidOut{
				source, filepath.ToSlash(root), folders, layout, isImported && source.Name == name, lists.Map(layout.used(sites), Under(filepath.ToSlash(root))),
			})
		}
	}
}

// sitesIn lists the folders in which several wheels are installed, each with a final slash, but not those that a package vendors.
// Nor is an unpacked conda package an installation, however many names it has for pip.
func sitesIn(tree *Tree) (sites []string) {
	infos := map[string][]string{}
	var unpacked []string
	for _, entry := range tree.Entries {
		if entry.Metadata != nil && metadataKindOf(entry.Path) == condaIndex {
			unpacked = append(unpacked, strings.TrimSuffix(entry.Path, "info/index.json"))
		}
		if info := path.Dir(entry.Path); entry.Metadata != nil && strings.HasSuffix(info, ".dist-info") {
			site, name := path.Split(info)
			infos[site] = lists.AppendNew(infos[site], name)
		}
	}
	for _, site := range slices.Sorted(maps.Keys(infos)) {
		isPacked := slices.ContainsFunc(unpacked, func(root string) bool { return strings.HasPrefix(site, root) })
		if len(infos[site]) > 1 && !isPacked && (len(sites) == 0 || !strings.HasPrefix(site, sites[len(sites)-1])) {
			sites = append(sites, site)
		}
	}
	return sites
}

// used keeps the folders in which a package has a binary of the layout.
func (l *Layout) used(folders []string) []string {
	return lists.Filter(folders, func(folder string) bool {
		return slices.ContainsFunc(l.Files, func(f Linkable) bool { return len(f.Owners) > 0 && strings.HasPrefix(f.Path, folder) })
	})
}

// installations returns the first folder, and each other environment that was met.
func (s *survey) installations() (all []Installation) {
	met, path := s.laidOut, slices.Clip(s.path)
	for i, own := range met {
		if own.isImported {
			continue
		}
		imports := lists.Filter(met, func(other laidOut) bool { return other.isImported })
		if s.path = path; i > 0 {
			bases, isWhole := s.basesOf(own)
			if !isWhole {
				continue // its libraries would seem to be missing
			}
			for _, base := range bases {
				if !slices.ContainsFunc(imports, func(other laidOut) bool { return other.layout == base.layout }) {
					imports = append(imports, base)
				}
			}
		}
		next := Installation{Source: own.source.Name, IsEnvironment: own.source.Kind != inventory.Folder, Folders: slices.Clone(own.folders)}
		next.ImportPath = s.importPath(own)
		next.Sites = own.sites
		next.Add(own.layout, "", Under(own.root))
		for _, other := range imports {
			next.Add(other.layout, other.source.Name, Under(other.root))
			next.Folders = append(next.Folders, other.folders...)
		}
		all = append(all, next)
	}
	return all
}

// basesOf scans the system packages of a venv that lies inside the folder, and puts them on Python's path.
// isWhole is false if some are no source of their own.
func (s *survey) basesOf(venv laidOut) (bases []laidOut, isWhole bool) {
	for _, base := range baseEnvironments(venv.source.Name) {
		s.imported(Import{Path: base})
		resolved, _ := realPath(base) // it has just been found
		at := slices.IndexFunc(s.laidOut, func(other laidOut) bool { return other.folders[0] == filepath.ToSlash(resolved) })
		if at < 0 {
			return nil, false
		}
		bases = append(bases, s.laidOut[at])
	}
	return bases, true
}

// Link is Layout.Link for an installation.
func Link(inv *inventory.Inventory, in Installation, env link.Environment) *link.Result {
	return in.Link(inv, in.Source, env)
}
