// Package clientconf reads what the user's pip, uv and conda know about reaching their servers:
// credentials, proxies, certificates and package caches. Solvers leave these out of their reports.
package clientconf

import (
	"cmp"
	"crypto/x509"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/bgentry/go-netrc/netrc"

	"github.com/archscan/archscan/internal/lists"
)

// Config is the user's settings. Files are read on first use; one that cannot be read is passed over,
// since the tool that owns it will complain. It is safe for concurrent use.
type Config struct {
	getenv func(string) string
	load   func()

	mu     sync.Mutex
	logins []login

	netrc        *netrc.Netrc
	proxies      map[string]string
	certificates []string
	condaCaches  []string
	pip          PipSettings
}

// New returns the settings of the user whose environment getenv gives.
func New(getenv func(string) string) *Config {
	c := &Config{getenv: getenv, proxies: map[string]string{}}
	c.load = sync.OnceFunc(func() {
		c.loadPip()
		c.loadUV()
		c.loadConda()
		c.loadNetrc()
	})
	return c
}

// PipSettings are those that change what pip installs. uv would not follow them.
type PipSettings struct {
	// HasIndex means that pip looks anywhere but its default index.
	HasIndex, AllowsPrereleases bool
	// PrefersWheels means that pip may take an older wheel before a newer release's source.
	PrefersWheels bool
	// Constraints names files.
	Constraints []string
}

// AreSet reports whether there is any that changes which wheels are found.
func (p PipSettings) AreSet() bool {
	return p.HasIndex || p.AllowsPrereleases || len(p.Constraints) > 0
}

// Pip returns pip's settings.
func (c *Config) Pip() PipSettings {
	c.load()
	return c.pip
}

// CondaCaches lists the folders where conda, mamba and micromamba may keep packages.
func (c *Config) CondaCaches() []string {
	c.load()
	return c.condaCaches
}

// Proxy is for http.Transport. The environment comes first, then pip's and conda's settings, then ALL_PROXY.
func (c *Config) Proxy(req *http.Request) (*url.URL, error) {
	if proxy, err := http.ProxyFromEnvironment(req); proxy != nil || err != nil {
		return proxy, err
	}
	c.load()
	host := req.URL.Hostname()
	for exempt := range strings.SplitSeq(c.getenv("NO_PROXY")+","+c.getenv("no_proxy"), ",") {
		exempt = strings.TrimLeft(exempt, " .")
		if exempt == "*" || exempt != "" && strings.HasSuffix("."+host, "."+exempt) {
			return nil, nil
		}
	}
	proxy := cmp.Or(c.proxies[req.URL.Scheme+"://"+host], c.proxies[req.URL.Scheme], c.proxies[""],
		c.getenv("all_proxy"), c.getenv("ALL_PROXY"))
	if proxy == "" {
		return nil, nil
	}
	if !strings.Contains(proxy, "://") {
		proxy = "http://" + proxy
	}
	parsed, _ := url.Parse(proxy) // The error would quote the password.
	return parsed, nil
}

// RootCAs returns the system's certificates plus the bundles that the tools are told to trust, or nil if there are none.
func (c *Config) RootCAs() (pool *x509.CertPool) {
	c.load()
	bundles := append([]string{c.getenv("SSL_CERT_FILE"), c.getenv("REQUESTS_CA_BUNDLE"), c.getenv("CURL_CA_BUNDLE")},
		c.certificates...)
	for _, path := range lists.SortedSet(bundles) {
		pem, err := os.ReadFile(c.expand(path))
		if err != nil {
			continue
		}
		if pool == nil {
			if pool, err = x509.SystemCertPool(); err != nil {
				pool = x509.NewCertPool()
			}
		}
		pool.AppendCertsFromPEM(pem)
	}
	return pool
}

func (c *Config) loadNetrc() {
	for _, path := range c.paths("$NETRC", "~/.netrc", "~/_netrc") {
		if parsed, err := netrc.ParseFile(path); err == nil {
			c.netrc = parsed
			return
		}
	}
}

// paths expands each pattern, and leaves out those that name a variable which is not set.
func (c *Config) paths(patterns ...string) (paths []string) {
	for _, pattern := range patterns {
		if path := c.expand(pattern); path != "" {
			paths = append(paths, filepath.Clean(path))
		}
	}
	return paths
}

// expand fills in a leading ~ and variables. It returns "" if one of them is not set.
func (c *Config) expand(text string) string {
	if rest, found := strings.CutPrefix(text, "~"); found {
		text = "${HOME}" + rest
		if c.getenv("HOME") == "" {
			text = "${USERPROFILE}" + rest
		}
	}
	complete := true
	text = os.Expand(text, func(name string) string {
		complete = complete && c.getenv(name) != ""
		return c.getenv(name)
	})
	if !complete {
		return ""
	}
	return text
}
