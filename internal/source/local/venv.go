package local

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/archscan/archscan/internal/text/usertext"
)

// baseEnvironments returns the folders from which a venv made with --system-site-packages also imports.
func baseEnvironments(venv string) []string {
	settings := readVenvSettings(venv)
	if !sharesSystemPackages(settings) || settings["home"] == "" {
		return nil
	}
	// On Windows, home is the installation itself; elsewhere it is its bin folder.
	prefix := settings["home"]
	if filepath.Base(prefix) == "bin" {
		prefix = filepath.Dir(prefix)
	}
	if IsDir(filepath.Join(prefix, "conda-meta")) {
		return []string{prefix}
	}
	return siteFolders(prefix, versionsIn(venv, settings))
}

func sharesSystemPackages(venv map[string]string) bool {
	return strings.EqualFold(venv["include-system-site-packages"], "true")
}

// siteFolders lists the folders of packages that an installation has, in the layouts of CPython, Debian, Fedora and Windows.
func siteFolders(prefix string, versions []string) (folders []string) {
	candidates := []string{"Lib/site-packages", "lib/python3/dist-packages"}
	for _, version := range versions {
		for _, lib := range []string{"lib/python", "lib64/python", "local/lib/python", "local/lib64/python", "lib/pypy"} {
			candidates = append(candidates, lib+version+"/site-packages", lib+version+"/dist-packages")
		}
	}
	for _, candidate := range candidates {
		folder, err := filepath.EvalSymlinks(filepath.Join(prefix, candidate))
		if err == nil && !slices.Contains(folders, folder) {
			folders = append(folders, folder)
		}
	}
	return folders
}

// readVenvSettings returns nil if the folder is no venv.
func readVenvSettings(folder string) map[string]string {
	file, err := Open(folder + string(filepath.Separator) + "pyvenv.cfg")
	if err != nil {
		return nil
	}
	defer file.Close()
	text, _ := usertext.Read(file) // the walk reports a file that it cannot read
	settings := map[string]string{}
	for line := range strings.Lines(text) {
		if key, value, ok := strings.Cut(line, "="); ok {
			settings[strings.ToLower(strings.TrimSpace(key))] = strings.TrimSpace(value)
		}
	}
	return settings
}

// IsDir follows links.
func IsDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// IsEnvironment reports whether a folder is a venv or a conda environment.
func IsEnvironment(folder string) bool {
	return slices.ContainsFunc([]string{"conda-meta", "pyvenv.cfg"}, func(mark string) bool {
		_, err := os.Stat(filepath.Join(folder, mark))
		return err == nil
	})
}
