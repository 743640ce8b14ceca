// Package cache keeps JSON values by key in the user's cache folder.
//
// A cache is only ever a short cut, so Get and Put report no errors: an entry that is missing, damaged or
// outdated is a miss, and a full or read-only disk means that nothing is kept.
package cache

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"sync/atomic"
)

// Each entry is a file in this subfolder, named by the hash of its key: one line with a checksum, then JSON.
const entriesFolder = "entries"

// The bounds on all entries together. They hold several whole channels.
const (
	mostEntries    = 500_000
	mostEntryBytes = 4 << 30
)

// Store is a cache folder. It is safe for use by many goroutines and processes. A nil Store keeps nothing.
type Store struct {
	entries  string
	revision string
	// pruned limits the pruning of entries, which may be many, to once a run.
	pruned sync.Once
	// tableWeight is how much of the bounds on tables this run has filled.
	tableWeight atomic.Int64
}

// Dir returns the cache folder, or "" if the environment names no place for one.
func Dir(getenv func(string) string) string {
	if dir := getenv("ARCHSCAN_CACHE_DIR"); dir != "" {
		return dir
	}
	under := func(variable string, path ...string) string {
		if !filepath.IsAbs(getenv(variable)) {
			return ""
		}
		return filepath.Join(getenv(variable), filepath.Join(path...), "archscan")
	}
	if dir := under("XDG_CACHE_HOME"); dir != "" {
		return dir
	}
	switch runtime.GOOS {
	case "windows":
		return under("LocalAppData")
	case "darwin":
		return under("HOME", "Library", "Caches")
	}
	return under("HOME", ".cache")
}

// Open returns the user's store, or nil if there is no place for one. It does not touch the disk.
// Entries that were written under another revision are misses.
func Open(getenv func(string) string, revision string) *Store {
	dir := Dir(getenv)
	if dir == "" {
		return nil
	}
	return &Store{entries: filepath.Join(dir, entriesFolder), revision: revision}
}

// Get decodes the entry for key into value, and reports whether there was a sound one.
func (s *Store) Get(key string, value any) bool {
	if s == nil {
		return false
	}
	data, err := os.ReadFile(s.path(key))
	if err != nil {
		return false
	}
	markUsed(s.path(key))
	sum, body, _ := bytes.Cut(data, []byte("\n"))
	return string(sum) == s.checksum(key, body) && json.Unmarshal(body, value) == nil
}

// Put keeps value under key. The key itself is stored only as a hash.
func (s *Store) Put(key string, value any) {
	if s == nil {
		return
	}
	if body, err := json.Marshal(value); err == nil {
		replace(s.path(key), []byte(s.checksum(key, body)+"\n"), body)
		s.pruned.Do(func() { prune(s.entries, mostEntries, mostEntryBytes) })
	}
}

func (s *Store) path(key string) string {
	sum := sha256.Sum256([]byte(key))
	return filepath.Join(s.entries, hex.EncodeToString(sum[:]))
}

// checksum covers the revision and the key too, so an outdated or misplaced entry fails it.
func (s *Store) checksum(key string, body []byte) string {
	hash := sha256.New()
	hash.Write(fmt.Appendf(nil, "%q %q ", s.revision, key))
	hash.Write(body)
	return hex.EncodeToString(hash.Sum(nil))
}
