package local

import (
	"io"
	"strings"

	"github.com/archscan/archscan/internal/text/lazy"
	"github.com/archscan/archscan/internal/text/usertext"
)

// isPathFile tells Python's .pth files from PyTorch's saved models.
func isPathFile(name string, head []byte) bool {
	return strings.HasSuffix(name, ".pth") && len(head) > 0 && usertext.IsText(head)
}

// addedByCode matches the usual ways in which a line of code adds a folder that it spells out.
var addedByCode = lazy.Regexp(`(?:addsitedir\(|sys\.path\.append\(|sys\.path\.insert\(\s*\d+\s*,)\s*r?["']([^"']+)["']\s*[,)]`)

// readPathFile returns the places that a .pth file adds to Python's path.
func readPathFile(body io.Reader) (paths []string, err error) {
	const longest = 1 << 20
	text, err := usertext.Read(io.LimitReader(body, longest))
	for line := range strings.Lines(text) {
		line = strings.TrimRight(line, " \t\n")
		switch {
		case line == "", line[0] == '#':
		case strings.HasPrefix(line, "import "), strings.HasPrefix(line, "import\t"):
			for _, match := range addedByCode().FindAllStringSubmatch(line, -1) {
				paths = append(paths, match[1])
			}
		default:
			paths = append(paths, line)
		}
	}
	return paths, err
}
