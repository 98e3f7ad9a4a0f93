package page

import (
	"encoding/json"
	"html"
	"reflect"
	"regexp"
	"strings"
	"testing"
)

// filled returns a page with text in every place that takes any.
func filled(text string) *Page {
	list := []string{text}
	return &Page{
		Match: text, Headline: text, Verdict: list, Seats: list, Lacks: list,
		Peers:   []Peer{{text, true, text, text, text, []Hash{{Differs, text}}}},
		Ticks:   []Tick{{text, true, true}},
		Inputs:  []Inputs{{text, true, list}},
		Systems: []System{{text, true}, {text, false}},
		Fields:  []Field{{text, list}},
	}
}

func render(t *testing.T, p *Page) string {
	t.Helper()
	var b strings.Builder
	if err := p.Write(&b); err != nil {
		t.Fatal(err)
	}
	return b.String()
}

func between(t *testing.T, text, opening, closing string) string {
	t.Helper()
	_, rest, opened := strings.Cut(text, opening)
	inside, _, closed := strings.Cut(rest, closing)
	if !opened || !closed {
		t.Fatalf("the page has no %s...%s", opening, closing)
	}
	return inside
}

func TestHostileTextStaysText(t *testing.T) {
	tags := regexp.MustCompile(`<[/!]?\w*`)
	want := tags.FindAllString(render(t, filled("plain")), -1)
	for _, text := range []string{
		`</script><script>alert(1)</script>`, `<!--<script>`, `"><img src=x onerror=alert(1)>`, `" onmouseover="alert(1)`,
		`</title></style><base href=x>`, "{{.Script}}\u2028\x00&lt;",
	} {
		p := filled(text)
		out := render(t, p)
		if got := tags.FindAllString(out, -1); !reflect.DeepEqual(got, want) || strings.Contains(out, `onmouseover="`) {
			t.Errorf("%q changed the markup", text)
		}
		var fields []Field
		err := json.Unmarshal([]byte(between(t, out, `type="application/json">`, "</script>")), &fields)
		if err != nil || !reflect.DeepEqual(fields, p.Fields) {
			t.Errorf("%q came back as %q, %v", text, fields, err)
		}
	}
}

func TestPolicyAdmitsOnlyThePagesOwnParts(t *testing.T) {
	out := render(t, &Page{})
	policy := html.UnescapeString(between(t, out, `"Content-Security-Policy" content="`, `"`))
	for _, want := range []string{
		"default-src 'none';",
		"style-src " + allow(between(t, out, "<style>", "</style>")) + ";",
		"script-src " + allow(between(t, out, "<script>", "</script>")) + ";",
	} {
		if !strings.Contains(policy, want) {
			t.Errorf("the policy %q lacks %q", policy, want)
		}
	}
	if outside := regexp.MustCompile(`https?:|\bsrc=|href=|url\(|@import`).FindString(out); outside != "" {
		t.Errorf("the page refers to something outside itself, with %q", outside)
	}
}
