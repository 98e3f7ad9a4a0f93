package hashchain_test

import (
	"testing"

	"github.com/isotick/isotick/internal/hashchain"
)

func TestOneBitOfDifferenceStaysInTheChain(t *testing.T) {
	for bit := range 64 {
		a, b := hashchain.Link(0, 0), hashchain.Link(0, 1<<bit)
		for value := range uint64(100) {
			a, b = hashchain.Link(a, value), hashchain.Link(b, value)
		}
		if a == b {
			t.Errorf("a difference in bit %d was lost", bit)
		}
	}
}

func TestFoldCoversBothChains(t *testing.T) {
	folds := map[uint32]bool{}
	for _, c := range []hashchain.Chains{{}, {State: 1}, {Inputs: 1}} {
		folds[c.Fold()] = true
	}
	if len(folds) != 3 {
		t.Errorf("three different chains fold to %v", folds)
	}
}
