// Package runner runs tasks, from a plan or from a backlog. One loop owns the
// state: it persists what the machine decided, carries out the effects, and
// feeds the results back in as events.
package runner

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/orch/orch/runner/git"
	"github.com/orch/orch/runner/machine"
	"github.com/orch/orch/runner/proc"
	"github.com/orch/orch/runner/project"
	"github.com/orch/orch/runner/queue"
	"github.com/orch/orch/runner/step"
	"github.com/orch/orch/runner/store"
	"github.com/orch/orch/runner/workspace"
)

// Checkout is the repository that orch was started in.
type Checkout struct {
	Project *project.Project
	Repo    *git.Repo
	// Fleet, if set, makes the executor that runs steps on other machines.
	Fleet func(Site) (Executor, error)
}

// Options adjusts one run.
type Options struct {
	// Jobs overrides the plan's and the project's number of slots.
	Jobs                            int
	Waves, IgnoreOrder, ReuseBranch bool
	// Slots, if set, is a limit that several runs share: a running step holds one element.
	Slots chan struct{}
	// OnlyLocal leaves alone an approval or a decision that arrived through git.
	// Commits made in this checkout after the commit Since did not.
	OnlyLocal bool
	Since     string
	// Observer, if set, is told what happens.
	Observer Observer
}

// source is the file that a run's tasks come from, and that its results go back to.
type source interface {
	// begin makes the machine, and calls engage if it may run.
	begin(ctx context.Context) error
	// files lists what to call refresh for when it is saved.
	files() []string
	// refresh makes the machine follow the file.
	refresh()
	// changed is told of each record that was persisted.
	changed(record machine.Record)
	// splice returns what adds the source's own record to a task's commit, or nil.
	splice(task string) func(tree string) (string, error)
	// redBase is told when the gate fails on the tip.
	redBase(verdict *step.Verdict)
	// save writes back what has changed.
	save() error
	// finish has the last word, while agents can still be asked.
	finish(ctx context.Context)
	status() *Status
}

// run is one run of one file. Only the loop's goroutine touches it.
type run struct {
	Checkout
	Options
	source source
	planID string
	ledger *store.Ledger
	pool   *workspace.Pool
	// approved is what runs, whatever the file says meanwhile.
	approved *project.Round
	plan     machine.Plan
	machine  *machine.Machine

	settings git.Settings
	tip      git.Commit
	executor step.Executor
	queue    *queue.Queue
	// startQueue is put off until there is something to land.
	startQueue func()
	// tips holds the branch's newest commit, until the spare worktree follows it.
	tips chan string
	// base is the gate's verdict on the tip, once gating is over.
	base   *step.Verdict
	gating bool
	// recording counts the source's own commits that are in the queue.
	recording int

	inbox   chan func()
	cancels map[string]context.CancelFunc
	// spare counts the shared slots that are held and not in use.
	spare int
	// effects have been persisted, and wait to be carried out.
	effects []machine.Effect
	trouble trouble
	// dirty is set while the file and the observer are behind, until nextSync.
	dirty    bool
	nextSync time.Time
	// over is set once the loop has ended.
	over bool
	// err is the first fault of the environment, which ends the run.
	err error

	began  time.Time
	shown  map[string]shown
	timing timing
	// worked is set once anything has happened that a person would want to hear of.
	worked    bool
	notifiers sync.WaitGroup
}

// opener is store.Open, or store.Load for a look that changes nothing.
type opener func(commonDir, id string) (*store.Ledger, error)

func (c Checkout) newRun(round *project.Round, opts Options, open opener) (r *run, err error) {
	repo := c.Repo.Copy() // A run adds its own locks.
	r = &run{Checkout: Checkout{c.Project, repo, c.Fleet}, Options: opts, planID: round.Plan.ID, approved: round, began: time.Now(),
		inbox: make(chan func(), 64), tips: make(chan string, 1), cancels: map[string]context.CancelFunc{}, shown: map[string]shown{}}
	if r.pool, err = workspace.NewPool(r.Repo, c.Project.Config.Worktree); err != nil {
		return nil, err
	}
	r.ledger, err = open(repo.CommonDir, r.planID)
	return r, err
}

