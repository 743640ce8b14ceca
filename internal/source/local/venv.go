package local

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/archscan/archscan/internal/text/usertext"
)

// baseEnvironments returns the folders from which a venv made with --system-site-packages also imports.
func baseEnvironments(venv string) (folders []string) {
	settings := readVenvSettings(venv)
	if !strings.EqualFold(settings["include-system-site-packages"], "true") || settings["home"] == "" {
		return nil
	}
	// On Windows, home is the installation itself; elsewhere it is its bin folder.
	prefix := settings["home"]
	if filepath.Base(prefix) == "bin" {
		prefix = filepath.Dir(prefix)
	}
	if isDir(filepath.Join(prefix, "conda-meta")) && readVenvSettings(prefix) == nil {
		return []string{prefix}
	}
	candidates := []string{"Lib/site-packages", "lib/python3/dist-packages"}
	own, _ := filepath.Glob(filepath.Join(venv, "lib", "python*"))
	for _, dir := range own {
		for _, lib := range []string{"lib/", "lib64/", "local/lib/", "local/lib64/"} {
			candidates = append(candidates, lib+filepath.Base(dir)+"/site-packages", lib+filepath.Base(dir)+"/dist-packages")
		}
	}
	seen := map[string]bool{}
	for _, candidate := range candidates {
		folder, err := filepath.EvalSymlinks(filepath.Join(prefix, candidate))
		if err == nil && !seen[folder] && readVenvSettings(folder) == nil {
			seen[folder], folders = true, append(folders, folder)
		}
	}
	return folders
}

// readVenvSettings returns nil if the folder is no venv.
func readVenvSettings(folder string) map[string]string {
	file, err := Open(filepath.Join(folder, "pyvenv.cfg"))
	if err != nil {
		return nil
	}
	defer file.Close()
	text, _ := usertext.Read(file) // the walk reports a file that it cannot read
	settings := map[string]string{}
	for line := range strings.Lines(text) {
		if key, value, ok := strings.Cut(line, "="); ok {
			settings[strings.TrimSpace(key)] = strings.TrimSpace(value)
		}
	}
	return settings
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
