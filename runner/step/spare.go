package step

import (
	"context"
	"time"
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
)

// WantsSpare reports whether a spare would help. It is not worth another setup, and commit hooks keep a task in its slot.
func (l *Local) WantsSpare() bool { return len(l.Project.Config.Worktree.Setup) == 0 && l.Hooks == "" }

// KeepSpare keeps such a worktree at the latest of the tips until ctx ends.
// It leaves an error to the task that gets the worktree, and resets it again.
func (l *Local) KeepSpare(ctx context.Context, slots int, tip string, tips <-chan string) {
	for first, quiet, idle := time.After(headStart), time.NewTimer(calm), time.NewTimer(calm); ; {
		select {
		case <-first:
			l.addSpare(ctx, tip, slots+1)
			quiet.Reset(0)
			idle.Reset(calm)
		case tip = <-tips:
			quiet.Reset(lull)
			idle.Reset(calm)
		case <-quiet.C:
			l.resetSpare(tip)
		case <-idle.C:
			if l.turnover.idle() {
				l.addSpare(ctx, tip, slots+2)
			}
		case <-ctx.Done():
			return
		}
	}
}

// addSpare makes a worktree, unless one is free besides the ready one, or the tasks have limit of them.
func (l *Local) addSpare(ctx context.Context, tip string, limit int) {
	arrived := l.turnover.expect()
	defer arrived()
	if tree, _ := l.Pool.Grow(ctx, tip, limit); tree != nil {
		l.turnover.offer(&lease{Tree: tree, files: tip})
	}
}

// resetSpare brings the ready worktree, or else a free one, to the tip.
func (l *Local) resetSpare(tip string) {
	arrived := l.turnover.expect()
	defer arrived()
	held := l.turnover.takeReady()
	if held == nil {
		tree, err := l.Pool.Acquire()
		if err != nil || !tree.Warm() {
			tree.Unlock()
			return
		}
		held = &lease{Tree: tree}
	}
	if held.files != tip {
		// There is time to look at every file, and a daemon that a task used may have written one since.
		held.files, held.saved = "", false
	}
	_ = held.moveTo(tip)
	l.turnover.offer(held)
}
