package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v5"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"
	"go.yaml.in/yaml/v3"

	"github.com/orch/orch/runner/prompt"
	"github.com/orch/orch/schemas"
	"github.com/orch/orch/spec"
)

const checkout = "../../"

// page is a Markdown file of the manual.
type page struct {
	examples       []example
	links, anchors []string
}

type example struct {
	line           int
	language, text string
}

func manual() []string {
	paths, _ := filepath.Glob(checkout + "docs/*.md")
	return append(paths, checkout+"README.md", checkout+"templates/skill/orch-plans/SKILL.md")
}

func readPage(t *testing.T, path string) (p page) {
	src, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	root := goldmark.New(goldmark.WithExtensions(extension.Table)).Parser().Parse(text.NewReader(src))
	_ = ast.Walk(root, func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if !entering {
			return ast.WalkContinue, nil
		}
		switch n := node.(type) {
		case *ast.FencedCodeBlock:
			line := 1 + strings.Count(string(src[:n.Pos()]), "\n")
			p.examples = append(p.examples, example{line, string(n.Language(src)), string(n.Lines().Value(src))})
		case *ast.Link:
			p.links = append(p.links, string(n.Destination))
		case *ast.Image:
			p.links = append(p.links, string(n.Destination))
		case *ast.Heading:
			p.addAnchor(string(n.Lines().Value(src)))
		}
		return ast.WalkContinue, nil
	})
	return p
}

// addAnchor names a heading as GitHub does.
func (p *page) addAnchor(heading string) {
	plain := regexp.MustCompile(`\]\(.*?\)|[^\pL\pN _-]`).ReplaceAllString(strings.ToLower(heading), "")
	name := strings.ReplaceAll(plain, " ", "-")
	anchor := name
	for n := 1; slices.Contains(p.anchors, anchor); n++ {
		anchor = fmt.Sprintf("%s-%d", name, n)
	}
	p.anchors = append(p.anchors, anchor)
}

func TestDocsLinks(t *testing.T) {
	for _, path := range manual() {
		for _, link := range readPage(t, path).links {
			to, err := url.Parse(link)
			if err != nil {
				t.Errorf("%s: %v", path, err)
				continue
			} else if to.IsAbs() {
				continue
			}
			target := path
			if to.Path != "" {
				target = filepath.Join(filepath.Dir(path), to.Path)
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s links to %s, which does not exist", path, link)
			} else if to.Fragment != "" && !slices.Contains(readPage(t, target).anchors, to.Fragment) {
				t.Errorf("%s links to %s, but there is no such heading", path, link)
			}
		}
	}
}

func TestDocsExamples(t *testing.T) {
	bin := toolDir(t)
	g := readGrammar(newScratch(t, bin))
	for _, path := range manual() {
		for _, e := range readPage(t, path).examples {
			t.Run(fmt.Sprintf("%s:%d", filepath.Base(path), e.line), func(t *testing.T) {
				if name, content := e.asFile(); name != "" {
					s := newScratch(t, bin)
					// Settings may name documents, which must exist.
					for _, quoted := range regexp.MustCompile(`"(\.?\w[\w./-]*\.md)"`).FindAllStringSubmatch(content, -1) {
						s.write(quoted[1], "Some notes.\n")
					}
					s.write(name, content)
					// A file that orch does not take for its own would pass too.
					if out := s.sh("orch validate " + name); !strings.Contains(out, "1 file") {
						t.Errorf("as %s: %s", name, out)
					}
				} else if err := e.check(g); err != nil {
					t.Error(err)
				}
			})
		}
	}
}

func (e example) has(pattern string) bool {
	return regexp.MustCompile("(?m)" + pattern).MatchString(e.text)
}

func (e example) isScript() bool {
	return slices.Contains([]string{"sh", "bash", "shell", "zsh", "fish"}, e.language)
}

