package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/orch/orch/runner/tracker"
	"github.com/orch/orch/runner/tracker/trackertest"
	"github.com/orch/orch/spec"
)

// notRun lists the parts of the manual's shell examples that docsRuns leaves out.
var notRun = []struct{ page, pattern, reason string }{
	{"README.md", `^go test \./\.\.\.$`, "is the command that runs this test"},
	{"agents.md", `^runner/agent/modeltest/install.sh .*\ngo vet .*\nORCH_E2E_BIN=.*`, "installs the agent CLIs from the network, as `just e2e` does"},
	{"fleet.md", `^go install .*@latest\ntemporal server .*`, "installs from the network, and starts a Temporal server"},
	{"fleet.md", `^git clone .*\n.*orch-fleet worker.*\norch run .*`, "needs a Temporal server"},
	{"fleet.md", `^(ssh .*\n)+orch run .*`, "needs a Temporal server and other machines"},
	{"install.md", `^sha256sum .*\nmkdir .*\ntar .*\ninstall .*`, "installs a release archive, which .ci/install-test verifies, unpacks and runs"},
	{"install.md", `^.*completion zsh.*\n.*completion fish.*`, "needs zsh and fish to be installed"},
}

// docsRun runs the one shell example of a page that matches a pattern.
type docsRun struct {
	page, pattern string
	// files are committed first, with an orch.hcl that names the scripted agent.
	files map[string]string
	setup func(*scratch)
	// steps has an entry for each line. A console example needs none, since it must print what it shows.
	steps []docsStep
	// whole replaces steps for an example that is not simply typed and waited for.
	whole func(s *scratch, text string)
}

type docsStep struct {
	exit int
	// says is a pattern for the output.
	says string
	// then is a script that passes once the line has done its job. It may also play the reader's part.
	then string
}

const (
	botAgent = "default_agent = \"bot\"\nagent \"bot\" { command = [\"bot\"] }\n"
	// botPlanner drafts one task, in a plan that is named after the request, and revises that task.
	botPlanner = `planner() {
		if grep -q 'admin API' "$ORCH_PACKET"; then result '{"tasks":[{"id":"limit","spec":"Spare the admin API."}]}'; return; fi
		title=$(grep -o -e 'Rate limit the API' -e 'Cache the list' -e 'Send invoices' "$ORCH_PACKET" | head -n 1)
		result '{"complexity":"simple","title":"'"$title"'","tasks":[{"id":"limit","spec":"Do it.","files":["limit.txt"]}]}'
	}`
	rounds = "/rounds/*/dispatch-plan.md"
)

var pagingPlan = strings.Replace(planText(spec.AwaitingApproval, "workflow: cascade", []*spec.Task{
	{ID: "api", Title: "The API", Files: []string{"api/**"}, Run: "mkdir api && echo > api/list.go"},
	{ID: "docs", Title: "The manual", Files: []string{"README.md"}, Run: "echo More. >> README.md"},
	{ID: "v2", Title: "Version 2", Files: []string{"api/v2/*.go"}, Run: "mkdir api/v2 && echo > api/v2/list.go"},
	{ID: "wire", Title: "Wire it", Files: []string{"main.go"}, Needs: []string{"v2"}, Run: "echo > main.go"},
}), "# A plan", "# Paging", 1)

var oneTaskPlan = planText(spec.AwaitingApproval, "workflow: cascade", []*spec.Task{{ID: "a", Files: []string{"a.txt"}}})

