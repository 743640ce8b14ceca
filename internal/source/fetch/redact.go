package fetch

import (
	"net/url"
	"strings"

	"github.com/archscan/archscan/internal/text/lazy"
)

var (
	// A conda token is a path segment after /t/. It ends the address of a channel's server.
	condaToken = lazy.Regexp(`/t/([^/]+/|[^/.]+$)`)
	urlInText  = lazy.Regexp(`[A-Za-z][A-Za-z0-9+]*://[^\s"<>]+`)
	// pip's connection errors give the path and query without the host.
	pathInText = lazy.Regexp(`\s/[^\s"<>]+`)
)

// IsURL reports whether text is an address that a Client can open.
func IsURL(text string) bool {
	scheme, _, found := strings.Cut(text, "://")
	return found && (strings.EqualFold(scheme, "http") || strings.EqualFold(scheme, "https"))
}

// Redact returns an address without its user, password, conda token, query and fragment.
// Anything that is not an address is returned as it is.
func Redact(address string) string {
	scheme, rest, found := strings.Cut(address, "://")
	if !found {
		return address
	}
	// Without a plausible host, the password may hold an unescaped slash.
	authority := rest
	if parsed, err := url.Parse(address); err == nil && (strings.Contains(parsed.Hostname(), ".") || parsed.Hostname() == "localhost" || parsed.Scheme == "file") {
		authority, _, _ = strings.Cut(rest, "/")
	}
	return scheme + "://" + redactPath(rest[strings.LastIndex(authority, "@")+1:])
}

func redactPath(path string) string {
	if end := strings.IndexAny(path, "?#"); end >= 0 {
		path = path[:end]
	}
	return condaToken().ReplaceAllString(path, "/")
}

// RedactText redacts every address in a message.
func RedactText(text string) string {
	text = urlInText().ReplaceAllStringFunc(text, func(match string) string {
		address := strings.TrimRight(match, ".,:;)'`")
		return Redact(address) + match[len(address):]
	})
	return pathInText().ReplaceAllStringFunc(text, redactPath)
}
