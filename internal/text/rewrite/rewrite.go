// Package rewrite changes a few words of a file that people keep, and leaves its comments, layout and encoding as they are.
package rewrite

import (
	"bytes"
	"fmt"
	"os"
	"slices"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
)

// Change replaces the first Old in a line, counted from 1. A line of which nothing is left goes.
type Change struct {
	Line     int
	Old, New string
}

// Text is a file's content, with the changes that have been made to it. Each counts the lines as the one before left them.
type Text struct {
	Path    string
	Changes []Change

	original []byte
	content  string
	encoding encoding.Encoding
}

// Read reads a file in UTF-8, or in UTF-16 with a byte order mark.
func Read(path string) (*Text, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	t := &Text{Path: path, original: data, encoding: encoding.Nop}
	for mark, marked := range map[string]encoding.Encoding{
		"\xef\xbb\xbf": unicode.UTF8BOM,
		"\xff\xfe":     unicode.UTF16(unicode.LittleEndian, unicode.UseBOM),
		"\xfe\xff":     unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
	} {
		if bytes.HasPrefix(data, []byte(mark)) {
			t.encoding = marked
		}
	}
	t.content, err = t.encoding.NewDecoder().String(string(data))
	return t, err
}

func (t *Text) String() string { return t.content }

// Newline is the file's own end of a line.
func (t *Text) Newline() string {
	if strings.Contains(t.content, "\r\n") {
		return "\r\n"
	}
	return "\n"
}

// Make makes a change, unless its line lacks the old text.
func (t *Text) Make(c Change) error {
	lines := strings.SplitAfter(t.content, "\n")
	if c.Line < 1 || c.Line > len(lines) || c.Old == "" || !strings.Contains(lines[c.Line-1], c.Old) {
		return fmt.Errorf("line %d of %s does not have %s", c.Line, t.Path, c.Old)
	}
	if lines[c.Line-1] = strings.Replace(lines[c.Line-1], c.Old, c.New, 1); strings.TrimSpace(lines[c.Line-1]) == "" {
		lines = slices.Delete(lines, c.Line-1, c.Line)
	}
	t.content, t.Changes = strings.Join(lines, ""), append(t.Changes, c)
	return nil
}

// Replace makes the change that replaces some bytes of one line.
func (t *Text) Replace(start, end int, text string) error {
	// The old text starts far enough to the left to be the first of its kind in the line.
	lineStart, from := strings.LastIndexByte(t.content[:start], '\n')+1, start
	for lineStart+strings.Index(t.content[lineStart:], t.content[from:end]) < from {
		from--
	}
	return t.Make(Change{Line: strings.Count(t.content[:start], "\n") + 1, Old: t.content[from:end], New: t.content[from:start] + text})
}

// Save writes the file in place, so that its links, owner and mode stay. It refuses one that has changed since it was read.
func (t *Text) Save() error {
	if now, err := os.ReadFile(t.Path); err != nil || !bytes.Equal(now, t.original) {
		return fmt.Errorf("%s has changed since it was read", t.Path)
	}
	data, err := t.encoding.NewEncoder().String(t.content)
	if err != nil {
		return err
	}
	return os.WriteFile(t.Path, []byte(data), 0o666)
}
