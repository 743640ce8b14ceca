package explain

import (
	"bytes"
	"cmp"
	"strings"
	"sync"

	"github.com/archscan/archscan/arch"
)

// spelledLineEnd is how a JSON log has its line ends.
const spelledLineEnd = `\n`

// sieve picks the lines that Parse may have a use for, in one pass over their words.
type sieve struct {
	// shapes counts the kept lines by their words without digits, since a training log repeats itself in all but those.
	shapes map[string]int
	// spent counts the bytes kept for each kind of clue, so that no log keeps more than Parse reads in seconds.
	spent map[string]int
	// owed is the clue of the last line, since a frame's source and a form's answer are on the next.
	owed         string
	lower, shape []byte
}

// clueWords has a word of every line that tells of a frame, a package, a GPU or a system.
var clueWords = sync.OnceValue(func() map[string]bool {
	words := map[string]bool{}
	add := func(text string) {
		longest := ""
		for _, word := range strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return r > 127 || !isWordByte(byte(r)) }) {
			if len(word) >= len(longest) {
				longest = word
			}
		}
		words[longest] = true
	}
	for word := range strings.FieldsSeq(`packages traceback py pyx cu cuh cpp dll pyd exe version driver smi device devices gpu capability
		nvidia geforce quadro tesla titan jetson rtx gtx spark amd radeon instinct rx xt xtx strix vega ryzen deck pip3 conda pypi
		python linux ubuntu debian centos wsl wsl2 windows aarch64 ppc64le segmentation sigsegv segfault signal symbol`) {
		add(word)
	}
	for name := range knownPackages().byName {
		add(name)
	}
	for _, pkg := range knownPackages().all {
		for _, mark := range pkg.Marks {
			add(mark)
		}
	}
	for _, row := range knownFacts().Fact {
		add(row.Needs)
	}
	for _, gpu := range arch.Catalogue() {
		for word := range strings.FieldsSeq(gpu.Name) {
			if strings.ContainsAny(word, "0123456789") {
				add(word)
			}
		}
	}
	return words
})

func isWordByte(c byte) bool { return c >= 'a' && c <= 'z' || isDigit(c) }

func isDigit(c byte) bool { return c >= '0' && c <= '9' }

// sift writes the lines of a passage that may be clues.
func (s *sieve) sift(kept *bytes.Buffer, passage []byte) {
	const mostOfAShape = 64 // more than the rows of an nvidia-smi table
	if s.shapes == nil {
		s.shapes, s.spent = map[string]int{}, map[string]int{}
	}
	if !bytes.Contains(passage, []byte("\n")) {
		passage = bytes.ReplaceAll(passage, []byte(spelledLineEnd), []byte("\n"))
	}
	for line := range bytes.FieldsFuncSeq(passage, func(r rune) bool { return r == '\n' || r == '\r' }) {
		clue := s.read(line)
		if s.shapes[string(s.shape)] >= mostOfAShape {
			clue = ""
		} else if clue != "" {
			s.shapes[string(s.shape)]++
		}
		if reason := cmp.Or(clue, s.owed); reason != "" {
			s.spent[reason] += len(line) + 1
			kept.Write(line)
			kept.WriteByte('\n')
		}
		s.owed = clue
	}
}

// read takes the shape of a line, and returns the first kind of clue in it that has room left, or "".
func (s *sieve) read(line []byte) (clue string) {
	const room = 64 << 10 // more than the longest `pip list`
	consider := func(kind string) {
		if clue == "" && s.spent[kind] < room {
			clue = kind
		}
	}
	s.lower, s.shape = s.lower[:0], s.shape[:0]
	for _, c := range line {
		if c >= 'A' && c <= 'Z' {
			c += 'a' - 'A'
		}
		s.lower = append(s.lower, c)
	}
	const longestModel = len("rtx5070ti") // as people run a GPU's name together
	words, count := clueWords(), 0
	for at := 0; at < len(s.lower); at++ {
		start, hasDigit, hasLetter := at, false, false
		for ; at < len(s.lower) && isWordByte(s.lower[at]); at++ {
			hasDigit, hasLetter = hasDigit || isDigit(s.lower[at]), hasLetter || !isDigit(s.lower[at])
		}
		if word := s.lower[start:at]; len(word) > 0 {
			count++
			if words[string(word)] {
				consider(string(word))
			} else if hasDigit && hasLetter && len(word) <= longestModel {
				consider("a model")
			}
			if !hasDigit {
				s.shape = append(s.shape, word...)
			}
		}
	}
	const mostWordsInARow = 12
	if count <= mostWordsInARow && (bytes.Contains(line, []byte("==")) || bytes.Contains(line, []byte("  "))) {
		consider("a row")
	}
	if bytes.Contains(line, []byte(".so")) {
		consider("a library")
	}
	return clue
}
