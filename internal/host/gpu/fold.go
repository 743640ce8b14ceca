package gpu

import "github.com/archscan/archscan/arch"

// Kind is what makes two targets alike.
type Kind struct {
	name, cpu            string
	capability           arch.Capability
	gfx, override        arch.GFX
	driver               arch.Driver
	forcePTX, disablePTX bool
}

// KindOf leaves out how many of a target there are, and where.
func KindOf(t arch.Target) Kind {
	return Kind{t.Name, t.CPU, t.Capability, t.GFX, t.Override, t.Driver, t.ForcePTX, t.DisablePTX}
}

// Fold makes one target of those with the same GPU and driver, in first-seen order.
func Fold(targets []arch.Target) []arch.Target {
	var folder Folder
	for _, target := range targets {
		folder.Add(target)
	}
	return folder.Targets
}

// Folder does what Fold does, one target at a time.
type Folder struct {
	Targets []arch.Target
	places  map[Kind]int
	listed  map[listing]bool
}

// listing is a name in one of a target's lists.
type listing struct {
	target      int
	isPartition bool
	name        string
}

// Add counts a target with those like it.
func (f *Folder) Add(target arch.Target) {
	if f.places == nil {
		f.places, f.listed = map[Kind]int{}, map[listing]bool{}
	}
	at, seen := f.places[KindOf(target)]
	if seen {
		f.Targets[at].Count = max(f.Targets[at].Count, 1) + max(target.Count, 1)
	} else {
		at = len(f.Targets)
		f.places[KindOf(target)] = at
		f.Targets = append(f.Targets, target)
		f.Targets[at].Machines, f.Targets[at].Partitions = nil, nil
	}
	extend := func(list *[]string, isPartition bool, names []string) {
		for _, name := range names {
			if item := (listing{at, isPartition, name}); !f.listed[item] {
				f.listed[item], *list = true, append(*list, name)
			}
		}
	}
	extend(&f.Targets[at].Machines, false, target.Machines)
	extend(&f.Targets[at].Partitions, true, target.Partitions)
}
