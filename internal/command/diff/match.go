package diff

import (
	"strings"

	"github.com/archscan/archscan/internal/text/lazy"
)

// match is one item in both releases. One side may be nil.
type match[T any] struct{ before, after *T }

// matchUp pairs items by each key in turn, from the strictest on. If one item is then left on each
// side, it was renamed.
func matchUp[T any](before, after []T, keys ...func(T) string) (matches []match[T]) {
	partner, taken := make([]*T, len(before)), make([]bool, len(after))
	pairBy := func(key func(T) string) {
		free := map[string][]int{}
		for j, item := range after {
			if !taken[j] {
				free[key(item)] = append(free[key(item)], j)
			}
		}
		for i, item := range before {
			if k := key(item); partner[i] == nil && len(free[k]) > 0 {
				partner[i], taken[free[k][0]], free[k] = &after[free[k][0]], true, free[k][1:]
			}
		}
	}
	for _, key := range keys {
		pairBy(key)
	}
	unpaired := 0
	for _, item := range partner {
		if item == nil {
			unpaired++
		}
	}
	if unpaired == 1 && len(before) == len(after) {
		pairBy(func(T) string { return "" })
	}
	for i := range before {
		matches = append(matches, match[T]{&before[i], partner[i]})
	}
	for j := range after {
		if !taken[j] {
			matches = append(matches, match[T]{after: &after[j]})
		}
	}
	return matches
}

var changingParts = lazy.Regexp(`-[0-9a-f]{8}|\d+|[._-]`)

// stem drops what changes in a name from release to release: version numbers, Python tags and hashes.
func stem(name string) string { return changingParts().ReplaceAllString(strings.ToLower(name), "") }
