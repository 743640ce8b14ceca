package explain

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"slices"

	"github.com/archscan/archscan/internal/text/usertext"
)

// A long report is cut into passages, and only those that say something are kept.
const (
	passageSize = 16 << 10
	// passagesAtEachEnd are always kept, which is the whole of nearly every report.
	passagesAtEachEnd = 12
	// passagesAround a message's first mention are kept for its trace, and those around a landmark for its table.
	passagesAround = 2
	// mentionsOfALandmark bounds the passages that one landmark keeps.
	mentionsOfALandmark = 2
)

// Read decodes a report, and returns the parts that Parse has a use for. Its memory does not grow with the report.
func Read(r io.Reader) (string, error) {
	scanner := bufio.NewScanner(usertext.NewReader(r))
	scanner.Split(splitPassages)
	c := condenser{messages: map[*message]bool{}, landmarks: map[string]int{}, owed: passagesAtEachEnd}
	size := 0
	for scanner.Scan() {
		size += len(scanner.Bytes())
		if size > usertext.MaxSize {
			return "", fmt.Errorf("larger than the limit of %d MiB for text input", usertext.MaxSize>>20)
		}
		c.add(slices.Clone(scanner.Bytes()))
	}
	if err := scanner.Err(); err != nil {
		return "", err
	}
	c.keepWaiting(passagesAtEachEnd)
	return usertext.Read(&c.kept)
}

// splitPassages ends a passage with a line, unless the line is too long for that.
func splitPassages(data []byte, atEOF bool) (int, []byte, error) {
	end := len(data)
	switch {
	case end == 0, end < passageSize && !atEOF:
		return 0, nil, nil
	case end >= passageSize:
		end = passageSize
		if lineEnd := bytes.LastIndexByte(data[:end], '\n'); lineEnd > passageSize/2 {
			end = lineEnd + 1
		}
	}
	return end, data[:end], nil
}

type condenser struct {
	kept bytes.Buffer
	// waiting are the latest passages that are not kept yet. skipped is true if others were dropped before them.
	waiting [][]byte
	skipped bool
	// owed is how many of the next passages to keep.
	owed int
	// overlap is the end of the last passage, where a message may begin.
	overlap   []byte
	flat      flatText
	messages  map[*message]bool
	landmarks map[string]int
}

func (c *condenser) add(passage []byte) {
	if c.saysSomethingNew(passage) {
		c.keepWaiting(passagesAround)
		c.owed = max(c.owed, 1+passagesAround)
	}
	if c.owed > 0 {
		c.owed--
		c.kept.Write(passage)
		return
	}
	c.waiting = append(c.waiting, passage)
	if len(c.waiting) > passagesAtEachEnd {
		c.waiting, c.skipped = c.waiting[1:], true
	}
}

func (c *condenser) saysSomethingNew(passage []byte) (isNew bool) {
	c.flat.set(append(c.overlap, passage...))
	c.overlap = append(c.overlap[:0], passage[max(len(passage)-2*longestMatch, 0):]...)
	counted := map[string]bool{}
	for _, s := range c.flat.sightings() {
		switch {
		case s.message != nil && !c.messages[s.message]:
			c.messages[s.message], isNew = true, true
		case s.message == nil && !counted[s.landmark] && c.landmarks[s.landmark] < mentionsOfALandmark:
			c.landmarks[s.landmark]++
			counted[s.landmark], isNew = true, true
		}
	}
	return isNew
}

// keepWaiting keeps the latest of the waiting passages, and drops the others.
func (c *condenser) keepWaiting(count int) {
	if c.skipped || len(c.waiting) > count {
		c.kept.WriteByte('\n')
	}
	for _, passage := range c.waiting[max(len(c.waiting)-count, 0):] {
		c.kept.Write(passage)
	}
	c.waiting, c.skipped = nil, false
}
