package source_test

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/isotick/isotick/desync"
	"github.com/isotick/isotick/internal/format/capture"
	"github.com/isotick/isotick/internal/schema"
	"github.com/isotick/isotick/internal/source"
	"github.com/isotick/isotick/internal/source/testdata/rts"
	"github.com/isotick/isotick/internal/testing/testkit"
)

var loadRTS = sync.OnceValues(func() (*source.Tree, error) {
	pkgs, err := source.Packages(context.Background(), []string{"./testdata/rts"}, "", false)
	if err != nil {
		return nil, err
	}
	return source.New(pkgs)
})

// search looks in package rts for a report on a game whose state is an S.
func search[S any](t *testing.T, report desync.Report) (*source.Result, error) {
	t.Helper()
	if _, err := exec.LookPath("go"); err != nil {
		t.Skip("loading packages needs the go command")
	}
	tree, err := loadRTS()
	testkit.OK(t, err)
	state, err := schema.For[S]()
	testkit.OK(t, err)
	c := new(desync.Capture)
	capture.Of(c).StateSchema = state.Description().Append(nil)
	return tree.Search(t.Context(), c, &report)
}

func reportOn(system, field string) desync.Report {
	return desync.Report{Game: "rts", Version: "1", Systems: []string{system}, Fields: []desync.Diff{{Path: field}}}
}

func linesFor(t *testing.T, report desync.Report) []source.Line {
	t.Helper()
	result, err := search[rts.State](t, report)
	testkit.OK(t, err)
	if len(result.Fields) != 1 || len(result.Warnings) != 1 || result.Build != source.Unknown {
		t.Fatalf("got %+v, want one field, and only the warning that the build is not named", result)
	}
	return result.Fields[0].Lines
}

func TestEachWayOfWritingGivesExactlyTheMarkedLines(t *testing.T) {
	files, err := filepath.Glob("testdata/rts/*/*.go")
	testkit.OK(t, err)
	want := map[string][]string{}
	for _, file := range append(files, "testdata/rts/rts.go") {
		text, err := os.ReadFile(file)
		testkit.OK(t, err)
		for _, line := range regexp.MustCompile(`(?m)^\s+(\S.* // (\S+: .*?))\r?$`).FindAllStringSubmatch(string(text), -1) {
			for question := range strings.SplitSeq(line[2], "; ") {
				want[question] = append(want[question], line[1])
			}
		}
	}
	if len(want) < 35 {
		t.Fatalf("found only %d questions in the comments", len(want))
	}
	for question, lines := range want {
		system, field, _ := strings.Cut(question, ": ")
		var got []string
		for _, line := range linesFor(t, reportOn(system, field)) {
			got = append(got, line.Code)
		}
		slices.Sort(got)
		slices.Sort(lines)
		if !slices.Equal(got, lines) {
			t.Errorf("%s\ngot\n\t%s\nwant\n\t%s", question, strings.Join(got, "\n\t"), strings.Join(lines, "\n\t"))
		}
	}
}

func TestFindingsThatFeedAWriteComeBeforeThoseNearItAndThenTheWrites(t *testing.T) {
	lines := linesFor(t, reportOn("luck", "Score"))
	if len(lines) != 6 || lines[2].Kind != source.Write {
		t.Fatalf("got %+v, want two findings and four writes", lines)
	}
	if first := lines[0]; first.Rule != "clock" || first.Function != "util.Luck" || len(first.Callers) != 3 {
		t.Errorf("the first line is %+v, want the clock where package util reads it", first)
	}
	if !strings.HasSuffix(lines[1].Code, "// near") {
		t.Errorf("the second line is %+v", lines[1])
	}
}

func TestDecideDependsOnWhatStepLeavesInTheFrame(t *testing.T) {
	lines := linesFor(t, reportOn("verdict", "Winner"))
	if len(lines) != 2 || !strings.HasSuffix(lines[0].Code, "// bends") || lines[1].Function != "rts.judge" {
		t.Errorf("got %+v, want the float in Step and then the write in Decide", lines)
	}
}

func TestAConversionFromAFloatIsASuspect(t *testing.T) {
	lines := linesFor(t, reportOn("tuning", "Heroes[1].Pos.Y"))
	if len(lines) != 2 || lines[0].Rule != "float" || !strings.HasSuffix(lines[0].Code, "// converts") {
		t.Errorf("got %+v, want the conversion and then the write", lines)
	}
}

func TestScratchThatIsNeverResetComesBeforeTheWrites(t *testing.T) {
	lines := linesFor(t, reportOn("scratch", "Score"))
	kept := slices.IndexFunc(lines, func(l source.Line) bool { return strings.HasSuffix(l.Code, "// kept") })
	if len(lines) != 3 || kept < 0 || lines[kept].Kind != source.Hazard || lines[2].Kind != source.Write {
		t.Errorf("got %+v", lines)
	}
}

func TestLinesThatShareMemoryComeFirstWhenTheFaultIsOutsideTheSnapshot(t *testing.T) {
	report := reportOn("routes", "Routes[1].Stops[0]")
	report.Kind = desync.OutsideSnapshot
	for i, line := range linesFor(t, report) {
		isFirst := i < 2
		if isFirst != strings.HasSuffix(line.Code, "// shares") || isFirst != (line.Kind == source.Hazard) {
			t.Errorf("line %d is %+v", i, line)
		}
	}
}

func TestAllOfStepIsSearchedWhenTheBlamedSystemHasNoWrite(t *testing.T) {
	result, err := search[rts.State](t, reportOn("noise", "Boss.Armor"))
	testkit.OK(t, err)
	if field := result.Fields[0]; len(field.Systems) > 0 || len(field.Lines) != 2 || !slices.Equal(field.Lines[0].Systems, []string{"spawn"}) {
		t.Errorf("got %+v", field)
	}
}

func TestASourceThatDoesNotFitTheCaptureIsWarnedOf(t *testing.T) {
	type renamed struct{ Soldiers int32 }
	expect := func(result *source.Result, err error) func(source.Build, string) {
		return func(build source.Build, warning string) {
			t.Helper()
			testkit.OK(t, err)
			if result.Build != build || !strings.Contains(strings.Join(result.Warnings, "\n"), warning) {
				t.Errorf("got %s and %q, want %s and %q", result.Build, result.Warnings, build, warning)
			}
		}
	}
	older := reportOn("get", "Turn")
	older.Version = "0"
	expect(search[rts.State](t, older))(source.Differs, `the capture is of version "0" and the source of version "1"`)
	expect(search[renamed](t, reportOn("get", "Soldiers")))(source.Differs, "differs from the capture's at Units")
	expect(search[renamed](t, reportOn("get", "Soldiers")))(source.Differs, "has no Soldiers")
	expect(search[rts.State](t, reportOn("gone", "Turn")))(source.Unknown, `no Mark("gone")`)
	expect(search[rts.State](t, desync.Report{Game: "rts", Version: "1"}))(source.Unknown, "the report has no fields")

	_, err := search[rts.State](t, desync.Report{Game: "chess"})
	if err == nil || !strings.Contains(err.Error(), `the capture is of "chess", and the source makes "rts"`) {
		t.Errorf("another game gives %v", err)
	}
}
