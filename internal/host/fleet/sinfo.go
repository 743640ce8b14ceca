package fleet

import (
	"encoding/csv"
	"slices"
	"strings"

	"github.com/archscan/archscan/internal/text/lazy"
)

// table is the header of sinfo's output.
type table struct {
	titles []string
	// separator is 0 where spaces divide the cells. starts then has the offset of each title.
	separator rune
	starts    []int
}

var (
	title     = lazy.Regexp(`^[A-Z][A-Z_:/()%]*$`)
	word      = lazy.Regexp(`\S+`)
	resources = lazy.Regexp(`^[A-Za-z][\w./-]*(?::\S+)?(?:,[\w./-]+(?::\S+)?)*$`)
)

// parseHeader returns nil for a line that is no header of sinfo's.
func parseHeader(line string) *table {
	upper := strings.ToUpper(line)
	if !strings.Contains(upper, "GRES") && !strings.Contains(upper, "NODELIST") && !strings.Contains(upper, "HOSTNAMES") {
		return nil
	}
	t := &table{}
	if at := strings.IndexAny(line, "|;,\t"); at >= 0 {
		t.separator = rune(line[at])
	}
	for _, span := range word().FindAllStringIndex(line, -1) {
		t.starts = append(t.starts, span[0])
	}
	t.titles = t.split(upper)
	// In a header that someone has retyped, most titles must be known ones, to tell it from a sentence.
	known := slices.DeleteFunc(slices.Clone(t.titles), func(text string) bool {
		return !slices.Contains([]string{"GRES", "NODELIST", "HOSTNAMES", "PARTITION", "AVAIL_FEATURES", "FEATURES"}, text)
	})
	isOdd := slices.ContainsFunc(t.titles, func(text string) bool { return text != "" && !title().MatchString(text) })
	if isOdd || upper != line && 2*len(known) <= len(t.titles) {
		return nil
	}
	// squeue has a NODELIST too.
	if t.has("JOBID") || !t.has("GRES") && !t.has("NODELIST") && !t.has("HOSTNAMES") {
		return nil
	}
	return t
}

func (t *table) has(title string) bool { return slices.Contains(t.titles, title) }

func (t *table) split(line string) []string {
	if t.separator == 0 {
		return strings.Fields(line)
	}
	reader := csv.NewReader(strings.NewReader(line))
	reader.Comma, reader.LazyQuotes = t.separator, true
	cells, _ := reader.Read() // a line that is not read has no cells, and so is no row
	for i := range cells {
		cells[i] = strings.TrimSpace(cells[i])
	}
	return cells
}

// cells returns a line's cell under each title, or nil.
func (t *table) cells(line string) []string {
	cells := t.split(line)
	last := len(t.titles) - 1
	switch {
	case len(cells) == len(t.titles):
		return cells
	case t.separator != 0:
		return nil
	case len(cells) > len(t.titles) && (t.titles[last] == "REASON" || t.titles[last] == "COMMENT"):
		return cells[:last+1]
	case len(t.starts) != len(t.titles): // unusual spaces part its titles, so the places of its columns are not known
		return nil
	case len(cells) > len(t.titles) || len(line) <= t.starts[last]:
		return nil
	}
	// With -O, sinfo cuts each cell at its width, and leaves no space after one that fills it.
	cells = nil
	for i, start := range t.starts {
		end := len(line)
		if i < last {
			end = t.starts[i+1]
		}
		cell := strings.TrimRight(line[start:end], " ")
		if cell == "" || strings.Contains(cell, " ") {
			return nil
		}
		// What was cut may be another GPU or node, and no reader takes a cell that ends in dots.
		if i < last && len(cell) == end-start {
			cell += cutMark
		}
		cells = append(cells, cell)
	}
	return cells
}

const cutMark = "..."

// row reports false for a line that is not a row of the table.
func (t *table) row(line string) (row slurmRow, ok bool) {
	cells := t.cells(line)
	if cells == nil {
		return row, false
	}
	cell := func(titles ...string) string {
		for _, title := range titles {
			if at := slices.Index(t.titles, title); at >= 0 {
				return cells[at]
			}
		}
		return ""
	}
	gres := cell("GRES")
	row = slurmRow{
		hosts: cell("NODELIST", "HOSTNAMES"), partitions: listOf(cell("PARTITION")),
		kind: slurmKind{gres: gres, features: cell("AVAIL_FEATURES", "FEATURES", "ACTIVE_FEATURES")},
	}
	switch {
	case strings.HasSuffix(row.hosts, cutMark) || strings.HasSuffix(cell("PARTITION"), cutMark):
		return row, false
	case !t.has("GRES"):
		row.problem = noGRESColumn
		isPromptOrLabelled := strings.ContainsAny(line, "$>=") || strings.Contains(line, ": ")
		return row, row.hosts != "" && !isPromptOrLabelled
	case gres == "":
		row.problem = "its GRES cell is empty, where sinfo would have (null) for none"
	case strings.HasSuffix(gres, cutMark):
		row.problem = "sinfo cut its GRES short to " + quote(gres) + "; save " + sinfoCommand
	}
	return row, isNothing(gres) || gres == "gpu" || strings.Contains(gres, ":") && resources().MatchString(gres)
}

var rowText = lazy.Regexp(`^[|"\s]*\w[^$#>=]*[^$#>=.?!\s]\s*$`)

// isDamagedRow is true of a row with a cell that makes no sense, and of what is left of one that was cut or wrapped.
// It is false of prompts, rules and sentences, and of the lines of nvidia-smi and pdsh.
func (t *table) isDamagedRow(line string, cells []string) bool {
	if t.separator != 0 && len(cells) == len(t.titles) && len(cells) > 1 {
		return true
	}
	isOthers := strings.Contains(line, ": ") || strings.Contains(line, ", ") || strings.HasPrefix(line, "GPU ")
	return len(cells) <= len(t.titles) && !isOthers && rowText().MatchString(line)
}

// takeTables takes the output of sinfo, with any columns in any order.
func (f *Fleet) takeTables(file, text string) (rest string) {
	var left strings.Builder
	var current *table
	afterRow := false
	for line := range strings.Lines(text) {
		line = strings.TrimRight(line, "\n")
		if header := parseHeader(line); header != nil {
			current, afterRow = header, true
			continue
		}
		if current == nil || strings.Trim(line, " \t|;,:-\"") == "" {
			afterRow = afterRow && strings.Contains(line, "|")
			left.WriteString(line + "\n")
			continue
		}
		row, isRow := current.row(line)
		cells := current.split(line)
		switch {
		case isRow:
			f.addSlurm(file, row)
		case !current.has("GRES") && slices.Contains(cells, "n/a") && slices.Contains(cells, "0"):
			isRow = true // a partition without nodes
		case gpuResource().MatchString(line), afterRow && current.isDamagedRow(line, cells):
			f.addNameless(file, Slurm, nil, "the row "+quote(line)+" does not fit sinfo's header; save "+sinfoCommand)
			isRow = true
		default:
			left.WriteString(line + "\n")
		}
		afterRow = isRow
	}
	return left.String()
}
