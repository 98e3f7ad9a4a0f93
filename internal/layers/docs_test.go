package layers_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/isotick/isotick/internal/testing/testkit"
)

const root = "../.."

var (
	link        = regexp.MustCompile(`\]\(([^):]+)\)`)
	heading     = regexp.MustCompile(`(?m)^#+ (.+)$`)
	codeBlock   = regexp.MustCompile("(?s)```.*?```|`[^`\n]*\\]\\([^`\n]*`")
	notInAnchor = regexp.MustCompile(`[^a-z0-9 -]`)
)

func prose(path string) string {
	return codeBlock.ReplaceAllString(string(testkit.Must(os.ReadFile(path))), "")
}

func hasAnchor(path, anchor string) bool {
	for _, found := range heading.FindAllStringSubmatch(prose(path), -1) {
		if strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(found[1]), ""), " ", "-") == anchor {
			return true
		}
	}
	return false
}

func TestEveryLinkOfTheManualLeadsSomewhereAndTheReadmeListsEveryPage(t *testing.T) {
	readme := filepath.Join(root, "README.md")
	pages := testkit.Must(filepath.Glob(filepath.Join(root, "docs", "*.md")))
	for _, page := range append(pages, readme) {
		if page != readme && !strings.Contains(prose(readme), "(docs/"+filepath.Base(page)+")") {
			t.Errorf("the README does not list %s", page)
		}
		for _, found := range link.FindAllStringSubmatch(prose(page), -1) {
			file, anchor, _ := strings.Cut(found[1], "#")
			target := page
			if file != "" {
				target = filepath.Join(filepath.Dir(page), file)
			}
			if _, err := os.Stat(target); err != nil || anchor != "" && !hasAnchor(target, anchor) {
				t.Errorf("%s links to %s, which is not there", page, found[1])
			}
		}
	}
}
