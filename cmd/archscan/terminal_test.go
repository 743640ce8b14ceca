//go:build linux

package main

import (
	"bufio"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/creack/pty"
)

// onTerminal starts archscan on a terminal of 80 columns.
func onTerminal(t *testing.T, stdin io.Reader, env []string, args ...string) *os.File {
	t.Helper()
	command := exec.Command("archscan", args...)
	command.Env, command.Stdin = append(os.Environ(), append([]string{"TERM=xterm", "NO_COLOR="}, env...)...), stdin
	terminal, other, err := pty.Open()
	if err != nil {
		t.Skip(err)
	}
	command.Stdout, command.Stderr = other, other
	if err := pty.Setsize(terminal, &pty.Winsize{Cols: 80, Rows: 24}); err != nil {
		t.Fatal(err)
	}
	if err := command.Start(); err != nil {
		t.Fatal(err)
	}
	_ = other.Close()
	t.Cleanup(func() { _, _ = command.Wait(), terminal.Close() })
	return terminal
}

func readTerminal(terminal io.Reader) string {
	data, _ := io.ReadAll(terminal) // a terminal ends in an error
	return strings.ReplaceAll(string(data), "\r\n", "\n")
}

func TestTerminalGetsColourAndFitsItsWidth(t *testing.T) {
	args := []string{"check", "../../testdata/demo", "--gpu", "all"}
	if coloured := readTerminal(onTerminal(t, nil, nil, args...)); !strings.Contains(coloured, "\x1b[1;31mFAIL\x1b[0m") {
		t.Errorf("no colour in:\n%s", coloured)
	}
	for _, args := range [][]string{
		args, {"--help"}, {"explain", "--help"}, {"fix", "--help"},
		{"check", "--help-all"}, {"list", "--help-all"}, {"diff", "--help-all"}, {"find", "--help-all"},
	} {
		for line := range strings.Lines(readTerminal(onTerminal(t, nil, []string{"NO_COLOR=1"}, args...))) {
			line = line[strings.LastIndexByte(line, '\r')+1:]
			if strings.Contains(line, "\x1b") || len(line) > 81 && !regexp.MustCompile(`^  Try `).MatchString(line) {
				t.Errorf("%s: %q", args, line)
			}
		}
	}
}

func TestLongWorkShowsProgressAndClearsIt(t *testing.T) {
	library, err := os.ReadFile("../../testdata/fixtures/sass_only.so")
	if err != nil {
		t.Fatal(err)
	}
	stdin, feed := io.Pipe()
	terminal := onTerminal(t, stdin, nil, "list", "-")
	// The input is held back until the progress line has been seen.
	watchdog := time.AfterFunc(time.Minute, func() { _ = feed.Close() })
	defer watchdog.Stop()
	first := make([]byte, len("\rScanning"))
	if _, err := io.ReadFull(terminal, first); err != nil || string(first) != "\rScanning" {
		t.Fatalf("%q, %v", first, err)
	}
	_, _ = feed.Write(library)
	_ = feed.Close()
	if rest := readTerminal(terminal); !strings.Contains(rest, "  \r1 file") {
		t.Errorf("the line was not cleared: %q", rest)
	}
}

func TestASearchShowsWhichVersionItIsTrying(t *testing.T) {
	// The wheel is held back until the line has been seen.
	seen := make(chan struct{})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		<-seen
		http.NotFound(w, r)
	}))
	defer server.Close()
	tools := t.TempDir()
	pip := `#!/bin/sh
echo '{"install": [{"download_info": {"url": "` + server.URL + `/net-5.0-py3-none-any.whl"}}]}'`
	if err := os.WriteFile(filepath.Join(tools, "pip"), []byte(pip), 0o700); err != nil {
		t.Fatal(err)
	}
	terminal := onTerminal(t, nil, []string{"PATH=" + tools}, "find", "net", "--gpu", "v100", "--no-cache")
	lines, shown := bufio.NewReader(terminal), ""
	for err := error(nil); err == nil && !strings.HasPrefix(shown, "Trying net 5.0"); {
		shown, err = lines.ReadString('\r')
	}
	close(seen)
	if !strings.HasPrefix(shown, "Trying net 5.0") {
		t.Errorf("it ended with %q", shown+readTerminal(lines))
	}
}
