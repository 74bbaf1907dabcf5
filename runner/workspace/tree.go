package workspace

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"github.com/orch/orch/runner/git"
	"github.com/orch/orch/runner/lock"
)

// Tree is a worktree that this process has locked.
type Tree struct {
	*git.Repo
	// Slot is a number that no other live worktree of the repository has.
	Slot int

	pool  *Pool
	lock  *lock.Lock
	notes notes
}

// Claim returns the worktree's claim, or nil.
func (t *Tree) Claim() *Claim { return t.notes.Claim }

// SetClaim records a claim, or with nil that the files hold nothing unsaved.
func (t *Tree) SetClaim(claim *Claim) error {
	if claim == nil && t.notes.Claim == nil {
		return nil
	}
	if t.notes.Claim = claim; claim != nil && claim.Since == 0 {
		claim.Since = t.indexTime()
	}
	return t.writeNotes()
}

// Unlock gives the worktree up, leaving its claim. It accepts nil.
func (t *Tree) Unlock() {
	if t != nil {
		t.lock.Release()
	}
}

func (t *Tree) writeNotes() error {
	data, err := json.Marshal(t.notes)
	if err != nil {
		return err
	}
	// No sync: the notes must survive a killed process, and describe files that are not synced either.
	path := t.pool.path(t.Slot) + ".json"
	if err := os.WriteFile(path+".new", data, 0o600); err != nil {
		return err
	}
	return os.Rename(path+".new", path)
}

// Reset makes the files those of a commit. Ignored files stay, which is what keeps builds warm.
func (t *Tree) Reset(commit string) error { return t.reset(commit, t.Checkout) }

// ResetUntouched is Reset for files in which nothing has run since they were reset or saved.
func (t *Tree) ResetUntouched(commit string) error { return t.reset(commit, t.Advance) }

func (t *Tree) reset(commit string, checkout func(commit string) error) error {
	if err := t.SetClaim(nil); err != nil {
		return err
	}
	if !t.Warm() || t.Mend() != nil || t.unhide() != nil || checkout(commit) != nil || t.Clean(t.notes.Installed) != nil {
		return t.Remake(commit)
	}
	// A checkout leaves the line ends and filters of earlier attributes in the files that it passes over.
	if attributes, err := t.attributesOf(commit); err != nil {
		return err
	} else if attributes != t.notes.Attributes {
		return t.fill(context.Background(), commit)
	}
	return t.settle()
}

// fill writes every file of the commit, which is HEAD.
func (t *Tree) fill(ctx context.Context, commit string) (err error) {
	if err := t.Fill(ctx); err != nil {
		return err
	}
	if t.notes.Attributes, err = t.attributesOf(commit); err != nil {
		return err
	}
	return t.settle()
}

// settle ends a reset.
func (t *Tree) settle() error {
	t.notes.Index, t.notes.Partial = t.indexTime(), false
	return errors.Join(t.writeNotes(), t.UpdateSubmodules(t.pool.repo.Root))
}

type attributesAt struct{ commit, id string }

// attributesOf identifies the attributes of the commit, which the index holds.
func (t *Tree) attributesOf(commit string) (string, error) {
	if last := t.pool.attributes.Load(); last != nil && last.commit == commit {
		return last.id, nil
	}
	id, err := t.Attributes()
	if err == nil {
		t.pool.attributes.Store(&attributesAt{commit, id})
	}
	return id, err
}

// Warm reports whether the worktree has been made.
func (t *Tree) Warm() bool { return t.notes.warm() }

// builders lets one worktree be filled for each processor, in the order asked.
// Filling them all at once would only make every task start as late as the last.
var builders = make(chan struct{}, runtime.NumCPU())

// yield lets the tasks that start at the same moment ask for a builder first.
const yield = 40 * time.Millisecond

// Remake starts a worktree afresh, without even its ignored files.
func (t *Tree) Remake(commit string) error { return t.build(context.Background(), commit) }

// build is Remake until ctx ends.
func (t *Tree) build(ctx context.Context, commit string) error {
	if t.notes.Gate {
		time.Sleep(yield)
	}
	builders <- struct{}{}
	defer func() { <-builders }()
	if err := t.remove(); err != nil {
		return err
	}
	err := t.pool.Exclusive(func() error {
		repo, err := t.pool.repo.AddWorktree(t.pool.path(t.Slot), commit)
		if err == nil {
			t.GitDir = repo.GitDir
		}
		return err
	})
	if err != nil {
		return err
	}
	t.notes = notes{GitDir: t.GitDir, Gate: t.notes.Gate, Partial: true}
	if err := errors.Join(t.writeNotes(), t.Mend()); err != nil {
		return err
	}
	return t.fill(ctx, commit)
}

func (t *Tree) remove() error {
	if os.RemoveAll(t.Root) != nil {
		// Some tools leave read-only folders.
		_ = filepath.WalkDir(t.Root, func(path string, entry fs.DirEntry, _ error) error {
			if entry != nil && entry.IsDir() {
				_ = os.Chmod(path, 0o700)
			}
			return nil
		})
		if err := os.RemoveAll(t.Root); err != nil {
			return err
		}
	}
	if t.notes.GitDir != "" {
		if err := t.pool.Exclusive(func() error { return os.RemoveAll(t.notes.GitDir) }); err != nil {
			return err
		}
	}
	return os.RemoveAll(t.pool.path(t.Slot) + ".json")
}
