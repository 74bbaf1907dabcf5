package queue

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/orch/orch/runner/git"
	"github.com/orch/orch/runner/machine"
	"github.com/orch/orch/runner/prompt"
	"github.com/orch/orch/runner/step"
)

// candidate is a change as one commit on top of those before it in a batch.
type candidate struct {
	*Entry
	commit git.Commit
}

// land gates a batch once. If it is red, the longest green start of it lands
// and the change after that goes back; the rest wait for the next batch.
func (q *Queue) land(ctx context.Context, entries []*Entry) error {
	batch, err := q.build(ctx, q.Tip, entries)
	if err != nil || len(batch) == 0 {
		return err
	}
	failed, err := q.pipeline(ctx, batch)
	if err != nil || failed == nil {
		return err
	}
	batch, red, n := failed.batch, failed.verdict, len(failed.batch)/2
	if failed.shared {
		n = len(batch) // Two gates may have got in each other's way, so it is tested alone first.
	}
	for ; n > 0; n = len(batch) / 2 {
		verdict, err := q.test(ctx, batch[n-1].commit)
		if err != nil {
			return err
		}
		if verdict.Reason != "" {
			batch, red = batch[:n], verdict
		} else if moved, err := q.move(ctx, batch[:n]); !moved {
			return err
		} else {
			batch = batch[n:]
		}
	}
	if len(batch) == 0 {
		q.Width = 1
		q.Report(Report{Notice: "the gate failed beside another run of it and passed alone, so it now runs once at a time; `gate_parallel = 1` makes that the rule"})
		return nil
	}
	// Nobody is blamed until the tip itself is known to be green.
	if !q.passed[q.key(q.Tip)] {
		if err := q.testTip(ctx); err != nil || q.red != nil {
			return err
		}
	}
	q.refuse(batch[0].Entry, &prompt.Feedback{Cause: "gate", Output: red.Output,
		Reason: "the gate is red with it on top of what has landed: " + red.Reason})
	return nil
}

// repair tries to turn a red tip green: with the changes that claim to, then
// with all. It reports whether there is nothing left to try.
func (q *Queue) repair(ctx context.Context, entries []*Entry) (idle bool, err error) {
	fixers := slices.DeleteFunc(slices.Clone(entries), func(e *Entry) bool { return !e.FixesBase })
	tries := [][]*Entry{fixers}
	if len(fixers) < len(entries) {
		tries = append(tries, entries)
	}
	stillRed := *q.red
	for i, try := range tries {
		batch, err := q.build(ctx, q.Tip, try)
		if err != nil {
			return false, err
		} else if len(batch) == 0 {
			continue
		}
		verdict, err := q.test(ctx, batch[len(batch)-1].commit)
		switch {
		case err != nil:
			return false, err
		case verdict.Reason == "":
			_, err := q.move(ctx, batch)
			return false, err
		case i == 0:
			stillRed = verdict
		}
	}
	var held []machine.Event
	for _, e := range entries {
		feedback := &prompt.Feedback{Reason: "waits to land: the gate is red on the base"}
		if e.FixesBase {
			feedback = &prompt.Feedback{Cause: "gate", Reason: "the gate is still red with it: " + stillRed.Reason, Output: stillRed.Output}
		}
		held = append(held, machine.Held{Task: e.Task, Commit: e.Change.Commit, Feedback: feedback})
	}
	q.Report(Report{Events: held})
	return true, nil
}

// build chains the changes on top of a commit. One that conflicts with the tip
// goes back; one that conflicts with what has yet to land waits to see what lands.
func (q *Queue) build(ctx context.Context, top git.Commit, entries []*Entry) ([]candidate, error) {
	var commits []string
	for _, entry := range entries {
		commits = append(commits, entry.Change.Commit)
	}
	messages, err := q.repo.Messages(commits)
	if err != nil {
		return nil, err
	}
	var batch []candidate
	for _, entry := range entries {
		merge, err := q.repo.Replay(entry.Change, top.ID)
		if err == nil && !merge.Clean {
			merge.Tree, err = q.Gate.Regenerate(ctx, top.ID, merge)
		}
		if err != nil {
			return nil, err
		}
		if merge.Tree == "" {
			if top.ID == q.Tip.ID {
				q.refuse(entry, &prompt.Feedback{Cause: "conflict", Conflicts: merge.Conflicts,
					Reason: "it conflicts with what has landed, in " + step.Names(merge.Conflicts)})
			}
			continue
		}
		if entry.Splice != nil {
			if merge.Tree, err = entry.Splice(merge.Tree); err != nil {
				return nil, err
			}
		}
		id, err := q.repo.CommitTree(merge.Tree, top.ID, messages[entry.Change.Commit], q.Sign)
		if err != nil {
			return nil, err
		}
		top = git.Commit{ID: id, Tree: merge.Tree, Parent: top.ID}
		batch = append(batch, candidate{entry, top})
	}
	return batch, nil
}

func (q *Queue) refuse(entry *Entry, feedback *prompt.Feedback) {
	q.remove(entry)
	q.Report(Report{Events: []machine.Event{machine.Refused{Task: entry.Task, Commit: entry.Change.Commit, Feedback: feedback}}})
}

// test runs the gate, unless this tree has passed it before.
func (q *Queue) test(ctx context.Context, commit git.Commit) (step.Verdict, error) {
	if q.passed[q.key(commit)] {
		return step.Verdict{}, nil
	}
	verdict, err := q.Gate.Gate(ctx, commit.ID, q.gate)
	q.note(commit, verdict, err)
	return verdict, err
}

// note remembers a tree that has passed, and how long that took.
func (q *Queue) note(commit git.Commit, verdict step.Verdict, err error) {
	if key := q.key(commit); err == nil && verdict.Reason == "" && !q.passed[key] {
		q.passed[key], q.slow = true, verdict.Took >= slowGate
		q.Report(Report{Passed: key, Flaky: verdict.Flaky})
	}
}

func (q *Queue) key(commit git.Commit) string {
	return fmt.Sprintf("%s %x", commit.Tree, sha256.Sum256(fmt.Appendf(nil, "%q", q.gate)))
}

func (q *Queue) testTip(ctx context.Context) error {
	verdict, err := q.test(ctx, q.Tip)
	if err != nil {
		return err
	}
	if q.red = nil; verdict.Reason != "" {
		q.red = &verdict
	}
	q.Report(Report{Base: &verdict, Events: []machine.Event{machine.Gated{Red: q.red != nil}}})
	return nil
}
