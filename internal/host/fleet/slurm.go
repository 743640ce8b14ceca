package fleet

import (
	"cmp"
	"encoding/csv"
	"slices"
	"strings"

	"github.com/archscan/archscan/internal/text/lazy"
)

const (
	sinfoCommand = "`sinfo -N -o '%N %P %G %f'`"
	noGRESColumn = "sinfo's output has no GRES column, so its GPUs are not known; save " + sinfoCommand
)

// slurmRow is what Slurm says about some nodes.
type slurmRow struct {
	hosts      string
	partitions []string
	kind       slurmKind
	// problem, unless "", says why the row does not tell which GPUs they have.
	problem string
}

func (f *Fleet) addSlurm(file string, row slurmRow) {
	node := Node{Problems: []string{row.problem}}
	if row.problem == "" {
		node = f.identifySlurm(row.kind)
	}
	node.Scheduler, node.Partitions = Slurm, row.partitions
	if row.hosts == "" {
		node.Name = cmp.Or(strings.Join(row.partitions, ","), file)
		f.nodes = append(f.nodes, node)
		return
	}
	hosts, err := expand(row.hosts, mostNodes-len(f.nodes))
	if err != nil {
		f.addNameless(file, Slurm, row.partitions, quote(row.hosts)+" was not checked: "+err.Error())
	}
	for _, host := range hosts {
		node.Name, node.Host = host, host
		f.nodes = append(f.nodes, node)
	}
}

// listOf reads a list of partitions or features. A star marks the default partition.
func listOf(text string) (items []string) {
	for item := range strings.SplitSeq(text, ",") {
		if item = strings.TrimSuffix(strings.TrimSpace(item), "*"); !isNothing(item) {
			items = append(items, item)
		}
	}
	return items
}

func isNothing(cell string) bool {
	return cell == "" || cell == "(null)" || cell == "N/A" || cell == "n/a"
}

var gpuResource = lazy.Regexp(`(?:^|[\s,;|=/"])gpu(?::[\w.+-]+)*:\d`)

// takeSlurm takes the records of scontrol and the tables of sinfo. It leaves behind no line that has a GPU resource.
func (f *Fleet) takeSlurm(file, text string) (rest string) {
	if !slices.ContainsFunc([]string{"gpu:", "NodeName=", "GRES", "NODELIST", "HOSTNAMES"}, func(clue string) bool {
		return strings.Contains(text, clue)
	}) {
		return text
	}
	before := len(f.nodes)
	var left strings.Builder
	var stray []string
	for line := range strings.Lines(f.takeTables(file, f.takeRecords(file, text))) {
		if gpuResource().MatchString(line) && !strings.Contains(line, "--gres") {
			stray = append(stray, line)
		} else {
			left.WriteString(line)
		}
	}
	// Beside nvidia-smi's output alone, such a line is from a job's script or log.
	if len(stray) == 0 || len(f.nodes) == before && len(f.parseOutput(text).Targets) > 0 && !sinfoRow().MatchString(stray[0]) {
		return left.String() + strings.Join(stray, "")
	}
	f.addNameless(file, Slurm, nil, "no header says what the columns of "+quote(stray[0])+" are; save "+sinfoCommand+", with its header")
	return left.String()
}

var sinfoRow = lazy.Regexp(`^[\w\s.,*\[\]-]+\sgpu:`)

var field = lazy.Regexp(`^\s*[A-Z][\w/:]*=`)

// takeRecords takes the output of `scontrol show nodes`, with a node on several lines or on one.
func (f *Fleet) takeRecords(file, text string) (rest string) {
	var left strings.Builder
	var record map[string]string
	finish := func() {
		if record != nil {
			f.addSlurm(file, recordRow(record))
		}
		record = nil
	}
	for line := range strings.Lines(text) {
		trimmed := strings.TrimSpace(line)
		_, hasGRES := record["Gres"]
		switch {
		case strings.HasPrefix(trimmed, "Gres=") && (record == nil || hasGRES):
			f.addNameless(file, Slurm, nil, quote(line)+" has no NodeName before it")
			continue
		case record == nil && !strings.HasPrefix(trimmed, "NodeName="), !field().MatchString(line):
			left.WriteString(line)
			continue
		}
		for word := range strings.FieldsSeq(line) {
			key, value, _ := strings.Cut(word, "=")
			if key == "NodeName" {
				finish()
				record = map[string]string{}
			}
			// A later one is in the free text of a reason or a comment.
			if _, seen := record[key]; !seen {
				record[key] = value
			}
		}
	}
	finish()
	return left.String()
}

func recordRow(record map[string]string) slurmRow {
	gres, hasGRES := record["Gres"]
	features := cmp.Or(record["AvailableFeatures"], record["Features"], record["ActiveFeatures"])
	row := slurmRow{hosts: record["NodeName"], partitions: listOf(record["Partitions"]), kind: slurmKind{gres, features, record["Arch"]}}
	if !hasGRES {
		row.problem = "its record has no Gres field; save all of `scontrol show nodes`"
	}
	return row
}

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
	if !strings.Contains(line, "GRES") && !strings.Contains(line, "NODELIST") && !strings.Contains(line, "HOSTNAMES") {
		return nil
	}
	t := &table{}
	if at := strings.IndexAny(line, "|;,\t"); at >= 0 {
		t.separator = rune(line[at])
	}
	for _, span := range word().FindAllStringIndex(line, -1) {
		t.starts = append(t.starts, span[0])
	}
	t.titles = t.split(line)
	for _, text := range t.titles {
		if text != "" && !title().MatchString(text) {
			return nil
		}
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
		return row, bracketed().ReplaceAllString(row.hosts, "") != "" && !strings.ContainsAny(line, "$>=") && !strings.Contains(line, ": ")
	case strings.HasSuffix(gres, cutMark):
		row.problem = "sinfo cut its GRES short to " + quote(gres) + "; save " + sinfoCommand
	}
	return row, isNothing(gres) || gres == "gpu" || strings.Contains(gres, ":") && resources().MatchString(gres)
}

var rowText = lazy.Regexp(`^[|"\s]*\w[^$#>=]*[^$#>=.?!\s]\s*$`)

// isPartOfRow is true of what is left of a row that was cut or wrapped. It is false of prompts, rules and sentences,
// and of the lines of nvidia-smi and pdsh.
func isPartOfRow(line string) bool {
	isOthers := strings.Contains(line, ": ") || strings.Contains(line, ", ") || strings.HasPrefix(line, "GPU ")
	return !isOthers && rowText().MatchString(line)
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
		case gpuResource().MatchString(line), afterRow && len(cells) <= len(current.titles) && isPartOfRow(line):
			f.addNameless(file, Slurm, nil, "the row "+quote(line)+" does not fit sinfo's header; save "+sinfoCommand)
			isRow = true
		default:
			left.WriteString(line + "\n")
		}
		afterRow = isRow
	}
	return left.String()
}
