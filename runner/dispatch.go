package runner

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/orch/orch/runner/machine"
	"github.com/orch/orch/runner/queue"
	"github.com/orch/orch/spec"
)

// dispatch starts every step that can start.
func (r *run) dispatch() {
	if r.flush(); r.recording > 0 {
		r.startQueue()
	}
	if r.machine.CanStart() {
		// No event says that the file was saved a moment ago, and nothing may start unapproved.
		r.source.refresh()
		r.flush()
	}
	for r.machine.CanStart() && r.takeSlot() {
		launch := r.machine.Start()
		r.flush()
		r.launch(launch)
	}
	for ; r.spare > 0; r.spare-- {
		<-r.Slots
	}
}

func (r *run) takeSlot() bool {
	if r.Slots == nil {
		return true
	}
	if r.spare > 0 {
		r.spare--
		return true
	}
	select {
	case r.Slots <- struct{}{}:
		return true
	default:
		return false
	}
}

// flush persists what the machine decided, and only then acts on it.
func (r *run) flush() {
	// Halting on an error, and the source's answer to a record, are changes too.
	for r.machine.Changed() {
		r.fail(r.persist())
	}
	effects := r.effects
	r.effects = nil
	for _, effect := range effects {
		r.carryOut(effect)
	}
}

func (r *run) persist() error {
	records, effects := r.machine.Drain()
	r.effects = append(r.effects, effects...)
	err := r.ledger.Save(records)
	for _, record := range records {
		r.dirty = true
		r.announce(record)
		r.source.changed(record)
	}
	return err
}

func (r *run) carryOut(effect machine.Effect) {
	id := effect.Task
	switch effect.Kind {
	case machine.Cancel:
		if cancel := r.cancels[id]; cancel != nil {
			cancel()
		}
	case machine.Submit:
		record, def := r.machine.Task(id)
		r.executor.Park(id)
		r.queue.Submit(queue.Entry{Task: id, Change: record.Change, FixesBase: def.FixesBase, Splice: r.source.splice(id)})
		r.startQueue()
	case machine.Withdraw:
		r.queue.Withdraw(id)
	case machine.Release:
		r.executor.Release(id)
	case machine.Keep:
		r.executor.Keep(r.byHand(id))
	}
}

func (r *run) launch(launch machine.Launch) {
	r.startQueue()
	ctx, cancel := context.WithCancel(context.Background())
	if r.cancels[launch.Task] = cancel; r.machine.Halted() != "" {
		cancel() // Recording the start failed.
	}
	if launch.Step != spec.StepCheck {
		delete(r.timing.vacated, launch.Task)
	}
	request, err := r.request(launch)
	r.started(launch)
	began, carryOut := time.Now(), r.stepper(launch)
	// Steps ask for worktrees in the order of their launch, which is that of their urgency.
	running := make(chan struct{})
	defer func() { <-running }()
	go func() {
		close(running)
		result := machine.Result{Outcome: machine.Unready}
		if err != nil {
			result.Reason = err.Error()
		} else {
			result = carryOut(ctx, request)
		}
		r.inbox <- func() {
			cancel()
			if delete(r.cancels, launch.Task); r.Slots != nil {
				r.spare++
			}
			r.apply(machine.Finished{Task: launch.Task, Launch: launch.Number, Result: result})
			r.fail(r.measureStep(launch.Task, began))
			switch result.Outcome {
			case machine.Unauthenticated:
				r.fail(errors.New(result.Reason))
			case machine.Unready:
				r.notice("%s cannot go on: %s", launch.Task, result.Reason)
				r.notify("needs-person", launch.Task, fmt.Sprintf("Task %s of %s cannot go on: %s", launch.Task, r.planID, result.Reason))
			case machine.RateLimited:
				r.notice("%s is rate limited; %s waits for it or its fallback, and spends no round", launch.Agent, launch.Task)
			}
		}
	}()
}

// vacated frees the slot of a step that has only its saving left.
func (r *run) vacated(launch machine.Launch) {
	r.timing.vacated[launch.Task] = time.Now()
	r.apply(machine.Vacated{Task: launch.Task, Launch: launch.Number})
}

// landed takes in a report of the merge queue.
func (r *run) landed(report queue.Report) {
	if report.Passed != "" {
		r.fail(r.ledger.SavePassed(report.Passed))
	}
	if r.recording -= report.Recorded; report.Notice != "" {
		r.notice("%s", report.Notice)
	}
	for _, command := range report.Flaky {
		r.notice("the gate is flaky: `%s` failed, then passed on the same tree", command)
	}
	for _, event := range report.Events {
		r.apply(event)
		if moved, ok := event.(machine.Moved); ok {
			r.offerTip(moved.Tip.ID)
		}
	}
	if report.Base == nil {
		return
	}
	r.base, r.gating = report.Base, false
	if r.base.Reason == "" {
		return
	}
	r.notice("the gate is red on the base: %s", r.base.Reason)
	if r.base.Missing && !slices.ContainsFunc(r.plan.Tasks, func(def machine.Def) bool { return def.FixesBase }) {
		r.fail(fmt.Errorf("the gate's %s; install it, or change `checks`", r.base.Reason))
	} else if !r.over {
		r.source.redBase(r.base)
	}
}

func (r *run) offerTip(commit string) {
	select {
	case <-r.tips:
	default:
	}
	r.tips <- commit
}
