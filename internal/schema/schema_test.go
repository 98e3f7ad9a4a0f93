package schema

import (
	"testing"

	"github.com/isotick/isotick/internal/testing/testkit"
)

// Memory that one caller's plan has allocated or been given is unknown to any other plan.
func TestForGivesEveryCallerTheSamePlan(t *testing.T) {
	first, second := typeOf[squad](t), typeOf[squad](t)
	if first != second {
		t.Error("two calls compiled two plans")
	}
}

func TestForRefusesATypeEveryTime(t *testing.T) {
	for range 2 {
		_, err := For[holder[float64]]()
		testkit.WantError(t, err, "holder.F is a float64")
	}
}
