package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/archscan/archscan/arch"
	"github.com/archscan/archscan/inventory"
	"github.com/archscan/archscan/wheel"
)

// lockedWheel is a wheel in uv.lock or pylock.toml.
type lockedWheel struct {
	Name, Filename, URL, Path string
	Hash                      string
	Hashes                    map[string]string
	Size                      int64
}

func (w lockedWheel) fileName() string {
	return cmp.Or(w.Name, w.Filename, FileName(cmp.Or(w.URL, w.Path)))
}

func (w lockedWheel) artifact(name, version, dir string) Artifact {
	a := Artifact{Kind: inventory.Pip, Name: name, Version: version, URL: locate(dir, cmp.Or(w.URL, w.Path)), Size: w.Size,
		SHA256: strings.ToLower(w.Hashes["sha256"]), MD5: strings.ToLower(w.Hashes["md5"])}
	a.setHash(w.Hash)
	return a
}

// addBestWheel takes the wheel that an installer would prefer.
func (p *Plan) addBestWheel(in interpreter, name, version, dir string, wheels []lockedWheel) {
	var best lockedWheel
	var bestRank []int
	for _, w := range wheels {
		if rank := in.rank(w.fileName()); rank != nil && slices.Compare(rank, bestRank) > 0 {
			best, bestRank = w, rank
		}
	}
	switch {
	case len(wheels) == 0:
		p.skip(name, version, sourceOnly)
	case bestRank == nil:
		p.skip(name, version, fmt.Sprintf("it has no wheel for Python %s on %s (see --python and --platform)", in.python, in.platform.Subdir()))
	default:
		p.Artifacts = append(p.Artifacts, best.artifact(name, version, dir))
	}
}

// rank orders the wheels that fit, the more specific higher. It is nil for one that does not fit.
func (in interpreter) rank(file string) []int {
	name, err := wheel.ParseName(file)
	if err != nil {
		return nil
	}
	python, platform := 0, 0
	for _, tag := range name.Python {
		for _, abi := range name.ABI {
			python = max(python, in.pythonRank(tag, abi))
		}
	}
	for _, tag := range name.Platform {
		platform = max(platform, in.platformRank(tag))
	}
	if python == 0 || platform == 0 {
		return nil
	}
	return []int{python, platform}
}

func (in interpreter) pythonRank(tag, abi string) int {
	major := strconv.Itoa(in.python.Major)
	own := "cp" + major + strconv.Itoa(in.python.Minor)
	olderThan := func(prefix string) (int, bool) {
		digits, found := strings.CutPrefix(tag, prefix+major)
		minor, err := strconv.Atoi(cmp.Or(digits, "0"))
		return minor, found && err == nil && minor <= in.python.Minor
	}
	if tag == own && (abi == own || abi == own+"m") {
		return 4000
	} else if minor, ok := olderThan("cp"); ok && abi == "abi3" {
		return 3000 + minor
	} else if tag == own && abi == "none" {
		return 2000
	} else if minor, ok := olderThan("py"); ok && abi == "none" {
		return 1000 + minor
	}
	return 0
}

// platformRank takes the system's C library to be recent.
func (in interpreter) platformRank(tag string) int {
	system, fits := strings.CutSuffix(tag, "_"+in.platform.WheelCPU())
	switch {
	case tag == "any":
		return 1
	case in.platform.OS == "osx" && strings.HasPrefix(tag, "macosx") && (fits || strings.HasSuffix(tag, "_universal2")):
		return 2
	case !fits:
		return 0
	case system == in.platform.OS:
		return 2
	case in.platform.OS != "linux":
		return 0
	}
	if glibc, err := strconv.Atoi(strings.TrimPrefix(system, "manylinux_2_")); err == nil {
		return glibc
	}
	return map[string]int{"manylinux1": 5, "manylinux2010": 12, "manylinux2014": 17}[system]
}

// forPython builds the plan of a lock file that serves several Pythons. Unless one was asked for, that is this
// machine's, or the nearest one that the lock serves better.
func forPython(requires string, selection Selection, build func(interpreter) (*Plan, error)) (*Plan, error) {
	in := interpreter{platform: selection.Platform.OrLocal(), python: selection.Python, extras: selection.Extras}
	if !in.python.IsZero() {
		if !in.accepts(requires) {
			return nil, fmt.Errorf("it needs Python %s, not %s", requires, in.python)
		}
		return build(in)
	}
	local := selection.localPython()
	var best *Plan
	var chosen arch.Version
	for _, in.python = range pythonsNear(cmp.Or(local, usualPython())) {
		if !in.accepts(requires) {
			continue
		}
		p, err := build(in)
		if err != nil {
			return nil, err
		}
		if best == nil || len(p.Skipped) < len(best.Skipped) && len(p.Artifacts) > len(best.Artifacts) {
			best, chosen = p, in.python
		}
		if len(best.Skipped) == 0 {
			break
		}
	}
	if best == nil {
		return nil, fmt.Errorf("it needs Python %s; choose a version with --python", requires)
	}
	if chosen != local {
		best.Notes = append(best.Notes, fmt.Sprintf("Checked for Python %s. Choose another with --python.", chosen))
	}
	return best, nil
}

// usualPython is where the search starts on a machine without Python.
func usualPython() arch.Version { return arch.Version{Major: 3, Minor: 12} }

func (s Selection) localPython() arch.Version {
	if s.LocalPython == nil {
		return arch.Version{}
	}
	return s.LocalPython()
}

func pythonsNear(start arch.Version) []arch.Version {
	versions := []arch.Version{start}
	for step := 1; step <= 10; step++ {
		versions = append(versions, arch.Version{Major: 3, Minor: start.Minor + step})
		if start.Minor-step >= 6 {
			versions = append(versions, arch.Version{Major: 3, Minor: start.Minor - step})
		}
	}
	return versions
}
