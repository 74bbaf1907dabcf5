// Package workspace keeps a repository's pool of warm worktrees, which all
// orch processes share through file locks.
package workspace

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/orch/orch/runner/git"
	"github.com/orch/orch/runner/lock"
	"github.com/orch/orch/spec"
)

// Pool is the worktrees of one repository.
type Pool struct {
	repo   *git.Repo
	dir    string
	config spec.Worktree
	// attributes is the last answer of git.Repo.Attributes, since many tasks start from one commit.
	attributes atomic.Pointer[attributesAt]
}

// Claim says that a worktree's files may hold a task's unsaved work, so that
// nothing else may use it until they are saved.
type Claim struct {
	Plan string `json:"plan"`
	Task string `json:"task"`
	// From is the work that the files started as.
	From git.Change `json:"from"`
	// Ref and Message are where and how to save them.
	Ref     string `json:"ref"`
	Message string `json:"message"`
	// Files is the task's scope, and Since the time of the claim, in nanoseconds.
	Files []string `json:"files,omitempty"`
	Since int64    `json:"since,omitempty"`
	// Kept is set when the worktree was left to a person.
	Kept bool `json:"kept,omitempty"`
}

// notes is what the pool remembers of a worktree, in a file beside it.
type notes struct {
	GitDir string `json:"git_dir"`
	// Gate marks a worktree that no agent enters.
	Gate bool `json:"gate,omitempty"`
	// Partial is set until the files have been written for the first time.
	Partial bool `json:"partial,omitempty"`
	// Index is when orch last wrote the worktree's index.
	Index int64 `json:"index,omitempty"`
	// Attributes identifies the .gitattributes files under which the files were written.
	Attributes string `json:"attributes,omitempty"`
	// Setup identifies the commands and lock files of the last setup.
	Setup string `json:"setup,omitempty"`
	// Copied and Installed list, in order, what copy and setup put there.
	Copied    []string `json:"copied,omitempty"`
	Installed []string `json:"installed,omitempty"`
	Claim     *Claim   `json:"claim,omitempty"`
}

func (n notes) warm() bool { return n.GitDir != "" && !n.Partial }

// NewPool returns the repository's pool, which lies outside it.
func NewPool(repo *git.Repo, config spec.Worktree) (*Pool, error) {
	state := os.Getenv("XDG_STATE_HOME")
	if !filepath.IsAbs(state) {
		home, err := os.UserHomeDir()
		if err != nil {
			return nil, fmt.Errorf("nowhere to keep worktrees: %w; set XDG_STATE_HOME", err)
		}
		state = filepath.Join(home, ".local", "state")
	}
	// The name is the hash alone: a repository's own may hold characters that build tools trip over.
	sum := sha256.Sum256([]byte(repo.CommonDir))
	return &Pool{repo: repo, dir: filepath.Join(state, "orch", fmt.Sprintf("%x", sum[:6])), config: config}, nil
}

// Holds reports whether a folder is one of the pool's worktrees.
func (p *Pool) Holds(dir string) bool {
	pool, err := filepath.EvalSymlinks(p.dir)
	return err == nil && filepath.Dir(dir) == pool
}

// Repo returns the person's checkout.
func (p *Pool) Repo() *git.Repo { return p.repo }

// Acquire returns a free worktree for a task.
func (p *Pool) Acquire() (*Tree, error) { return p.acquire(false) }

// KeptFor returns the worktree that was left to a person for a task, or nil.
func (p *Pool) KeptFor(plan, task string) *Tree {
	kept, err := p.Claimed(func(c Claim) bool { return c.Kept && c.Plan == plan && c.Task == task })
	if err != nil || len(kept) == 0 {
		return nil
	}
	for _, extra := range kept[1:] {
		extra.Unlock()
	}
	return kept[0]
}

// AcquireFor is KeptFor, or else Acquire.
func (p *Pool) AcquireFor(plan, task string) (*Tree, error) {
	if kept := p.KeptFor(plan, task); kept != nil {
		return kept, nil
	}
	return p.Acquire()
}

// AcquireGate returns a worktree that no agent has entered.
func (p *Pool) AcquireGate() (*Tree, error) { return p.acquire(true) }

// acquire returns a worktree that nothing claims, a warm one if there is any.
func (p *Pool) acquire(gate bool) (*Tree, error) {
	if err := os.MkdirAll(p.dir, 0o700); err != nil {
		return nil, err
	}
	fits := func(n notes) bool { return n.Claim == nil && (n.Gate == gate || n.GitDir == "") }
	made := p.slots()
	for i := 0; ; i++ {
		slot := i - len(made) + 1
		if i < len(made) {
			slot = made[i]
		}
		// Even a moment's lock on the wrong kind would make its user build another.
		if n := p.read(slot); !fits(n) || i < len(made) && !n.warm() {
			continue
		}
		t, err := p.lock(slot)
		if err != nil {
			return nil, err
		}
		if t != nil && fits(t.notes) {
			t.notes.Gate = gate
			return t, nil
		}
		t.Unlock()
	}
}

