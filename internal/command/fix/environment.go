package fix

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/archscan/archscan/arch"
	"github.com/archscan/archscan/internal/command/trial"
	"github.com/archscan/archscan/internal/format/wheel"
	"github.com/archscan/archscan/internal/lists"
	"github.com/archscan/archscan/internal/source"
	"github.com/archscan/archscan/internal/source/plan"
	"github.com/archscan/archscan/internal/text/lazy"
	"github.com/archscan/archscan/internal/text/usertext"
	"github.com/archscan/archscan/inventory"
)

var (
	venvPython      = lazy.Regexp(`(?m)^version(?:_info)?\s*=\s*(\d+\.\d+)`)
	venvByUV        = lazy.Regexp(`(?m)^uv\s*=`)
	historyTool     = lazy.Regexp(`(?m)^# cmd: .*?\b(micromamba|mamba|conda)(?:\.exe|-script\.py)? (?:create|install|update|env)\b`)
	historySpecs    = lazy.Regexp(`(?m)^# (\w+) specs: \[(.*)\]`)
	quotedSpec      = lazy.Regexp(`(?:^|, ?)["'](?:[^"' ]*::)?([\w.-]+)`)
	environmentName = lazy.Regexp(`(?m)^name:[ \t]*["']?([^\s"'#]+)`)
	sourceOrigin    = lazy.Regexp(`"(?:dir|vcs)_info"`)
)

// readEnvironment reads the records of a venv or a conda environment. It runs nothing in it.
func (s *Setup) readEnvironment(folder string) error {
	s.Form, s.folder, s.installed, s.records = Installed, absolute(folder), s, map[string]string{}
	if err := s.readCondaRecords(); err != nil {
		return err
	}
	s.readHistory()
	s.readSitePackages()
	settings := usertext.ReadOptional(filepath.Join(folder, "pyvenv.cfg"))
	if match := venvPython().FindStringSubmatch(settings); match != nil {
		s.Python.Version, _ = arch.ParseVersion(match[1])
	}
	if venvByUV().MatchString(settings) {
		s.pipTool = "uv"
	}
	return nil
}

// entries lists a folder's items whose names have a prefix and a suffix. A folder that is not there has none.
func entries(folder, prefix, suffix string) (paths []string) {
	items, _ := os.ReadDir(folder)
	for _, item := range items {
		if name := item.Name(); strings.HasPrefix(name, prefix) && strings.HasSuffix(name, suffix) && name[0] != '.' {
			paths = append(paths, filepath.Join(folder, name))
		}
	}
	return paths
}

func (s *Setup) readCondaRecords() error {
	var channels []string
	for _, path := range entries(filepath.Join(s.folder, "conda-meta"), "", ".json") {
		var record struct {
			Name, Version, Build, Channel, URL string
			Depends                            []string
		}
		if err := json.Unmarshal([]byte(usertext.ReadOptional(path)), &record); err != nil {
			return fmt.Errorf("%s: unreadable package metadata: %w", path, err)
		}
		s.add(member{Artifact: plan.Artifact{
			Kind: inventory.Conda, Name: record.Name, Version: record.Version, Build: record.Build, Depends: record.Depends,
		}})
		s.records[trial.Key(inventory.Conda, record.Name)] = path
		channels = append(channels, channelName(record.Channel, record.URL))
	}
	s.channels = orderChannels(channels)
	return nil
}

var platformSuffix = lazy.Regexp(`/(?:noarch|(?:linux|win|osx)-\w+)/?$`)

// channelName prefers a channel's name, which the user's settings may send to a mirror, to its address.
func channelName(recorded, address string) string {
	switch recorded = platformSuffix().ReplaceAllString(recorded, ""); {
	case strings.HasPrefix(recorded, "pkgs/"):
		return "defaults"
	case recorded == "<unknown>":
		return ""
	}
	return cmp.Or(recorded, plan.ChannelOf(address))
}

