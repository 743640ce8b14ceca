package remote

import (
	"fmt"
	"net/url"
	"slices"

	"github.com/archscan/archscan/internal/source/plan"
	"github.com/archscan/archscan/inventory"
)

// entry is a Result in the cache. Version and Size tell whether an address without a hash still serves the same file.
type entry struct {
	Result
	Version string `json:"version,omitempty"`
	Size    int64  `json:"size,omitempty"`
}

func hasHash(a plan.Artifact) bool { return a.SHA256 != "" || a.MD5 != "" }

// contentKey is for a file that was read whole and hashed. It serves that content at any address.
func (r *Reader) contentKey(sha256 string) string {
	return fmt.Sprint("package ", r.Scanner.Options().Detail, " sha256 ", sha256)
}

// addressKey is for everything else. Otherwise one server could speak for another by claiming its hash.
func (r *Reader) addressKey(a plan.Artifact) string {
	address := a.URL
	if parsed, err := url.Parse(address); err == nil {
		parsed.User = nil
		address = parsed.String()
	}
	return fmt.Sprint("package ", r.Scanner.Options().Detail, " at ", address, " ", a.SHA256, " ", a.MD5)
}

// cached returns what is known of an artifact with a hash. One without has to be asked about first.
func (r *Reader) cached(a plan.Artifact) (Result, bool) {
	var found entry
	ok := a.SHA256 != "" && r.Store.Get(r.contentKey(a.SHA256), &found) || hasHash(a) && r.Store.Get(r.addressKey(a), &found)
	return found.Result, ok
}

// keep stores a result that the network had no part in spoiling. digest is empty unless the whole file was read.
func (r *Reader) keep(a plan.Artifact, digest string, e entry) {
	// What an image holds depends on the platform that was chosen, so only its layers are cached.
	if len(e.Problems) > 0 || e.image != nil {
		return
	}
	// A loose file takes its package's name from the address, so its result is not a matter of content alone.
	byContent := digest != "" && !slices.ContainsFunc(e.Packages, func(pkg inventory.Package) bool { return pkg.Kind == inventory.Unowned })
	if byContent {
		r.Store.Put(r.contentKey(digest), e)
	}
	if !byContent || a.SHA256 == "" {
		r.Store.Put(r.addressKey(a), e)
	}
}
