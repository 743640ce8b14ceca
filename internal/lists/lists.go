// Package lists has what the standard slices package lacks. A list with no items comes back as nil.
package lists

import (
	"cmp"
	"iter"
	"slices"
)

// Map converts each item.
func Map[T, U any](items []T, convert func(T) U) []U {
	converted := slices.Grow([]U(nil), len(items))
	for _, item := range items {
		converted = append(converted, convert(item))
	}
	return converted
}

// Filter returns the chosen items in a new list.
func Filter[T any](items []T, chosen func(T) bool) (kept []T) {
	for _, item := range items {
		if chosen(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

// Find returns the first item that matches.
func Find[T any](items []T, matches func(T) bool) (item T, found bool) {
	if i := slices.IndexFunc(items, matches); i >= 0 {
		return items[i], true
	}
	return item, false
}

// Gather joins the lists that the items have.
func Gather[T, U any](items []T, listOf func(T) []U) []U { return slices.Concat(Map(items, listOf)...) }

// AppendNew appends the items that a list lacks. It searches the list for each, so it is for short ones.
func AppendNew[T comparable](list []T, items ...T) []T {
	for _, item := range items {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}

// FirstOfEach leaves out the items whose key an earlier one has.
func FirstOfEach[K comparable, T any](items []T, key func(T) K) (firsts []T) {
	seen := map[K]bool{}
	for _, item := range items {
		if k := key(item); !seen[k] {
			seen[k], firsts = true, append(firsts, item)
		}
	}
	return firsts
}

// Distinct leaves out the items that came before.
func Distinct[T comparable](items []T) []T { return FirstOfEach(items, func(item T) T { return item }) }

// SortedSet returns each item once, in order, in a new list.
func SortedSet[T cmp.Ordered](items []T) []T {
	return slices.Compact(slices.Sorted(slices.Values(items)))
}

// Set has the key of each item.
func Set[K comparable, T any](items []T, key func(T) K) map[K]bool {
	set := map[K]bool{}
	for _, item := range items {
		set[key(item)] = true
	}
	return set
}

// Groups gathers values under keys, and keeps the keys in the order in which they first came. The zero value is empty.
type Groups[K comparable, V any] struct {
	keys   []K
	values map[K][]V
}

// Add puts a value under a key.
func (g *Groups[K, V]) Add(key K, value V) {
	if g.values == nil {
		g.values = map[K][]V{}
	}
	if g.values[key] == nil {
		g.keys = append(g.keys, key)
	}
	g.values[key] = append(g.values[key], value)
}

// All yields each key with its values.
func (g *Groups[K, V]) All() iter.Seq2[K, []V] {
	return func(yield func(K, []V) bool) {
		for _, key := range g.keys {
			if !yield(key, g.values[key]) {
				return
			}
		}
	}
}

// GroupBy yields each key of some items with the items that have it, in the order in which the keys first come.
func GroupBy[K comparable, V any](items []V, key func(V) K) iter.Seq2[K, []V] {
	var groups Groups[K, V]
	for _, item := range items {
		groups.Add(key(item), item)
	}
	return groups.All()
}

// FalseFirst compares two truth values, for sorting.
func FalseFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return 1
	}
	return -1
}
