package local

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/archscan/archscan/inventory"
)

// owner is a package with the binaries that were given to it.
type owner struct {
	inventory.Package
	binaries []Entry
	record   record
	// metadataPath is the file that names its dependencies.
	metadataPath string
	// listedByAnother is true if another package installed this one's metadata.
	listedByAnother bool
	// isReplaced is true if its record was left behind by an installation that is no longer there.
	isReplaced bool
	// isCompiled and editableDir are what a pip package says of itself.
	isCompiled  bool
	editableDir string
	// pins are as in Metadata.
	pins []string
}

// claim is a package's record of one file.
type claim struct {
	owner *owner
	size  int64
}

// owners knows which package each file of one environment belongs to.
type owners struct {
	all    []*owner
	claims map[string][]claim
	// dists has the pip packages by .dist-info folder or .egg-link, and unpacked the conda packages by their own folder.
	dists, unpacked map[string]*owner
	// topDists are the pip packages at the root. A wheel has one.
	topDists []*owner
	// whole is the package that the tree is, if its format says so.
	whole *owner
	// prefixes has the packages that own a folder, and listed those of dpkg by each of their files.
	prefixes, listed map[string]*owner
}

func newOwners(entries []Entry) *owners {
	o := &owners{claims: map[string][]claim{}, dists: map[string]*owner{}, unpacked: map[string]*owner{}}
	for _, entry := range entries {
		if entry.Metadata == nil {
			continue
		}
		dir := path.Dir(entry.Path)
		switch metadataKindOf(entry.Path) {
		case condaRecord:
			o.addClaims(o.addConda(entry), path.Dir(dir), entry.Metadata)
		case condaIndex:
			o.unpacked[path.Dir(dir)] = o.addConda(entry)
		case condaPaths:
			if pkg := o.unpacked[path.Dir(dir)]; pkg != nil { // index.json sorts before it
				o.addClaims(pkg, path.Dir(dir), entry.Metadata)
			}
		case distMetadata:
			dist := o.dist(dir)
			dist.Name, dist.Version, dist.Depends = entry.Metadata.Name, entry.Metadata.Version, entry.Metadata.Depends
			dist.pins = entry.Metadata.Pins
			dist.Extras, dist.Wants, dist.metadataPath = entry.Metadata.Extras, entry.Metadata.Wants, entry.Path
		case distWheel:
			o.dist(dir).Generator, o.dist(dir).isCompiled = entry.Metadata.Generator, entry.Metadata.IsCompiled
		case distOrigin:
			o.dist(dir).editableDir = entry.Metadata.EditableDir
		case distVariant:
			o.dist(dir).Declared = declaredIn(entry)
		case eggLink:
			o.dists[entry.Path] = o.add(inventory.Pip, &Metadata{Name: strings.TrimSuffix(path.Base(entry.Path), ".egg-link")})
		case distRecord:
			o.addClaims(o.dist(dir), path.Dir(dir), entry.Metadata)
		}
	}
	if slices.ContainsFunc(entries, func(e Entry) bool { return e.Path == frozenMarker }) {
		o.topDists = nil
	}
	o.addInstalls(entries)
	for dir, dist := range o.dists {
		_, inUnpacked := o.unpacked[nearest(o.unpacked, dir)]
		dist.listedByAnother = inUnpacked
		for _, claim := range o.claims[dir+"/METADATA"] {
			dist.listedByAnother = dist.listedByAnother || claim.owner != dist
		}
	}
	return o
}

func (o *owners) add(kind inventory.PackageKind, m *Metadata) *owner {
	pkg := &owner{Package: inventory.Package{Name: m.Name, Version: m.Version, Build: m.Build, Kind: kind, Depends: m.Depends}}
	o.all = append(o.all, pkg)
	return pkg
}

func (o *owners) addWhole(kind inventory.PackageKind, m *Metadata) {
	o.whole = o.add(kind, m)
	o.whole.record.digests = m.Digests
}

// dist returns the package of a .dist-info folder, named after the folder until its METADATA is read.
func (o *owners) dist(dir string) *owner {
	if o.dists[dir] == nil {
		name, version, _ := strings.Cut(strings.TrimSuffix(path.Base(dir), ".dist-info"), "-")
		o.dists[dir] = o.add(inventory.Pip, &Metadata{Name: name, Version: version})
		if path.Dir(dir) == "." {
			o.topDists = append(o.topDists, o.dists[dir])
		}
	}
	return o.dists[dir]
}

func (o *owners) addClaims(pkg *owner, base string, m *Metadata) {
	pkg.record = record{base, m.Files, m.Digests}
	for name, size := range m.Files {
		name = path.Join(base, name)
		o.claims[name] = append(o.claims[name], claim{pkg, size})
	}
}

// of returns the package that owns a file, or nil. ships is false for a file under a conda
// package's info/ folder, which is never installed.
func (o *owners) of(entry Entry, isEnvironment bool) (pkg *owner, ships bool) {
	if entry.owner != "" {
		return o.dists[entry.owner], true
	}
	root := nearest(o.unpacked, entry.Path)
	if pkg := o.unpacked[root]; pkg != nil {
		return pkg, !strings.HasPrefix(entry.Path, path.Join(root, "info")+"/")
	}
	best := -1
	for _, claim := range o.claims[entry.Path] {
		if rank := claim.rank(entry.Size); rank > best {
			pkg, best = claim.owner, rank
		}
	}
	if pkg == nil && !isEnvironment && len(o.topDists) == 1 && (entry.Archive == nil || strings.Contains(entry.Path, "/")) {
		pkg = o.topDists[0]
	}
	return cmp.Or(pkg, o.whole, o.installOf(entry.Path)), true
}

// overwritten names the packages that recorded another size for a file, if some package recorded the one that it has.
func (o *owners) overwritten(entry Entry) (names []string) {
	claims := o.claims[entry.Path]
	if !slices.ContainsFunc(claims, func(c claim) bool { return c.size == entry.Size }) {
		return nil
	}
	for _, c := range claims {
		if c.size >= 0 && c.size != entry.Size {
			names = append(names, c.owner.Name)
		}
	}
	return names
}

// recordedEmpty reports whether a file was shipped with no content, as a placeholder.
func (o *owners) recordedEmpty(name string) bool {
	return slices.ContainsFunc(o.claims[name], func(c claim) bool { return c.size == 0 })
}

// rank orders the claims on a file of this size. After pip has replaced a conda package, the stale
// conda record stays, so a matching size counts most, and then a package that pip itself installed.
func (c claim) rank(size int64) (rank int) {
	switch {
	case c.owner.Kind == inventory.Conda:
		rank = 1
	case !c.owner.listedByAnother:
		rank = 2
	}
	if c.size == size || c.size < 0 && c.owner.Kind == inventory.Conda {
		rank += 3
	}
	return rank
}
