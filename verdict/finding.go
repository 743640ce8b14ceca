package verdict

import "slices"

// Finding is the files of one package that have the same verdict, on the targets where they have it.
type Finding struct {
	Verdict
	Package *PackageResult
	Cases   []Case
	// Waived is the reason of the waiver that covers it, and Gates is true if it gives exit code 1.
	Waived string
	Gates  bool
}

// Case is one file on one target.
type Case struct {
	File *FileResult
	// Target indexes the result's targets.
	Target int
}

// Verdict is the file's verdict on the target.
func (c Case) Verdict() *FileVerdict { return &c.File.Verdicts[c.Target] }

// addFindings gathers a package's cases by their verdict and waiver.
func (r *Result) addFindings(pkg *PackageResult) {
	first := len(r.Findings)
	for t := range r.Targets {
		for _, found := range r.decidingCases(pkg, t) {
			at := slices.IndexFunc(r.Findings[first:], func(f Finding) bool { return f.Verdict == found.Verdict && f.Waived == found.Waived })
			if at < 0 {
				r.Findings = append(r.Findings, found)
			} else {
				r.Findings[first+at].Cases = append(r.Findings[first+at].Cases, found.Cases...)
			}
		}
	}
}

// decidingCases returns a finding for each file that decides the package's verdict on a target. Waived
// files are set apart first, so that a waiver on one file does not hide another's fault.
func (r *Result) decidingCases(pkg *PackageResult, t int) (found []Finding) {
	worstByWaiver := map[string]Status{}
	for i := range pkg.Files {
		file := &pkg.Files[i]
		verdict := Verdict{Status: file.Verdicts[t].Effect(), Reason: file.Verdicts[t].Reason}
		if verdict.Status == Native {
			continue
		}
		if verdict.Reason == Relink {
			verdict.Reason = "" // to the user it is one more JIT
		}
		waiver := r.waive(Subject{pkg.Name, file.Path, r.Targets[t].Capability})
		found = append(found, Finding{verdict, pkg, []Case{{file, t}}, waiver, r.Policy.Gates(verdict.Status, waiver)})
		worstByWaiver[waiver] = max(worstByWaiver[waiver], verdict.Status)
	}
	return slices.DeleteFunc(found, func(f Finding) bool {
		// What is proven stays visible beside what is unknown.
		worst := worstByWaiver[f.Waived]
		return f.Status < worst && worst != Unknown
	})
}
