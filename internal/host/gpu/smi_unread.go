package gpu

import (
	"fmt"
	"slices"
	"strings"

	"github.com/archscan/archscan/internal/text/lazy"
	"github.com/archscan/archscan/internal/text/usertext"
)

const failedThere = "nvidia-smi failed there: "

var (
	// failureLine is what stands in the place of a machine's GPUs: a complaint of nvidia-smi, of the shell or of ssh.
	failureLine = lazy.Regexp(`Failed to initialize NVML[^\n]*|NVIDIA-SMI (?:has failed because|couldn't find)[^\n.]*|` +
		`No devices were found|nvidia-smi: (?:(?:command )?not found|No such file or directory)|` +
		`command not found: nvidia-smi|Command 'nvidia-smi' not found|` +
		`ssh: (?:connect to host|Could not resolve)[^\n]*|Permission denied \(publickey[^\n]*|Host key verification failed`)
	failureClues = []string{
		"Failed to init", "has failed", "couldn't find", "No devices", "not found", "No such", "ssh: ", "denied", "Host key",
	}

	// rowPart is the start or the middle of a row of the table.
	rowPart = lazy.Regexp(`\|[ \t]*(?:(` + busIDPattern + `)|` +
		`\d{1,3}[ \t]+((?:NVIDIA|Tesla|GeForce|Quadro|GRID|TITAN)\b[^|\n]{0,30}))`)
)

// failures returns each different complaint in a text.
func failures(text string) (complaints []string) {
	const most = 20
	for line := range strings.Lines(text) {
		if len(complaints) == most || !usertext.ContainsAny(line, failureClues...) {
			continue
		}
		if found := strings.TrimSpace(failureLine().FindString(line)); found != "" && !slices.Contains(complaints, found) {
			complaints = append(complaints, found)
		}
	}
	return complaints
}

// findUnread names what a text shows of GPUs that no layout gave: failures, broken rows, and tables with no rows.
func (o output) findUnread(text string) (problems []string) {
	for _, complaint := range failures(text) {
		problems = append(problems, failedThere+complaint)
	}
	buses, starts, versions := map[uint64]bool{}, map[int]bool{}, map[string]bool{}
	for _, found := range o.gpus {
		if bus, known := busNumber(found.BusID); known {
			buses[bus] = true
		}
		starts[found.at], versions[found.driver.Version], versions[o.driverAt(found.at).Version] = true, true, true
	}
	for at, groups := range matches(rowPart(), text) {
		bus, _ := busNumber(groups[1])
		beforeIndex := at + strings.IndexAny(groups[0], "0123456789") - 1
		// The table of amd-smi has bus ids too, and its own reader.
		if groups[1] != "" && !buses[bus] && !strings.Contains(text, "AMD-SMI") || groups[2] != "" && !starts[beforeIndex] {
			part := strings.TrimSpace(groups[1] + groups[2])
			problems = append(problems, fmt.Sprintf("the row of the table with %q is broken, and was not checked", part))
		}
	}
	for _, driver := range o.drivers {
		if len(o.gpus) > 0 && driver.inBanner && !versions[driver.Version] {
			versions[driver.Version] = true
			problems = append(problems, "the table for driver "+driver.Version+" has no rows, so that machine was not checked")
		}
	}
	return problems
}
