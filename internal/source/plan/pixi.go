package plan

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/archscan/archscan/arch"
	"github.com/archscan/archscan/internal/text/words"
	"github.com/archscan/archscan/inventory"
)

type pixiPackage struct {
	// One of these is the address. Before version 6 the list of packages used URL.
	Conda, Pypi, URL, Path string
	Source                 string `yaml:"conda_source"`
	Name, Version          string
	SHA256, MD5            string
	Size                   int64
	Depends                []string
}

func (p pixiPackage) address() string { return cmp.Or(p.Conda, p.Pypi, p.Source, p.URL, p.Path) }

func (p pixiPackage) unread() Skipped { return unreadEntry(p.Name, p.Version) }

// pixiPlatform is a conda platform under a name of the project's, with the least that it asks of a machine.
type pixiPlatform struct {
	Name, Subdir string
	Virtual      []string `yaml:"virtual-packages"`
}

func parsePixiLock(document *yaml.Node, source Source, selection Selection) (*Plan, error) {
	var lock struct {
		Platforms    []pixiPlatform
		Environments map[string]struct{ Packages map[string][]pixiPackage }
		Packages     []pixiPackage
	}
	if err := document.Decode(&lock); err != nil {
		return nil, err
	}
	if len(lock.Packages) == 0 {
		return nil, errors.New("damaged pixi.lock: its list of packages is missing or empty")
	}
	p := &Plan{}
	name, err := p.chooseEnvironment(sortedKeys(lock.Environments), selection.Environment)
	if err != nil {
		return nil, err
	}
	locked := lock.Environments[name].Packages
	manifest := source.pixiManifest()
	platforms := pixiPlatforms(lock.Platforms, sortedKeys(locked), manifest)
	platform, err := p.choosePixiPlatform(slices.Clone(platforms), selection)
	if err != nil {
		return nil, fmt.Errorf("environment %s: %w", name, err)
	}
	details := map[string]pixiPackage{}
	for _, pkg := range lock.Packages {
		details[pkg.address()] = pkg
	}
	others := len(details)
	account(p, locked[platform], func(entry pixiPackage) outcome {
		others--
		return entry.read(details[entry.address()], source.dir())
	})
	p.counts.SetAside("for another platform or environment", max(others, 0))
	// Under a name of the project's, a platform has targets that cannot be told here.
	if slices.ContainsFunc(platforms, func(known pixiPlatform) bool { return known.Name == platform && known.Subdir == platform }) {
		outdatedPixi(manifest, name, platform, p).addTo(p)
	}
	return p, nil
}

func (p *Plan) chooseEnvironment(names []string, asked string) (string, error) {
	name := cmp.Or(asked, "default")
	if asked == "" && len(names) == 1 {
		name = names[0]
	}
	if !slices.Contains(names, name) {
		return "", fmt.Errorf("it has no environment %q; choose one of %s with --environment", name, strings.Join(names, ", "))
	}
	if asked == "" && len(names) > 1 {
		all := strings.Join(names, ", ")
		p.Notes = append(p.Notes, "Checked the default environment, of "+all+". Choose another with --environment.")
	}
	return name, nil
}

// pixiPlatforms returns an environment's platforms in the order that pixi tries them: the manifest's, or else the lock's.
func pixiPlatforms(described []pixiPlatform, locked []string, manifest table) (platforms []pixiPlatform) {
	for _, name := range locked {
		described = append(described, pixiPlatform{Name: name}) // Older locks describe none.
	}
	seen := names{}
	for _, platform := range described {
		if !seen.has(platform.Name) && slices.Contains(locked, platform.Name) {
			platform.Subdir = cmp.Or(platform.Subdir, platform.Name)
			platforms = append(platforms, platform)
			seen.add(platform.Name)
		}
	}
	order := manifestPlatforms(manifest)
	if !slices.ContainsFunc(platforms, func(p pixiPlatform) bool { return !slices.Contains(order, p.Name) }) {
		slices.SortFunc(platforms, func(a, b pixiPlatform) int { return slices.Index(order, a.Name) - slices.Index(order, b.Name) })
	}
	return platforms
}

// pixiManifest returns the one beside a lock. It is empty if there is none to read.
func (s Source) pixiManifest() (manifest table) {
	text := s.neighbour("pixi.toml")
	if text == "" {
		return s.pyproject().Tool.Pixi
	}
	_ = decodeTOML(text, "pixi.toml", &manifest) // Then the lock stands alone.
	return manifest
}

func manifestPlatforms(manifest table) (names []string) {
	for _, entry := range asList(asTable(manifest["workspace"])["platforms"]) {
		name, _ := entry.(string)
		names = append(names, cmp.Or(name, asTable(entry).text("name"), asTable(entry).text("platform")))
	}
	return names
}

// choosePixiPlatform takes the one that was named, or else the first whose virtual packages the targets have.
func (p *Plan) choosePixiPlatform(platforms []pixiPlatform, selection Selection) (string, error) {
	var subdirs, candidates []string
	for _, platform := range platforms {
		if platform.Name == selection.PlatformName && platform.Name != platform.Subdir {
			return platform.Name, nil
		}
		subdirs = append(subdirs, platform.Subdir)
	}
	subdir, err := p.choosePlatform(subdirs, selection)
	if err != nil {
		return "", err
	}
	platforms = slices.DeleteFunc(platforms, func(platform pixiPlatform) bool { return platform.Subdir != subdir })
	for _, platform := range platforms {
		candidates = append(candidates, platform.Name)
	}
	if len(platforms) == 1 {
		return platforms[0].Name, nil
	}
	i := slices.IndexFunc(platforms, func(platform pixiPlatform) bool { return platform.fits(selection) })
	note := "Checked the platform %s, the first of %s that suits the GPU and driver."
	if i < 0 {
		i, note = 0, "Checked the platform %s, although none of %s suits the GPU and driver."
	}
	p.Notes = append(p.Notes, fmt.Sprintf(note, candidates[i], words.List(candidates, "and")))
	return candidates[i], nil
}

// fits takes the machine to have whatever is not known of it.
func (p pixiPlatform) fits(selection Selection) bool {
	has := map[string]arch.Version{"__cuda": selection.CUDA, "__cuda_arch": selection.Capability}
	if libc := selection.glibc(); libc.isKnown {
		has["__glibc"] = arch.Version{Major: 2, Minor: libc.minor}
	}
	return !slices.ContainsFunc(p.Virtual, func(virtual string) bool {
		name, rest, _ := strings.Cut(virtual, "=")
		least, _ := arch.ParseVersion(releaseNumbers().FindString(rest)) // Without a version, any will do.
		return !has[name].IsZero() && has[name].Less(least)
	})
}

func (p pixiPackage) read(detail pixiPackage, dir string) outcome {
	address := strings.TrimPrefix(p.address(), "direct+")
	a := Artifact{Kind: inventory.Conda, Name: detail.Name, Version: detail.Version, URL: locate(dir, address),
		SHA256: detail.SHA256, MD5: detail.MD5, Size: detail.Size, Depends: detail.Depends}
	switch {
	case address == "":
		return nil
	case path.Clean(address) == ".":
		return ownProject(cmp.Or(detail.Name, address))
	case p.Pypi != "":
		a.Kind = inventory.Pip
	case FromURL(address).Kind != inventory.Conda:
		return skipped(cmp.Or(detail.Name, leadingName().FindString(address), FileName(address)), detail.Version, sourceTree)
	}
	return a
}
