//go:build linux

package main

import (
	"bufio"
	"fmt"
	"io"
	"os"
)

const explainReport = `exec "$archscan" explain "$input" --format json`

// reportWithLineEnd makes a training log whose lines all differ, with a crash in the middle.
func reportWithLineEnd(lineEnd string) func(path string, megabytes int) error {
	return func(path string, megabytes int) error {
		crash, err := os.ReadFile("testdata/samples/solver-crash.log")
		if err != nil {
			return err
		}
		return create(path, func(w io.Writer) error {
			out := bufio.NewWriter(w)
			const lineLength = 100
			lines := megabytes * 1_000_000 / lineLength
			for i := range lines {
				if i == lines/2 {
					fmt.Fprintf(out, "%q", crash)
				}
				fmt.Fprintf(out, "run %016x on GPU 0 (cuda): error rate 0.%07d, no kernel failed, see lib/step.py:12 ...%s",
					i*7919, i, lineEnd)
			}
			return out.Flush()
		})
	}
}
