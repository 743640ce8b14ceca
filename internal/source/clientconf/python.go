package clientconf

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/archscan/archscan/internal/text/usertext"
)

// prefixOf returns the folder above the one that holds a program, or "".
func prefixOf(program string) string {
	path, err := exec.LookPath(program)
	if err != nil {
		return ""
	}
	return filepath.Dir(filepath.Dir(path))
}

func (c *Config) loadPip() {
	files := c.paths("/etc/pip.conf", "/etc/xdg/pip/pip.conf", "/Library/Application Support/pip/pip.conf",
		"$ProgramData/pip/pip.ini",
		"~/.pip/pip.conf", "~/.config/pip/pip.conf", "$XDG_CONFIG_HOME/pip/pip.conf", "~/Library/Application Support/pip/pip.conf",
		"~/pip/pip.ini", "$APPDATA/pip/pip.ini", "$CONDA_PREFIX/pip.conf", "$VIRTUAL_ENV/pip.conf", "$VIRTUAL_ENV/pip.ini")
	if prefix := prefixOf("pip"); prefix != "" {
		files = append(files, filepath.Join(prefix, "pip.conf"))
	}
	files = append(files, c.paths("$PIP_CONFIG_FILE")...)
	if c.getenv("PIP_CONFIG_FILE") == os.DevNull {
		files = nil
	}
	for _, path := range files {
		key := ""
		for line := range strings.Lines(usertext.ReadOptional(path)) {
			if trimmed := strings.TrimSpace(line); trimmed == "" || strings.ContainsAny(trimmed[:1], "#;[") {
				continue
			}
			// An indented line continues the value before it.
			if split := strings.IndexAny(line, "=:"); split > 0 && !strings.HasPrefix(line[split:], "://") {
				key, line = strings.TrimSpace(line[:split]), line[split+1:]
			}
			c.setPip(strings.ReplaceAll(strings.ToLower(key), "_", "-"), strings.TrimSpace(line))
		}
	}
	for _, key := range []string{"index-url", "extra-index-url", "find-links", "no-index", "proxy", "cert", "constraint", "pre"} {
		c.setPip(key, c.getenv("PIP_"+variableName(key)))
	}
}

func (c *Config) setPip(key, value string) {
	if value == "" {
		return
	}
	switch key {
	case "index-url", "extra-index-url", "find-links", "no-index":
		c.pipHasIndex = true
		c.Learn(value)
	case "constraint":
		c.pipConstraints = append(c.pipConstraints, strings.Fields(value)...)
	case "pre":
		c.pipPrereleases = slices.Contains([]string{"1", "y", "yes", "t", "true", "on"}, strings.ToLower(value))
	case "proxy":
		c.proxies[""] = value
	case "cert":
		c.certificates = append(c.certificates, value)
	}
}

func (c *Config) loadUV() {
	for _, name := range []string{"UV_INDEX", "UV_DEFAULT_INDEX", "UV_INDEX_URL", "UV_EXTRA_INDEX_URL", "UV_FIND_LINKS"} {
		for index := range strings.FieldsSeq(c.getenv(name)) {
			c.Learn(index)
			if name, address, found := strings.Cut(index, "="); found {
				c.addUVIndex(name, address)
			}
		}
	}
	for _, path := range c.paths("$UV_CONFIG_FILE", "uv.toml", "pyproject.toml", "$XDG_CONFIG_HOME/uv/uv.toml",
		"~/.config/uv/uv.toml",
		"$APPDATA/uv/uv.toml", "/etc/uv/uv.toml") {
		c.loadIndexes(path)
	}
}

// variableName spells a name as part of an environment variable.
func variableName(name string) string {
	return strings.NewReplacer("-", "_", ".", "_").Replace(strings.ToUpper(name))
}

// withoutComments drops comment lines, where old credentials tend to stay.
func withoutComments(text string) string {
	var kept strings.Builder
	for line := range strings.Lines(text) {
		if !strings.HasPrefix(strings.TrimSpace(line), "#") {
			kept.WriteString(line)
		}
	}
	return kept.String()
}
