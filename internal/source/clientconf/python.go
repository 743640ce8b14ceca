package clientconf

import (
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/archscan/archscan/internal/text/usertext"
)

// readText returns "" for a file that cannot be read.
func readText(path string) string {
	data, _ := os.ReadFile(path)
	return usertext.Decode(data)
}

// prefixOf returns the folder above the one that holds a program, or "".
func prefixOf(program string) string {
	path, err := exec.LookPath(program)
	if err != nil {
		return ""
	}
	return filepath.Dir(filepath.Dir(path))
}

func (c *Config) loadPip() {
	files := c.paths("/etc/pip.conf", "/etc/xdg/pip/pip.conf", "/Library/Application Support/pip/pip.conf", "$ProgramData/pip/pip.ini",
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
		for line := range strings.Lines(readText(path)) {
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
	for _, key := range []string{"index-url", "extra-index-url", "find-links", "no-index", "proxy", "cert"} {
		c.setPip(key, c.getenv("PIP_"+strings.ToUpper(strings.ReplaceAll(key, "-", "_"))))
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
	case "proxy":
		c.proxies[""] = value
	case "cert":
		c.certificates = append(c.certificates, value)
	}
}

type uvSettings struct {
	Index []struct{ Name, URL string }
}

func (c *Config) loadUV() {
	for _, name := range []string{"UV_INDEX", "UV_DEFAULT_INDEX", "UV_INDEX_URL", "UV_EXTRA_INDEX_URL", "UV_FIND_LINKS"} {
		for index := range strings.FieldsSeq(c.getenv(name)) {
			c.Learn(index)
			if name, address, found := strings.Cut(index, "="); found {
				c.addNamedIndex(name, address)
			}
		}
	}
	for _, path := range c.paths("$UV_CONFIG_FILE", "uv.toml", "pyproject.toml", "$XDG_CONFIG_HOME/uv/uv.toml", "~/.config/uv/uv.toml",
		"$APPDATA/uv/uv.toml", "/etc/uv/uv.toml") {
		text := readText(path)
		c.Learn(withoutComments(text))
		var file struct {
			uvSettings
			Tool struct{ UV uvSettings }
		}
		if toml.Unmarshal([]byte(text), &file) == nil {
			for _, index := range append(file.Index, file.Tool.UV.Index...) {
				c.addNamedIndex(index.Name, index.URL)
			}
		}
	}
}

// addNamedIndex takes the credentials that uv reads from UV_INDEX_NAME_USERNAME and UV_INDEX_NAME_PASSWORD.
func (c *Config) addNamedIndex(name, address string) {
	prefix := "UV_INDEX_" + strings.NewReplacer("-", "_", ".", "_").Replace(strings.ToUpper(name))
	user, password := c.getenv(prefix+"_USERNAME"), c.getenv(prefix+"_PASSWORD")
	if parsed, err := url.Parse(address); err == nil && user+password != "" {
		c.add(login{scheme: parsed.Scheme, host: parsed.Host, path: parsed.Path, user: url.UserPassword(user, password)})
	}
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