var docsRuns = []docsRun{
	{page: "README.md", pattern: `^go run`, setup: inClone, steps: []docsStep{
		{says: `^4 of 4 tasks complete`},
		{then: `"$GOBIN/orch" --version`},
	}},
	{page: "README.md", pattern: `^orch init`, files: map[string]string{"go.mod": "module example.invalid/api\n", "../bot.sh": botPlanner},
		setup: func(s *scratch) {
			withGitHub(s, 1)
			// The settings for the scripted agent and GitHub come back once init has written its file.
			s.sh(`mv orch.hcl "$T/settings" && git commit -qam Unset`)
			// A stand-in for go spares the test a cold build cache.
			s.sh(`printf '#!/bin/sh\necho "$*" >> "$T/checks"\n' > "$T/bin/go" && chmod +x "$T/bin/go"`)
		},
		steps: []docsStep{
			{then: `grep '^checks = .*go test' orch.hcl; grep -v '^checks' "$T/settings" >> orch.hcl`},
			{then: `grep 'plan_state: awaiting-approval' docs/cases/rate-limit-the-api` + rounds},
			{then: `grep 'plan_state: approved' docs/cases/*` + rounds},
			{then: `grep 'plan_state: completed' docs/cases/*` + rounds + `; grep -xF 'test ./...' "$T/checks"`},
			{says: `/pull/\d+`, then: `git -C "$T/origin.git" log --all --name-only | grep -x limit.txt`},
		}},
	{page: "agents.md", pattern: `^my-model-cli`, files: map[string]string{"plan.md": oneTaskPlan}, whole: asAgent},
	{page: "backlogs.md", pattern: `^orch continue`,
		files: map[string]string{"BACKLOG.md": "- [ ] **A-1** Add paging\n", "specs/001-login/tasks.md": "- [ ] T001 Add a form\n"},
		steps: []docsStep{
			{then: `test -f A-1.txt; grep -F '[x] **A-1**' BACKLOG.md; printf -- '- [ ] **A-%s** More\n' 2 3 4 5 >> BACKLOG.md; git commit -qam More`},
			{says: `^3 items would land on main`, then: `test ! -e A-2.txt`},
			{then: `test -f T001.txt; grep -F '[x] T001' specs/001-login/tasks.md`},
		}},
	{page: "drafting.md", pattern: `^orch revise`, files: map[string]string{"../bot.sh": botPlanner}, steps: []docsStep{
		{then: `grep 'plan_state: awaiting-approval' docs/cases/rate-limit-the-api` + rounds},
		{says: `^\+Spare the admin API`},
		{says: `^1 of 1 task complete`, then: `grep 'Spare the admin API' "$T/prompt.writer.limit.0"`},
	}},
	{page: "drafting.md", pattern: `^orch new -`, files: map[string]string{"request.md": "Cache the list\n", "../bot.sh": botPlanner},
		setup: func(s *scratch) { withGitHub(s, 0) },
		steps: []docsStep{
			{then: `grep 'plan_state: awaiting-approval' docs/cases/cache-the-list` + rounds},
			{then: `grep '^ticket: .#12' docs/cases/billing` + rounds},
		}},
	{page: "import.md", pattern: `^orch import`, files: map[string]string{"docs/plans/sockets.md": "## Task 1: Listen\n"}, steps: []docsStep{
		{then: `orch plan docs/cases/transport` + rounds + ` | grep 'task-1 .*Listen'`},
	}},
	{page: "install.md", pattern: `^go install`, setup: inClone, steps: []docsStep{
		{then: `test "$(command -v orch)" = "$GOBIN/orch"`},
		{says: `^4 of 4 tasks complete`},
	}},
	{page: "install.md", pattern: `completion bash`, whole: asBashrc},
	{page: "install.md", pattern: `^orch schema`, files: map[string]string{"docs/superpowers/personas/README.md": ""}, steps: []docsStep{
		{then: `grep '"personas"' docs/superpowers/personas/schema.json`},
	}},
	{page: "lifecycle.md", pattern: `^orch new`, files: map[string]string{"../bot.sh": ". phases"},
		setup: func(s *scratch) { withGitHub(s, 1) },
		steps: []docsStep{
			{exit: 3, says: `^Checkpoints: product, system`, then: `test -z "$(git status --porcelain)"`},
			{then: `grep 'plan_state: awaiting-approval' docs/cases/*` + rounds},
			{then: `grep 'plan_state: approved' docs/cases/*` + rounds},
			{exit: 3, says: `review-pending +product`, then: `orch approve product; checkpoints`},
			{says: `/pull/\d+`, then: `git -C "$T/origin.git" log --all --name-only | grep -x api.txt`},
		}},
	{page: "planning.md", pattern: `^\$ orch plan`, files: map[string]string{"docs/plan.md": pagingPlan}},
	{page: "planning.md", pattern: `^\$ orch validate`, files: map[string]string{"docs/plan.md": strings.Replace(pagingPlan, "cascade", "cascde", 1)}},
	{page: "roles.md", pattern: `^orch roles`, steps: []docsStep{
		{}, {},
		{says: `skills/coding-standards/PROJECT.md`},
		{says: `Money is an integer number of cents`},
	}},
	{page: "running.md", pattern: `^orch run`, files: map[string]string{"docs/plan.md": pagingPlan}, steps: []docsStep{
		{then: `grep 'plan_state: approved' docs/plan.md`},
		{says: `^4 of 4 tasks complete`},
		{says: `^\+\+\+ b/main.go`},
	}},
	{page: "watching.md", pattern: `^orch watch`, files: map[string]string{"plan.md": oneTaskPlan}, whole: asWatcher},
}

