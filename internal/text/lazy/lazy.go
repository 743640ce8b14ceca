// Package lazy puts off compiling a pattern until it is used, so that starting archscan costs nothing.
package lazy

import (
	"regexp"
	"sync"
)

// Regexp returns a function that compiles the pattern on its first call.
func Regexp(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}
