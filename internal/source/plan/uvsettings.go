package plan

import (
	"cmp"
	"slices"
	"strings"

	"github.com/archscan/archscan/internal/spec"
	"github.com/archscan/archscan/internal/text/lazy"
)

// uvSettings is [tool.uv].
type uvSettings struct {
	DevDependencies []any    `toml:"dev-dependencies"`
	DefaultGroups   any      `toml:"default-groups"`
	Constraints     []string `toml:"constraint-dependencies"`
	Overrides       []any    `toml:"override-dependencies"`
	Excluded        []any    `toml:"exclude-dependencies"`
	NoBinary        []string `toml:"no-binary-package"`
	NoBuild         bool     `toml:"no-build"`
	NoBuildOf       []string `toml:"no-build-package"`
	Sources         table
	Index           []uvIndex
	IndexURL        string   `toml:"index-url"`
	ExtraIndexes    []string `toml:"extra-index-url"`
	FindLinks       []string `toml:"find-links"`
	NoIndex         bool     `toml:"no-index"`

	Prerelease, Resolution string
	IndexStrategy          string `toml:"index-strategy"`
	ExcludeNewer           any    `toml:"exclude-newer"`
}

type uvIndex struct {
	Name, URL, Format string
	Explicit, Default bool
}

func (s uvSettings) indexURL(name, dir string) string {
	i := slices.IndexFunc(s.Index, func(index uvIndex) bool { return index.Name == name })
	if i < 0 {
		return ""
	}
	return fileURL(locate(dir, s.Index[i].URL))
}

// uvSource returns the entry of [tool.uv.sources] that applies to a package, or nil.
func (r projectReader) uvSource(name string) table {
	for key, sources := range r.project.Tool.UV.Sources {
		if !spec.SameName(key, name) {
			continue
		}
		for _, entry := range asList(sources) {
			source := asTable(entry)
			isChosen := r.chosen.has(part{name: source.text("extra")}) && r.chosen.has(part{source.text("group"), true})
			if isChosen && r.in.mayHold(source.text("marker")) {
				return source
			}
		}
	}
	return nil
}

var plainSetting = lazy.Regexp(`^[\w:+. -]+$`)

// readSettings takes where uv or Poetry would look for the project's packages, and what they would hold them to.
func (r projectReader) readSettings() {
	uv, request := r.project.Tool.UV, &r.request
	address := func(text string) string { return fileURL(locate(r.dir, text)) }
	defaultIndex, links := uv.IndexURL, uv.FindLinks
	for _, index := range uv.Index {
		switch {
		case index.Format == "flat":
			links = append(slices.Clip(links), index.URL)
		case index.Default:
			defaultIndex = cmp.Or(defaultIndex, index.URL)
		case !index.Explicit:
			r.addIndex(address(index.URL))
		}
	}
	for _, index := range uv.ExtraIndexes {
		r.addIndex(address(index))
	}
	for _, link := range links {
		r.addOption("--find-links", address(link))
	}
	if defaultIndex != "" {
		r.addOption("--index-url", address(defaultIndex))
	}
	if uv.NoIndex {
		request.Options = append(request.Options, "--no-index")
	}
	for _, constraint := range uv.Constraints {
		r.requirement(constraint, r.dir, true)
	}
	for _, override := range asStrings(uv.Overrides) {
		if req, ok := r.requirement(override, r.dir, false).(Requirement); ok {
			request.Overrides = append(request.Overrides, req.Line)
		}
	}
	request.Without = append(request.Without, slices.DeleteFunc(asStrings(uv.Excluded),
		func(name string) bool { return !spec.IsName(name) })...)
	r.noBinary = nameSet(uv.NoBinary)
	request.PrefersWheels = uv.NoBuild || len(uv.NoBuildOf) > 0
	request.UVSettings = map[string]string{}
	for key, value := range map[string]string{
		"prerelease": uv.Prerelease, "resolution": uv.Resolution, "index-strategy": uv.IndexStrategy,
		"exclude-newer": strings.Join(asStrings(uv.ExcludeNewer), ""),
	} {
		if plainSetting().MatchString(value) {
			request.UVSettings[key] = value
		}
	}
	r.readPoetrySources()
}

func (r projectReader) addIndex(address string) {
	if r.checkAddress("an index", address) {
		r.request.Indexes = append(r.request.Indexes, address)
	}
}
