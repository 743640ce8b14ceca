package plan

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/archscan/archscan/internal/spec"
)

// readPixi reads pixi.toml, or else pyproject.toml, whose extras and groups are features too.
func (m *Manifest) readPixi(source Source, r projectReader) {
	top, path := r.project.Tool.Pixi, []string{"tool", "pixi"}
	if text := source.neighbour("pixi.toml"); text != "" {
		m.File, top, path = filepath.Join(r.dir, "pixi.toml"), nil, nil
		_ = decodeTOML(text, "pixi.toml", &top) // Then it declares nothing.
	} else if top != nil {
		m.Declared = r.declaredIn(m.File)
	}
	m.Platforms = manifestPlatforms(top)
	if m.Platforms == nil {
		m.Platforms = asStrings(asTable(top["project"])["platforms"]) // the older name of [workspace]
	}
	features := pixiFeatures(top, cmp.Or(r.selection.Environment, "default"))
	m.readFeature(r, top, "", path, features)
	for _, name := range sortedKeys(asTable(top["feature"])) {
		m.readFeature(r, asTable(asTable(top["feature"])[name]), name, under(path, "feature", name), features)
	}
	for i, d := range m.Declared {
		m.Declared[i].IsDefault = features.has(d.Part.Name)
	}
}

// pixiFeatures returns those of an environment. The default feature has no name.
func pixiFeatures(top table, environment string) names {
	entry := asTable(top["environments"])[environment]
	settings := asTable(entry)
	if settings != nil {
		entry = settings["features"]
	}
	features := nameSet(asStrings(entry))
	if settings["no-default-feature"] != true {
		features.add("")
	}
	return features
}

func (m *Manifest) readFeature(r projectReader, feature table, name string, path []string, chosen names) {
	for _, holder := range []table{asTable(feature["workspace"]), asTable(feature["project"]), feature} {
		options := asTable(holder["pypi-options"])
		if !chosen.has(name) {
			continue
		}
		if index := options.text("index-url"); index != "" {
			r.addOption("--index-url", index)
		}
		for _, index := range asStrings(options["extra-index-urls"]) {
			r.addIndex(index)
		}
	}
	m.readPixiTables(feature, Declared{Part: Part{Name: name}, File: m.File, Path: path})
	platform := r.selection.Platform.OrLocal()
	for _, target := range sortedKeys(asTable(feature["target"])) {
		if target == platform.Subdir() || target == platform.OS || target == "unix" && platform.OS != "win" {
			place := Declared{Part: Part{Name: name}, Target: target, File: m.File, Path: under(path, "target", target)}
			m.readPixiTables(asTable(asTable(feature["target"])[target]), place)
		}
	}
}

// readPixiTables adds the entries of one place. Each hides what the same feature has said of the package before.
func (m *Manifest) readPixiTables(tables table, place Declared) {
	for _, key := range []string{"dependencies", "pypi-dependencies"} {
		entries := asTable(tables[key])
		for _, name := range sortedKeys(entries) {
			d, settings := place, asTable(entries[name])
			d.Kind, d.Name, d.Path, d.HasSettings = spec.Conda, name, under(place.Path, key, name), settings != nil
			if key != "dependencies" {
				d.Kind = spec.Pip
			}
			if settings == nil {
				settings = table{"version": fmt.Sprint(entries[name])}
			}
			d.Key, d.Range, d.Build = d.Path, strings.TrimPrefix(settings.text("version"), "*"), settings.text("build")
			d.Marker, d.Index, d.Channel = settings.text("env-markers"), settings.text("index"), settings.text("channel")
			if extras := asStrings(settings["extras"]); len(extras) > 0 && d.Kind == spec.Pip {
				d.Extras = "[" + strings.Join(extras, ",") + "]"
			}
			m.Declared = append(slices.DeleteFunc(m.Declared, func(other Declared) bool {
				return d.Target != "" && other.Part.Name == d.Part.Name && other.Kind == d.Kind && spec.SameName(other.Name, name)
			}), d)
		}
	}
}