// shellExamples returns the manual's shell examples by page, without the parts in notRun.
func shellExamples(t *testing.T) map[string][]example {
	pages := map[string][]example{}
	for _, path := range manual() {
		for _, e := range readPage(t, path).examples {
			if e.isScript() || e.language == "console" || e.language == "" && e.has(`\A(\$|orch) `) {
				pages[filepath.Base(path)] = append(pages[filepath.Base(path)], e)
			}
		}
	}
	for _, x := range notRun {
		e := findExample(t, pages, x.page, x.pattern)
		e.text = regexp.MustCompile("(?m)"+x.pattern+`\n`).ReplaceAllString(e.text, "")
	}
	return pages
}

// findExample returns the only example on a page that matches a pattern.
func findExample(t *testing.T, pages map[string][]example, page, pattern string) *example {
	var found []*example
	for i, e := range pages[page] {
		if e.has(pattern) {
			found = append(found, &pages[page][i])
		}
	}
	if len(found) != 1 {
		t.Fatalf("%s has %d shell examples that match %s, want 1", page, len(found), pattern)
	}
	return found[0]
}

func TestDocsEveryCommandIsRun(t *testing.T) {
	pages := shellExamples(t)
	for _, r := range docsRuns {
		findExample(t, pages, r.page, r.pattern).text = ""
	}
	for page, examples := range pages {
		for _, e := range examples {
			if e.text != "" {
				t.Errorf("%s:%d: add this to docsRuns, or to notRun with the reason:\n%s", page, e.line, e.text)
			}
		}
	}
}

// The manual's commands are run as they stand.
func TestDocsCommandsRun(t *testing.T) {
	bin, pages := toolDir(t), shellExamples(t)
	for _, r := range docsRuns {
		e := findExample(t, pages, r.page, r.pattern)
		t.Run(r.page, func(t *testing.T) {
			t.Parallel()
			s := newScratch(t, bin)
			s.env = append(s.env, "PATH="+filepath.Join(s.dir, "bin")+":"+bin)
			s.write(spec.ConfigName, "checks = []\n"+botAgent)
			for name, content := range r.files {
				s.write(name, content)
			}
			s.sh(`mkdir "$T/bin" && git add -A && git commit -qm Example`)
			if r.setup != nil {
				r.setup(s)
			}
			r.run(s, e)
		})
	}
}

func (r docsRun) run(s *scratch, e *example) {
	if r.whole != nil {
		r.whole(s, e.text)
		return
	}
	if e.language == "console" {
		command, want, _ := strings.Cut(strings.TrimPrefix(e.text, "$ "), "\n")
		if got, _ := s.try(command); got != strings.TrimSpace(want) {
			s.Errorf("%s printed:\n%s", command, got)
		}
		return
	}
	lines := strings.Split(strings.TrimSpace(e.text), "\n")
	if len(lines) != len(r.steps) {
		s.Fatalf("%s:%d has %d commands, and docsRuns has %d steps for them", r.page, e.line, len(lines), len(r.steps))
	}
	for i, step := range r.steps {
		out, code := s.try(lines[i])
		if code != step.exit || !regexp.MustCompile("(?m)"+step.says).MatchString(out) {
			s.Fatalf("%s\nexit %d, want %d and output that matches `%s`:\n%s", lines[i], code, step.exit, step.says, out)
		}
		if log, code := s.try("set -ex\n" + step.then); code != 0 {
			s.Fatalf("%s\ndid not do its job:\n%s\nIt printed:\n%s", lines[i], log, out)
		}
	}
}

