package step

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/orch/orch/runner/git"
	"github.com/orch/orch/runner/machine"
	"github.com/orch/orch/runner/proc"
	"github.com/orch/orch/runner/prompt"
	"github.com/orch/orch/spec"
)

// write has the task's command or agent do the work, and saves whatever it leaves.
func (j *job) write() error {
	start, err := j.startingPoint()
	if err != nil {
		return err
	}
	if j.Packet.Continues = !start.Empty(); j.Fresh {
		j.lease.files = ""
		if err := j.lease.Remake(start.Commit); err != nil {
			return err
		}
		j.lease.files = start.Commit
	}
	// The writer may be the one to mend a setup that its own earlier work broke.
	if err := j.prepare(start); err != nil && (start.Empty() || !errors.As(err, new(*failure))) {
		return unready(err)
	}
	claim := j.claim(start)
	if err := j.lease.SetClaim(claim); err != nil {
		return err
	}
	j.lease.files, j.lease.unsaved = "", true
	var wrote error
	switch {
	case j.Documents != nil:
		wrote = j.putDocuments()
	case j.Request.Run != "":
		wrote = j.runCommand()
	default:
		wrote = j.askWriter()
	}
	if wrote == nil {
		j.vacate()
	}
	j.Subject = cmp.Or(j.result.Report.Subject, j.Subject)
	claim.Message = j.claim(start).Message
	work, changed, err := j.lease.Save(*claim)
	if work.Commit == "" {
		return fmt.Errorf("cannot save the work in %s: %w", j.lease.Root, err)
	}
	j.result.Work = work
	if j.lease.unsaved = false; err == nil {
		j.lease.files = work.Commit
	}
	j.lease.changed, j.lease.changedIn = changed, work.Commit
	if wrote == nil && err != nil {
		return &ending{outcome: machine.Failed, reason: err.Error()}
	}
	// A conflict in a binary or a deleted file has no markers to give it away.
	if f := j.Packet.Feedback; wrote == nil && f != nil && len(f.Conflicts) > 0 && work.Tree == start.Tree && j.result.Report.Summary == "" {
		return &ending{outcome: machine.Findings, cause: "conflict", conflicts: f.Conflicts, reason: "it left the conflict in " + Names(f.Conflicts) + " as it was"}
	}
	return wrote
}

// startingPoint puts the saved work on top of the tip, with markers where it
// conflicts. A command starts clean, since running it twice over is not a fix.
func (j *job) startingPoint() (git.Change, error) {
	if j.Work.Empty() || j.Request.Run != "" {
		return j.Tip.Unchanged(), nil
	}
	if j.Work.Base == j.Tip.ID || j.Step == spec.StepSelfReview {
		return j.Work, nil
	}
	start, conflicts, err := j.onTip(j.Pool.Repo())
	if len(conflicts) > 0 {
		feedback := prompt.Feedback{Cause: "conflict", Reason: "it conflicts with work that has landed since"}
		if j.Packet.Feedback != nil {
			feedback = *j.Packet.Feedback
		}
		feedback.Conflicts = conflicts
		j.Packet.Feedback = &feedback
	}
	return start, err
}

// onTip replays the saved work on the tip.
func (r *Request) onTip(repo *git.Repo) (change git.Change, conflicts []string, err error) {
	merge, err := repo.Replay(r.Work, r.Tip.ID)
	if err != nil {
		return change, nil, err
	}
	commit, err := repo.CommitTree(merge.Tree, r.Tip.ID, r.claim(r.Work).Message, false)
	return git.Change{Base: r.Tip.ID, Commit: commit, Tree: merge.Tree}, merge.Conflicts, err
}

// prepare makes the worktree hold a change, with its copied files and setup.
func (j *job) prepare(change git.Change) error {
	err := j.lease.moveTo(change.Commit)
	if j.lease.files = ""; err != nil {
		return err
	}
	return j.lease.Provide(j.do)
}

// unready blames the environment for a setup that fails before anyone has changed anything.
func unready(err error) error {
	if failed := (*failure)(nil); errors.As(err, &failed) {
		return &ending{outcome: machine.Unready, reason: "worktree setup: " + failed.Error(), output: failed.output}
	}
	return err
}

func (j *job) runCommand() error {
	if err := j.ready(); err != nil {
		return err
	}
	_, err := j.exec(j.Request.Run, proc.Cmd{Argv: proc.Shell(j.Request.Run), Timeout: j.Timeout, Env: j.conversationEnv()})
	if failed := (*failure)(nil); errors.As(err, &failed) {
		outcome := machine.Failed
		if failed.missing() != "" {
			outcome = machine.Unready
		}
		return &ending{outcome: outcome, reason: failed.Error(), output: failed.output}
	} else if err != nil {
		return err
	}
	answer, err := spec.ReadFile(j.resultPath())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return j.report(answer, "")
}

func (j *job) askWriter() error {
	response, err := j.ask("writer-result")
	if err != nil {
		return err
	}
	return j.report(response.Result, response.Text)
}

// report takes in the writer's own account. Saying nothing counts as done,
// since the diff and the checks are what prove it.
func (j *job) report(answer []byte, lastWords string) error {
	report := spec.WriterResult{Status: spec.StatusDone, Summary: lastWords}
	if answer != nil {
		var err error
		if report, err = spec.ParseWriterResult(answer); err != nil {
			return &ending{outcome: machine.Failed, reason: "its result is unreadable: " + err.Error()}
		}
	}
	report.Summary, report.Concerns, report.Subject = prose(report.Summary), prose(report.Concerns), subject(report.Subject)
	report.UIFlows, report.APIEndpoints = listed(report.UIFlows), listed(report.APIEndpoints)
	j.result.Report = report
	reason := "the writer reports " + strings.TrimSuffix(string(report.Status)+": "+cmp.Or(report.Summary, report.Concerns), ": ")
	switch report.Status {
	case spec.StatusNeedsContext, spec.StatusBlocked:
		return &ending{outcome: machine.Blocked, reason: reason}
	case spec.StatusFailed:
		return &ending{outcome: machine.Failed, reason: reason}
	}
	return nil
}
