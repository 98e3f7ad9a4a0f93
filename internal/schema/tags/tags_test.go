package tags_test

import (
	"reflect"
	"testing"

	"github.com/isotick/isotick/fixed"
	"github.com/isotick/isotick/internal/schema/tags"
	"github.com/isotick/isotick/internal/testing/testkit"
)

func of(words string) (tags.Set, error) {
	return tags.Of(reflect.StructTag(`json:"x" isotick:"` + words + `"`))
}

func TestEachWordSetsItsOwnField(t *testing.T) {
	for words, want := range map[string]tags.Set{
		"-":                      {Scratch: true},
		"const":                  {Const: true},
		"once":                   {Once: true},
		"loose":                  {Loose: true},
		"secret":                 {Secret: true},
		"owner":                  {Owner: true},
		"seat":                   {Seat: true},
		"seats":                  {Seats: true},
		"predict":                {Predict: true},
		"pos":                    {Pos: true},
		"cut":                    {Cut: true},
		"step=5":                 {Step: 5 * fixed.One},
		"step=0.25":              {Step: fixed.One / 4},
		"step=1/32":              {Step: fixed.One / 32},
		"step=1.5/3":             {Step: fixed.One / 2},
		"angle=2":                {Angle: 2},
		"angle=24":               {Angle: 24},
		"seats,owner":            {Seats: true, Owner: true},
		"pos , step=1/32 ,  cut": {Pos: true, Step: fixed.One / 32, Cut: true},
	} {
		if got, err := of(words); got != want || err != nil {
			t.Errorf("%q gives %+v, %v", words, got, err)
		}
	}
}

func TestTagsOfOtherPackagesAreIgnored(t *testing.T) {
	for _, tag := range []reflect.StructTag{``, `json:"secret"`, `notisotick:"-"`} {
		if got, err := tags.Of(tag); got != (tags.Set{}) || err != nil {
			t.Errorf("`%s` gives %+v, %v", tag, got, err)
		}
	}
}

func TestBadWordsAreRefusedWithARemedy(t *testing.T) {
	for remedy, all := range map[string][]string{
		"all the words are":  {"", "Secret", "secret,", "secret owner", "secret=1", "step = 1"},
		"cannot be combined": {"const,secret", "secret,-"},
		"keep one of them":   {"step=1,angle=8", "step=1,step=2", "angle=8,angle=9"},
		"from 2 to 24 bits":  {"angle", "angle=", "angle=1", "angle=25", "angle=-8", "angle=8.5"},
		"a positive number": {
			"step", "step=", "step=0", "step=-1", "step=x", "step=1/0", "step=1/", "step=/2", "step=-1/-2", "step=1/2/3",
			"step=0.00000000001", "step=9999999999", "step=1000000/0.000001",
		},
	} {
		for _, words := range all {
			t.Run(words, func(t *testing.T) {
				_, err := of(words)
				testkit.WantError(t, err, words, remedy)
			})
		}
	}
}

func TestWordsWithoutQuotesAreRefused(t *testing.T) {
	for _, tag := range []reflect.StructTag{`isotick:secret`, `json:"x" isotick:secret`, `isotick: "secret"`} {
		_, err := tags.Of(tag)
		testkit.WantError(t, err, "in quotes")
	}
}
