package usertext

import (
	"slices"
	"strings"
)

// ContainsAny reports whether a text has one of the phrases in it.
func ContainsAny(text string, phrases ...string) bool {
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(text, phrase) })
}
