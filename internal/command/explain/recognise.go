package explain

import (
	"bytes"
	"encoding/binary"
	"regexp"
	"regexp/syntax"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/archscan/archscan/internal/lists"
	"github.com/archscan/archscan/internal/text/lazy"
)

// spelling is one thing to look for. Its pattern is tried only where its plain start occurs,
// since patterns would take minutes over the whole of a long log.
type spelling struct {
	// ending is the last plain text that the pattern needs, which is also cheaper to look for than the pattern.
	start, ending string
	pattern       func() *regexp.Regexp
	// message is nil for an error's number, which is the pattern's group.
	message *message
	// needsCUDA is true if it counts only on a line about a CUDA failure.
	needsCUDA bool
}

const (
	shortestStart = 4
	// longestMatch is more than any spelling needs.
	longestMatch = 400
	filterBits   = 16
)

const errorNumber = `cuda(?: runtime| driver| api)?[ _]?(?:error|failure)(?:_t)?(?: code| no\.)?[ :=(#\[]+(\d+)\b`

// index has the spellings by their first five bytes, since hundreds start with "cuda".
// filter says more quickly which four bytes start none.
type index struct {
	filter  [1 << filterBits]bool
	byStart map[string][]spelling
	byCode  map[string]*message
}

func filterSlot(start uint32) uint32 { return start * 2654435761 >> (32 - filterBits) }

func (x *index) add(pattern string, s spelling) {
	s.start, s.ending = plainEnds(pattern)
	s.pattern = lazy.Regexp(`^(?:` + pattern + `)`)
	x.filter[filterSlot(binary.LittleEndian.Uint32([]byte(s.start)))] = true
	key := s.start[:min(len(s.start), shortestStart+1)]
	x.byStart[key] = append(x.byStart[key], s)
}

func plainEnds(pattern string) (start, ending string) {
	start, _ = regexp.MustCompile(pattern).LiteralPrefix()
	parsed, _ := syntax.Parse(pattern, syntax.Perl) // it has just compiled
	for _, part := range parsed.Sub {
		if parsed.Op == syntax.OpConcat && part.Op == syntax.OpLiteral {
			ending = string(part.Rune)
		}
	}
	return start, ending
}

var spellings = sync.OnceValue(func() *index {
	x := &index{byStart: map[string][]spelling{}, byCode: map[string]*message{}}
	for i := range messages() {
		row := &messages()[i]
		for _, pattern := range row.Spellings {
			x.add(pattern, spelling{message: row})
		}
		if row.hasCode(row.Code) {
			x.byCode[strconv.Itoa(row.Code)] = row
		}
		if row.commonWords != "" {
			x.add(literally(row.commonWords), spelling{message: row, needsCUDA: true})
		}
	}
	x.add(errorNumber, spelling{})
	return x
})

// flatText is text in lower case with single spaces, since mail and terminals wrap and decorate messages.
type flatText struct {
	// lines differs from words only in having a line end for each space that stands for one.
	words, lines []byte
}

// fillers count as spaces: the frames of boxes, spaces that do not break, and line ends that a log spelled out.
var fillers = []string{"│", "\u00a0", `\n`, `\r`}

func (f *flatText) set(text []byte) {
	f.lines = f.lines[:0]
	for i := 0; i < len(text); i++ {
		c := text[i]
		switch {
		case c >= 'A' && c <= 'Z':
			c += 'a' - 'A'
		case c == '\x1b':
			i += max(bytes.IndexAny(text[i:min(i+32, len(text))], "mK"), 0)
			continue
		case c == '\r':
			c = '\n'
		case c == '\t', c == '|', c == '>':
			c = ' '
		case c == '\\', c >= 0x80:
			if at := slices.IndexFunc(fillers, func(filler string) bool { return hasPrefix(text[i:], filler) }); at >= 0 {
				i += len(fillers[at]) - 1
				c = ' '
			}
		}
		last := len(f.lines) - 1
		if c != ' ' && c != '\n' || last < 0 || f.lines[last] != ' ' && f.lines[last] != '\n' {
			f.lines = append(f.lines, c)
		} else if c == '\n' {
			f.lines[last] = c
		}
	}
	f.words = append(f.words[:0], f.lines...)
	for i, c := range f.words {
		if c == '\n' {
			f.words[i] = ' '
		}
	}
}

