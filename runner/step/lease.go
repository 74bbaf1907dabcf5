package step

import (
	"context"

	"github.com/orch/orch/runner/git"
	"github.com/orch/orch/runner/workspace"
)

// lease is a worktree that a task holds from one step to the next.
type lease struct {
	*workspace.Tree
	// files is the commit that the files are known to match, or "".
	files string
	// saved is set if they are another task's saved work, and nothing has run there since.
	saved bool
	// changed lists the paths that the commit changedIn changes.
	changed   []git.Entry
	changedIn string
	// unsaved is set from the writer's start until its work is saved.
	unsaved bool
	// arrived is set while the task that took this one's slot may be waiting for the worktree.
	arrived func()
	agent   bool
	parked  bool
}

// moveTo makes the files those of a commit, with HEAD detached there.
func (held *lease) moveTo(commit string) (err error) {
	switch {
	case held.files == commit:
		err = held.Detach(commit) // The writer may have left HEAD on a branch, which must not move.
	case held.files != "" || held.saved:
		err = held.ResetUntouched(commit)
	default:
		err = held.Reset(commit)
	}
	if held.files, held.saved = commit, false; err != nil {
		held.files = ""
	}
	return err
}

// take returns the task's worktree: the one that it holds or has a claim on, or any.
func (l *Local) take(ctx context.Context, task string) (held *lease, err error) {
	l.mu.Lock()
	if held = l.leases[task]; held != nil {
		held.parked = false
	}
	l.mu.Unlock()
	if held != nil {
		return held, nil
	}
	if kept := l.Pool.KeptFor(l.Plan, task); kept != nil {
		held = &lease{Tree: kept}
	} else if held, err = l.turnover.next(ctx, l.Pool); err != nil {
		return nil, err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.leases == nil {
		l.leases = map[string]*lease{}
	}
	l.leases[task] = held
	return held, nil
}

// Park implements Executor. An agent's task keeps its worktree if it can,
// because most agents resume a conversation only where it began.
func (l *Local) Park(task string) {
	l.mu.Lock()
	held, parked := l.leases[task], 0
	for _, other := range l.leases {
		if other.parked {
			parked++
		}
	}
	stays := held != nil && held.agent && parked < l.MaxParked
	if stays {
		held.parked = true
	}
	l.mu.Unlock()
	if stays {
		held.handOver()
	} else {
		l.Release(task)
	}
}

func (l *Local) drop(task string) *lease {
	l.mu.Lock()
	defer l.mu.Unlock()
	held := l.leases[task]
	delete(l.leases, task)
	return held
}

// Release implements Executor.
func (l *Local) Release(task string) {
	held := l.drop(task)
	if held == nil {
		return
	}
	defer held.handOver()
	// A claim that stays only makes the next run save the same files again.
	if claim := held.Claim(); claim != nil && !claim.Kept && !held.unsaved {
		_ = held.SetClaim(nil)
	}
	if held.arrived != nil && held.Claim() == nil {
		l.turnover.offer(&lease{Tree: held.Tree, saved: held.files != ""})
	} else {
		held.Unlock()
	}
}

// Close implements Executor.
func (l *Local) Close() {
	for task := range l.leases {
		l.Release(task)
	}
	if held := l.turnover.takeReady(); held != nil {
		held.Unlock()
	}
}
