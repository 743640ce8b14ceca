package remote

import (
	"bufio"
	"context"
	"crypto/md5" //nolint:gosec // old conda lists carry no other hash
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"sync"

	"github.com/archscan/archscan/internal/source/fetch"
	"github.com/archscan/archscan/internal/source/local"
	"github.com/archscan/archscan/internal/source/plan"
)

// mismatchError is a file that is not the one that was promised.
type mismatchError struct{ what, want, got string }

func (e *mismatchError) Error() string {
	return fmt.Sprintf("wrong %s: expected %s, but the file has %s", e.what, e.want, e.got)
}

// fileName labels an artifact for the scanner, which must never see its credentials.
func fileName(a plan.Artifact) string {
	if name := plan.FileName(a.URL); name != "" {
		return name
	}
	return "download"
}

// scanWhole scans a file from start to end, verifies it, and returns its SHA-256.
func (r *Reader) scanWhole(ctx context.Context, a plan.Artifact, content io.Reader) (Result, string, error) {
	sha, legacy := sha256.New(), md5.New() //nolint:gosec // see the import
	source := &watched{reader: content, hashes: []hash.Hash{sha}}
	if a.SHA256 == "" && a.MD5 != "" {
		source.hashes = append(source.hashes, legacy)
	}
	result := r.scanStream(ctx, a, bufio.NewReaderSize(source, 64<<10))
	if len(result.Packages) == 0 && !hasHash(a) {
		return result, "", source.failure()
	}
	if _, err := io.Copy(io.Discard, source); err != nil {
		return Result{}, "", err
	}
	digest := hex.EncodeToString(sha.Sum(nil))
	if a.SHA256 != "" && a.SHA256 != digest {
		return Result{}, "", &mismatchError{"sha256 hash", a.SHA256, digest}
	}
	if got := hex.EncodeToString(legacy.Sum(nil)); a.SHA256 == "" && a.MD5 != "" && a.MD5 != got {
		return Result{}, "", &mismatchError{"md5 hash", a.MD5, got}
	}
	return result, digest, ctx.Err()
}

// mayBeImage is false for a package of a plan, and for a file that is named like one.
func (r *Reader) mayBeImage(a plan.Artifact) bool { return r.Images != nil && a.Kind == "" }

func (r *Reader) scanStream(ctx context.Context, a plan.Artifact, content io.Reader) (result Result) {
	if r.mayBeImage(a) {
		if result.image, content = r.Images.Stream(ctx, fetch.Redact(a.URL), content); result.image != nil {
			return result
		}
	}
	return resultOf(r.Scanner.Stream(ctx, fileName(a), content))
}

// watched hashes what passes and remembers a failure, which the scanner would take for a damaged file.
// It locks because a decompressor may still be reading ahead when the scan returns.
type watched struct {
	mu     sync.Mutex
	reader io.Reader
	hashes []hash.Hash
	err    error
}

func (w *watched) Read(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.err != nil {
		return 0, w.err
	}
	n, err := w.reader.Read(p)
	for _, h := range w.hashes {
		h.Write(p[:n])
	}
	w.err = err
	return n, err
}

// failure ends the reading, and returns the error that cut it short, if any.
func (w *watched) failure() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.err == nil || errors.Is(w.err, io.EOF) {
		w.err = io.EOF
		return nil
	}
	return w.err
}

// local scans a file on this machine.
func (r *Reader) local(ctx context.Context, a plan.Artifact, path string) (Result, error) {
	if !hasHash(a) {
		if r.mayBeImage(a) {
			if inv, isImage := r.Images.Path(ctx, path); isImage {
				return Result{image: inv}, nil
			}
		}
		return resultOf(r.Scanner.Path(ctx, path)), nil
	}
	file, err := local.Open(path)
	if err != nil {
		return Result{}, err
	}
	defer file.Close()
	result, digest, err := r.scanWhole(ctx, a, file)
	if err == nil {
		r.keep(a, digest, entry{Result: result})
	}
	return result, err
}
