package fix

import (
	"cmp"
	"slices"

	"github.com/archscan/archscan/internal/command/trial"
)

// Change is what becomes of one package. From is empty for one that is added, and To for one that is removed.
type Change struct {
	Name string `json:"name"`
	From string `json:"from"`
	To   string `json:"to"`
	// Replacement is the name of the sibling that takes its place.
	Replacement string `json:"replacement,omitempty"`
	FromBuild   string `json:"from_build,omitempty"`
	ToBuild     string `json:"to_build,omitempty"`
	// Follows marks a change that the others bring with them.
	Follows bool `json:"follows,omitempty"`
}

func (c Change) isRenewal() bool {
	return c.From == c.To && c.FromBuild == c.ToBuild && c.Replacement == ""
}

// changesBetween lists the changes that were chosen, and then those that follow.
func changesBetween(before, after *state) []Change {
	var chosen, following []Change
	replaced := set{}
	for _, key := range after.keys() {
		to := after.members[key]
		from, present := before.members[trial.Key(to.Kind, cmp.Or(to.replaces, to.Name))]
		isRenewed := to.again && from.layout == nil // What is not installed yet has lost nothing.
		if present && to.replaces == "" && from.isSame(to.Artifact) && from.pin() == to.pin() && !isRenewed {
			continue
		}
		change := Change{Name: cmp.Or(from.Name, to.Name), From: from.Version, To: to.Version, FromBuild: from.Build, ToBuild: to.Build}
		extras := to.asked().Extras
		if to.replaces != "" || present && extras != from.asked().Extras {
			change.Replacement, replaced[keyOf(from.Artifact)] = to.Name+extras, true
		}
		change.Follows = !to.named && !to.again && key != condaPython // Another Python is never a detail.
		if change.Follows {
			following = append(following, change)
		} else {
			chosen = append(chosen, change)
		}
	}
	for _, key := range before.keys() {
		if from := before.members[key]; !after.has(key) && !replaced[key] {
			change := Change{Name: from.Name, From: from.Version, FromBuild: from.Build, Follows: !after.isOusted(key)}
			if change.Follows {
				following = append(following, change)
			} else {
				chosen = slices.Insert(chosen, 0, change)
			}
		}
	}
	return append(chosen, following...)
}
