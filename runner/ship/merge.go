package ship

import (
	"context"
	"fmt"
	"slices"

	"github.com/orch/orch/runner/git"
	"github.com/orch/orch/runner/queue"
	"github.com/orch/orch/runner/step"
	"github.com/orch/orch/spec"
)

// merge moves the base branch to a gated merge. Nothing changes until that is known to be good.
func (s *shipment) merge(ctx context.Context) error {
	branch := s.Ledger.Head.Branch
	name, err := s.baseBranch()
	if err != nil {
		return err
	}
	base, err := s.Repo.ReadCommit("refs/heads/" + name)
	if err != nil {
		return fmt.Errorf("there is no local branch %s to merge into; `git switch %[1]s` makes it", name)
	}
	record, err := s.recordCommit()
	if err != nil {
		return err
	}
	merged := record
	switch {
	case s.Repo.Contains(base.ID, record.ID):
		merged = base
	case s.Repo.Contains(record.ID, base.ID):
		err = s.gate(ctx, s.tip, branch)
	default:
		if merged, err = s.mergeCommit(base, record, name); err == nil {
			err = s.gate(ctx, merged, "the merge of "+branch+" into "+name)
		}
	}
	if err != nil {
		return err
	}
	if err := s.handOver(record); err != nil {
		return err
	}
	if merged.ID == base.ID {
		s.say("%s already holds %s.", name, branch)
		return nil
	}
	target := s.queue.Config
	target.Branch, target.Tip = name, base
	if err := queue.New(target, nil).Advance(merged); err != nil {
		return err
	}
	s.say("Merged %s into %s, which is now at %.12s. Nothing was pushed.", branch, name, merged.ID)
	return nil
}

func (s *shipment) mergeCommit(base, record git.Commit, name string) (git.Commit, error) {
	head := s.Ledger.Head
	merge, err := s.Repo.Merge(base.ID, record.ID)
	if err == nil && slices.Equal(merge.Conflicts, []string{head.Path}) {
		merge, err = s.preferRecord(merge, base, record)
	}
	if err != nil {
		return git.Commit{}, err
	}
	if !merge.Clean {
		return git.Commit{}, &ConflictError{fmt.Errorf("%s conflicts with %s in %s, so nothing was changed; merge %[2]s into %[1]s, then ship again",
			head.Branch, name, step.Names(merge.Conflicts))}
	}
	id, err := s.Repo.CommitMerge(merge.Tree, base.ID, record.ID, fmt.Sprintf("Merge branch '%s' into %s\n", head.Branch, name), s.settings.Sign)
	return git.Commit{ID: id, Tree: merge.Tree, Parent: base.ID}, err
}

// preferRecord settles a conflict in the plan if the two versions differ only in what orch writes.
func (s *shipment) preferRecord(merge git.Merge, base, record git.Commit) (_ git.Merge, err error) {
	file := s.Ledger.Head.Path
	src, _ := s.Repo.ReadAt(base.ID, file) // A file that is gone matches no digest.
	earlier, _ := spec.ParsePlan(file, src)
	if final := roundAt(s.Repo, record.ID, file); final != nil && final.Plan.Digest(nil) == earlier.Digest(nil) {
		merge.Clean = true
		merge.Tree, err = s.Repo.EditFile(merge.Tree, file, func([]byte) ([]byte, error) { return final.Plan.Source(), nil })
	}
	return merge, err
}
