package local

import (
	"io"
	"path"
	"strings"

	"github.com/archscan/archscan/internal/format/installs"
	"github.com/archscan/archscan/internal/lists"
	"github.com/archscan/archscan/inventory"
)

// Spack and EasyBuild give each package a folder, and dpkg lists the files of each.

const dpkgFolder = "var/lib/dpkg"

// installKindOf is metadataKindOf for those three.
func installKindOf(name string) metadataKind {
	endsWith := func(name, tail string) bool { return name == tail || strings.HasSuffix(name, "/"+tail) }
	switch {
	case endsWith(name, ".spack/spec.json"), endsWith(name, ".spack/spec.yaml"):
		return spackSpec
	case strings.HasSuffix(name, ".eb") && endsWith(folderOf(name), "easybuild/reprod"):
		return easyconfig
	case endsWith(name, dpkgFolder+"/status"):
		return dpkgStatus
	case strings.HasSuffix(name, ".list") && endsWith(folderOf(name), dpkgFolder+"/info"):
		return dpkgList
	case strings.HasSuffix(name, ".md5sums") && endsWith(folderOf(name), dpkgFolder+"/info"):
		return dpkgSums
	}
	return noMetadata
}

func parseInstall(name string, kind metadataKind, body io.Reader, keep func(string) bool) (*Metadata, error) {
	metadataOf := func(pkg installs.Package) *Metadata {
		return &Metadata{Name: pkg.Name, Version: pkg.Version, Build: pkg.Build, Depends: pkg.Depends}
	}
	isWanted := func(name string) bool { return !isDocumentation(name) && keep(name) }
	switch kind {
	case dpkgSums:
		sums, err := installs.ReadDpkgSums(body, isWanted)
		return &Metadata{Digests: sums}, err
	case spackSpec:
		read := installs.ReadSpack
		if path.Ext(name) == ".yaml" {
			read = installs.ReadSpackYAML
		}
		pkg, err := read(body)
		return metadataOf(pkg), err
	case easyconfig:
		pkg, err := installs.ReadEasyBuild(path.Base(name), body)
		return metadataOf(pkg), err
	case dpkgStatus:
		packages, err := installs.ReadDpkgStatus(body)
		return &Metadata{Packages: lists.Map(packages, metadataOf)}, err
	}
	listed, err := installs.ReadDpkgList(body, isWanted)
	return &Metadata{Listed: listed}, err
}

// mayBeDebians reports whether a path lies where dpkg installs data.
func mayBeDebians(name string) bool { return strings.Contains("/"+name, "/usr/") }

// isDocumentation picks out most of what a system's packages list.
func isDocumentation(name string) bool {
	below, _ := strings.CutPrefix(name, "/usr/share/")
	folder, _, _ := strings.Cut(below, "/")
	return folder == "doc" || folder == "man" || folder == "locale" || folder == "icons" || folder == "zoneinfo"
}

// addInstalls takes in the packages of Spack, EasyBuild, dpkg and Hugging Face. They own what no Python or conda package does.
func (o *owners) addInstalls(entries []Entry) {
	o.prefixes, o.listed = map[string]*owner{}, map[string]*owner{}
	info := map[string]*Metadata{}
	for _, entry := range entries {
		if entry.Metadata == nil {
			o.addSnapshot(entry)
			continue
		}
		switch above := path.Dir(path.Dir(entry.Path)); installKindOf(entry.Path) {
		case spackSpec:
			if o.prefixes[above] == nil { // a newer Spack may have added its JSON beside the YAML
				o.prefixes[above] = o.add(inventory.Spack, entry.Metadata)
			}
		case easyconfig:
			o.prefixes[path.Dir(above)] = o.add(inventory.EasyBuild, entry.Metadata)
		case dpkgList, dpkgSums:
			info[entry.Path] = entry.Metadata
		case dpkgStatus: // it sorts after the lists
			o.addDebian(strings.TrimSuffix(entry.Path, dpkgFolder+"/status"), entry.Metadata.Packages, info)
		}
	}
}

// addDebian does not hold the lists against the files, since images are slimmed by deleting some.
func (o *owners) addDebian(root string, packages []*Metadata, info map[string]*Metadata) {
	for _, m := range packages {
		stem := root + dpkgFolder + "/info/" + m.Name
		if info[stem+":"+m.Build+".list"] != nil {
			stem += ":" + m.Build
		}
		list := info[stem+".list"]
		if list == nil {
			continue
		}
		pkg := o.add(inventory.Debian, &Metadata{Name: m.Name, Version: m.Version, Depends: m.Depends})
		if sums := info[stem+".md5sums"]; sums != nil {
			pkg.record.digests = sums.Digests
		}
		for _, name := range list.Listed {
			o.listed[root+name[1:]] = pkg
			if !strings.HasPrefix(name, "/usr/") {
				o.listed[root+"usr"+name] = pkg // /lib and /bin are now links into /usr
			}
		}
	}
}

// installOf returns the package of addInstalls that owns a file, or nil.
func (o *owners) installOf(name string) *owner {
	if pkg := o.listed[name]; pkg != nil {
		return pkg
	}
	return o.prefixes[nearest(o.prefixes, name)]
}
