package runner

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"time"

	"github.com/orch/orch/planner"
	"github.com/orch/orch/runner/store"
	"github.com/orch/orch/spec"
)

// timing is what a run knows of how long tasks take.
type timing struct {
	// earlier maps work to its seconds in earlier runs, and measured lists this run's.
	earlier  map[string]float64
	measured []store.Duration
	// vacated holds when a task gave up its slot, if it has not taken one since.
	vacated map[string]time.Time
	// offset is how long the plan had run before, so that pauses do not count.
	offset float64
}

// work identifies what a task does, whichever plan it is in.
func work(task *spec.Task) string {
	what := []string{task.Run}
	if task.Run == "" {
		what = []string{task.Title, task.Spec}
	}
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q", what, task.Checks))
	return fmt.Sprintf("%x", sum[:8])
}

func (r *run) loadTiming() {
	r.timing.earlier, r.timing.vacated = map[string]float64{}, map[string]time.Time{}
	for _, d := range store.Durations(r.Repo.CommonDir) {
		r.timing.earlier[d.Work] = d.Seconds
	}
	for _, took := range r.ledger.Took {
		r.timing.offset = max(r.timing.offset, took.End)
	}
}

// estimates returns each task's seconds: what the same work took before, else what the plan says, else 0.
func (r *run) estimates(tasks []*spec.Task) []float64 {
	seconds := make([]float64, len(tasks))
	for i, task := range tasks {
		if seconds[i] = task.Estimate.Seconds(); len(r.timing.earlier) > 0 {
			seconds[i] = cmp.Or(r.timing.earlier[work(task)], seconds[i])
		}
	}
	return seconds
}

// clock returns the seconds that the plan has run for at some moment of this run.
func (r *run) clock(at time.Time) float64 { return r.timing.offset + at.Sub(r.began).Seconds() }

// measureStep adds a step that has just ended to its task's times, which may span several runs.
func (r *run) measureStep(id string, began time.Time) error {
	took, ok := r.ledger.Took[id]
	if !ok {
		took.Start = r.clock(began)
	}
	took.End = r.clock(time.Now())
	took.Busy += max(0, cmp.Or(r.timing.vacated[id], time.Now()).Sub(began).Seconds())
	return r.ledger.SaveTook(id, took)
}

// measureLanding ends the times of a task that has just completed, if it ran in this clone.
func (r *run) measureLanding(id string) error {
	took, ok := r.ledger.Took[id]
	if !ok {
		return nil
	}
	_, def := r.machine.Task(id)
	r.timing.measured = append(r.timing.measured, store.Duration{Work: work(def.Task), Seconds: took.Busy})
	took.End = r.clock(time.Now())
	return r.ledger.SaveTook(id, took)
}

// timeline returns a finished plan's generated section, or nil if there is nothing to compare.
func (r *run) timeline() *string {
	tasks, ran := r.approved.Plan.Tasks, 0
	took := make([]planner.Took, len(tasks))
	for i, task := range tasks {
		if took[i] = r.ledger.Took[task.ID]; took[i].End > 0 {
			ran++
		}
	}
	if ran < 2 {
		return nil
	}
	section := r.plan.Graph.Timeline(tasks, took, r.plan.Slots, r.machine.Spent())
	return &section
}
