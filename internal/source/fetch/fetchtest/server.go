// Package fetchtest is a loopback file server that misbehaves on request, for tests.
package fetchtest

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// Secret is the password and the token that the server asks for.
const Secret = "s3cr3t-value"

// Server serves files at /FAULT/NAME. FAULT is one or more of these, joined by "+":
//
//	ok        nothing
//	noranges  ignores Range
//	nolength  ignores Range and sends no Content-Length
//	noetag    sends no ETag
//	gzip      compresses the file in transit, unasked
//	cut       cuts every response after 3,000 bytes; cutonce only the first long one
//	stall     falls silent in the first long response; silent never answers
//	429       asks twice to come back in a second
//	500       fails twice; down always does
//	changes   serves NAME.new from the second request on; flaps alternates between the two
//	redirect  sends the client to the same file by way of a signed address
//	password  wants Secret by basic authentication; token wants it as ?token= or /t/TOKEN/
type Server struct {
	*httptest.Server
	// Sent counts the bytes of content, and Requests the requests.
	Sent, Requests atomic.Int64

	read  func(name string) ([]byte, error)
	mu    sync.Mutex
	tally map[string]int
}

// New starts a server for the files that read returns.
func New(read func(name string) ([]byte, error)) *Server {
	s := &Server{read: read, tally: map[string]int{}}
	s.Server = httptest.NewServer(s)
	return s
}

// count returns how often key has now been counted.
func (s *Server) count(key string) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.tally[key]++
	return s.tally[key]
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.Requests.Add(1)
	path, hasToken := strings.CutPrefix(r.URL.Path, "/t/"+Secret)
	faults, name, _ := strings.Cut(strings.TrimPrefix(path, "/"), "/")
	has := func(fault string) bool { return strings.Contains("+"+faults+"+", "+"+fault+"+") }
	nth := s.count(path)
	_, password, _ := r.BasicAuth()
	switch {
	case has("password") && password != Secret, has("token") && !hasToken && r.URL.Query().Get("token") != Secret:
		http.Error(w, "who is asking for "+r.URL.String(), http.StatusUnauthorized)
	case has("redirect") && !r.URL.Query().Has("signature"):
		http.Redirect(w, r, s.URL+r.URL.Path+"?signature="+Secret, http.StatusFound)
	case has("429") && nth <= 2:
		w.Header().Set("Retry-After", "1")
		w.WriteHeader(http.StatusTooManyRequests)
	case has("500") && nth <= 2, has("down"):
		w.WriteHeader(http.StatusInternalServerError)
	case has("silent"):
		<-r.Context().Done()
	default:
		if has("changes") && nth > 1 || has("flaps") && nth%2 == 0 {
			name += ".new"
		}
		s.serveFile(&faultyWriter{ResponseWriter: w, server: s, request: r, has: has}, r, name)
	}
}

func (s *Server) serveFile(w *faultyWriter, r *http.Request, name string) {
	data, err := s.read(name)
	if err != nil {
		http.NotFound(w, r)
		return
	}
	if !w.has("noetag") {
		w.Header().Set("ETag", fmt.Sprintf(`"%x"`, sha256.Sum256(data)))
	}
	if w.has("gzip") {
		w.Header().Set("Content-Encoding", "gzip")
		compressed := gzip.NewWriter(w)
		_, _ = compressed.Write(data)
		_ = compressed.Close()
		return
	}
	if w.has("nolength") {
		w.ResponseWriter.(http.Flusher).Flush()
		_, _ = w.Write(data)
		return
	}
	if w.has("noranges") {
		r.Header.Del("Range")
	}
	http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(data))
}

type faultyWriter struct {
	http.ResponseWriter
	server  *Server
	request *http.Request
	has     func(fault string) bool
	written int
}

func (w *faultyWriter) Write(p []byte) (int, error) {
	const limit = 3000
	breaks := w.written <= limit && w.written+len(p) > limit &&
		(w.has("cut") || (w.has("cutonce") || w.has("stall")) && w.server.count("long "+w.request.URL.Path) == 1)
	if breaks {
		p = p[:limit-w.written]
	}
	w.server.Sent.Add(int64(len(p)))
	n, err := w.ResponseWriter.Write(p)
	w.written += n
	if breaks {
		w.ResponseWriter.(http.Flusher).Flush()
		if w.has("stall") {
			<-w.request.Context().Done()
		}
		panic(http.ErrAbortHandler)
	}
	return n, err
}