// inClone moves to this checkout, with the real go and its caches, offline. Go installs into $T/bin.
func inClone(s *scratch) {
	out, err := exec.Command("go", "env", "GOROOT", "GOCACHE", "GOMODCACHE", "CGO_ENABLED", "GOFLAGS", "CC").Output()
	s.check(err)
	v := strings.Split(string(out), "\n")
	// Go's cache is only of use with the C compiler that filled it, if there was one.
	for _, tool := range append(strings.Fields(v[5]+" as ld"), filepath.Join(v[0], "bin", "go")) {
		if path, err := exec.LookPath(tool); err == nil {
			s.check(os.Symlink(path, filepath.Join(s.dir, "bin", filepath.Base(path))))
		}
	}
	s.env = append(s.env, "GOCACHE="+v[1], "GOMODCACHE="+v[2], "CGO_ENABLED="+v[3], "GOFLAGS="+v[4]+" -buildvcs=false -ldflags=-s",
		"CC="+v[5], "GOPROXY=off", "GOTOOLCHAIN=local", "GOBIN="+filepath.Join(s.dir, "bin"), "TMPDIR="+s.dir)
	s.sh("go telemetry off") // Its process could outlive the test, and write to the home folder.
	s.repo = checkout
}

// withGitHub adds a remote, and a loopback GitHub that has the issue #12 and must end with so many pull requests.
func withGitHub(s *scratch, pulls int) {
	server := trackertest.Start()
	s.Cleanup(func() {
		if got := len(server.Pulls()); got != pulls {
			s.Errorf("GitHub has %d pull requests, want %d", got, pulls)
		}
		server.Close()
	})
	server.Add(tracker.Ticket{Tracker: tracker.GitHub, ID: "#12", State: "open", Title: "Send invoices"})
	s.env = append(s.env, server.Env()...)
	s.write(spec.ConfigName, s.read(spec.ConfigName)+server.Config())
	s.sh(`git commit -qam GitHub && git init -q --bare "$T/origin.git" && git remote add origin "$T/origin.git" && git push -q origin main`)
}

// asAgent makes the example the writer of a plan, with the scripted agent as its model.
func asAgent(s *scratch, text string) {
	s.write("../agent", text)
	s.write(spec.ConfigName, s.read(spec.ConfigName)+"agent \"mine\" { command = [\"mine\"] }\nrole \"writer\" { agent = \"mine\" }\n")
	s.sh(`set -e; cp "$T/agent" "$T/bin/mine"; ln -s "$(command -v bot)" "$T/bin/my-model-cli"
		orch approve; orch run; git cat-file -e orch/plan:a.txt; grep 'Added paging' plan.md`)
}

// asBashrc presses Tab in a bash that has read the example.
func asBashrc(s *scratch, text string) {
	bash, err := exec.LookPath("bash")
	if err != nil {
		s.Skip("there is no bash")
	}
	s.write("../tab", text+`complete -p orch; COMP_WORDS=(orch val) COMP_CWORD=1; _orch; echo "${COMPREPLY[@]}"`)
	if out := s.sh("'" + bash + "' ../tab"); !strings.HasSuffix(out, "_orch orch\nvalidate") {
		s.Errorf("bash printed:\n%s", out)
	}
}

// asWatcher leaves the example running, and approves a plan by saving it.
func asWatcher(s *scratch, text string) {
	watcher := s.command("exec > ../out 2>&1\nexec " + text)
	s.check(watcher.Start())
	defer func() {
		_ = watcher.Process.Signal(syscall.SIGTERM)
		_ = watcher.Wait() // It reports the signal.
		if s.Failed() {
			s.Log(s.read("../out"))
		}
	}()
	s.await("the watcher", func() bool { return strings.Contains(s.read("../out"), "watching") })
	s.sh("sed s/awaiting-approval/approved/ plan.md > ../saved && mv ../saved plan.md")
	s.await("the run", func() bool { return strings.Contains(s.read("plan.md"), "plan_state: completed") })
	s.sh("git cat-file -e orch/plan:a.txt")
}
