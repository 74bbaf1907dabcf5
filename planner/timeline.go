package planner

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/orch/orch/spec"
)

const (
	// maxBars keeps the chart readable, and the plan's diff small.
	maxBars = 40
	// maxTries bounds the edges whose removal is tried out.
	maxTries = 50
	// worthwhile is the share of the run that a change must save to be named.
	worthwhile = 0.05
)

// Timeline returns the body of a finished plan's generated section: when each
// task ran, what held the run up, and the one change that would have helped most.
func (g *Graph) Timeline(tasks []*spec.Task, took []Took, slots int, spent spec.Usage) string {
	chain, links := g.heldUp(took)
	length, busy := took[chain[len(chain)-1]].End, 0.0
	for _, t := range took {
		busy += t.Busy
	}
	var b strings.Builder
	fmt.Fprintf(&b, "**The run** took %s, and its slots (%d) were busy %.0f%% of that time.", span(length), slots, 100*min(1, busy/length/float64(slots)))
	if spent.CostUSD > 0 {
		fmt.Fprintf(&b, " It cost $%.2f.", spent.CostUSD)
	}
	if spent.Tokens() > 0 {
		fmt.Fprintf(&b, " Agents used %d tokens.", spent.Tokens())
	}
	fmt.Fprintf(&b, "\n\n**Critical path:** `%s`\n\n", strings.Join(IDs(tasks, chain), "` → `"))
	fmt.Fprintf(&b, "**To shorten it:** %s\n\n", g.advice(tasks, took, slots, links))
	g.writeGantt(&b, tasks, took, chain)
	return b.String()
}

func (g *Graph) advice(tasks []*spec.Task, took []Took, slots int, links []link) string {
	length := g.replay(took, slots, link{})
	advice, saving := "", 0.0
	try := func(text string, shorter float64) {
		if length-shorter > saving {
			advice, saving = text, length-shorter
		}
	}
	for _, l := range links[:min(len(links), maxTries)] {
		task, from := code(tasks[l.task].ID), code(tasks[l.From].ID)
		text := fmt.Sprintf("dropping the dependency of %s on %s", task, from)
		switch l.Kind {
		case Collides:
			text = fmt.Sprintf("splitting the scopes of %s and %s", task, from)
		case Barrier:
			continue
		default:
		}
		try(text, g.replay(took, slots, l))
	}
	try(fmt.Sprintf("running on %d slots", 2*slots), g.replay(took, 2*slots, link{}))
	if saving < worthwhile*length {
		longest := slices.MaxFunc(g.Order, func(a, b int) int { return cmp.Compare(took[a].Busy, took[b].Busy) })
		return fmt.Sprintf("no one dependency, collision or slot held it up. The longest task was %s, at %s.", code(tasks[longest].ID), span(took[longest].Busy))
	}
	return fmt.Sprintf("%s would have saved about %s.", advice, span(saving))
}

// writeGantt draws the critical path, and the longest of the other tasks.
func (g *Graph) writeGantt(b *strings.Builder, tasks []*spec.Task, took []Took, chain []int) {
	critical := map[int]bool{}
	for _, task := range chain {
		critical[task] = true
	}
	bars := slices.DeleteFunc(slices.Clone(g.Order), func(task int) bool { return took[task].End == 0 })
	slices.SortStableFunc(bars, func(x, y int) int {
		if critical[x] != critical[y] {
			return map[bool]int{true: -1, false: 1}[critical[x]]
		}
		return cmp.Compare(took[y].Busy, took[x].Busy)
	})
	ran := len(bars)
	bars = bars[:min(ran, maxBars)]
	slices.SortStableFunc(bars, func(x, y int) int { return cmp.Compare(took[x].Start, took[y].Start) })
	fmt.Fprintf(b, "```mermaid\ngantt\n  dateFormat YYYY-MM-DD HH:mm:ss.SSS\n  axisFormat %s\n  todayMarker off\n", axis(took[chain[len(chain)-1]].End))
	for _, task := range bars {
		tag := ""
		if critical[task] {
			tag = "crit, "
		}
		// The number keeps an id such as "title" from being read as a keyword.
		fmt.Fprintf(b, "  %d. %s :%s%s, %s\n", task+1, tasks[task].ID, tag, moment(took[task].Start), moment(took[task].End))
	}
	b.WriteString("```\n")
	if ran > len(bars) {
		fmt.Fprintf(b, "\n%d more tasks are not drawn.\n", ran-len(bars))
	}
}

// moment counts from a midnight. Mermaid would shift a plain number by the reader's time zone.
func moment(seconds float64) string {
	return time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC).Add(time.Duration(seconds * float64(time.Second))).Format(time.DateTime + ".000")
}

// axis returns labels that neither repeat nor wrap around within a run of this many seconds.
func axis(length float64) string {
	switch {
	case length < 15:
		return "%-S.%Ls"
	case length < 60*60:
		return "%-Mm%Ss"
	case length < 24*60*60:
		return "%-Hh%Mm"
	}
	return "day %-j, %-Hh"
}

func span(seconds float64) string {
	if seconds < 10 {
		return fmt.Sprintf("%.1fs", seconds)
	}
	return (time.Duration(seconds+0.5) * time.Second).String()
}
