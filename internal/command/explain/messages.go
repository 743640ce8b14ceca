package explain

import (
	"cmp"
	_ "embed"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/pelletier/go-toml/v2"

	"github.com/archscan/archscan/internal/command/doctor"
)

// Blame says whether the architectures that a library was built for caused an error.
type Blame string

// The answers.
const (
	Yes      Blame = "yes"
	Possibly Blame = "possibly"
	No       Blame = "no"
)

// Tool is the archscan command that can find an error's cause in an environment, or empty.
type Tool string

// The tools.
const (
	Check  Tool = "check"
	Doctor Tool = "doctor"
)

// Kind says what an error is about, where that decides the advice.
type Kind string

// The kinds, which messages.toml describes.
const (
	NoCode    Kind = "no-code"
	NoGPU     Kind = "no-gpu"
	Loader    Kind = "loader"
	Harmless  Kind = "harmless"
	OldDriver Kind = "old-driver"
)

const nvidia = "nvidia"

// Diagnosis is one recognised error. messages.toml describes the fields.
type Diagnosis struct {
	Error         string `json:"error"`
	Code          int    `json:"code,omitempty"`
	Vendor        string `json:"vendor"`
	Meaning       string `json:"meaning"`
	Architectures Blame  `json:"architectures_to_blame" toml:"blame"`
	Fix           string `json:"fix"`
	Tool          Tool   `json:"-"`
	Package       string `json:"-"`
	Library       string `json:"-"`
	Kind          Kind   `json:"-"`
	Mild          bool   `json:"-"`
	Vague         bool   `json:"-"`
}

// message is a row of the table.
type message struct {
	Diagnosis
	Spellings  []string
	Source     string
	AMDMeaning string `toml:"amd_meaning"`
	AMDFix     string `toml:"amd_fix"`
	// commonWords is the runtime's text for the error, if other programs say the same about other things.
	commonWords string
}

var (
	//go:embed messages.toml
	messageTable string
	//go:embed runtime_errors.tsv
	runtimeErrorTable string
)

// mustDecode reads one of the embedded tables, which the tests prove to be sound.
func mustDecode(table string, into any) {
	if err := toml.NewDecoder(strings.NewReader(table)).DisallowUnknownFields().Decode(into); err != nil {
		panic(err)
	}
}

var messages = sync.OnceValue(func() []message {
	var table struct{ Message []message }
	mustDecode(messageTable, &table)
	fixes := strings.NewReplacer("{module}", doctor.ModuleFix, "{container}", doctor.ContainerFix, "{windows}", doctor.WindowsFix)
	for i := range table.Message {
		row := &table.Message[i]
		row.Vendor, row.Fix = cmp.Or(row.Vendor, nvidia), fixes.Replace(row.Fix)
		row.Spellings = append(row.Spellings, literally(row.Error))
	}
	return withRuntimeErrors(table.Message)
})

func literally(text string) string { return regexp.QuoteMeta(strings.ToLower(text)) }

// withRuntimeErrors adds CUDA's own names to the rows that have a code, and a row for every other code.
func withRuntimeErrors(rows []message) []message {
	const fewestOwnWords = 5
	for _, line := range strings.Split(strings.TrimSpace(runtimeErrorTable), "\n")[1:] {
		fields := strings.Split(line, "\t")
		code, _ := strconv.Atoi(fields[0])
		runtimeName, driverName, text := fields[1], fields[2], fields[3]
		at := slices.IndexFunc(rows, func(row message) bool { return row.hasCode(code) })
		if at < 0 {
			at, rows = len(rows), append(rows, message{Diagnosis: Diagnosis{
				Error: text, Code: code, Vendor: nvidia, Architectures: No,
				Meaning: "this is " + runtimeName + ", which missing GPU code does not cause",
				Fix:     "look for an earlier error in the log, and run with CUDA_LAUNCH_BLOCKING=1 to find the call that fails",
			}})
		}
		row := &rows[at]
		row.Spellings = append(row.Spellings, literally(runtimeName)+`\b`)
		if driverName != "" {
			row.Spellings = append(row.Spellings, literally(driverName)+`\b`)
		}
		switch {
		case slices.ContainsFunc(rows, func(other message) bool { return slices.Contains(other.Spellings, literally(text)) }):
		case len(strings.Fields(text)) < fewestOwnWords:
			row.commonWords = strings.ToLower(text)
		default:
			row.Spellings = append(row.Spellings, literally(text))
		}
	}
	return rows
}

func (m message) hasCode(code int) bool { return m.Code == code && code != 0 && m.Vendor == nvidia }
