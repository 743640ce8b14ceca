// Package fetch reads remote files over HTTP, whole or in ranges, through servers that misbehave.
// No error of this package holds a password or a token.
package fetch

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"sync"
	"sync/atomic"
	"time"

	"github.com/archscan/archscan/internal/source/clientconf"
	"github.com/archscan/archscan/internal/text/lazy"
)

const (
	// DefaultTimeout is how long a server may stay silent.
	DefaultTimeout = 20 * time.Second
	defaultBackoff = 300 * time.Millisecond
	// maxFailures is how often in a row a request may fail without getting any further. A timeout counts twice.
	maxFailures   = 6
	maxRetryAfter = 2 * time.Minute
	maxRedirects  = 10
)

// Options configures a Client. The zero value works.
type Options struct {
	// Config supplies credentials, proxies and certificates.
	Config  *clientconf.Config
	Offline bool
	// Timeout bounds each wait for the server, not the whole transfer.
	Timeout time.Duration
	// Backoff is the first pause before a retry.
	Backoff time.Duration
}

// Client opens remote files. It is safe for concurrent use.
type Client struct {
	options  Options
	http     func() *http.Client
	received atomic.Int64
	// unreachable maps a host to the error that used up the retries, so that a long plan fails quickly.
	unreachable sync.Map
}

// New returns a Client. Nothing is read before the first request.
func New(options Options) *Client {
	options.Timeout = cmp.Or(options.Timeout, DefaultTimeout)
	options.Backoff = cmp.Or(options.Backoff, defaultBackoff)
	if options.Config == nil {
		options.Config = clientconf.New(func(string) string { return "" })
	}
	c := &Client{options: options}
	c.http = sync.OnceValue(c.newHTTPClient)
	return c
}

// Received is the number of bytes of content that the Client has read so far.
func (c *Client) Received() int64 { return c.received.Load() }

func (c *Client) newHTTPClient() *http.Client {
	config := c.options.Config
	return &http.Client{
		// This is HTTP/1.1 on purpose: a stalled request then takes only its own connection with it.
		Transport: &http.Transport{
			Proxy:               config.Proxy,
			DialContext:         (&net.Dialer{Timeout: c.options.Timeout / 2}).DialContext,
			TLSClientConfig:     &tls.Config{RootCAs: config.RootCAs(), MinVersion: tls.VersionTLS12},
			DisableCompression:  true,
			MaxIdleConnsPerHost: 32,
			IdleConnTimeout:     time.Minute,
			ReadBufferSize:      64 << 10,
		},
		CheckRedirect: func(req *http.Request, via []*http.Request) error {
			if len(via) >= maxRedirects {
				return fmt.Errorf("%w: more than %d in a row", errRedirect, maxRedirects)
			}
			first := via[0].URL
			if first.Scheme == "https" && req.URL.Scheme != "https" {
				return fmt.Errorf("%w: from https to %s", errRedirect, req.URL.Scheme)
			}
			// Credentials go to their own server only, and the Referer would carry a token.
			req.Header.Del("Referer")
			req.Header.Del("Authorization")
			if req.URL.User == nil && req.URL.Host == first.Host {
				req.URL.User = first.User
			}
			config.Authorize(req)
			return nil
		},
	}
}

// get makes one request for the bytes from start up to end. A negative end means the end of the file.
func (c *Client) get(ctx context.Context, address *url.URL, start, end int64) (*http.Response, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return nil, errors.New("not a valid address")
	}
	req.Header.Set("User-Agent", "archscan")
	req.Header.Set("Accept-Encoding", "identity")
	if end >= 0 {
		req.Header.Set("Range", fmt.Sprintf("bytes=%d-%d", start, end-1))
	} else if start > 0 {
		req.Header.Set("Range", fmt.Sprintf("bytes=%d-", start))
	}
	c.options.Config.Authorize(req)
	resp, err := c.http().Do(req)
	if err != nil {
		return nil, TransportError(err)
	}
	if resp.StatusCode != http.StatusOK && resp.StatusCode != http.StatusPartialContent {
		_ = resp.Body.Close()
		return nil, statusError(resp)
	}
	return resp, nil
}

// serversWords is where net/http starts to quote a status line, a header or a Location that it cannot parse.
var serversWords = lazy.Regexp(`(?s)(:? *"|(malformed [\w ]+):).*`)

// TransportError returns an error of an HTTP client without the address, and without the server's own
// words, which may repeat the address with its token.
func TransportError(err error) error {
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err
	}
	return redactedError{err}
}

type redactedError struct{ error }

func (e redactedError) Error() string {
	return RedactText(serversWords().ReplaceAllString(e.error.Error(), "$2"))
}

func (e redactedError) Unwrap() error { return e.error }