func hasPrefix(text []byte, start string) bool {
	return len(text) >= len(start) && string(text[:len(start)]) == start
}

// sighting is a message at an offset of a flatText.
type sighting struct {
	message  *message
	at, end  int
	byNumber bool
}

// sightings finds the messages in order. One that lies inside another does not count.
func (f *flatText) sightings() (found []sighting) {
	x := spellings()
	for at := 0; at+shortestStart <= len(f.words); at++ {
		if !x.filter[filterSlot(binary.LittleEndian.Uint32(f.words[at:]))] {
			continue
		}
		var longest sighting
		for end := at + shortestStart; end <= min(at+shortestStart+1, len(f.words)); end++ {
			for _, candidate := range x.byStart[string(f.words[at:end])] {
				if seen := f.match(candidate, at); seen.end > longest.end {
					longest = seen
				}
			}
		}
		if longest.end == 0 {
			continue
		}
		if last := len(found) - 1; last >= 0 && f.spellsOut(found[last], longest) {
			found = found[:last]
		}
		found = append(found, longest)
		at = longest.end - 1
	}
	return found
}

// spellsOut reports whether an error's text follows its number. The text decides, since CUDA 10.1 renumbered the errors.
func (f *flatText) spellsOut(number, text sighting) bool {
	return number.byNumber && !text.byNumber && text.message.Code != 0 &&
		bytes.IndexByte(f.lines[number.end:text.at], '\n') < 0
}

// match returns the zero value if the spelling is not at the offset.
func (f *flatText) match(s spelling, at int) sighting {
	rest := f.words[at:min(at+longestMatch, len(f.words))]
	if !hasPrefix(rest, s.start) || !bytes.Contains(rest, []byte(s.ending)) || s.needsCUDA && !f.isAboutCUDA(at, len(s.start)) {
		return sighting{}
	}
	groups := s.pattern().FindSubmatch(rest)
	if groups == nil {
		return sighting{}
	}
	seen := sighting{message: s.message, at: at, end: at + len(groups[0])}
	if s.message == nil {
		seen.message, seen.byNumber = spellings().byCode[string(groups[1])], true
		if seen.message == nil {
			return sighting{}
		}
	}
	return seen
}

// isAboutCUDA reports whether some words follow the mention of a CUDA failure on their line, or are the whole text.
func (f *flatText) isAboutCUDA(at, length int) bool {
	const reach = 160
	before := f.lines[max(at-reach, 0):at]
	before = before[bytes.LastIndexByte(before, '\n')+1:]
	has := func(words ...string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return bytes.Contains(before, []byte(word)) })
	}
	isFailure := has("cuda", "gpuassert", ".cu", "hip error", "rocm error") && has("err", "fail", "assert", "status")
	return isFailure || len(bytes.TrimSpace(f.words)) == length
}

// recognise returns the errors in the order in which the text first has them.
func recognise(text string) (found []Diagnosis) {
	var flat flatText
	flat.set([]byte(text))
	seen := map[*message]bool{}
	for _, s := range flat.sightings() {
		if !seen[s.message] {
			seen[s.message] = true
			found = append(found, s.message.Diagnosis)
		}
	}
	exact := lists.Filter(found, func(d Diagnosis) bool { return !d.Vague && d.Kind != Harmless })
	found = slices.DeleteFunc(found, func(d Diagnosis) bool {
		return d.Vague && slices.ContainsFunc(exact, func(other Diagnosis) bool { return d.Mild || !other.Mild })
	})
	named := func(name string) int {
		return slices.IndexFunc(found, func(d Diagnosis) bool { return strings.EqualFold(d.Error, name) })
	}
	if follower := named(cuptiParameter); follower >= 0 && named(cuptiPrivileges) >= 0 {
		found[follower].Meaning = "it follows from " + cuptiPrivileges + ": the profiler went on with a session that it never got"
		found[follower].Fix = "it goes away with that error"
	}
	return found
}

const (
	cuptiPrivileges = "CUPTI_ERROR_INSUFFICIENT_PRIVILEGES"
	cuptiParameter  = "CUPTI_ERROR_INVALID_PARAMETER"
)
