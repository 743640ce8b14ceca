// Package digest keeps the hashes that a package records for its files, in few bytes. They are SHA-256, or dpkg's MD5.
package digest

import (
	"bytes"
	"crypto/md5"
	"crypto/sha256"
	"hash"
	"slices"
)

// kept is how much of each hash is kept. That tells damage, though not forgery, against which a record is no help anyway.
const kept = 8

// Set is the starts of some hashes, one after another.
type Set []byte

// Add takes a hash, unless it is of another kind.
func (s *Set) Add(sum []byte) {
	if len(sum) == sha256.Size || len(sum) == md5.Size {
		*s = append(*s, sum[:kept]...)
	}
}

// Shares reports whether two sets have a hash in common.
func (s Set) Shares(other Set) bool {
	for wanted := range slices.Chunk(other, kept) {
		for start := range slices.Chunk(s, kept) {
			if bytes.Equal(start, wanted) {
				return true
			}
		}
	}
	return false
}

// Hash computes what a record may have for a file.
type Hash []hash.Hash

// NewHash leaves out MD5, which is slow, unless it is asked for.
func NewHash(withMD5 bool) Hash {
	if withMD5 {
		return Hash{sha256.New(), md5.New()}
	}
	return Hash{sha256.New()}
}

func (h Hash) Write(data []byte) (int, error) {
	for _, one := range h {
		one.Write(data)
	}
	return len(data), nil
}

// Set returns the hashes of what was written.
func (h Hash) Set() (set Set) {
	for _, one := range h {
		set.Add(one.Sum(nil))
	}
	return set
}
