package step

import (
	"context"
	"sync"
	"time"

	"github.com/orch/orch/runner/machine"
	"github.com/orch/orch/runner/workspace"
)

// patience is how long a worktree whose work is saved counts as due. Judging
// the work takes a moment, unless an edit to the plan holds its task up.
const patience = 500 * time.Millisecond

// turnover passes worktrees on to the tasks that start. Waiting for one that is
// about to be free takes far less time than making another.
type turnover struct {
	mu sync.Mutex
	// ready is the spare that is at or near the tip.
	ready *lease
	// due counts the worktrees that are about to be free, and waiting the tasks that count on them.
	due, waiting int
	// arrival is closed when one is due no longer.
	arrival chan struct{}
}

// expect counts a worktree as due until the first call of the result.
func (t *turnover) expect() (arrived func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.due++
	return sync.OnceFunc(func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		if t.due--; t.arrival != nil {
			close(t.arrival)
			t.arrival = nil
		}
	})
}

// offer makes a worktree the ready one or, if there is one, frees it.
func (t *turnover) offer(held *lease) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.ready == nil {
		t.ready = held
	} else {
		held.Unlock()
	}
}

func (t *turnover) takeReady() (held *lease) {
	t.mu.Lock()
	defer t.mu.Unlock()
	held, t.ready = t.ready, nil
	return held
}

// idle reports whether there is a ready worktree, and none is changing hands.
func (t *turnover) idle() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.ready != nil && t.due == 0
}

// next returns the ready worktree, else the first to be free. It makes one only if none is due.
func (t *turnover) next(ctx context.Context, pool *workspace.Pool) (held *lease, err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for t.ready == nil {
		tree, err := pool.Acquire()
		if err != nil || tree.Warm() || t.due <= t.waiting {
			return &lease{Tree: tree}, err
		}
		tree.Unlock()
		if t.wait(ctx); ctx.Err() != nil {
			return nil, ctx.Err()
		}
	}
	held, t.ready = t.ready, nil
	return held, nil
}

// wait lets go of mu until a worktree arrives or ctx ends.
func (t *turnover) wait(ctx context.Context) {
	if t.arrival == nil {
		t.arrival = make(chan struct{})
	}
	arrival := t.arrival
	t.waiting++
	t.mu.Unlock()
	select {
	case <-arrival:
	case <-ctx.Done():
	}
	t.mu.Lock()
	t.waiting--
}

// vacate gives up the task's slot, if nothing is left to run for it.
func (j *job) vacate() {
	if j.Last && j.OnVacate != nil {
		j.lease.arrived = j.turnover.expect()
		j.OnVacate(j.Launch)
	}
}

// handOver ends the wait for a vacated worktree, which is now free or is staying with its task.
func (held *lease) handOver() {
	if held.arrived != nil {
		held.arrived()
		held.arrived = nil
	}
}

// stepEnded keeps tasks from waiting for a vacated worktree that its own task may yet need.
func (held *lease) stepEnded(outcome machine.Outcome) {
	if outcome != machine.Done {
		held.handOver()
	} else if held.arrived != nil {
		time.AfterFunc(patience, held.arrived)
	}
}
