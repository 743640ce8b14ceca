package plan

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/archscan/archscan/internal/text/lazy"
	"github.com/archscan/archscan/inventory"
)

var yamlKey = lazy.Regexp(`(?m)^(version|metadata|package|packages|platforms|environments|name|channels|dependencies|prefix|variables):(\s|$)`)

func parseYAML(source Source, selection Selection) (*Plan, error) {
	keys := map[string]bool{}
	for _, match := range yamlKey().FindAllStringSubmatch(source.Text, -1) {
		keys[match[1]] = true
	}
	switch {
	case keys["version"] && keys["environments"]:
		return parsePixiLock(source, selection)
	case keys["package"] && (keys["metadata"] || keys["version"]):
		return parseCondaLock(source, selection)
	case keys["dependencies"]:
		return parseEnvironment(source, selection)
	}
	return nil, ErrUnknown
}

func decodeYAML(text, format string, value any) error {
	if err := yaml.Unmarshal([]byte(fromFirst(text, yamlKey())), value); err != nil {
		return fmt.Errorf("damaged %s: %s", format, strings.Join(strings.Fields(strings.TrimPrefix(err.Error(), "yaml: ")), " "))
	}
	return nil
}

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

func parsePixiLock(source Source, selection Selection) (*Plan, error) {
	var lock struct {
		Platforms    []struct{ Name, Subdir string }
		Environments map[string]struct{ Packages map[string][]pixiPackage }
		Packages     []pixiPackage
	}
	if err := decodeYAML(source.Text, "pixi.lock", &lock); err != nil {
		return nil, err
	}
	if len(lock.Packages) == 0 {
		return nil, errors.New("damaged pixi.lock: its list of packages is missing or empty")
	}
	p := &Plan{}
	name, err := p.chooseEnvironment(slices.Sorted(maps.Keys(lock.Environments)), selection.Environment)
	if err != nil {
		return nil, err
	}
	bySubdir := maps.Clone(lock.Environments[name].Packages)
	for _, platform := range lock.Platforms {
		if packages, locked := bySubdir[platform.Name]; locked && platform.Subdir != "" && platform.Subdir != platform.Name {
			delete(bySubdir, platform.Name)
			bySubdir[platform.Subdir] = append(bySubdir[platform.Subdir], packages...)
		}
	}
	subdir, err := p.choosePlatform(slices.Collect(maps.Keys(bySubdir)), selection)
	if err != nil {
		return nil, fmt.Errorf("environment %s: %w", name, err)
	}
	details := map[string]pixiPackage{}
	for _, pkg := range lock.Packages {
		details[pkg.address()] = pkg
	}
	for _, entry := range bySubdir[subdir] {
		p.addPixiPackage(entry, details[entry.address()], source.dir())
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
		p.Notes = append(p.Notes, "Checked the default environment, of "+strings.Join(names, ", ")+". Choose another with --environment.")
	}
	return name, nil
}

func (p *Plan) addPixiPackage(entry, detail pixiPackage, dir string) {
	address := strings.TrimPrefix(entry.address(), "direct+")
	a := Artifact{Kind: inventory.Conda, Name: detail.Name, Version: detail.Version, URL: locate(dir, address),
		SHA256: detail.SHA256, MD5: detail.MD5, Size: detail.Size, Depends: detail.Depends}
	switch {
	case address != "" && path.Clean(address) == ".":
		p.noteProject(cmp.Or(detail.Name, address))
	case entry.Pypi != "":
		a.Kind = inventory.Pip
		p.add(a)
	case FromURL(address).Kind != inventory.Conda:
		p.skip(cmp.Or(detail.Name, leadingName().FindString(address), FileName(address)), detail.Version, sourceTree)
	default:
		p.add(a)
	}
}

func parseCondaLock(source Source, selection Selection) (*Plan, error) {
	var lock struct {
		Package []struct {
			Name, Version, Manager, Platform, URL, Category string
			Hash                                            struct{ SHA256, MD5 string }
		}
	}
	if err := decodeYAML(source.Text, "conda-lock.yml", &lock); err != nil {
		return nil, err
	}
	p := &Plan{}
	var platforms, categories []string
	for _, pkg := range lock.Package {
		platforms, categories = append(platforms, pkg.Platform), append(categories, cmp.Or(pkg.Category, "main"))
	}
	subdir, err := p.choosePlatform(platforms, selection)
	if err != nil {
		return nil, err
	}
	usual := []string{"main", "dev"} // What `conda-lock install` takes.
	seen := map[string]bool{}        // A package is listed once for each of its categories.
	for i, pkg := range lock.Package {
		if pkg.Platform != subdir || seen[pkg.Name+pkg.URL] || !slices.Contains(usual, categories[i]) && !slices.Contains(selection.Extras, categories[i]) {
			continue
		}
		seen[pkg.Name+pkg.URL] = true
		a := Artifact{Kind: inventory.Conda, Name: pkg.Name, Version: pkg.Version, URL: locate(source.dir(), pkg.URL), SHA256: pkg.Hash.SHA256, MD5: pkg.Hash.MD5}
		if pkg.Manager == "pip" {
			a.Kind = inventory.Pip
		}
		p.add(a)
	}
	return p, p.checkExtras(categories, usual, selection)
}

func parseEnvironment(source Source, selection Selection) (*Plan, error) {
	var file struct {
		Channels     []string
		Dependencies []any
	}
	if err := decodeYAML(source.Text, "environment.yml", &file); err != nil {
		return nil, err
	}
	var specs, pipLines []string
	platform := selection.Platform.OrLocal()
	for _, item := range file.Dependencies {
		section, isSection := item.(map[string]any)
		if !isSection && item != nil {
			specs = append(specs, fmt.Sprint(item))
		}
		for key, value := range section {
			lines, _ := value.([]any)
			switch {
			case key == "pip":
				for _, line := range lines {
					pipLines = append(pipLines, fmt.Sprint(line))
				}
			case key == "sel("+platform.OS+")", key == "sel(unix)" && platform.OS != "win":
				specs = append(specs, fmt.Sprint(value))
			case !strings.HasPrefix(key, "sel("):
				return nil, fmt.Errorf("damaged environment.yml: %q under dependencies is neither a package nor pip", key)
			}
		}
	}
	source.Text = strings.Join(pipLines, "\n")
	p, err := ParseRequirements(source, selection)
	if err != nil {
		return nil, fmt.Errorf("pip section: %w", err)
	}
	p.addCondaSpecs(file.Channels, specs)
	return p, nil
}

// addCondaSpecs keeps a package's address from the solver, which would download the file to read its metadata.
func (p *Plan) addCondaSpecs(channels, specs []string) {
	for _, spec := range specs {
		switch {
		case FromURL(spec).Kind == inventory.Conda:
			p.add(Artifact{URL: spec})
		case p.Conda == nil:
			p.Conda = &CondaRequest{Channels: channels, Specs: []string{spec}}
		default:
			p.Conda.Specs = append(p.Conda.Specs, spec)
		}
	}
}
