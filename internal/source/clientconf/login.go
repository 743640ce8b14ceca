package clientconf

import (
	"net/http"
	"net/url"
	"strings"

	"github.com/archscan/archscan/internal/text/lazy"
)

// login is a credential for one server.
type login struct {
	// scheme is empty if any will do. Among logins for one host, the path decides.
	scheme, host, path string
	user               *url.Userinfo
	bearer, condaToken string
	// byName marks one that a project's tool finds by the name of an index. No other tool would.
	byName bool
}

var (
	addresses   = lazy.Regexp(`https?://[^\s"',]+`)
	variable    = lazy.Regexp(`\$\{(\w+)\}|\$([A-Z_][A-Z0-9_]*)`)
	maskedUser  = lazy.Regexp(`://([^/@]*:)?(\*|%2[Aa])+@`)
	maskedToken = lazy.Regexp(`/t/((\*|%2[Aa])+|<TOKEN>)/`)
	tokenPath   = lazy.Regexp(`^(.*?)/t/([^/]+)(/.*)?$`)
)

// Learn keeps the credentials of every address in text, for later requests to the same server.
func (c *Config) Learn(text string) {
	for _, address := range addresses().FindAllString(text, -1) {
		parsed, err := url.Parse(strings.TrimRight(c.fillVariables(address), "]}")) // These close a YAML list.
		if err != nil {
			continue
		}
		found := login{scheme: parsed.Scheme, host: parsed.Host, path: parsed.Path, user: parsed.User}
		if parts := tokenPath().FindStringSubmatch(parsed.Path); parts != nil {
			found.path, found.condaToken = parts[1]+parts[3], parts[2]
		}
		if found.user != nil || found.condaToken != "" {
			c.add(found)
		}
	}
}

// FillCredentials replaces $NAME and ${NAME} in an address's user, password and conda token, as conda does for lock files.
// Elsewhere they stay, because the rest of an address is shown. It drops the masks that solvers print in place of
// credentials, so that Authorize supplies the real ones.
func (c *Config) FillCredentials(address string) string {
	address = maskedToken().ReplaceAllString(maskedUser().ReplaceAllString(address, "://"), "/")
	scheme, rest, found := strings.Cut(address, "://")
	if !found || !strings.Contains(rest, "$") {
		return address
	}
	parts := strings.Split(rest, "/")
	if at := strings.LastIndex(parts[0], "@"); at >= 0 {
		parts[0] = c.fillVariables(parts[0][:at]) + parts[0][at:]
	}
	for i := 2; i < len(parts)-1; i++ {
		if parts[i-1] == "t" {
			parts[i] = c.fillVariables(parts[i])
		}
	}
	return scheme + "://" + strings.Join(parts, "/")
}

func (c *Config) fillVariables(text string) string {
	return variable().ReplaceAllStringFunc(text, func(match string) string {
		if value := c.getenv(strings.Trim(match, "${}")); value != "" {
			return value
		}
		return match
	})
}

func (c *Config) add(found login) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.logins = append(c.logins, found)
}

// Authorize gives a request the user's credentials for its server, unless its address has its own.
func (c *Config) Authorize(req *http.Request) {
	if req.URL.User != nil {
		return
	}
	c.load()
	found := c.loginFor(req.URL)
	if found.condaToken != "" && !tokenPath().MatchString(req.URL.Path) {
		req.URL.Path, req.URL.RawPath = "/t/"+found.condaToken+req.URL.Path, ""
	}
	switch {
	case found.bearer != "":
		req.Header.Set("Authorization", "Bearer "+found.bearer)
	case found.user != nil:
		password, _ := found.user.Password()
		req.SetBasicAuth(found.user.Username(), password)
	case c.netrc != nil:
		if machine := c.netrc.FindMachine(req.URL.Hostname()); machine != nil {
			req.SetBasicAuth(machine.Login, machine.Password)
		}
	}
}

// loginFor returns the server's login whose path shares most with the address. An index and its files
// seldom share a whole path, so any login of the server will do. A conda token belongs to its channel.
func (c *Config) loginFor(address *url.URL) (best login) {
	c.mu.Lock()
	defer c.mu.Unlock()
	longest := -1
	for _, l := range c.logins {
		if !strings.EqualFold(l.host, address.Host) || l.scheme != "" && l.scheme != address.Scheme {
			continue
		}
		if l.condaToken != "" && !strings.HasPrefix(address.Path, strings.TrimSuffix(l.path, "/")+"/") {
			continue
		}
		shared := 0
		for shared < min(len(l.path), len(address.Path)) && l.path[shared] == address.Path[shared] {
			shared++
		}
		if shared > longest {
			best, longest = l, shared
		}
	}
	return best
}

// Hide replaces the known passwords and tokens in a tool's message, wherever they stand.
func (c *Config) Hide(text string) string {
	c.load()
	c.mu.Lock()
	defer c.mu.Unlock()
	const shortest = 6 // Replacing anything shorter would mangle ordinary words.
	for _, l := range c.logins {
		password, hasPassword := l.user.Password()
		if !hasPassword {
			password = l.user.Username()
		}
		for _, secret := range []string{password, url.QueryEscape(password), l.bearer, l.condaToken} {
			if len(secret) >= shortest {
				text = strings.ReplaceAll(text, secret, "****")
			}
		}
	}
	return text
}
