package cli

import (
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/archscan/archscan/internal/text/usertext"
)

// progressLine keeps one line of status on standard error, if that is a terminal and the work is long.
type progressLine struct {
	out io.Writer
	// width is 0 if there is no terminal to show it on. shown is the columns that have been written.
	width, shown int
	from         time.Time
}

func newProgressLine(process *Process) *progressLine {
	const delay = 400 * time.Millisecond
	p := &progressLine{out: process.Stderr, from: time.Now().Add(delay)}
	if process.Getenv("TERM") != "dumb" {
		p.width = terminalWidth(process.Stderr)
	}
	return p
}

func (p *progressLine) show(status string) {
	if p.width == 0 || time.Now().Before(p.from) {
		return
	}
	line := []rune(usertext.Printable(status))
	line = line[:min(len(line), p.width-1)]
	fmt.Fprintf(p.out, "\r%-*s", p.shown, string(line))
	p.shown = max(p.shown, len(line))
}

func (p *progressLine) clear() {
	if p.shown > 0 {
		fmt.Fprintf(p.out, "\r%s\r", strings.Repeat(" ", p.shown))
	}
}
