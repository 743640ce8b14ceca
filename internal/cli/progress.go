package cli

import (
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/archscan/archscan/internal/text/usertext"
)

// progress keeps one line of status on standard error, if that is a terminal and the work is long.
type progress struct {
	mutex   sync.Mutex
	sources []func() string
	done    chan struct{}
	stopped sync.WaitGroup
}

const (
	progressDelay    = 400 * time.Millisecond
	progressInterval = 100 * time.Millisecond
)

func startProgress(process *Process) *progress {
	p := &progress{done: make(chan struct{})}
	width := terminalWidth(process.Stderr)
	if width == 0 || process.Getenv("TERM") == "dumb" {
		return p
	}
	p.stopped.Go(func() {
		shown := 0
		for wait := progressDelay; ; wait = progressInterval {
			select {
			case <-p.done:
				if shown > 0 {
					fmt.Fprintf(process.Stderr, "\r%s\r", strings.Repeat(" ", shown))
				}
				return
			case <-time.After(wait):
			}
			line := []rune(usertext.Printable(p.status()))
			line = line[:min(len(line), width-1)]
			fmt.Fprintf(process.Stderr, "\r%-*s", shown, string(line))
			shown = max(shown, len(line))
		}
	})
	return p
}

// show makes status the source of the line. Whenever it returns "", the source before it speaks.
func (p *progress) show(status func() string) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.sources = append(p.sources, status)
}

func (p *progress) status() string {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	for i := len(p.sources) - 1; i >= 0; i-- {
		if text := p.sources[i](); text != "" {
			return text
		}
	}
	return ""
}

// stop clears the line.
func (p *progress) stop() {
	close(p.done)
	p.stopped.Wait()
}
