//go:build linux

package main

import (
	"archive/tar"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/klauspost/compress/zstd"

	"github.com/archscan/archscan/internal/text/words"
)

// growth is an input that can be made in any size.
type growth struct {
	name    string
	usual   int
	make    func(path string, size int) error
	command string
}

const checkForCI = `exec "$archscan" check "$input" --gpu k80 --fail-on never --no-cache --format github ` +
	`--report junit="$input".xml --report markdown="$input".md`

var growths = []growth{
	{"files", 30_000, makeEnvironment, check},
	{"packages in a chain", 200, makeChain, check},
	{"packages in a chain, for doctor", 200, makeChain, `exec "$archscan" doctor "$input" --gpu a100 --driver 580`},
	{"packages in a chain, failing, for CI's reports", 200, makeChain, checkForCI},
	{"packages of a channel", 200, makeVersions,
		`exec "$archscan" check "$input"/channel/noarch/repodata.json --gpu a100 --fail-on never --no-cache`},
	{"links", 2000, makeLinks, check},
	{"modules", 20_000, makeModules, check},
	{"MB in a member", 1000, makeLargeMember, check},
	{"targets", 20, makeTargets, `exec "$archscan" check "$dir"/torch-conda --gpu "$(<"$input")" --driver 580 --fail-on never --format json`},
	{"versions for find", 10, makeVersions, findOldest},
	{"packages for fix", 100, makeBrokenEnvironment, fixEnvironment},
	{"MB of a report to explain", 10, reportWithLineEnd("\n"), explainReport},
	{"MB on one line to explain", 1, reportWithLineEnd(`\n`), explainReport},
}

// scale compares each input at its usual size and at ten times that.
func (b bench) scale() error {
	const mostRatio = 12
	table := newTable("\nScale\tUsual\tTen times\tRatio\tMemory\tAt most 12")
	for _, g := range slices.Concat(growths, cacheGrowths, judgingGrowths, fleetGrowths) {
		if !b.wants("scale " + g.name) {
			continue
		}
		dir, err := os.MkdirTemp(b.dir, "scale")
		if err != nil {
			return err
		}
		small, large := filepath.Join(dir, "small"), filepath.Join(dir, "large")
		var usual, grown measurement
		if err = errors.Join(g.make(small, g.usual), g.make(large, 10*g.usual)); err == nil {
			usual, grown, err = b.alternate(g.command, g.command, small, large, false)
		}
		if err := errors.Join(err, os.RemoveAll(dir)); err != nil {
			return fmt.Errorf("%s: %w", g.name, err)
		}
		ratio := grown.seconds / usual.seconds
		fmt.Fprintf(table, "%s %s\t%.2f s\t%.2f s\t%.1f\t%s, then %s\t%s\n", words.Number(g.usual), g.name,
			usual.seconds, grown.seconds, ratio, words.Bytes(usual.memory), words.Bytes(grown.memory), outcome(ratio <= mostRatio))
	}
	return table.Flush()
}

// makeEnvironment writes conda packages of 300 small files each.
func makeEnvironment(root string, files int) error {
	const perPackage = 300
	for p := range files / perPackage {
		folder := fmt.Sprint("lib/package", p)
		if err := errors.Join(os.MkdirAll(filepath.Join(root, folder), 0o755),
			os.MkdirAll(filepath.Join(root, "conda-meta"), 0o755)); err != nil {
			return err
		}
		var names []string
		for i := range perPackage {
			name := fmt.Sprint(folder, "/file", i, []string{".py", ".pyc", ".h", ".dat"}[i%4])
			if err := os.WriteFile(filepath.Join(root, name), []byte("# nothing\n"), 0o644); err != nil {
				return err
			}
			names = append(names, `"`+name+`"`)
		}
		record := fmt.Sprintf(`{"name": "package%d", "version": "1", "build": "0", "files": [%s]}`, p, strings.Join(names, ","))
		if err := os.WriteFile(filepath.Join(root, "conda-meta", fmt.Sprint(p, ".json")), []byte(record), 0o644); err != nil {
			return err
		}
	}
	return nil
}

func makeModules(path string, modules int) error {
	module, err := os.ReadFile("testdata/fixtures/compress_13_size.fatbin")
	if err != nil {
		return err
	}
	return create(path, func(w io.Writer) error { return repeat(w, module, modules) })
}

// makeLargeMember writes a .tar.zst with one library, followed by data that compresses about twentyfold.
func makeLargeMember(path string, megabytes int) error {
	library, err := os.ReadFile("testdata/fixtures/sass_only.so")
	if err != nil {
		return err
	}
	padding := make([]byte, 1_000_000)
	_, _ = rand.NewChaCha8([32]byte{}).Read(padding[:len(padding)/20])
	return create(path, func(w io.Writer) error {
		compressed, err := zstd.NewWriter(w, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithWindowSize(1<<19))
		if err != nil {
			return err
		}
		members := tar.NewWriter(compressed)
		return errors.Join(members.WriteHeader(&tar.Header{Name: "lib.so", Size: int64(len(library) + megabytes*len(padding))}),
			repeat(members, library, 1), repeat(members, padding, megabytes), members.Close(), compressed.Close())
	})
}

func makeTargets(path string, count int) error {
	return os.WriteFile(path, []byte(strings.Repeat("6.0,7.0,7.5,8.0,8.6,8.9,9.0,10.0,10.3,12.0,",
		count/10-1)+"5.0,5.2,6.1,7.2,5.3,6.2,3.5,3.7,12.1,10.7"), 0o644)
}

func create(path string, write func(io.Writer) error) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	return errors.Join(write(file), file.Close())
}

func repeat(w io.Writer, data []byte, times int) error {
	for range times {
		if _, err := w.Write(data); err != nil {
			return err
		}
	}
	return nil
}
