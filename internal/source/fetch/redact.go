package fetch

import (
	"net/url"
	"strings"

	"github.com/archscan/archscan/internal/text/lazy"
)

// Hidden is shown in place of an address that does not parse, since any part of it may be a secret.
const Hidden = "(malformed address)"

var (
	// An address starts with a scheme and two slashes, or with a mistyped form of a scheme that we fetch.
	addressStart = lazy.Regexp(`[A-Za-z][A-Za-z0-9+]*://|\b(?i:https?|oci)(:[^\s"<>'),]|;?//)`)
	// A conda token is a path segment after /t/. It ends the address of a channel's server.
	condaToken = lazy.Regexp(`/t/([^/]+/|[^/.]+$)`)
	// Tools also print a path or a query without its host.
	pathInText  = lazy.Regexp(`\s/[^\s"<>]+`)
	queryInText = lazy.Regexp(`\?[\w.-]+=[^\s"<>]*`)
	// An @ after the host is no sign of a password in a query's value, a scope, a Git revision or a digest.
	harmlessAt = lazy.Regexp(`[?&][\w.-]+=[^&#@/]*@|/@[\w-]+/|\.git@|@sha(256|512):`)
)

// IsURL reports whether text is an address that a Client can open.
func IsURL(text string) bool {
	scheme, _, found := strings.Cut(text, "://")
	return found && (strings.EqualFold(scheme, "http") || strings.EqualFold(scheme, "https"))
}

// Redact returns an address without its user, password, conda token, query and fragment, or Hidden
// if it does not parse. Anything that is not meant as an address is returned as it is.
func Redact(address string) string {
	start := addressStart().FindStringIndex(address)
	if start == nil {
		return address
	}
	public, ok := publicPart(address[start[0]:])
	if !ok {
		return Hidden
	}
	return address[:start[0]] + public
}

// publicPart is the one place that decides what of an address may be shown.
func publicPart(address string) (public string, ok bool) {
	scheme, rest, found := strings.Cut(address, "://")
	if !found || strings.ContainsAny(scheme, ":/") {
		return "", false
	}
	if strings.EqualFold(scheme, "file") && strings.HasPrefix(rest, "/") {
		return scheme + "://" + withoutQuery(rest), true
	}
	authority, path := splitBefore(rest, "/?#")
	// In http://me:12/34@host the password has a slash, and passes for a port and a path.
	if strings.Contains(path, "@") && strings.Contains(harmlessAt().ReplaceAllString(path, ""), "@") {
		return "", false
	}
	// The login is dropped unread, as it may hold ${VARIABLES} that url.Parse refuses.
	host := authority[strings.LastIndex(authority, "@")+1:]
	public = scheme + "://" + host + publicPath(path)
	parsed, err := url.Parse(public)
	return public, err == nil && parsed.Host != ""
}

// splitBefore cuts text before the first of the given characters.
func splitBefore(text, characters string) (before, rest string) {
	at := strings.IndexAny(text, characters)
	if at < 0 {
		return text, ""
	}
	return text[:at], text[at:]
}

func withoutQuery(path string) string {
	path, _ = splitBefore(path, "?#")
	return path
}

func publicPath(path string) string { return condaToken().ReplaceAllString(withoutQuery(path), "/") }

// RedactText redacts every address in a message.
func RedactText(text string) string {
	var out strings.Builder
	for line := range strings.Lines(text) {
		out.WriteString(redactLine(line))
	}
	return queryInText().ReplaceAllString(pathInText().ReplaceAllStringFunc(out.String(), publicPath), "")
}

func redactLine(line string) string {
	const (
		wordEnd     = " \t\r\n\""
		punctuation = ".,:;)'`>"
	)
	var out strings.Builder
	mayHaveLogin := true
	for {
		start := addressStart().FindStringIndex(line)
		if start == nil {
			return out.String() + line
		}
		out.WriteString(line[:start[0]])
		line = line[start[0]:]
		word, _ := splitBefore(line, wordEnd)
		address := strings.TrimRight(word, punctuation)
		public, ok := publicPart(address)
		switch {
		case strings.HasSuffix(address, "://"): // a scheme alone, as in a hint
			public = address
		case !ok:
			public = Hidden
			// A space or a quote in a password ends the word early.
			if mayHaveLogin && !strings.Contains(address, "@") {
				at := strings.LastIndex(line, "@")
				host, _ := splitBefore(line[max(at, 0):], wordEnd)
				address, mayHaveLogin = line[:max(at, 0)]+strings.TrimRight(host, punctuation), false
			}
		}
		out.WriteString(public)
		line = line[len(address):]
	}
}
