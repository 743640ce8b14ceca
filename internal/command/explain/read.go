package explain

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"slices"

	"github.com/archscan/archscan/internal/text/usertext"
)

// A long report is cut into passages. Those at its ends and around its messages are kept whole, and the others are sifted for clues.
const (
	passageSize = 16 << 10
	// passagesAtEachEnd are always kept, which is the whole of nearly every report.
	passagesAtEachEnd = 12
	// passagesAround a message's first mention are kept for its trace.
	passagesAround = 2
)

// Read decodes a report, and returns the parts that Parse has a use for. Its memory grows only with those.
func Read(r io.Reader) (string, error) {
	scanner := bufio.NewScanner(usertext.NewReader(r))
	scanner.Split(splitPassages)
	c := condenser{messages: map[*message]bool{}, owed: passagesAtEachEnd}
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
		for _, ending := range []string{"\n", "\r", spelledLineEnd} {
			if at := bytes.LastIndex(data[:end], []byte(ending)); at > passageSize/2 {
				return at + len(ending), data[:at+len(ending)], nil
			}
		}
	}
	return end, data[:end], nil
}

type condenser struct {
	kept bytes.Buffer
	// waiting are the latest passages that are not kept yet.
	waiting [][]byte
	// owed is how many of the next passages to keep.
	owed int
	// overlap is the end of the last passage, where a message may begin.
	overlap  []byte
	flat     flatText
	messages map[*message]bool
	sieve    sieve
}

func (c *condenser) add(passage []byte) {
	if c.hasNewMessage(passage) {
		c.keepWaiting(passagesAround)
		c.owed = max(c.owed, 1+passagesAround)
	}
	if c.owed > 0 {
		c.owed--
		c.kept.Write(passage)
		return
	}
	c.waiting = append(c.waiting, passage)
	c.siftWaiting(passagesAtEachEnd)
}

func (c *condenser) hasNewMessage(passage []byte) (isNew bool) {
	c.flat.set(append(c.overlap, passage...))
	c.overlap = append(c.overlap[:0], passage[max(len(passage)-2*longestMatch, 0):]...)
	for _, s := range c.flat.sightings() {
		if !c.messages[s.message] {
			c.messages[s.message], isNew = true, true
		}
	}
	return isNew
}

// siftWaiting keeps only the clues of all but the latest of the waiting passages.
func (c *condenser) siftWaiting(spared int) {
	for ; len(c.waiting) > spared; c.waiting = c.waiting[1:] {
		c.sieve.sift(&c.kept, c.waiting[0])
	}
}

// keepWaiting keeps the latest of the waiting passages whole, and sifts the others.
func (c *condenser) keepWaiting(count int) {
	c.siftWaiting(count)
	for _, passage := range c.waiting {
		c.kept.Write(passage)
	}
	c.waiting = nil
}
