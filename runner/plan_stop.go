package runner

import (
	"errors"

	"github.com/orch/orch/runner/machine"
	"github.com/orch/orch/runner/proc"
	"github.com/orch/orch/runner/store"
	"github.com/orch/orch/spec"
)

// StopInvalid stops a plan that Decide cannot take, because it or the settings have errors.
func (c Checkout) StopInvalid(path string) error {
	err := store.Update(c.Project.Abs(path), func(src []byte) ([]byte, error) {
		switch state := spec.WrittenState(src); {
		case state == "":
			return nil, Refusef("%s has no `plan_state` to change; write `stopped` there, or interrupt its run with Ctrl-C", path)
		case state == spec.Completed || c.WasShipped(spec.ParseHeader(path, src).ID):
			return nil, Refusef("%s has completed, so there is nothing to stop", path)
		}
		return spec.MarkStopped(src), nil
	})
	if err != nil {
		return err
	}
	// The errors may hide the plan's id, so its ledger is known by the path.
	for _, id := range store.IDs(c.Repo.CommonDir) {
		if store.LoadHead(c.Repo.CommonDir, id).Path == path {
			err = errors.Join(err, c.stopLedger(id))
		}
	}
	return err
}

// stopLedger does what a live run would: it ends the plan's processes, and remembers the stop.
func (c Checkout) stopLedger(id string) error {
	ledger, err := store.Open(c.Repo.CommonDir, id)
	if errors.Is(err, store.ErrLocked) {
		return nil
	} else if err != nil {
		return err
	}
	defer ledger.Close()
	if proc.EndOwned(ledger.Head.Owner); !noteStopped(&ledger.Head) {
		return nil
	}
	return ledger.SaveHead()
}

// heedStop acts on the one thing that a file with errors can still ask for.
func (r *planRun) heedStop() {
	if spec.WrittenState(r.file.seen) != spec.PlanStopped {
		return
	}
	if noteStopped(&r.ledger.Head) {
		r.emit(Event{Kind: PlanChanged, PlanState: spec.PlanStopped})
		r.fail(r.ledger.SaveHead())
	}
	r.apply(machine.Halt{Reason: stoppedByPlan})
}

// noteStopped reports whether the stop is news. In the ledger it outlasts a save from the editor that has the plan open.
func noteStopped(head *store.Head) bool {
	stamp := machine.Approval(spec.Stamp{State: spec.PlanStopped}, head.Stamp, "")
	if stamp.Revision == 0 || stamp == head.Stamp {
		return false
	}
	head.Stamp, head.RolledUp = stamp, false
	return true
}
