package script

import (
	"regexp"
	"strings"
)

// These patterns sort the lines above the first tick. A line that matches none of them is the header, or goes to
// skipTitle.
const (
	margin    = `(?i)^[\s\pZ",;|#]*`
	gap       = `[\s\pZ._-]*`
	afterName = `[\pZ"]*([,;\t|:=]|$)`
	hasValue  = `.*[^\s\pZ",;|]`
)

var (
	anySetting = `(` + strings.Join(settingNames, "|") + `)`

	// Each of these captures a setting's name, and then what stands between that and its value.
	settingForms = []*regexp.Regexp{
		regexp.MustCompile(margin + `match\.(\w+)` + afterName),
		regexp.MustCompile(margin + anySetting + afterName),
		regexp.MustCompile(margin + `match` + gap + anySetting + afterName + hasValue), // "Match start" alone is a title
		regexp.MustCompile(margin + `match\.` + anySetting + `(\pZ)`),
		regexp.MustCompile(margin + `(?:match` + gap + `)?(seed|seats)(\pZ)+\d+[\s",;|]*$`),
		regexp.MustCompile(`(?i)\PL(seed)()[\pZ"]*[,;\t|][\s"]*\d+[\s",;|]*$`),                                    // "Random seed,7"
		regexp.MustCompile(`(?i)[,;\t|][\s"]*(?:match` + gap + `)?` + anySetting + `()[\pZ"]*[,;\t|]` + hasValue), // "Setup,game,duel"
	}

	// A title may begin with a brace too, as in "{draft} combo".
	objectStart = regexp.MustCompile(`(?i)^\{\s*(?:"|\}?$|\W*(?:tick|inputs|` + anySetting + `)\W*[:=])`)
)

// findSetting returns the name of the setting on a line, in lower case, and what follows the name.
func findSetting(line string) (name, delimiter string, found bool) {
	for _, form := range settingForms {
		if m := form.FindStringSubmatch(line); m != nil {
			return strings.ToLower(m[1]), m[2], true
		}
	}
	return "", "", false
}
