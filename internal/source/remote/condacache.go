package remote

import (
	"encoding/json"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/archscan/archscan/internal/source/fetch"
	"github.com/archscan/archscan/internal/source/plan"
	"github.com/archscan/archscan/inventory"
)

// LocalPath returns the file that a path or a file: address names, or "" for any other address.
func LocalPath(address string) string {
	if !strings.Contains(address, "://") {
		return address
	}
	parsed, err := url.Parse(address)
	if err != nil || parsed.Scheme != "file" {
		return ""
	}
	if drive := strings.TrimPrefix(parsed.Path, "/"); filepath.VolumeName(drive) != "" {
		return drive
	}
	return parsed.Path
}

// condaPlaces lists where the package caches would keep an address's file. conda keeps all files in
// one folder, and mamba 2 in folders that mirror the address.
func (r *Reader) condaPlaces(address string) (places []string) {
	parsed, err := url.Parse(fetch.Redact(address))
	if err != nil || !fetch.IsURL(address) {
		return nil
	}
	file := path.Clean("/" + parsed.Path)
	for _, dir := range r.Config.CondaCaches() {
		places = append(places, filepath.Join(dir, path.Base(file)),
			filepath.Join(dir, parsed.Scheme, strings.ReplaceAll(parsed.Host, ":", "_"), file))
	}
	return places
}

// complete fills in what a plan leaves out, from the record that conda wrote when it fetched the same address.
func (r *Reader) complete(a plan.Artifact) plan.Artifact {
	if a.Kind != inventory.Conda || hasHash(a) {
		return a
	}
	for _, address := range append([]string{a.URL}, a.Fallbacks...) {
		if path := LocalPath(address); path != "" && isFile(path) {
			a.URL, a.Fallbacks = address, nil
			return a
		}
		for _, place := range r.condaPlaces(address) {
			unpacked := strings.TrimSuffix(strings.TrimSuffix(place, ".conda"), ".tar.bz2")
			data, err := os.ReadFile(filepath.Join(unpacked, "info", "repodata_record.json"))
			var record struct{ URL, SHA256, MD5 string }
			if err == nil && json.Unmarshal(data, &record) == nil && fetch.Redact(record.URL) == fetch.Redact(address) {
				a.URL, a.Fallbacks, a.SHA256, a.MD5 = address, nil, record.SHA256, record.MD5
				return a
			}
		}
	}
	return a
}

// condaArchive returns a copy of the artifact in a package cache, or "". A name proves nothing, since channels
// share names: the copy must have a hash to verify, or an address that the cache vouches for.
func (r *Reader) condaArchive(a plan.Artifact) string {
	if a.Kind != inventory.Conda {
		return ""
	}
	for _, address := range append([]string{a.URL}, a.Fallbacks...) {
		for _, place := range r.condaPlaces(address) {
			if isFile(place) && (hasHash(a) || cameFrom(place, address)) {
				return place
			}
		}
	}
	return ""
}

// cameFrom reports whether the cache's log names address as the last source of a file.
func cameFrom(place, address string) (last bool) {
	log, _ := os.ReadFile(filepath.Join(filepath.Dir(place), "urls.txt"))
	for line := range strings.FieldsSeq(string(log)) {
		if plan.FileName(line) == filepath.Base(place) {
			last = fetch.Redact(line) == fetch.Redact(address)
		}
	}
	return last
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}
