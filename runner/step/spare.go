package step

import (
	"context"
	"sync"
	"time"

	"github.com/orch/orch/runner/workspace"
)

// Between one command's end and the next one's start lie two scans of a
// worktree: one to save the work, one to reset it. With a worktree to spare
// that is already at the tip, the next task waits for neither. A second one
// saves the first scan where two commands end together.

const (
	// headStart lets the first tasks and the gate ask for their worktrees first.
	headStart = 80 * time.Millisecond
	// lull is how long the tip must stay put for a reset ahead of time to be worth trying.
	lull = 20 * time.Millisecond
	// calm is how long it must stay put for the processors to have time for another worktree.
	calm = 500 * time.Millisecond
	// patience bounds the wait for a worktree that is due: an edit to the plan can hold up its task.
	patience = 2 * time.Second
)

type spare struct {
	// mu is held during a reset, which ends sooner than making another worktree would.
	mu    sync.Mutex
	ready *lease
	// due counts the worktrees that are about to be free, and waiting the tasks that count on them.
	due, waiting int
	// arrival is closed when one of them is.
	arrival chan struct{}
}

// WantsSpare reports whether a spare would help. It is not worth another setup, and commit hooks keep a task in its slot.
func (l *Local) WantsSpare() bool { return len(l.Project.Config.Worktree.Setup) == 0 && l.Hooks == "" }

// KeepSpare keeps such a worktree at the latest of the tips until ctx ends.
func (l *Local) KeepSpare(ctx context.Context, tip string, tips <-chan string) {
	defer l.spare.release()
	for first, quiet, idle := time.After(headStart), time.NewTimer(calm), time.NewTimer(calm); ; {
		select {
		case <-first:
			l.spare.add(l.Pool, tip)
			quiet.Reset(0)
			idle.Reset(calm)
		case tip = <-tips:
			quiet.Reset(lull)
			idle.Reset(calm)
		case <-quiet.C:
			l.spare.reset(l.Pool, tip)
		case <-idle.C:
			if l.spare.idle() {
				l.spare.add(l.Pool, tip)
			}
		case <-ctx.Done():
			return
		}
	}
}

// add makes a worktree, unless one is free besides the ready one.
// Like reset, it leaves an error to the task that gets the worktree, and resets it again.
func (s *spare) add(pool *workspace.Pool, tip string) {
	s.expect()
	defer s.arrived()
	tree, _ := pool.Grow(tip)
	s.mu.Lock()
	defer s.mu.Unlock()
	if tree != nil && s.ready == nil {
		s.ready = &lease{Tree: tree, files: tip}
	} else {
		tree.Unlock()
	}
}

func (s *spare) reset(pool *workspace.Pool, tip string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ready == nil {
		tree, err := pool.Acquire()
		if err != nil || !tree.Warm() {
			tree.Unlock()
			return
		}
		s.ready = &lease{Tree: tree}
	}
	if s.ready.files != tip {
		if s.ready.files = tip; s.ready.Reset(tip) != nil {
			s.ready.files = ""
		}
	}
}

func (s *spare) release() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ready != nil {
		s.ready.Unlock()
		s.ready = nil
	}
}

// idle reports whether there is a ready worktree, and no slot is changing hands.
func (s *spare) idle() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.ready != nil && s.due == 0
}

func (s *spare) expect() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.due++
}

func (s *spare) arrived() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.due--; s.arrival != nil {
		close(s.arrival)
		s.arrival = nil
	}
}

// acquire returns the worktree that was left to a person for a task, else the
// spare, else the first to be free. It makes one only if none is due.
func (l *Local) acquire(ctx context.Context, task string) (held *lease, err error) {
	if tree := l.Pool.KeptFor(l.Plan, task); tree != nil {
		return &lease{Tree: tree}, nil
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	s := &l.spare
	s.mu.Lock()
	defer s.mu.Unlock()
	for s.ready == nil {
		tree, err := l.Pool.Acquire()
		if err != nil || tree.Warm() || s.due <= s.waiting || ctx.Err() != nil {
			return &lease{Tree: tree}, err
		}
		tree.Unlock()
		s.wait(ctx)
	}
	held, s.ready = s.ready, nil
	return held, nil
}

// wait lets go of mu until a worktree arrives or ctx ends.
func (s *spare) wait(ctx context.Context) {
	if s.arrival == nil {
		s.arrival = make(chan struct{})
	}
	arrival := s.arrival
	s.waiting++
	s.mu.Unlock()
	select {
	case <-arrival:
	case <-ctx.Done():
	}
	s.mu.Lock()
	s.waiting--
}

// vacate gives up the task's slot, if nothing is left to run for it.
func (j *job) vacate() {
	if j.Last && j.OnVacate != nil {
		if !j.lease.vacated { // A fix round may vacate again.
			j.lease.vacated = true
			j.spare.expect()
		}
		j.OnVacate(j.Launch)
	}
}
