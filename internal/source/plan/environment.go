package plan

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// environmentEntry is an item of an environment file's dependencies.
type environmentEntry struct {
	// key is "" for a plain spec. Otherwise it is pip, or a selector such as sel(linux).
	key   string
	value any
	// isStray marks an entry under another key than dependencies.
	isStray bool
}

func (e environmentEntry) unread() Skipped {
	name, _ := e.value.(string)
	entry := unreadEntry(leadingName().FindString(name), "")
	entry.Hint = "mend or remove the entry"
	if e.isStray {
		entry.Reason = fmt.Sprintf("it stands under %q at the top of the file, where conda does not look for packages", e.key)
		entry.Hint = "move it under dependencies"
	}
	return entry
}

func parseEnvironment(document *yaml.Node, source Source, selection Selection) (*Plan, error) {
	var file map[string]any
	if err := document.Decode(&file); err != nil {
		return nil, err
	}
	return readEnvironment(file, source, selection)
}

// parseEnvironmentJSON reads `conda export --format environment-json`.
func parseEnvironmentJSON(document []byte, source Source, selection Selection) (*Plan, error) {
	var file map[string]any
	if err := json.Unmarshal(document, &file); err != nil {
		return nil, err
	}
	if file["name"] == nil && file["channels"] == nil && file["prefix"] == nil {
		return nil, ErrUnknown
	}
	return readEnvironment(file, source, selection)
}

func environmentEntries(file table) (entries []environmentEntry) {
	add := func(key string, values any, isStray bool) {
		for _, value := range asList(values) {
			entries = append(entries, environmentEntry{key, value, isStray})
		}
	}
	for _, item := range asList(file["dependencies"]) {
		section := asTable(item)
		if section == nil {
			add("", item, false)
		}
		for _, key := range sortedKeys(section) {
			add(key, section[key], false)
		}
	}
	settings := []string{"dependencies", "channels", "platforms", "variables", "pip-repositories"}
	for _, key := range sortedKeys(file) {
		_, isList := file[key].([]any)
		if key == "pip" || !slices.Contains(settings, key) && (isList || asTable(file[key]) != nil) {
			add(key, file[key], true)
		}
	}
	return entries
}

func readEnvironment(file table, source Source, selection Selection) (*Plan, error) {
	r, system := newRequirementsReader(source, selection), selection.Platform.OrLocal().OS
	account(r.plan, environmentEntries(file), func(entry environmentEntry) outcome {
		text, isText := entry.value.(string)
		switch {
		case entry.isStray || !isText:
			return nil
		case entry.key == "pip":
			return r.pipEntry(text, source.dir())
		case entry.key == "", entry.key == "sel("+system+")", entry.key == "sel(unix)" && system != "win":
			return condaSpec(text)
		case slices.Contains([]string{"sel(linux)", "sel(win)", "sel(osx)", "sel(unix)"}, entry.key):
			return otherSystem
		}
		return r.refuse(fmt.Errorf("damaged environment.yml: %q under dependencies is neither a package nor pip", entry.key))
	})
	if r.plan.Conda != nil {
		r.plan.Conda.Channels = asStrings(file["channels"])
	}
	return r.finish()
}

// pipEntry reads an entry of the pip section, which conda writes into a requirements file.
func (r *requirementsReader) pipEntry(text, dir string) outcome {
	var results several
	for _, l := range logicalLines(strings.TrimSpace(text)) {
		if l.text == "" {
			continue
		}
		result := r.line(l.text, dir, false)
		if result == nil {
			return nil
		}
		results = append(results, result)
	}
	if len(results) == 0 {
		return noPackage
	}
	return results
}