// readHistory finds the tool that was last used, and the packages that were asked for by name.
func (s *Setup) readHistory() {
	history := usertext.ReadOptional(filepath.Join(s.folder, "conda-meta", "history"))
	for _, match := range historyTool().FindAllStringSubmatch(history, -1) {
		s.condaTool = match[1]
	}
	for _, line := range historySpecs().FindAllStringSubmatch(history, -1) {
		for _, spec := range quotedSpec().FindAllStringSubmatch(line[2], -1) {
			key := trial.Key(inventory.Conda, spec[1])
			if m, present := s.members[key]; present {
				m.requested = line[1] != "remove"
				s.members[key] = m
			}
		}
	}
}

func (s *Setup) readSitePackages() {
	folders := append(entries(filepath.Join(s.folder, "lib"), "python", ""), filepath.Join(s.folder, "Lib"))
	seen := set{}
	for _, folder := range folders {
		site, err := filepath.EvalSymlinks(filepath.Join(folder, "site-packages"))
		if err != nil || seen[site] {
			continue
		}
		seen[site], s.prefix.Site = true, filepath.ToSlash(site)
		s.Python.FreeThreaded = s.Python.FreeThreaded || strings.HasSuffix(folder, "t")
		for _, info := range entries(site, "", ".dist-info") {
			s.readDistribution(info)
		}
	}
}

func (s *Setup) readDistribution(info string) {
	metadata, err := wheel.ReadMetadata(strings.NewReader(usertext.ReadOptional(filepath.Join(info, "METADATA"))))
	if err != nil {
		return // The scan has reported it.
	}
	m := member{Artifact: plan.Artifact{Kind: inventory.Pip, Name: metadata.Name, Version: metadata.Version, Depends: metadata.Lines}}
	installer := strings.TrimSpace(usertext.ReadOptional(filepath.Join(info, "INSTALLER")))
	// uv marks every package as requested.
	m.requested = installer == "pip" && exists(info, "REQUESTED")
	m.fixed = installer == "conda" || sourceOrigin().MatchString(usertext.ReadOptional(filepath.Join(info, "direct_url.json")))
	s.add(m)
	s.records[keyOf(m.Artifact)] = filepath.Join(info, "RECORD")
}

// filesOf lists what an installed package's record says that it owns. The scan has reported one that cannot be read.
func (s *Setup) filesOf(key string) []string {
	text := usertext.ReadOptional(s.records[key])
	if s.members[key].Kind == inventory.Conda {
		var record struct{ Files []string }
		_ = json.Unmarshal([]byte(text), &record)
		return record.Files
	}
	record, _ := wheel.ReadRecord(strings.NewReader(text), nil)
	return slices.Collect(maps.Keys(record.Files))
}

// sharingFilesWith returns the keys of the packages that list a file of some others.
func (s *Setup) sharingFilesWith(kind inventory.PackageKind, names []string) []string {
	theirs := set{}
	for _, name := range names {
		for _, file := range s.filesOf(trial.Key(kind, name)) {
			theirs[file] = true
		}
	}
	return lists.Filter(slices.Collect(maps.Keys(s.records)), func(key string) bool {
		return len(theirs) > 0 && s.members[key].Kind == kind && slices.ContainsFunc(s.filesOf(key), func(file string) bool { return theirs[file] })
	})
}

// requestEnvironment returns the environment that a request's file names, or else the active one, or else the venv beside it.
func (s *Setup) requestEnvironment() string {
	if match := environmentName().FindStringSubmatch(usertext.ReadOptional(s.file)); match != nil {
		folder, _ := source.NamedEnvironment(match[1], s.getenv) // It may not have been made yet.
		return folder
	}
	if slices.ContainsFunc(slices.Collect(maps.Values(s.members)), func(m member) bool { return m.Kind == inventory.Conda }) {
		return s.chosenEnvironment(s.getenv("CONDA_PREFIX"))
	}
	return cmp.Or(s.chosenEnvironment(source.ActiveEnvironment(s.getenv)), venvBeside(s.file))
}

// chosenEnvironment returns an active environment, unless it is conda's base, which most shells start with.
func (s *Setup) chosenEnvironment(active string) string {
	if active == s.getenv("CONDA_PREFIX") && s.getenv("CONDA_DEFAULT_ENV") == "base" {
		return ""
	}
	return active
}
