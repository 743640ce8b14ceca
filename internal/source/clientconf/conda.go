package clientconf

import (
	"encoding/json"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/archscan/archscan/internal/text/usertext"
)

func (c *Config) loadConda() {
	roots := c.paths("$MAMBA_ROOT_PREFIX", "$CONDA_ROOT", "$CONDA_EXE/../..", "$CONDA_PREFIX/../..", "$CONDA_PREFIX",
		"~/.conda", "~/.mamba", "~/micromamba", "~/.local/share/mamba", "$XDG_DATA_HOME/mamba")
	if prefix := prefixOf("conda"); prefix != "" {
		roots = append(roots, prefix)
	}
	files := c.paths("/etc/conda/.condarc", "/etc/conda/condarc", "~/.config/conda/.condarc", "~/.config/conda/condarc",
		"$XDG_CONFIG_HOME/conda/.condarc", "~/.condarc", "~/.mambarc", "$CONDARC", "$MAMBARC")
	caches := strings.Split(c.getenv("CONDA_PKGS_DIRS"), ",")
	for _, root := range roots {
		dropIns, _ := filepath.Glob(filepath.Join(root, "condarc.d", "*"))
		files = append(append(dropIns, filepath.Join(root, ".condarc"), filepath.Join(root, ".mambarc")), files...)
		caches = append(caches, filepath.Join(root, "pkgs"))
	}
	for _, path := range files {
		text := usertext.ReadOptional(path)
		var file struct {
			PkgsDirs []string          `yaml:"pkgs_dirs"`
			Proxies  map[string]string `yaml:"proxy_servers"`
			Verify   string            `yaml:"ssl_verify"`
		}
		_ = yaml.Unmarshal([]byte(text), &file) // A key of another type leaves the rest usable.
		c.Learn(withoutComments(text))
		caches = append(caches, file.PkgsDirs...)
		maps.Copy(c.proxies, file.Proxies)
		c.addCondaBundle(file.Verify)
	}
	for _, name := range []string{"CONDA_CHANNELS", "CONDA_CHANNEL_ALIAS", "CONDA_DEFAULT_CHANNELS", "MAMBA_CHANNEL_ALIAS"} {
		c.Learn(c.getenv(name))
	}
	c.addCondaBundle(c.getenv("CONDA_SSL_VERIFY"))
	c.addCondaBundle(c.getenv("MAMBA_SSL_VERIFY"))
	for _, dir := range c.paths(caches...) {
		if _, err := os.Stat(dir); err == nil && !slices.Contains(c.condaCaches, dir) {
			c.condaCaches = append(c.condaCaches, dir)
		}
	}
	for _, path := range c.paths("~/.mamba/auth/authentication.json", "$RATTLER_AUTH_FILE", "~/.rattler/credentials.json") {
		c.loadLogins(path)
	}
}

// addCondaBundle takes ssl_verify where it is a path. Verification is never turned off.
func (c *Config) addCondaBundle(value string) {
	if strings.ContainsAny(value, `/\`) {
		c.certificates = append(c.certificates, value)
	}
}

// loadLogins reads the files that `micromamba auth login` and `pixi auth login` write.
func (c *Config) loadLogins(path string) {
	var servers map[string]struct {
		// mamba's form. Its password is in base64, which encoding/json undoes for a byte slice.
		Type, Token, User string
		Password          []byte
		// pixi's form.
		BearerToken, CondaToken string
		BasicHTTP               *struct{ Username, Password string }
	}
	_ = json.Unmarshal([]byte(usertext.ReadOptional(path)), &servers) // As for .condarc.
	for _, server := range slices.Sorted(maps.Keys(servers)) {
		entry := servers[server]
		host, channel, _ := strings.Cut(server, "/")
		found := login{host: host, path: "/" + channel, bearer: entry.BearerToken, condaToken: entry.CondaToken}
		switch {
		case entry.Type == "BearerToken":
			found.bearer = entry.Token
		case entry.Type == "CondaToken":
			found.condaToken = entry.Token
		case entry.Type == "BasicHTTPAuthentication":
			found.user = url.UserPassword(entry.User, string(entry.Password))
		case entry.BasicHTTP != nil:
			found.user = url.UserPassword(entry.BasicHTTP.Username, entry.BasicHTTP.Password)
		}
		c.add(found)
	}
}
