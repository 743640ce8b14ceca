package plan

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/archscan/archscan/internal/text/lazy"
	"github.com/archscan/archscan/inventory"
)

// SolveError is a solver's own account of why it failed.
type SolveError struct{ Message string }

func (e *SolveError) Error() string { return "the solver failed: " + e.Message }

var (
	jsonStart = lazy.Regexp(`(?m)^[ \t\x00]*(\{\s*["}]|\[\s*\{)`)
	planKey   = lazy.Regexp(`"(actions|pip_version|download_info|dist_name)"\s*:`)
)

// lastJSON returns the document in a tool's output. Banners may surround it, and conda's progress objects may precede it.
func lastJSON(text string) (document []byte, err error) {
	for {
		start := jsonStart().FindStringSubmatchIndex(text)
		if start == nil {
			return document, nil
		}
		var value json.RawMessage
		decoder := json.NewDecoder(strings.NewReader(text[start[2]:]))
		if err := decoder.Decode(&value); err != nil {
			return nil, err
		}
		document, text = value, text[start[2]+int(decoder.InputOffset()):]
	}
}

type condaRecord struct {
	Name, Version, Build, URL, Channel, Platform string
	SHA256, MD5, Subdir, Fn                      string
	BuildString                                  string `json:"build_string"`
	BuildNumber                                  int    `json:"build_number"`
	BaseURL                                      string `json:"base_url"`
	DistName                                     string `json:"dist_name"`
	Size                                         int64
	Depends                                      []string
}

func (r condaRecord) artifact() Artifact {
	a := Artifact{Kind: inventory.Conda, Name: r.Name, Version: r.Version, Build: cmp.Or(r.Build, r.BuildString), BuildNumber: r.BuildNumber,
		URL: r.URL, SHA256: r.SHA256, MD5: r.MD5, Size: r.Size, Depends: r.Depends}
	if r.URL == "" && r.BaseURL != "" && r.DistName != "" {
		stem := strings.TrimSuffix(r.BaseURL, "/") + "/" + r.Platform + "/" + r.DistName
		a.URL, a.Fallbacks = stem+".conda", []string{stem + ".tar.bz2"}
	} else if r.URL == "" && r.Fn != "" && r.Subdir != "" && strings.Contains(r.Channel, "://") {
		a.URL = strings.TrimSuffix(strings.TrimSuffix(r.Channel, "/"), "/"+r.Subdir) + "/" + r.Subdir + "/" + r.Fn
	}
	return a
}

func (r condaRecord) identity() string {
	named := FromURL(r.URL)
	return cmp.Or(r.Name, named.Name) + " " + cmp.Or(r.Version, named.Version) + " " + cmp.Or(r.Build, r.BuildString, named.Build)
}

// solverReply is what conda, mamba and pip write.
type solverReply struct {
	Actions *struct{ Fetch, Link []condaRecord }
	Success *bool
	Error   string
	Message string
	Prefix  string
	DryRun  bool                              `json:"dry_run"`
	Log     []struct{ Level, Message string } `json:"log_history"`
	Causes  []string                          `json:"solver_problems"`
	// Packages is from `micromamba list --json`.
	Packages []condaRecord

	PipVersion string `json:"pip_version"`
	Install    []pipInstall
}

// isFromConda tells a dry run, even one with nothing to do, from other JSON that has "success" or "actions".
func (r *solverReply) isFromConda() bool {
	if r.Actions != nil {
		return r.Success != nil || r.Actions.Link != nil || r.Actions.Fetch != nil
	}
	return r.Success != nil && (r.DryRun || r.Prefix != "" || strings.Contains(r.Message, "already installed"))
}

// failure returns nil for a reply that reports none.
func (r *solverReply) failure() error {
	var logged []string
	failed := r.Error != "" || r.Success != nil && !*r.Success
	for _, entry := range r.Log {
		// A crash of micromamba shows only in its log.
		failed = failed || entry.Level == "critical" && r.Success == nil
		if entry.Level == "error" || entry.Level == "critical" && len(logged) == 0 {
			logged = append(logged, entry.Message)
		}
	}
	if !failed {
		return nil
	}
	return &SolveError{strings.TrimSpace(cmp.Or(r.Error, strings.Join(logged, "\n"), r.Message, strings.Join(r.Causes, "\n"), "it gave no reason"))}
}

