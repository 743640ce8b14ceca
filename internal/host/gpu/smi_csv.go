package gpu

import (
	"encoding/csv"
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/archscan/archscan/arch"
)

var cellPatterns = sync.OnceValue(func() (p struct{ header, brand, model, capability, driver, busID *regexp.Regexp }) {
	p.header = regexp.MustCompile(`(?i)(?:^|[,;\t] *)"?(?:(?:gpu[_ ])?name|compute[_ ]cap)"? *(?:$|[,;\t])`)
	p.brand = regexp.MustCompile(`^(?:NVIDIA|Tesla|GeForce|Quadro|GRID|TITAN) \S`)
	p.model = regexp.MustCompile(`^[A-Z]+\d+[\w-]*(?: \S+){0,2}$|^Orin\b`)
	p.capability = regexp.MustCompile(`^\d{1,2}\.\d$`)
	p.driver = regexp.MustCompile(`^[2-9]\d\d\.\d{1,3}(?:\.\d+)?$`)
	p.busID = regexp.MustCompile(`^` + busIDPattern + `$`)
	return p
})

// longestName is the size of NVML's buffer for a GPU's name.
const longestName = 96

// looksLikeGPU is for places where any text could stand.
func looksLikeGPU(name string) bool {
	p := cellPatterns()
	return len(name) <= longestName && (p.brand.MatchString(name) || p.model.MatchString(name) && inCatalogue(name))
}

// splitCells splits a line at separator. A spreadsheet may have quoted the cells.
func splitCells(line string, separator rune) []string {
	reader := csv.NewReader(strings.NewReader(line))
	reader.Comma, reader.LazyQuotes, reader.TrimLeadingSpace = separator, true, separator != '\t'
	cells, _ := reader.Read()
	for i := range cells {
		cells[i] = strings.Trim(cells[i], " \t\"`")
	}
	return cells
}

func separatorOf(line string) rune {
	for _, separator := range ";,\t" {
		if strings.ContainsRune(line, separator) {
			return separator
		}
	}
	return ','
}

// csvRows reads `nvidia-smi --query-gpu=... --format=csv`, with any fields in any order.
func csvRows(text string) (gpus []sighting) {
	var header []string
	separator, at, rows := ',', 0, 0
	for line := range strings.Lines(text) {
		at += len(line)
		line = strings.Trim(line, " \n")
		if cellPatterns().header.MatchString(line) && !strings.Contains(line, "--query") {
			separator, rows = separatorOf(line), 0
			header = splitCells(strings.ToLower(line), separator)
			continue
		}
		if header == nil {
			continue
		}
		cells := splitCells(line, separator)
		if found, ok := csvRow(header, cells, rows); ok {
			found.at = at - 1
			gpus = append(gpus, found)
			rows++
		}
	}
	return gpus
}

// csvRow reports false for a line that is not a row of the table, such as the next prompt.
func csvRow(header, cells []string, position int) (sighting, bool) {
	found := sighting{device: device{Index: position}}
	for i, cell := range cells[:min(len(cells), len(header))] {
		switch strings.TrimPrefix(strings.ReplaceAll(header[i], " ", "_"), "gpu_") {
		case "index":
			if index, err := strconv.Atoi(cell); err == nil {
				found.Index = index
			}
		case "name":
			found.Name = cleanName(cell)
		case "compute_cap":
			found.Capability = capabilityCell(cell)
		case "driver_version", "kmd_version":
			if cell = strings.ReplaceAll(cell, ",", "."); cellPatterns().driver.MatchString(cell) {
				found.driver.Version = cell
			}
		case "uuid":
			if strings.HasPrefix(cell, "GPU-") {
				found.UUID = cell
			}
		case "pci.bus_id", "bus_id":
			if cellPatterns().busID.MatchString(cell) {
				found.BusID = cell
			}
		}
	}
	// Every cell of a GPU that does not answer holds the reason.
	for _, reason := range []string{"GPU is lost", "GPU requires reset", "Unknown Error", "Insufficient Permissions"} {
		if found.Name == "" && found.Capability.IsZero() && slices.Contains(cells, "["+reason+"]") {
			found.Fault = "nvidia-smi cannot reach it (" + reason + ")"
		}
	}
	return found, found.Fault != "" || looksLikeGPU(found.Name) || !found.Capability.IsZero() || found.driver.Version+found.UUID+found.BusID != ""
}

// capabilityCell also reads what a spreadsheet makes of 8.0 and 8.6: "8" and "8,6".
func capabilityCell(cell string) arch.Capability {
	cell = strings.ReplaceAll(cell, ",", ".")
	if major, err := strconv.Atoi(cell); err == nil && major < 20 {
		cell += ".0"
	}
	capability, _ := arch.ParseCapability(cell)
	return capability
}

// longestUnknownName is the most words that an unknown name may have, right after a row, and not be prose.
const longestUnknownName = 4

// bareCSVRows reads --format=csv,noheader, telling the fields apart by their form.
func bareCSVRows(text string) (gpus []sighting) {
	p := cellPatterns()
	at := 0
	for line := range strings.Lines(text) {
		at += len(line)
		cells := splitCells(strings.TrimSpace(line), separatorOf(line))
		header := make([]string, len(cells))
		for i, cell := range cells {
			field := ""
			switch {
			case looksLikeGPU(cell):
				field = "name"
			case p.capability.MatchString(cell):
				field = "compute_cap"
			case p.driver.MatchString(cell) && !strings.HasSuffix(cell, ".00"): // 350.00 is a power limit
				field = "driver_version"
			case p.busID.MatchString(cell):
				field = "bus_id"
			case strings.HasPrefix(cell, "GPU-"):
				field = "uuid"
			}
			if !slices.Contains(header, field) {
				header[i] = field
			}
		}
		found, ok := csvRow(header, cells, len(gpus))
		follows := len(gpus) > 0 && gpus[len(gpus)-1].at == at-len(line)-1
		if ok && (isBareRow(found, len(cells)) || follows && len(strings.Fields(found.Name)) <= longestUnknownName) {
			found.at = at - 1
			gpus = append(gpus, found)
		}
	}
	return gpus
}

// isBareRow keeps a line of prose that starts with "NVIDIA", or has a number in it, from being a GPU.
func isBareRow(found sighting, cells int) bool {
	if found.Name == "" {
		return !found.Capability.IsZero() && (cells == 1 || found.driver.Version != "")
	}
	var nameError *arch.NameError
	_, _, err := found.identify()
	return err == nil || found.driver.Version != "" || errors.As(err, &nameError) && nameError.Ambiguous
}
