package fetch

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync/atomic"
)

// File is a remote file. Every response is checked to come from the same file as the first.
type File struct {
	// Size is -1 if the server does not say.
	Size int64
	// Ranges reports whether the server answered the request for the head with just the head.
	Ranges bool
	// Version is the ETag or, failing that, the modification time. It may be empty.
	Version string
	// Redirect is a hash of the address that the server sent us on to, or empty. Version means something only at one address.
	Redirect string
	// Gzipped is the server's claim to have compressed the file in transit, which it was asked not to do.
	Gzipped bool

	client   *Client
	address  *url.URL
	first    *stream
	received atomic.Int64
}

// Open asks for the first head bytes of a file, or for all of it if head is 0. The caller must close the File.
func (c *Client) Open(ctx context.Context, address string, head int64) (*File, error) {
	parsed, err := url.Parse(address)
	// An address that cannot be shown is not fetched either: its password might go to the wrong host.
	if err != nil || parsed.Host == "" || Redact(address) == Hidden {
		return nil, errMalformed
	}
	if c.options.Offline {
		return nil, ErrOffline
	}
	if !IsURL(address) {
		return nil, fmt.Errorf("cannot fetch %s addresses, only http and https", parsed.Scheme)
	}
	f := &File{Size: -1, client: c, address: parsed}
	f.first = &stream{ctx: ctx, file: f, end: -1, head: head, opening: true}
	if err := f.first.connect(); err != nil {
		return nil, err
	}
	return f, nil
}

// Whole returns the reader for the whole file. It starts with the response that Open got, so there is only one.
func (f *File) Whole() io.Reader { return f.first }

// Section returns a reader for the bytes from start up to end, which costs one request once it is read.
// Several may be in use at once.
func (f *File) Section(ctx context.Context, start, end int64) io.ReadCloser {
	return &stream{ctx: ctx, file: f, pos: start, end: end}
}

// Received is the number of bytes that have been read from the server for this file.
func (f *File) Received() int64 { return f.received.Load() }

// Close drops the connection of Whole.
func (f *File) Close() error { return f.first.Close() }

// span is the part of a file that a response holds. An end or a size of -1 is not known.
type span struct{ start, end, size int64 }

func spanOf(resp *http.Response) (span, error) {
	if resp.StatusCode == http.StatusOK {
		return span{0, resp.ContentLength, resp.ContentLength}, nil
	}
	var start, last int64
	var total string
	_, err := fmt.Sscanf(resp.Header.Get("Content-Range"), "bytes %d-%d/%s", &start, &last, &total)
	if err != nil || start < 0 || last < start || last+1 < 0 {
		return span{}, errors.New("the server sent a range without a valid Content-Range")
	}
	size, err := strconv.ParseInt(total, 10, 64)
	if err != nil || size <= last {
		size = -1
	}
	return span{start, last + 1, size}, nil
}

func versionOf(resp *http.Response) string {
	if tag := resp.Header.Get("ETag"); tag != "" {
		return "etag " + strings.TrimPrefix(tag, "W/")
	}
	if date := resp.Header.Get("Last-Modified"); date != "" {
		return "date " + date
	}
	return ""
}

func redirectOf(resp *http.Response) string {
	if resp.Request.Response == nil {
		return ""
	}
	target := resp.Request.URL
	query := target.Query()
	// An object store names a file by its path alone, and signs each visit anew.
	for key := range query {
		if name := strings.ToLower(key); name == "sig" || strings.HasSuffix(name, "signature") {
			clear(query)
		}
	}
	return fmt.Sprintf("%x", sha256.Sum256([]byte(target.Host+target.Path+"?"+query.Encode())))
}

// isSame reports whether nothing shows a response to come from another file.
func (f *File) isSame(size int64, version string) bool {
	if size >= 0 && f.Size >= 0 && size != f.Size {
		return false
	}
	kind, _, _ := strings.Cut(version, " ")
	return version == "" || version == f.Version || !strings.HasPrefix(f.Version, kind)
}
