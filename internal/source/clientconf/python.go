package clientconf

import (
	"cmp"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/archscan/archscan/internal/text/lazy"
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
	for _, key := range []string{"index-url", "extra-index-url", "find-links", "no-index", "proxy", "cert", "constraint", "pre",
		"prefer-binary", "only-binary"} {
		c.setPip(key, c.getenv("PIP_"+variableName(key)))
	}
}

func (c *Config) setPip(key, value string) {
	if value == "" {
		return
	}
	isOn := slices.Contains([]string{"1", "y", "yes", "t", "true", "on"}, strings.ToLower(value))
	switch key {
	case "index-url", "extra-index-url", "find-links", "no-index":
		c.pip.HasIndex = true
		c.Learn(value)
	case "constraint":
		c.pip.Constraints = append(c.pip.Constraints, strings.Fields(value)...)
	case "pre":
		c.pip.AllowsPrereleases = isOn
	case "prefer-binary":
		c.pip.PrefersWheels = c.pip.PrefersWheels || isOn
	case "only-binary":
		c.pip.PrefersWheels = c.pip.PrefersWheels || value != ":none:"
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

var commentLine = lazy.Regexp(`(?m)^[ \t]*#.*`)

// withoutComments drops comment lines, where old credentials tend to stay.
func withoutComments(text string) string { return commentLine().ReplaceAllString(text, "") }

type namedIndex struct{ Name, URL string }

// LearnProject keeps the credentials for the indexes of the project in a folder.
func (c *Config) LearnProject(dir string) {
	for _, name := range []string{"uv.toml", "pyproject.toml"} {
		path := filepath.Join(dir, name)
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
			c.loadIndexes(path)
		}
	}
}

// loadIndexes reads a uv.toml or a pyproject.toml.
func (c *Config) loadIndexes(path string) {
	text := usertext.ReadOptional(path)
	c.Learn(withoutComments(text))
	var file struct {
		Index []namedIndex
		Tool  struct {
			UV     struct{ Index []namedIndex }
			Poetry struct{ Source []namedIndex }
		}
	}
	if toml.Unmarshal([]byte(text), &file) != nil {
		return
	}
	for _, index := range append(file.Index, file.Tool.UV.Index...) {
		c.addUVIndex(index.Name, index.URL)
	}
	for _, source := range file.Tool.Poetry.Source {
		c.addPoetrySource(source)
	}
}

// addUVIndex takes the credentials that uv reads from UV_INDEX_NAME_USERNAME and UV_INDEX_NAME_PASSWORD.
func (c *Config) addUVIndex(name, address string) {
	prefix := "UV_INDEX_" + variableName(name)
	c.addByName(address, c.getenv(prefix+"_USERNAME"), c.getenv(prefix+"_PASSWORD"))
}

// addPoetrySource takes those that Poetry reads from its variables, or keeps in auth.toml where there is no keyring.
func (c *Config) addPoetrySource(source namedIndex) {
	var file struct {
		Logins map[string]struct{ Username, Password string } `toml:"http-basic"`
	}
	for _, dir := range c.paths("~/.config/pypoetry", "$XDG_CONFIG_HOME/pypoetry", "~/Library/Application Support/pypoetry",
		"$APPDATA/pypoetry", "$POETRY_CONFIG_DIR") {
		_ = toml.Unmarshal([]byte(usertext.ReadOptional(filepath.Join(dir, "auth.toml"))), &file) // Poetry will complain.
	}
	prefix, saved := "POETRY_HTTP_BASIC_"+variableName(source.Name), file.Logins[source.Name]
	c.addByName(source.URL, cmp.Or(c.getenv(prefix+"_USERNAME"), saved.Username),
		cmp.Or(c.getenv(prefix+"_PASSWORD"), saved.Password))
}

func (c *Config) addByName(address, user, password string) {
	if parsed, err := url.Parse(address); err == nil && user+password != "" {
		c.add(login{scheme: parsed.Scheme, host: parsed.Host, path: parsed.Path, user: url.UserPassword(user, password), byName: true})
	}
}

// WithProjectLogin puts into an index's address the credentials that were found by its name, for a solver that would
// not find them.
func (c *Config) WithProjectLogin(address string) string {
	parsed, err := url.Parse(address)
	if err != nil || parsed.User != nil || !strings.HasPrefix(parsed.Scheme, "http") {
		return address
	}
	c.load()
	found := c.loginFor(parsed)
	if !found.byName {
		return address
	}
	parsed.User = found.user
	return parsed.String()
}
