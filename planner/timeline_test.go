package planner

import (
	"slices"
	"strings"
	"testing"

	"github.com/orch/orch/spec"
)

func TestTimelineNamesTheChangeThatHelpsMost(t *testing.T) {
	inTurn := []Took{{0, 10, 10}, {10, 40, 30}, {40, 45, 5}}
	for _, c := range []struct {
		name  string
		b, c  spec.Task
		slots int
		took  []Took
		want  string
	}{
		{"dependency", spec.Task{Files: []string{"b"}, Needs: []string{"a"}}, spec.Task{Files: []string{"c"}, Needs: []string{"b"}}, 2, inTurn,
			"`a` → `b` → `c`\n\n**To shorten it:** dropping the dependency of `b` on `a` would have saved about 10s."},
		{"collision", spec.Task{Files: []string{"a"}}, spec.Task{Files: []string{"c"}, Needs: []string{"b"}}, 2, inTurn,
			"splitting the scopes of `b` and `a` would have saved about 10s."},
		{"slots", spec.Task{Files: []string{"b"}}, spec.Task{Files: []string{"c"}}, 1, inTurn,
			"running on 2 slots would have saved about 15s."},
		{"nothing", spec.Task{Files: []string{"b"}}, spec.Task{Files: []string{"c"}}, 3, []Took{{0, 10, 10}, {0, 30, 30}, {0, 5, 5}},
			"took 30s, and its slots (3) were busy 50% of that time. It cost $1.50.\n\n**Critical path:** `b`\n\n**To shorten it:** no one dependency, collision or slot held it up. The longest task was `b`, at 30s."},
	} {
		c.b.ID, c.c.ID = "b", "c"
		tasks := []*spec.Task{{ID: "a", Files: []string{"a"}}, &c.b, &c.c}
		if got := Build(tasks, Options{}).Timeline(tasks, c.took, c.slots, spec.Usage{CostUSD: 1.5}); !strings.Contains(got, c.want) {
			t.Errorf("%s: want %q in\n%s", c.name, c.want, got)
		}
	}
}

func TestTimelineAxisFitsTheRun(t *testing.T) {
	tasks := []*spec.Task{{ID: "a"}}
	for _, c := range []struct {
		seconds   float64
		axis, end string
	}{
		{2.5, "%-S.%Ls", "01 00:00:02.500"},
		{600, "%-Mm%Ss", "01 00:10:00.000"},
		{8 * 3600, "%-Hh%Mm", "01 08:00:00.000"},
		{30 * 3600, "day %-j, %-Hh", "02 06:00:00.000"},
	} {
		got := Build(tasks, Options{}).Timeline(tasks, []Took{{0, c.seconds, c.seconds}}, 1, spec.Usage{})
		if !strings.Contains(got, "axisFormat "+c.axis+"\n") || !strings.Contains(got, ":crit, 2000-01-01 00:00:00.000, 2000-01-"+c.end+"\n") {
			t.Errorf("%v seconds: want %q and %q in\n%s", c.seconds, c.axis, c.end, got)
		}
	}
}

func TestRemainingWeighsChains(t *testing.T) {
	tasks := []*spec.Task{{ID: "a", Files: []string{"a"}}, {ID: "b", Files: []string{"b"}, Needs: []string{"a"}}, {ID: "c", Files: []string{"c"}}}
	for _, c := range []struct{ estimates, want []float64 }{
		{[]float64{1, 2, 9}, []float64{5, 3, 10}},
		{[]float64{0, 0, 0}, []float64{2.5, 1.25, 1.25}},
		{[]float64{0, 2, 6}, []float64{8, 3, 7}},
	} {
		if got := Build(tasks, Options{}).Remaining(c.estimates); !slices.Equal(got, c.want) {
			t.Errorf("%v: got %v, want %v", c.estimates, got, c.want)
		}
	}
}
