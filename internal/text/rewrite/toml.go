package rewrite

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
)

// token is a key or a string of a TOML text. Its path has the keys, and the places in lists, that lead to it.
type token struct {
	path       []string
	isKey      bool
	start, end int
	// pairEnd is where the value of a key ends. It is 0 in the heading of a table.
	pairEnd int
}

func (t *Text) tokens() (all []token) {
	keys := func(path []string, node *unstable.Node) []string {
		for parts := node.Key(); parts.Next(); {
			raw := parts.Node().Raw
			path = append(slices.Clip(path), string(parts.Node().Data))
			key := token{path: path, isKey: true, start: int(raw.Offset), end: int(raw.Offset + raw.Length)}
			if node.Kind == unstable.KeyValue {
				key.pairEnd = int(node.Raw.Offset + node.Raw.Length)
			}
			all = append(all, key)
		}
		return path
	}
	var walk func(path []string, node *unstable.Node)
	walk = func(path []string, node *unstable.Node) {
		switch node.Kind {
		case unstable.String:
			all = append(all, token{path: path, start: int(node.Raw.Offset), end: int(node.Raw.Offset + node.Raw.Length)})
		case unstable.KeyValue:
			walk(keys(path, node), node.Value())
		case unstable.InlineTable:
			for pairs := node.Children(); pairs.Next(); {
				walk(path, pairs.Node())
			}
		case unstable.Array:
			for i, items := 0, node.Children(); items.Next(); i++ {
				walk(append(slices.Clip(path), strconv.Itoa(i)), items.Node())
			}
		}
	}
	var parser unstable.Parser
	var table []string
	repeats := map[string]int{}
	for parser.Reset([]byte(t.content)); parser.NextExpression(); {
		switch node := parser.Expression(); node.Kind {
		case unstable.Table:
			table = keys(nil, node)
		case unstable.ArrayTable:
			table = keys(nil, node)
			name := strings.Join(table, ".")
			table = append(slices.Clip(table), strconv.Itoa(repeats[name]))
			repeats[name]++
		default:
			walk(table, node)
		}
	}
	return all
}

// change replaces the first token that fits, and makes sure that the text is still TOML.
func (t *Text) change(path []string, fits func(token) bool, replace func(token) error) error {
	tokens := t.tokens()
	if at := slices.IndexFunc(tokens, fits); at >= 0 && replace(tokens[at]) == nil && toml.Unmarshal([]byte(t.content), new(any)) == nil {
		return nil
	}
	return fmt.Errorf("%s in %s is written in a way that archscan cannot edit", strings.Join(path, "."), t.Path)
}

// SetValue replaces the string at a path by a value, as it is to be written. In a table that lacks the key, it adds it.
func (t *Text) SetValue(path []string, value string) error {
	isString := func(k token) bool { return !k.isKey && slices.Equal(k.path, path) }
	if slices.ContainsFunc(t.tokens(), isString) {
		return t.change(path, isString, func(k token) error { return t.Replace(k.start, k.end, value) })
	}
	last := len(path) - 1
	isNeighbour := func(k token) bool {
		return k.pairEnd > 0 && len(k.path) == len(path) && slices.Equal(k.path[:last], path[:last])
	}
	return t.change(path, isNeighbour, func(k token) error {
		between := t.Newline()
		switch before := strings.TrimSpace(t.content[:k.start]); {
		case strings.HasSuffix(before, "{"):
			between = ", "
		case strings.HasSuffix(before, "."):
			return errors.ErrUnsupported // The table is spelled with dotted keys.
		}
		return t.Replace(k.start, k.end, path[last]+" = "+value+between+t.content[k.start:k.end])
	})
}

// SetRequirement replaces the string at a path up to its marker, which stays as it is written.
func (t *Text) SetRequirement(path []string, requirement string) error {
	return t.change(path, isEntry(path), func(k token) error {
		old, _, _ := strings.Cut(t.content[k.start+1:k.end-1], ";")
		return t.Replace(k.start+1, k.start+1+len(strings.TrimRight(old, " ")), requirement)
	})
}

// isEntry tests for the key at a path or, in a list, the string.
func isEntry(path []string) func(token) bool {
	return func(k token) bool { return slices.Equal(k.path, path) }
}

// Has reports whether there is a key or a string at a path.
func (t *Text) Has(path []string) bool { return slices.ContainsFunc(t.tokens(), isEntry(path)) }

// Rename replaces a key, or a string in a list.
func (t *Text) Rename(path []string, name string) error {
	return t.change(path, isEntry(path), func(k token) error {
		if !k.isKey || strings.Contains(name, ".") {
			name = strconv.Quote(name)
		}
		return t.Replace(k.start, k.end, name)
	})
}

// Remove takes out a key with its value, or a string in a list. It must stand on one line.
func (t *Text) Remove(path []string) error {
	return t.change(path, isEntry(path), func(k token) error {
		end := max(k.end, k.pairEnd)
		if rest, hasComma := strings.CutPrefix(strings.TrimLeft(t.content[end:], " \t"), ","); hasComma {
			end = len(t.content) - len(strings.TrimLeft(rest, " \t"))
		}
		return t.Replace(k.start, end, "")
	})
}
