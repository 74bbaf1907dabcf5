package git

import (
	"strings"
	"sync"
)

// Merge is the outcome of merging two commits in the object store.
type Merge struct {
	// Tree holds diff3 markers in the files of Conflicts.
	Tree      string
	Conflicts []string
	Clean     bool
}

// Replay merges a change into tip, which holds the change's base.
func (r *Repo) Replay(change Change, tip string) (Merge, error) {
	if change.Base == tip {
		return Merge{Tree: change.Tree, Clean: true}, nil
	}
	r.drivers.Do(func() { r.drivers.guarded, r.drivers.err = r.guardDrivers() })
	if r.drivers.err != nil {
		return Merge{}, r.drivers.err
	}
	return mergeTree(r.call().config(r.drivers.guarded...), tip, change.Commit)
}

// drivers remembers the answer of guardDrivers.
type drivers struct {
	sync.Once
	guarded []string
	err     error
}

const byLines = "git merge-file --diff3 --marker-size=%L -L landed -L base -L task %A %O %B || exit 1"

// Git calls a driver only for a file that both sides changed. A result that is one
// of its three inputs may have dropped an edit, so an ordinary merge takes its place.
const (
	beforeDriver = `set -- $(git hash-object -w --no-filters %A %O %B)
(set --
`
	afterDriver = `
) || exit
case $(git hash-object --no-filters %A) in "$1" | "$2" | "$3")
	git cat-file blob "$1" >%A && git cat-file blob "$2" >%O && git cat-file blob "$3" >%B && ` + byLines + `
esac`
)

// guardDrivers returns settings that keep the person's merge drivers from dropping a task's edit.
func (r *Repo) guardDrivers() (settings []string, err error) {
	config, err := r.config()
	for key, command := range config {
		switch {
		case !strings.HasPrefix(key, "merge.") || !strings.HasSuffix(key, ".driver") || command == "false":
		case strings.Contains(command, "%B"):
			settings = append(settings, key+"="+beforeDriver+command+afterDriver)
		default: // It never sees the task's side, and may read or write the person's checkout instead.
			settings = append(settings, key+"="+byLines)
		}
	}
	return settings, err
}

// Merge merges one branch's commit into another's.
func (r *Repo) Merge(into, from string) (Merge, error) { return mergeTree(r.call(), into, from) }

func mergeTree(c call, into, from string) (Merge, error) {
	// Following a renamed folder would put a new file where nobody judged its scope.
	fields, err := c.config("merge.conflictStyle=diff3", "merge.directoryRenames=conflict").
		list("merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", into, from)
	if len(fields) == 0 || err != nil && !saidNo(err) {
		return Merge{}, err
	}
	return Merge{Tree: fields[0], Conflicts: fields[1:], Clean: err == nil}, nil
}
