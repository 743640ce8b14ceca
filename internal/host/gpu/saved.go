package gpu

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/archscan/archscan/arch"
	"github.com/archscan/archscan/internal/text/lazy"
	"github.com/archscan/archscan/internal/text/usertext"
	"github.com/archscan/archscan/inventory"
)

// Document is what `gpus --format json` writes. It holds no UUID or host name.
type Document struct {
	Schema  int           `json:"schema"`
	Targets []arch.Target `json:"targets"`
	// Problems lets a reader of the file know that Targets is incomplete.
	Problems []string `json:"gpu_problems,omitempty"`
	Notes    []string `json:"gpu_notes,omitempty"`
}

// Document returns the machine in the form that ReadMachine reads back.
func (m Machine) Document() Document {
	return Document{inventory.Schema, append([]arch.Target{}, m.Targets...), m.Problems, m.Notes}
}

const howToSave = "save `archscan gpus --format json` or the output of `nvidia-smi` on that machine"

// ReadMachine reads a saved `gpus` or `check` document, or nvidia-smi output as people paste it.
// Targets and messages carry name. It fails unless it finds a GPU that can be judged.
func ReadMachine(name string, r io.Reader) (Machine, error) {
	text, err := usertext.Read(r)
	if err != nil {
		return Machine{}, fmt.Errorf("%s: %w", name, err)
	}
	machine, err := parseMachine(text)
	if err != nil {
		return Machine{}, fmt.Errorf("%s: %w", name, err)
	}
	// A saved fleet keeps the names of its machines; one machine goes by the name of its file.
	isFleet := slices.ContainsFunc(machine.Targets, func(target arch.Target) bool {
		return len(target.Machines) > 1 || !slices.Equal(target.Machines, machine.Targets[0].Machines)
	})
	for i := range machine.Targets {
		if !isFleet || len(machine.Targets[i].Machines) == 0 {
			machine.Targets[i].Machines = []string{name}
		}
	}
	for _, messages := range [][]string{machine.Problems, machine.Notes} {
		for i := range messages {
			messages[i] = name + ": " + messages[i]
		}
	}
	return machine, nil
}

var documentStart = lazy.Regexp(`\{\s*"(?:schema|targets|packages|problems|gpu_problems|gpu_notes)"\s*:`)

func parseMachine(text string) (machine Machine, err error) {
	text = Tidy(text)
	// A prompt or a code fence may come before the document.
	if at := documentStart().FindStringIndex(text); at != nil {
		if strings.HasPrefix(strings.TrimSpace(text), "{") {
			at[0] = 0
		}
		machine, err = parseDocument(text[at[0]:])
	} else {
		machine = parseOutput(text).machine()
	}
	switch {
	case err != nil:
		return Machine{}, err
	case len(machine.Targets) > 0:
		return machine, nil
	case len(machine.Problems) > 0:
		return Machine{}, errors.New(strings.Join(machine.Problems, "; "))
	case strings.TrimSpace(text) == "":
		return Machine{}, errors.New("the file is empty; " + howToSave)
	}
	return Machine{}, errors.New("no GPU is listed in it; " + howToSave)
}

func parseDocument(text string) (Machine, error) {
	var document Document
	if err := json.NewDecoder(strings.NewReader(text)).Decode(&document); err != nil {
		return Machine{}, fmt.Errorf("not a valid machine document (%w); %s", err, howToSave)
	}
	if document.Schema > inventory.Schema {
		return Machine{}, fmt.Errorf("written with schema %d, and this archscan reads schema %d; upgrade archscan", document.Schema, inventory.Schema)
	}
	machine := Machine{Problems: document.Problems}
	for i, target := range document.Targets {
		if target.Version != "" && target.Branch() == 0 {
			return Machine{}, fmt.Errorf("target %d: %q is not a driver version such as 550.54.14", i+1, target.Version)
		}
		machine.add(device{Index: i, Name: target.Name, Capability: target.Capability}, target)
	}
	if len(machine.Targets) > 0 {
		machine.Driver = machine.Targets[0].Driver
	}
	return machine, nil
}

// FindMachine looks for nvidia-smi output inside other text, such as a log, that Tidy has cleaned.
func FindMachine(text string) Machine {
	// The patterns would take seconds over the whole of a long log.
	var kept strings.Builder
	clues := []string{"ersion", "GPU", ":00.", "Off", "On", "WDDM", "TCC", "N/A", "NV", "Tesla", "GeForce", "Quadro", "name", "Name", "compute_cap", "<gpu", "<nvidia"}
	for line := range strings.Lines(text) {
		if slices.ContainsFunc(clues, func(clue string) bool { return strings.Contains(line, clue) }) {
			kept.WriteString(line)
		}
	}
	return parseLayouts(kept.String()).machine()
}
