package fix

import (
	"cmp"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"

	"github.com/archscan/archscan/internal/lists"
	"github.com/archscan/archscan/internal/text/rewrite"
)

// editInPlace returns the `archscan edit` commands that make some of the edits, and the edits that it leaves to the tool.
func editInPlace(edits []edit, isOurs func(edit) bool) (steps []step, rest []edit, err error) {
	ours := lists.Filter(edits, func(e edit) bool { return !e.isAdded && isOurs(e) })
	for file, edits := range lists.GroupBy(ours, func(e edit) string { return e.at.File }) {
		text, err := rewrite.Read(file)
		if err != nil {
			return nil, nil, err
		}
		edits = lists.FirstOfEach(edits, func(e edit) string { return strings.Join(e.at.Path, "\x00") })
		// A removal moves the later entries of a list, so those come last, and from the end.
		removals := lists.Filter(edits, edit.isRemoval)
		slices.Reverse(removals)
		for _, e := range append(slices.DeleteFunc(edits, edit.isRemoval), removals...) {
			if err := rewriteDeclared(text, e); err != nil {
				return nil, nil, err
			}
		}
		words := []string{ownProgram(), "edit", file}
		for _, change := range text.Changes {
			words = append(words, strconv.Itoa(change.Line), change.Old, change.New)
		}
		steps = append(steps, step{words: words})
	}
	return steps, lists.Filter(edits, func(e edit) bool { return e.isAdded || !isOurs(e) }), nil
}

func rewriteDeclared(text *rewrite.Text, e edit) (err error) {
	do := func(failure error) { err = cmp.Or(err, failure) }
	names, version := e.at.Mentions, strconv.Quote("=="+e.to.Version)
	if e.at.Key != nil {
		names = append(slices.Clip(names), e.at.Key)
	}
	switch {
	case e.isRemoval():
		for _, path := range append(slices.Clip(e.at.Mentions), e.at.Path) {
			do(text.Remove(path))
		}
		return err
	case e.at.Key == nil:
		do(text.SetRequirement(e.at.Path, e.pin()))
	case e.at.HasSettings:
		do(text.SetValue(append(slices.Clip(e.at.Path), "version"), version))
		if e.to.Build != "" {
			do(text.SetValue(append(slices.Clip(e.at.Path), "build"), strconv.Quote(e.to.Build)))
		}
		if extras := e.to.asked().ExtraNames(); len(extras) > 0 && e.at.Extras == "" {
			do(text.SetValue(append(slices.Clip(e.at.Path), "extras"), `["`+strings.Join(extras, `", "`)+`"]`))
		}
	case e.to.Build != "":
		do(text.SetValue(e.at.Path, "{ version = "+version+", build = "+strconv.Quote(e.to.Build)+" }"))
	case e.to.asked().Extras != "":
		do(text.SetValue(e.at.Path, "{ version = "+version+`, extras = ["`+strings.Join(e.to.asked().ExtraNames(), `", "`)+`"] }`))
	default:
		do(text.SetValue(e.at.Path, version))
	}
	for _, path := range names {
		// Two entries may have one source, which is then renamed already.
		if e.renames() && text.Has(path) {
			do(text.Rename(path, e.to.Name))
		}
	}
	return err
}

// ownProgram is how a shell finds this program.
func ownProgram() string {
	own, err := os.Executable()
	if found, _ := exec.LookPath("archscan"); err != nil || found != "" && realPath(found) == realPath(own) {
		return "archscan"
	}
	return own
}
