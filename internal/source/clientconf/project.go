package clientconf

import (
	"cmp"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/archscan/archscan/internal/text/usertext"
)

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
