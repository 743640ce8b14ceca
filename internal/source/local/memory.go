package local

import (
	"encoding/binary"
	"fmt"
	"hash/fnv"
	"io"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"
)

// memory is what the last scan of a folder learnt of each file, and what this one adds. It is kept as one
// table in the cache, because a read for each file would cost as much as the file itself. A nil memory keeps nothing.
type memory struct {
	began time.Time
	store func(table []byte)

	earlier []remembered
	index   map[memoryKey]int32

	mutex sync.Mutex
	added map[memoryKey]note
}

// memoryKey tells a file from all others, and from itself after any change. It has no device, whose number
// differs between the machines that share a folder.
type memoryKey struct {
	// name is a hash of the file's name and setting, on which its facts also depend.
	name, inode, size, modified, changed uint64
}

// note is what is known of one file. facts is empty if only its first bytes were read.
type note struct {
	treatment treatment
	facts     []byte
}

type remembered struct {
	key memoryKey
	note
	// met is set once this scan has met the file. The others are dropped.
	met atomic.Bool
}

// factsFormat refuses names that are not UTF-8, which JSON would change. Such a file is read each time.
var factsFormat = json.JoinOptions(jsonv1.DefaultOptionsV1(), jsontext.AllowInvalidUTF8(false), jsonv1.ReportErrorsWithLegacySemantics(false))

// program tells builds apart, so that none takes another's word even if Revision is the same.
var program = sync.OnceValue(func() string {
	path, _ := os.Executable() // without it, Revision alone has to do
	info, err := os.Stat(path)
	if err != nil {
		return ""
	}
	return fmt.Sprint(info.Size(), " ", info.ModTime().UnixNano())
})

// recall returns the memory of the folder or file at a real path.
func (s *Scanner) recall(root string, reach reach) *memory {
	if s.options.Cache == nil {
		return nil
	}
	key := fmt.Sprintf("files %q %d %q", root, reach, program())
	m := &memory{began: s.now(), added: map[memoryKey]note{}}
	m.store = func(table []byte) { s.options.Cache.PutTable(key, table) }
	m.earlier = decodeTable(s.options.Cache.Table(key))
	m.index = make(map[memoryKey]int32, len(m.earlier))
	for i := range m.earlier {
		m.index[m.earlier[i].key] = int32(i)
	}
	return m
}

func keyOf(file candidate) memoryKey {
	name := fnv.New64a()
	_, _ = io.WriteString(name, file.name) // a hash takes all
	if file.packaged {
		_, _ = name.Write([]byte{0})
	}
	at := file.stamp
	return memoryKey{name.Sum64(), at.inode, uint64(at.size), uint64(at.modified), uint64(at.changed)}
}

func (m *memory) find(file candidate) (note, bool) {
	if m == nil || len(m.earlier) == 0 || !file.stamp.showsChanges() {
		return note{}, false
	}
	i, ok := m.index[keyOf(file)]
	if !ok {
		return note{}, false
	}
	m.earlier[i].met.Store(true)
	return m.earlier[i].note, true
}

func (m *memory) treatmentOf(file candidate) (treatment, bool) {
	known, ok := m.find(file)
	return known.treatment, ok
}

func (m *memory) factsOf(file candidate) (known facts, ok bool) {
	found, _ := m.find(file)
	if len(found.facts) == 0 || json.Unmarshal(found.facts, &known, factsFormat) != nil {
		return facts{}, false
	}
	known.Entry.Path = file.name
	return known, true
}

// keep notes what a file needs and, unless it is nil, what reading it gave.
func (m *memory) keep(file candidate, needed treatment, found *facts) {
	if m == nil || !file.stamp.showsChanges() || !file.stamp.settledBy(m.began) {
		return
	}
	known := note{treatment: needed}
	if found != nil {
		nameless := *found
		nameless.Entry.Path = ""
		var err error
		if known.facts, err = json.Marshal(&nameless, factsFormat); err != nil {
			return
		}
	}
	key := keyOf(file)
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.added[key] = known
}

// save writes the table if anything has changed. It must follow a whole walk.
func (m *memory) save() {
	if m == nil {
		return
	}
	changed := len(m.added) > 0
	for i := range m.earlier {
		changed = changed || !m.earlier[i].met.Load()
	}
	if !changed {
		return
	}
	for i := range m.earlier {
		old := &m.earlier[i]
		if _, renewed := m.added[old.key]; old.met.Load() && !renewed {
			m.added[old.key] = old.note
		}
	}
	m.store(encodeTable(m.added))
}

// A table is a row for each file: the five numbers of its key, its treatment, the length of its facts, and the facts.
const (
	keySize     = 5 * 8
	rowHeadSize = keySize + 1 + 4
)

func encodeTable(notes map[memoryKey]note) []byte {
	size := 0
	for _, known := range notes {
		size += rowHeadSize + len(known.facts)
	}
	table := make([]byte, 0, size)
	for key, known := range notes {
		for _, number := range [...]uint64{key.name, key.inode, key.size, key.modified, key.changed} {
			table = binary.LittleEndian.AppendUint64(table, number)
		}
		table = append(table, byte(known.treatment))
		table = binary.LittleEndian.AppendUint32(table, uint32(len(known.facts)))
		table = append(table, known.facts...)
	}
	return table
}

// decodeTable returns nothing for a table that is not whole.
func decodeTable(table []byte) []remembered {
	count := 0
	for rest := table; len(rest) > 0; count++ {
		if len(rest) < rowHeadSize || rowSize(rest) > int64(len(rest)) {
			return nil
		}
		rest = rest[rowSize(rest):]
	}
	rows := make([]remembered, count)
	for i := range rows {
		number := func(n int) uint64 { return binary.LittleEndian.Uint64(table[8*n:]) }
		rows[i].key = memoryKey{number(0), number(1), number(2), number(3), number(4)}
		rows[i].note = note{treatment(table[keySize]), table[rowHeadSize:rowSize(table)]}
		table = table[rowSize(table):]
	}
	return rows
}

func rowSize(row []byte) int64 {
	return rowHeadSize + int64(binary.LittleEndian.Uint32(row[keySize+1:]))
}