func parseJSON(source Source, _ Selection) (*Plan, error) { return ParseReport(source.Text) }

// ParseReport reads the JSON of a dry run by conda, mamba or pip, and that of `conda list`.
func ParseReport(text string) (*Plan, error) {
	document, err := lastJSON(text)
	var reply solverReply
	if err == nil && strings.HasPrefix(string(document), "[") {
		err = json.Unmarshal(document, &reply.Packages)
	} else if err == nil {
		err = json.Unmarshal(document, &reply)
	}
	// A failure's other keys have types of their own, so it counts even if they did not decode.
	if failure := reply.failure(); failure != nil {
		return nil, failure
	}
	if err != nil {
		if planKey().MatchString(text) {
			return nil, fmt.Errorf("damaged solver output: %w", err)
		}
		return nil, ErrUnknown
	}
	p := &Plan{}
	switch {
	case reply.Actions != nil && reply.isFromConda():
		p.addActions(reply.Actions.Link, reply.Actions.Fetch)
	case reply.PipVersion != "" || len(reply.Install) > 0:
		for _, install := range reply.Install {
			p.addPipInstall(install)
		}
	case len(reply.Packages) > 0 && reply.Packages[0].DistName != "":
		p.addInstalled(reply.Packages)
		return p, nil
	case !reply.isFromConda():
		return nil, ErrUnknown
	}
	if len(p.Artifacts)+len(p.Skipped) == 0 {
		p.Notes = append(p.Notes, "The solver found nothing to install. What is already installed is not checked here: run archscan on the environment.")
	}
	return p, nil
}

// addActions takes what will be linked. Only conda's FETCH has addresses, and it leaves out what is cached.
func (p *Plan) addActions(link, fetch []condaRecord) {
	fetched := map[string]condaRecord{}
	for _, record := range fetch {
		fetched[record.identity()] = record
	}
	if len(link) == 0 {
		link = fetch
	}
	for _, record := range link {
		if full, ok := fetched[record.identity()]; ok && record.URL == "" {
			record = full
		}
		p.add(record.artifact())
	}
}

func (p *Plan) addInstalled(records []condaRecord) {
	for _, record := range records {
		if record.Channel == "pypi" {
			p.addPipPin(record.Name, record.Version)
		} else {
			p.add(record.artifact())
		}
	}
}

type pipInstall struct {
	Metadata struct {
		Name, Version string
		Requires      []string `json:"requires_dist"`
	}
	Download struct {
		URL     string
		Archive struct {
			Hash   string
			Hashes map[string]string
		} `json:"archive_info"`
		Dir *struct{} `json:"dir_info"`
		VCS *struct{} `json:"vcs_info"`
	} `json:"download_info"`
}

func (p *Plan) addPipInstall(install pipInstall) {
	download := install.Download
	if download.Dir != nil || download.VCS != nil {
		p.skip(install.Metadata.Name, install.Metadata.Version, sourceTree)
		return
	}
	file := lockedWheel{URL: download.URL, Hash: download.Archive.Hash, Hashes: download.Archive.Hashes}
	a := file.artifact(install.Metadata.Name, install.Metadata.Version, "")
	a.Depends = install.Metadata.Requires
	p.add(a)
}

// ParseSearch reads the JSON of `conda search` or `micromamba search`. Finding nothing is not an error.
func ParseSearch(text string) ([]Artifact, error) {
	document, err := lastJSON(text)
	var fields map[string]json.RawMessage
	if err != nil || json.Unmarshal(document, &fields) != nil {
		return nil, ErrUnknown
	}
	var reply solverReply
	_ = json.Unmarshal(document, &reply) // Only a failure's keys matter here.
	if failure, ok := errors.AsType[*SolveError](reply.failure()); ok && !strings.HasPrefix(failure.Message, "PackagesNotFound") {
		return nil, failure
	}
	var mamba struct{ Pkgs []condaRecord }
	_ = json.Unmarshal(fields["result"], &mamba) // conda has no such key: it has a list for each name.
	records := mamba.Pkgs
	for _, value := range fields {
		var list []condaRecord
		if json.Unmarshal(value, &list) == nil {
			records = append(records, list...)
		}
	}
	var found []Artifact
	for _, record := range slices.DeleteFunc(records, func(r condaRecord) bool { return r.URL == "" }) {
		found = append(found, record.artifact())
	}
	return found, nil
}
