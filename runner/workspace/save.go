package workspace

import (
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/orch/orch/planner"
	"github.com/orch/orch/runner/git"
)

// Save stores the files, as they are, as one commit on the claim's base and
// under its ref. With git.ErrPartlyStaged it has saved all that git can.
func (t *Tree) Save(claim Claim) (git.Change, []git.Entry, error) {
	if err := errors.Join(t.Mend(), t.unhide()); err != nil {
		return git.Change{}, nil, err
	}
	partly := t.StageAll()
	if partly != nil && !errors.Is(partly, git.ErrPartlyStaged) {
		return git.Change{}, nil, partly
	}
	change, entries, err := t.SaveIndex(claim)
	if err != nil {
		return git.Change{}, nil, err
	}
	if dirty, _ := t.DirtySubmodules(); len(dirty) > 0 && partly == nil {
		partly = fmt.Errorf("%w: %s is a submodule, whose files belong to another repository", git.ErrPartlyStaged, strings.Join(dirty, ", "))
	}
	return change, entries, partly
}

// SaveIndex is Save for what is staged.
func (t *Tree) SaveIndex(claim Claim) (git.Change, []git.Entry, error) {
	change := git.Change{Base: claim.From.Base, Commit: claim.From.Base}
	entries, err := t.writeTree(&change)
	if err != nil {
		return change, nil, err
	}
	if touches(entries, ".gitattributes") {
		t.notes.Attributes = "edited"
	}
	missing := t.ignoredWork(claim, entries)
	converted := t.converted(claim, entries)
	strays, err := t.strays(claim, change.Tree, entries)
	if err == nil && len(missing)+len(converted)+len(strays) > 0 {
		if err = errors.Join(t.Stage(missing), t.Revert(converted), t.Unstage(strays)); err == nil {
			entries, err = t.writeTree(&change)
		}
	}
	if t.notes.Index = t.indexTime(); err != nil || len(entries) == 0 {
		return change, nil, err
	}
	if change.Commit, err = t.CommitTree(change.Tree, change.Base, claim.Message, false); err != nil || claim.Ref == "" {
		return change, entries, err
	}
	return change, entries, t.SetRef(claim.Ref, change.Commit)
}

func (t *Tree) writeTree(change *git.Change) (entries []git.Entry, err error) {
	if change.Tree, err = t.WriteTree(); err != nil {
		return nil, err
	}
	return t.Changed(change.Base, change.Tree)
}

// ignoredWork lists the files that the task names in full and has written,
// but that git passed over because an ignore rule happens to match them.
func (t *Tree) ignoredWork(claim Claim, entries []git.Entry) []string {
	return slices.DeleteFunc(slices.Clone(claim.Files), func(name string) bool {
		if slices.ContainsFunc(entries, func(e git.Entry) bool { return e.Path == name }) || t.provided(name) || !t.written(name, claim) {
			return true
		}
		// Git takes no file behind a link, or inside a submodule.
		for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
			info, err := os.Lstat(filepath.Join(t.Root, dir))
			if _, nested := os.Lstat(filepath.Join(t.Root, dir, ".git")); err != nil || !info.IsDir() || nested == nil {
				return true
			}
		}
		return false
	})
}

// converted lists the files outside the task's scope that only git has changed. One that was
// committed before .gitattributes gave it a filter or other line ends is converted as it is staged.
func (t *Tree) converted(claim Claim, entries []git.Entry) (converted []git.Entry) {
	if len(claim.Files) == 0 {
		return nil
	}
	scope := planner.NewScope(claim.Files)
	outside := slices.DeleteFunc(slices.Clone(entries), func(e git.Entry) bool {
		return e.Old == "" || e.Old == e.New || !strings.HasPrefix(e.Mode, "100") || scope.Match(e.Path)
	})
	ids, _ := t.RawIDs(git.Paths(outside)) // A file that cannot be read counts as changed.
	for i, id := range ids {
		if id == outside[i].Old {
			converted = append(converted, outside[i])
		}
	}
	return converted
}

// strays lists the added files that are not the task's work: what copy and
// setup provided, and what earlier tasks left in the warm worktree. An edit to
// .gitignore or a forced add can let either in.
func (t *Tree) strays(claim Claim, tree string, entries []git.Entry) (names []string, err error) {
	for _, e := range entries {
		if e.Old == "" && t.provided(e.Path) {
			names = append(names, e.Path)
		}
	}
	if !touches(entries, ".gitignore") || claim.From.Tree == "" {
		return names, nil
	}
	if entries, err = t.Changed(claim.From.Tree, tree); err != nil {
		return nil, err
	}
	// A file in a folder that was moved looks untouched too.
	moved := map[string]bool{}
	for _, e := range entries {
		moved[e.Old] = moved[e.Old] || e.New == ""
	}
	for _, e := range entries {
		if e.Old == "" && !e.Gitlink && !moved[e.New] && !t.written(e.Path, claim) && !slices.Contains(claim.Files, e.Path) {
			names = append(names, e.Path)
		}
	}
	return names, nil
}

// touches reports whether a file of this name has changed, in any folder.
func touches(entries []git.Entry, name string) bool {
	return slices.ContainsFunc(entries, func(e git.Entry) bool { return path.Base(e.Path) == name })
}

// written reports whether a file has been touched since the claim was made.
func (t *Tree) written(name string, claim Claim) bool {
	var stat unix.Stat_t
	return unix.Lstat(filepath.Join(t.Root, name), &stat) == nil && stat.Mode&unix.S_IFMT != unix.S_IFDIR && stat.Ctim.Nano() >= claim.Since
}

// unhide clears the marks by which git overlooks changes to a file. Only a
// program that has written the index since orch did can have set any.
func (t *Tree) unhide() error {
	if t.notes.Index == t.indexTime() {
		return nil
	}
	return t.Unhide()
}

// indexTime is when the index was last written, by the file system's own clock.
func (t *Tree) indexTime() int64 {
	info, err := os.Stat(filepath.Join(t.GitDir, "index"))
	if err != nil {
		return 0
	}
	return info.ModTime().UnixNano()
}

func (t *Tree) provided(name string) bool {
	for ; name != "."; name = path.Dir(name) {
		if has(t.notes.Copied, name) || has(t.notes.Installed, name) {
			return true
		}
	}
	return false
}

func has(sorted []string, name string) bool {
	_, found := slices.BinarySearch(sorted, name)
	return found
}
