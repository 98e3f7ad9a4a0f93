package fixed_test

import (
	"fmt"

	"github.com/isotick/isotick/fixed"
)

func Example() {
	speed, seconds := fixed.MustParse("4.5"), fixed.FromRatio(1, 4)
	fmt.Printf("%v %.3f\n", speed.Mul(seconds), fixed.Sqrt(2*fixed.One))
	// Output: 1.125 1.414
}

func ExampleVec2_Len() {
	far := fixed.Vec2{X: fixed.FromInt(600_000_000), Y: fixed.FromInt(800_000_000)}
	fmt.Println(far.Len(), far.Normalize())
	// Output: 1000000000 {0.6 0.8}
}
