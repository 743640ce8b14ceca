package cache

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// Usage is how much a cache folder holds.
type Usage struct {
	Entries int
	Bytes   int64
}

// Measure returns what the cache folder dir holds.
func Measure(dir string) (Usage, error) {
	return eachEntry(dir, func(string) error { return nil })
}

// Clear removes every entry of the cache folder dir and returns what it held.
// Other files stay, since ARCHSCAN_CACHE_DIR may name a folder that is shared.
func Clear(dir string) (Usage, error) {
	return eachEntry(dir, os.Remove)
}

func eachEntry(dir string, visit func(path string) error) (Usage, error) {
	entries, entriesErr := eachEntryIn(filepath.Join(dir, entriesFolder), visit)
	tables, tablesErr := eachEntryIn(filepath.Join(dir, tablesFolder), visit)
	return Usage{entries.Entries + tables.Entries, entries.Bytes + tables.Bytes}, errors.Join(entriesErr, tablesErr)
}

func eachEntryIn(dir string, visit func(path string) error) (usage Usage, err error) {
	files, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return usage, nil
	} else if err != nil {
		return usage, err
	}
	for _, file := range files {
		info, err := file.Info()
		if err != nil || !info.Mode().IsRegular() || !isEntryName(file.Name()) {
			continue
		}
		if err := visit(filepath.Join(dir, file.Name())); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return usage, err
		}
		usage.Entries++
		usage.Bytes += info.Size()
	}
	return usage, nil
}

// isEntryName also accepts the temporary files that a killed run leaves.
func isEntryName(name string) bool {
	name, _, _ = strings.Cut(name, ".")
	sum, err := hex.DecodeString(name)
	return err == nil && len(sum) == sha256.Size
}