// asFile returns the file of orch's that the example is, or is a part of. The name is "" for other examples.
func (e example) asFile() (name, content string) {
	const front = "---\nplan_state: draft\n"
	inPlan := func(block string) string { return front + "---\n## A task\n\n```hcl\n" + block + "```\n" }
	markdown := e.language == "markdown" || e.language == "md"
	switch {
	case markdown && e.has(`^plan_state:`):
		return "plan.md", e.text
	case markdown && e.has(`^brief_status:`):
		return spec.BriefName, e.text
	case markdown && e.has(`^task "`):
		return "plan.md", front + "---\n" + e.text
	case markdown && spec.HasBoxes([]byte(e.text)):
		return "BACKLOG.md", e.text
	case e.language == "hcl" && e.has(`^plan_state *=`):
		return "plan.hcl", e.text
	case e.language == "hcl" && e.has(`^task "`):
		return "plan.md", inPlan(e.text)
	case e.language == "hcl" && e.has(`^state {`):
		return "plan.md", inPlan("task \"a\" {\n" + e.text + "}\n")
	case e.language == "hcl":
		return spec.ConfigName, e.text
	case e.language == "yaml" && e.has(`^personas:`):
		return prompt.RegistryPath, e.text
	case e.language == "yaml" && e.has(`^artifacts:`):
		return "plan.md", front + e.text + "---\n"
	}
	return "", ""
}

// check covers the examples that are not orch's files.
func (e example) check(g grammar) (err error) {
	if e.isScript() {
		_, err = g.check(e.text)
		return err
	}
	switch e.language {
	case "console":
		for _, typed := range regexp.MustCompile(`(?m)^\$ (.*)`).FindAllStringSubmatch(e.text, -1) {
			_, mistake := g.check(typed[1])
			err = errors.Join(err, mistake)
		}
	case "json":
		for values := json.NewDecoder(strings.NewReader(e.text)); err == nil && values.More(); {
			err = values.Decode(new(json.RawMessage))
		}
	case "yaml":
		err = yaml.Unmarshal([]byte(e.text), new(yaml.Node))
	case "", "text", "markdown", "md", "mermaid", "diff", "go": // output and prose
	default:
		err = fmt.Errorf("nothing checks examples in %q", e.language)
	}
	return err
}

func TestDocsReadmePlanRuns(t *testing.T) {
	examples := readPage(t, checkout+"README.md").examples
	i := slices.IndexFunc(examples, func(e example) bool { return e.has(`^plan_state:`) })
	if i < 0 {
		t.Fatal("the README has no plan")
	}
	bin := toolDir(t)
	s := newScratch(t, bin)
	// A stand-in for go spares the test a cold build cache.
	s.check(os.WriteFile(filepath.Join(bin, "go"), []byte("#!/bin/sh\necho \"$*\" >> \"$T/checks\"\n"), 0o777))
	s.write("../bot.sh", `writer() {
		case $ORCH_TASK in
		bucket) mkdir -p internal/limit && echo 'package limit' > internal/limit/limit.go ;;
		wire) test -f internal/limit/limit.go && mkdir -p server && echo 'package server' > server/http.go ;;
		esac
	}`)
	s.write(spec.ConfigName, "default_agent = \"bot\"\nagent \"bot\" { command = [\"bot\"] }\n")
	s.write("plan.md", examples[i].text)
	s.sh("git add -A && git commit -qm Plan && orch approve && orch run")

	if plan := s.read("plan.md"); !strings.Contains(plan, "plan_state: completed") {
		t.Errorf("the plan ended as:\n%s", plan)
	}
	s.sh("git cat-file -e orch/plan:internal/limit/limit.go && git cat-file -e orch/plan:server/http.go")
	s.sh(`grep -x 'test ./internal/limit' "$T/checks" && grep -xF 'test ./...' "$T/checks"`)
}

// An editor has only the printed file, so no reference may lead out of it.
func TestPrintedSchemasStandAlone(t *testing.T) {
	s := newScratch(t, toolDir(t))
	printed := map[string]*jsonschema.Schema{}
	for _, name := range schemas.Names() {
		schema, err := jsonschema.CompileString("editor:///saved.json", s.sh("orch schema "+name))
		s.check(err)
		printed[name] = schema
	}
	// What a command may be is stated in the plan's schema.
	for check, valid := range map[string]bool{"go test ./...": true, "": false} {
		if err := printed["config"].Validate(map[string]any{"checks": []any{check}}); (err == nil) != valid {
			t.Errorf("the check %q gave %v", check, err)
		}
	}
}
