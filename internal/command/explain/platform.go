package explain

import (
	"regexp"
	"slices"
	"strings"

	"github.com/archscan/archscan/internal/text/lazy"
	"github.com/archscan/archscan/internal/text/usertext"
)

// firstMatch returns the groups of the first pattern that matches, joined by dots, or "". Empty groups are left out.
func firstMatch(text string, patterns ...func() *regexp.Regexp) string {
	for _, pattern := range patterns {
		if groups := pattern().FindStringSubmatch(text); groups != nil {
			return strings.Join(slices.DeleteFunc(groups[1:], func(group string) bool { return group == "" }), ".")
		}
	}
	return ""
}

var (
	pythonInPath  = lazy.Regexp(`[/\\][pP]ython(3)\.?(\d\d?)t?[/\\]|\.cp(?:ython-)?(3)(\d\d?)[mt]?-`)
	pythonInProse = lazy.Regexp(`(?i)\bpython(?: version)?[*:=\s]+(?:is |python )?v?(3)\.(\d\d?)\b`)
	windowsSigns  = lazy.Regexp(`\b[A-Za-z]:[\\/]+\w[^\n"]*\.(?:py|pyd|dll|exe)\b|` +
		`(?i:\b(?:OS|platform|system)\b[^\n]{0,80}?\bwindows|### (?:OS|operating systems?)\s+windows|win_amd64|win-64|_windows\.go)|` +
		`\b[A-Z]:\\+(?:Users|Program Files)\\`)
	linuxSigns = lazy.Regexp(`/lib(?:64)?/python\d|\.so\b|/opt/rocm|/usr/(?:local/)?lib|_linux\.go|(?i:\b(?:linux|ubuntu|debian|centos|wsl2?)\b)`)
	armSigns   = lazy.Regexp(`aarch64|(?i:\bjetson\b|\bGH200\b|\bGB10\b)`)
)

// findPlatform returns conda's name for the platform, or "".
func findPlatform(text string) string {
	switch {
	case armSigns().MatchString(text) && !strings.Contains(text, "x86_64"):
		return "linux-aarch64"
	case strings.Contains(text, "ppc64le"):
		return "linux-ppc64le"
	case windowsSigns().MatchString(text) && !usertext.ContainsAny(text, "/lib/python", "WSL"):
		return "win-64"
	case linuxSigns().MatchString(text):
		return "linux-64"
	case usertext.ContainsAny(text, "Windows 10", "Windows 11"):
		return "win-64"
	}
	return ""
}

func (l *Log) isWindows() bool { return l.Platform == "win-64" }