// Claimed returns the worktrees that nobody is using and whose claims match.
func (p *Pool) Claimed(match func(Claim) bool) ([]*Tree, error) {
	var trees []*Tree
	for _, slot := range p.slots() {
		if claim := p.read(slot).Claim; claim == nil || !match(*claim) {
			continue
		}
		t, err := p.lock(slot)
		if err != nil {
			return trees, err
		}
		if t != nil && t.notes.Claim != nil && match(*t.notes.Claim) {
			trees = append(trees, t)
		} else {
			t.Unlock()
		}
	}
	return trees, nil
}

// Kept returns the worktrees that were left to a person, by folder.
func (p *Pool) Kept() map[string]Claim {
	kept := map[string]Claim{}
	for _, slot := range p.slots() {
		if claim := p.read(slot).Claim; claim != nil && claim.Kept {
			kept[p.path(slot)] = *claim
		}
	}
	return kept
}

// Made reports whether a program in one of the tasks' worktrees moved its HEAD
// to a commit, other than by checking it out as orch does.
func (p *Pool) Made(commit string) bool {
	for _, slot := range p.slots() {
		tree := git.Repo{Root: p.path(slot), GitDir: p.read(slot).GitDir}
		if tree.GitDir != "" && slices.Contains(tree.MadeHere(), commit) {
			return true
		}
	}
	return false
}

// Grow returns a new worktree that holds a commit. It returns nil if there is
// a free one already, or if the tasks have as many as the limit.
func (p *Pool) Grow(ctx context.Context, commit string, limit int) (*Tree, error) {
	forTasks := slices.DeleteFunc(p.slots(), func(slot int) bool {
		n := p.read(slot)
		return !n.warm() || n.Gate || n.Claim != nil && n.Claim.Kept
	})
	if len(forTasks) >= limit {
		return nil, nil
	}
	t, err := p.acquire(false)
	if err == nil && !t.Warm() {
		if err = t.build(ctx, commit); err == nil {
			return t, nil
		}
	}
	t.Unlock()
	return nil, err
}

// Shrink removes the worktrees that are neither in use nor claimed, and returns how many.
func (p *Pool) Shrink() (removed int, err error) {
	for _, slot := range p.slots() {
		t, err := p.lock(slot)
		if err == nil && t != nil && t.notes.Claim == nil {
			err = t.remove()
			removed++
		}
		if t.Unlock(); err != nil {
			return removed, err
		}
	}
	return removed, nil
}

func (p *Pool) path(slot int) string { return filepath.Join(p.dir, "w"+strconv.Itoa(slot)) }

// slots lists the worktrees that have been made.
func (p *Pool) slots() []int {
	entries, _ := os.ReadDir(p.dir) // No folder, no worktrees.
	var slots []int
	for _, entry := range entries {
		if name, ok := strings.CutSuffix(entry.Name(), ".json"); ok {
			if slot, err := strconv.Atoi(name[1:]); err == nil {
				slots = append(slots, slot)
			}
		}
	}
	slices.Sort(slots)
	return slots
}

// read returns a slot's notes, or none if its worktree is gone or belongs to
// an earlier repository at the same path.
func (p *Pool) read(slot int) notes {
	var n notes
	data, err := os.ReadFile(p.path(slot) + ".json")
	if err != nil || json.Unmarshal(data, &n) != nil {
		return notes{}
	}
	link, _ := os.ReadFile(filepath.Join(n.GitDir, "gitdir"))
	_, err = os.Stat(p.path(slot))
	if err != nil || !strings.Contains(string(link), filepath.Join(filepath.Base(p.dir), filepath.Base(p.path(slot)), ".git")) {
		return notes{}
	}
	return n
}

// lock returns a slot's worktree, or nil if it is in use.
func (p *Pool) lock(slot int) (*Tree, error) {
	held, err := lock.Try(p.path(slot)+".lock", 0)
	if held == nil {
		return nil, err
	}
	t := &Tree{Slot: slot, pool: p, lock: held, notes: p.read(slot)}
	t.Repo = &git.Repo{Root: p.path(slot), GitDir: t.notes.GitDir, CommonDir: p.repo.CommonDir,
		Locks: append(slices.Clip(p.repo.Locks), held.File)}
	return t, nil
}

// Exclusive runs something that must not see a half-made worktree, or make one meanwhile.
func (p *Pool) Exclusive(do func() error) error {
	if err := os.MkdirAll(p.dir, 0o700); err != nil {
		return err
	}
	held, err := lock.Wait(p.dir)
	if err != nil {
		return err
	}
	defer held.Release()
	return do()
}
