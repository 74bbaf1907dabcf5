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
	r.drivers.Do(func() { r.drivers.replaced, r.drivers.err = r.oneSidedDrivers() })
	if r.drivers.err != nil {
		return Merge{}, r.drivers.err
	}
	return mergeTree(r.call().config(r.drivers.replaced...), tip, change.Commit)
}

// drivers remembers the answer of oneSidedDrivers.
type drivers struct {
	sync.Once
	replaced []string
	err      error
}

// oneSidedDrivers returns settings that put an ordinary merge in the place of each driver that
// never reads the base or the other side. It can only keep one file, and drop a task's edit.
func (r *Repo) oneSidedDrivers() (settings []string, err error) {
	const byLines = "git merge-file --diff3 --marker-size=%L -L landed -L base -L task %A %O %B || exit 1"
	config, err := r.config()
	for key, command := range config {
		if strings.HasPrefix(key, "merge.") && strings.HasSuffix(key, ".driver") && (!strings.Contains(command, "%O") || !strings.Contains(command, "%B")) {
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