// run goes on until nothing more can move, or ctx ends. It returns a status
// whenever it got far enough to know one, with or without an error.
func (r *run) run(ctx context.Context) (*Status, error) {
	defer r.notifiers.Wait()
	defer r.ledger.Close()
	r.loadTiming()
	err := r.endLastRun()
	if err == nil {
		err = r.source.begin(ctx)
	}
	if err != nil {
		if ctx.Err() == nil {
			r.notify("error", "", r.planID+" cannot run: "+err.Error())
		}
		return nil, err
	}
	if r.executor != nil {
		r.loop(ctx)
	}
	r.source.finish(ctx)
	r.fail(errors.Join(r.disengage(), store.AddDurations(r.Repo.CommonDir, r.timing.measured)))
	r.progress()
	status := r.source.status()
	if r.worked && ctx.Err() == nil {
		r.notifyEnd(status)
	}
	return status, errors.Join(ctx.Err(), r.err)
}

// endLastRun ends what a killed run of this file left running.
func (r *run) endLastRun() error {
	if owner := r.ledger.Head.Owner; owner != "" {
		if n := proc.EndOwned(owner); n > 0 {
			r.notice("ended %d processes that an earlier run left behind", n)
		}
	}
	held, err := r.ledger.AwaitGit()
	r.Repo.Locks = append(r.Repo.Locks, held)
	return err
}

func (r *run) loop(ctx context.Context) {
	background, stop := context.WithCancel(context.WithoutCancel(ctx))
	var working sync.WaitGroup
	r.startQueue = sync.OnceFunc(func() {
		r.gating = true
		working.Go(func() {
			err := r.queue.Run(background)
			r.inbox <- func() { r.fail(err) }
		})
		// Spare worktrees pay only if each slot is handed on several times.
		if local, ok := r.executor.(*step.Local); ok && local.WantsSpare() && r.Slots == nil && r.handovers() > 3*r.plan.Slots {
			local.OnVacate = func(l machine.Launch) { r.inbox <- func() { r.vacated(l) } }
			slots, tip := r.plan.Slots, r.tip.ID
			working.Go(func() { local.KeepSpare(background, slots, tip, r.tips) })
		}
	})
	working.Go(func() { store.PruneLogs(r.Repo.CommonDir) })
	saved := r.watchFiles(background)
	interrupted := ctx.Done()
	for r.dispatch(); !r.done(); r.dispatch() {
		var slot chan struct{}
		if r.Slots != nil && r.machine.CanStart() {
			slot = r.Slots
		}
		select {
		case handle := <-r.inbox:
			handle()
		case slot <- struct{}{}:
			r.spare++
		case <-saved:
			r.source.refresh()
		case <-r.alarm():
			r.apply(machine.Tick{})
			r.source.refresh()
			r.sync()
		case <-interrupted:
			interrupted = nil
			r.apply(machine.Halt{Reason: "interrupted"})
		}
	}
	stop()
	r.over = true
	// A landing may have been under way.
	go func() {
		working.Wait()
		close(r.inbox)
	}()
	for handle := range r.inbox {
		handle()
	}
	r.flush()
}

func (r *run) done() bool {
	waiting := r.gating || r.recording > 0 || r.trouble.settling()
	return r.machine.Quiet() && (!waiting || r.machine.Halted() != "")
}

func (r *run) apply(event machine.Event) { r.machine.Apply(time.Now(), event) }

// fail ends the run, if err is one, the way an interrupt does.
func (r *run) fail(err error) {
	if err != nil && r.err == nil {
		r.err = err
		r.apply(machine.Halt{Reason: "the run was cut short"})
	}
}

// rebuild makes the machine from the ledger's records.
func (r *run) rebuild(digests map[string]string) {
	r.plan = r.define(r.approved, digests)
	r.machine = machine.New(r.plan, r.ledger.List())
	for _, view := range r.machine.Views() {
		r.shown[view.ID] = shownOf(view.Record)
	}
}
