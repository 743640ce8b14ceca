// Package words spells counts, sizes, lists and kernel names the same way in every report.
package words

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/ianlancetaylor/demangle"

	"github.com/archscan/archscan/internal/text/lazy"
)

// Number writes n with commas between thousands.
func Number(n int) string {
	digits := strconv.Itoa(n)
	for at := len(digits) - 3; at > 0 && digits[at-1] != '-'; at -= 3 {
		digits = digits[:at] + "," + digits[at:]
	}
	return digits
}

// Count gives "1 module" or "2 modules".
func Count(n int, noun string) string { return Number(n) + " " + Pick(n, noun, noun+"s") }

// Pick returns the form that agrees with n.
func Pick(n int, one, many string) string {
	if n == 1 {
		return one
	}
	return many
}

// Bytes gives a size in decimal units, such as "1.5 MB".
func Bytes(n int64) string {
	if n < 1000 {
		return fmt.Sprintf("%d bytes", n)
	}
	value, units := float64(n)/1000, []string{"KB", "MB", "GB", "TB"}
	for ; value >= 999.5 && len(units) > 1; units = units[1:] {
		value /= 1000
	}
	if value < 9.95 {
		return fmt.Sprintf("%.1f %s", value, units[0])
	}
	return fmt.Sprintf("%.0f %s", value, units[0])
}

// List gives "a", "a and b" or "a, b and c", with the given conjunction.
func List(items []string, conjunction string) string {
	if len(items) < 2 {
		return strings.Join(items, "")
	}
	return strings.Join(items[:len(items)-1], ", ") + " " + conjunction + " " + items[len(items)-1]
}

// Some lists about limit items, and counts the rest.
func Some(items []string, limit int) string {
	if len(items) <= limit+1 {
		return strings.Join(items, ", ")
	}
	return fmt.Sprintf("%s and %s more", strings.Join(items[:limit], ", "), Number(len(items)-limit))
}

// Few lists two or three names in a sentence, and counts any more.
func Few(names []string) string {
	const mostNamed = 3
	if len(names) > mostNamed {
		return Some(names, mostNamed-1)
	}
	return List(names, "and")
}

// Strings converts each item with its String method.
func Strings[T fmt.Stringer](items []T) []string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = item.String()
	}
	return texts
}

// Kernel demangles a kernel's name, with its template arguments and without its parameters.
func Kernel(name string) string { return demangled(name, demangle.NoParams) }

// KernelWithParameters demangles a kernel's name in full.
func KernelWithParameters(name string) string { return demangled(name) }

// ShortKernel is Kernel without template arguments, which can run to thousands of characters.
func ShortKernel(name string) string {
	const longest = 100
	name = demangled(name, demangle.NoParams, demangle.NoTemplateParams)
	if len(name) > longest {
		name = name[:longest] + "..."
	}
	return strings.ReplaceAll(name, "(anonymous namespace)::", "")
}

// Namespace returns the outermost namespace of a demangled name, or the whole name if it has none.
func Namespace(name string) string {
	namespace, _, _ := strings.Cut(name, "::")
	return namespace
}

func demangled(name string, options ...demangle.Option) string {
	// A crafted name can nest without end, or expand exponentially.
	const longestName, longestResult = 16 << 10, 14 // the second is a power of two
	if len(name) > longestName {
		return name
	}
	// nvcc puts a prefix of its own before the names of static kernels in relocatable code.
	if at := strings.Index(name, "__Z"); at > 0 && strings.HasPrefix(name, "__nv_static_") {
		name = name[at+1:]
	}
	return demangle.Filter(name, append(options, demangle.MaxLength(longestResult))...)
}

var plainArgument = lazy.Regexp(`^[\w./:,=+@-]+$`)

// ShellQuote makes text one argument of a command that the reader can paste.
func ShellQuote(text string) string {
	if plainArgument().MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
