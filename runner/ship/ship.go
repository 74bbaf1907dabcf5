// Package ship takes a completed plan's branch to a remote, a pull request or its base, or discards it.
package ship

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/orch/orch/runner"
	"github.com/orch/orch/runner/git"
	"github.com/orch/orch/runner/project"
	"github.com/orch/orch/runner/queue"
	"github.com/orch/orch/runner/step"
	"github.com/orch/orch/spec"
)

// Mode is where a completed plan's branch goes.
type Mode string

// The ways to ship.
const (
	Pull  Mode = "pr"
	Push  Mode = "push"
	Merge Mode = "merge"
)

// Options says how to ship.
type Options struct {
	Mode Mode
	// Base overrides the branch to merge into, or to open the pull request against.
	Base string
	// Say is told of each step that is done.
	Say func(string)
	// Output gets what git push and its hook print.
	Output io.Writer
}

// WaitsError is a request that has to wait for a person.
type WaitsError struct{ error }

// ConflictError is a branch that does not merge.
type ConflictError struct{ error }

// RedGateError is a tree that was not shipped because it fails the gate.
type RedGateError struct {
	Subject string
	step.Verdict
}

func (e *RedGateError) Error() string {
	return fmt.Sprintf("the gate is red on %s, so nothing was shipped: %s", e.Subject, e.Reason)
}

// shipment is one attempt to ship a plan. Every step can be taken twice.
type shipment struct {
	*runner.Held
	Options
	settings git.Settings
	tip      git.Commit
	queue    *queue.Queue
	// unsaved is a failure to record that a tree has passed the gate.
	unsaved error
	// reached lists what is done, for an error to name.
	reached []string
	// deliveries are a lifecycle's tickets, with their evidence.
	deliveries []delivery
}

// Run gates a completed plan's branch, commits the plan's record on it, and sends it on.
func Run(ctx context.Context, c runner.Checkout, round *project.Round, opts Options) error {
	held, err := c.Hold(round)
	if err != nil {
		return err
	}
	s := &shipment{Held: held, Options: opts}
	if err = s.prepare(); err == nil {
		err = s.send(ctx)
	}
	if errors.Is(err, queue.ErrInTheWay) {
		err = &WaitsError{err}
	}
	if err != nil && len(s.reached) > 0 {
		err = fmt.Errorf("%w\nSo far, %s. The same command finishes the job", err, strings.Join(s.reached, ", and "))
	}
	return errors.Join(err, s.unsaved, held.Close())
}

// prepare refuses a plan that is not complete on its branch, which it takes from the remote if need be.
func (s *shipment) prepare() (err error) {
	if err := s.Settle(); errors.Is(err, runner.ErrUnfinished) {
		return &WaitsError{fmt.Errorf("plan %s has not completed, so there is nothing to ship; `orch status` says what it waits for", s.Round.Plan.ID)}
	} else if err != nil {
		return err
	}
	if s.settings, err = s.Repo.Settings(); err != nil {
		return err
	}
	head := s.Ledger.Head
	ref := "refs/heads/" + head.Branch
	local, err := s.Repo.Resolve(ref)
	if err != nil {
		return err
	}
	tip := local
	if tip == "" && head.Discarded == "" {
		tip, _ = s.Repo.Resolve("refs/remotes/" + s.pushRemote() + "/" + head.Branch)
	}
	if tip == "" {
		return fmt.Errorf("branch %s is gone; fetch it, or restore it with `git branch %[1]s %s`", head.Branch, cmp.Or(head.Discarded, head.Shipped, "COMMIT"))
	}
	if s.tip, err = s.Repo.ReadCommit(tip); err != nil {
		return err
	}
	if s.queue, err = s.Engage(s.tip, s.settings); err != nil {
		return err
	}
	if s.queue.Report = s.gated; local != "" {
		return nil
	}
	return s.Repo.SwapRef(ref, tip, "")
}

func (s *shipment) send(ctx context.Context) error {
	if qa := s.Ledger.Head.QA; qa != nil && qa.Verdict == spec.QAFail {
		s.say("Note: QA failed; `orch status` has its findings.")
	}
	if since := s.sinceQA(); since != "" {
		s.say("Note: %s.", since)
	}
	if err := s.accept(ctx); err != nil {
		return err
	} else if s.Mode == Merge {
		return s.merge(ctx)
	}
	return s.publish(ctx)
}

func (s *shipment) gated(report queue.Report) {
	s.unsaved = cmp.Or(s.unsaved, s.Ledger.SavePassed(report.Passed))
	for _, command := range report.Flaky {
		s.say("The gate is flaky: `%s` failed, then passed on the same tree.", command)
	}
}

func (s *shipment) say(format string, args ...any) { s.Say(fmt.Sprintf(format, args...)) }

func (s *shipment) gate(ctx context.Context, commit git.Commit, subject string) error {
	verdict, err := s.queue.Test(ctx, commit)
	if err = cmp.Or(ctx.Err(), err); err != nil {
		return err
	} else if verdict.Reason != "" {
		return &RedGateError{subject, verdict}
	}
	s.say("The gate has passed on %s.", subject)
	return nil
}

// baseBranch names the branch that the work is meant for, without a remote in front.
func (s *shipment) baseBranch() (string, error) {
	head := s.Ledger.Head
	names := []string{cmp.Or(s.Base, head.Base, s.Round.Plan.Base)}
	guess := names[0] == ""
	if guess {
		names = slices.Concat(runner.UsualBases...)
	}
	for _, name := range names {
		name = strings.TrimPrefix(strings.TrimPrefix(name, "refs/heads/"), "refs/remotes/")
		remote := s.settings.RemoteOf(name)
		name = strings.TrimPrefix(name, remote+"/")
		for _, ref := range []string{"refs/heads/" + name, "refs/remotes/" + remote + "/" + name} {
			commit, _ := s.Repo.Resolve(ref)
			if commit != "" && name != head.Branch && s.Repo.ValidBranch(name) && (!guess || s.Repo.Contains(commit, head.BaseCommit)) {
				return name, nil
			}
		}
	}
	if guess {
		return "", runner.Refusef("this clone does not know which branch %s is meant for; name it with --base", head.Branch)
	}
	return "", runner.Refusef("%s is not a branch that %s can go into; name one with --base", names[0], head.Branch)
}
