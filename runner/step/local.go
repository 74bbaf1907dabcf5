package step

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"sync"

	"github.com/orch/orch/runner/git"
	"github.com/orch/orch/runner/machine"
	"github.com/orch/orch/runner/proc"
	"github.com/orch/orch/runner/project"
	"github.com/orch/orch/runner/prompt"
	"github.com/orch/orch/runner/store"
	"github.com/orch/orch/runner/workspace"
	"github.com/orch/orch/spec"
)

// Local runs one plan's steps on this machine.
type Local struct {
	Project *project.Project
	Pool    *workspace.Pool
	Plan    string
	Logs    store.Logs
	// Hooks is the folder of the commit hooks, or "" when there are none.
	Hooks string
	// Owner marks every process that a step starts.
	Owner string
	// MaxParked caps the worktrees that wait with their tasks in the merge queue.
	MaxParked int
	// OnAction is told what a task's step is doing.
	OnAction func(task, action string)
	// OnVacate, if set, is told when a step needs its slot no more.
	OnVacate func(machine.Launch)

	turnover turnover
	mu       sync.Mutex
	leases   map[string]*lease
}

// job is one step under way.
type job struct {
	*Local
	Request
	shell
	lease *lease
	// folder holds the launch's packet, prompt and log.
	folder string
	turns  int
	result machine.Result
}

// Run implements Executor.
func (l *Local) Run(ctx context.Context, req Request) machine.Result {
	j := &job{Local: l, Request: req, result: machine.Result{Outcome: machine.Done}}
	result := j.conclude(ctx, j.run(ctx))
	if j.lease != nil {
		j.lease.stepEnded(result.Outcome)
	}
	return result
}

// conclude makes a result of how the step ended.
func (j *job) conclude(ctx context.Context, err error) machine.Result {
	r := j.result
	var verdict *ending
	switch {
	case err == nil:
	case ctx.Err() != nil:
		r.Outcome = machine.Interrupted
	case errors.As(err, &verdict):
		r.Outcome, r.Reason, r.Output = verdict.outcome, verdict.reason, verdict.output
		if verdict.cause != "" {
			r.Feedback = &prompt.Feedback{Cause: verdict.cause, Reason: line(r.Reason), Output: r.Output, Conflicts: verdict.conflicts}
		}
	default:
		r.Outcome, r.Reason = machine.Unready, err.Error()
	}
	if r.Outcome == machine.Failed && j.Step == spec.StepReview {
		r.Reason = "its " + j.Lane + " review failed: " + r.Reason
	}
	r.Reason = line(r.Reason)
	return r
}

// ending is a step that ends other than as done.
type ending struct {
	outcome        machine.Outcome
	reason, output string
	// cause is set for findings, which go back to the writer.
	cause     string
	conflicts []string
}

func (e *ending) Error() string { return e.reason }

func findings(cause, reason, output string) error {
	return &ending{outcome: machine.Findings, cause: cause, reason: reason, output: output}
}

func (j *job) run(ctx context.Context) (err error) {
	if j.lease, err = j.take(ctx, j.Task); err != nil {
		return err
	}
	if err := j.collect(); err != nil {
		return err
	}
	if j.Work.Commit == "" {
		j.Work = j.Tip.Unchanged()
	}
	j.shell = shell{ctx: ctx, dir: j.lease.Root, owner: j.Owner, timeout: j.Project.Config.CheckTimeout, open: j.openLog,
		action: func(action string) { j.OnAction(j.Task, action) }}
	defer j.close()
	switch j.Step {
	case spec.StepCheck:
		return j.check()
	case spec.StepReview:
		return j.review()
	case spec.StepConsult:
		return j.consult()
	}
	return j.write()
}

// openLog makes the step's folder and freezes its packet there. A step that
// runs no command never needs them.
func (j *job) openLog() (log *proc.Log, env []string, err error) {
	name := string(j.Step)
	if j.Lane != "" {
		name = j.Lane
	}
	if j.folder, err = j.Logs.Begin(j.Task, name); err != nil {
		return nil, nil, err
	}
	if err := j.freeze(); err != nil {
		return nil, nil, err
	}
	log, err = proc.CreateLog(filepath.Join(j.folder, store.OutputFile))
	return log, []string{
		"ORCH_TASK=" + j.Task,
		"ORCH_ROLE=" + string(j.Packet.Role),
		"ORCH_ROUND=" + strconv.Itoa(j.Packet.Round),
		"ORCH_SLOT=" + strconv.Itoa(j.lease.Slot),
		"ORCH_PACKET=" + filepath.Join(j.folder, store.PacketFile),
	}, err
}

// conversationEnv is what an agent's adapter sets, for commands that have no adapter.
func (j *job) conversationEnv() []string {
	id := j.Conversation.ID
	if id == "" {
		id = j.Packet.ExecutionID
	}
	return []string{"ORCH_CONVERSATION=" + id, "ORCH_RESULT=" + j.resultPath()}
}

func (j *job) resultPath() string { return filepath.Join(j.folder, "result.json") }

func (j *job) freeze() error {
	data, err := prompt.Freeze(&j.Packet)
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(j.folder, store.PacketFile), data, 0o600)
}

func (r *Request) claim(from git.Change) *workspace.Claim {
	return &workspace.Claim{Plan: r.Packet.Plan.ID, Task: r.Task, From: from, Ref: r.Ref, Files: r.Packet.Task.Files,
		Message: fmt.Sprintf("%s\n\n%s\n", subject(r.Subject), r.trailer())}
}
