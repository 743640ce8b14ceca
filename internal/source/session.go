// Package source tells what kind of input an argument is, and hands it to the folder that reads that kind.
package source

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/archscan/archscan/arch"
	"github.com/archscan/archscan/internal/host"
	"github.com/archscan/archscan/internal/host/libraries"
	"github.com/archscan/archscan/internal/link"
	"github.com/archscan/archscan/internal/source/cache"
	"github.com/archscan/archscan/internal/source/fetch"
	"github.com/archscan/archscan/internal/source/local"
	"github.com/archscan/archscan/internal/text/words"
)

// Options is archscan.Options, which has the comments. The two must have the same fields, or Scan does not compile.
type Options struct {
	Getenv   func(string) string
	Stdin    io.Reader
	Progress func(status string)

	CondaEnvironments []string
	Pip, Conda        []string
	Packages          []string
	Shard, Shards     int
	OnlyFiles         bool

	Workers          int
	Modules, Kernels bool
	Offline, NoCache bool
	Timeout          time.Duration

	Platform, Python, Environment string
	Extras                        []string
	Solvers, Channels             []string
	Index                         string
	ExtraIndexes                  []string
	Targets                       []arch.Target
}

// MostDefaultWorkers is the limit past which workers cost memory and gain little, since one large file soon sets the pace.
const MostDefaultWorkers = 16

// Session is what the scans of one command share.
type Session struct {
	options Options
	files   *local.Scanner
	// active is the active environment, if no input was named. It stands for all that its Python imports.
	active string
	// cache is nil with NoCache.
	cache *cache.Store
	// libraries and loader are this machine's. They are read anew in each session, so that no result is stale.
	libraries libraries.Disk
	loader    func() link.Settings
	// Online connects on its first call, since most scans need no solver and no network.
	Online func() (*Online, error)

	// connected is set once Online has been called.
	connected atomic.Pointer[Online]
	closed    chan struct{}
	reporter  sync.WaitGroup
}

// Open starts a session. Close it before writing a report.
func Open(options Options) (*Session, error) {
	if options.Workers < 0 {
		return nil, errors.New("--jobs must be at least 1")
	}
	if err := options.checkParts(); err != nil {
		return nil, err
	}
	patient := options.Workers == 0
	options.Workers = cmp.Or(options.Workers, min(runtime.GOMAXPROCS(0), MostDefaultWorkers))
	options.Timeout = cmp.Or(options.Timeout, fetch.DefaultTimeout)
	if options.Getenv == nil {
		options.Getenv = os.Getenv
	}
	if options.Stdin == nil {
		options.Stdin = strings.NewReader("")
	}
	s := &Session{options: options, closed: make(chan struct{})}
	s.loader = sync.OnceValue(func() link.Settings { return libraries.Settings(host.System{Getenv: options.Getenv}) })
	s.Online = sync.OnceValues(s.connect)
	if !options.NoCache {
		s.cache = cache.Open(options.Getenv, fmt.Sprint(local.Revision, "/", options.detail()))
	}
	s.files = local.New(local.Options{
		Workers: options.Workers, Detail: options.detail(), Patient: patient, Cache: s.cache, OpenImage: s.scanDiskImage,
	})
	if options.Progress != nil {
		s.reporter.Go(s.reportProgress)
	}
	return s, nil
}

func (o Options) detail() local.Detail {
	switch {
	case o.Kernels:
		return local.Kernels
	case o.Modules:
		return local.Modules
	}
	return local.Groups
}

// Close ends the reports of progress.
func (s *Session) Close() {
	close(s.closed)
	s.reporter.Wait()
}

func (s *Session) reportProgress() {
	ticks := time.NewTicker(100 * time.Millisecond)
	defer ticks.Stop()
	for {
		select {
		case <-s.closed:
			return
		case <-ticks.C:
			s.options.Progress(s.status())
		}
	}
}

func (s *Session) status() string {
	if online := s.connected.Load(); online != nil {
		asking, _ := online.asking.Load().(string)
		activity, _ := online.activity.Load().(string)
		switch status := cmp.Or(online.Reader.Progress(), asking); {
		case activity != "" && status != "":
			return activity + ". " + status
		case activity != "" || status != "":
			return activity + status
		}
	}
	files, bytes := s.files.Progress()
	return fmt.Sprintf("Scanning: %s, %s read", words.Count(int(files), "file"), words.Bytes(bytes))
}
