package fixed_test

import (
	"fmt"

	"github.com/isotick/isotick/fixed"
)

func ExampleVec2_MoveTowards() {
	unit, target := fixed.Vec2{}, fixed.Vec2{X: 3 * fixed.One, Y: 4 * fixed.One}
	for unit != target {
		unit = unit.MoveTowards(target, 2*fixed.One)
		fmt.Printf("%.1f\n", unit)
	}
	// Output:
	// {1.2 1.6}
	// {2.4 3.2}
	// {3.0 4.0}
}

func ExampleVec2_Within() {
	tower, enemy := fixed.Vec2{}, fixed.Vec2{X: 6e8 * fixed.One, Y: 8e8 * fixed.One}
	fmt.Println(tower.Within(enemy, 1e9*fixed.One), tower.Within(enemy, 1e9*fixed.One-fixed.Epsilon))
	// Output: true false
}

func ExampleQuat_Slerp() {
	left := fixed.AxisAngle(fixed.Vec3{Z: fixed.One}, fixed.Pi/2)
	halfway := fixed.IdentityQuat().Slerp(left, fixed.Half)
	fmt.Printf("%.3f\n", fixed.Vec3{X: fixed.One}.Rotate(halfway))
	// Output: {0.707 0.707 0.000}
}

func ExampleRay_CastCircle() {
	shot := fixed.Ray{Origin: fixed.Vec2{X: -10 * fixed.One, Y: 3 * fixed.One}, Dir: fixed.Vec2{X: fixed.One}}
	if hit, ok := shot.CastCircle(fixed.Circle{Radius: 5 * fixed.One}); ok {
		fmt.Println(hit.Dist, hit.Point, hit.Normal)
	}
	// Output: 6 {-4 3} {-0.8 0.6}
}

func ExampleQuantize() {
	for _, stick := range []fixed.Q32{-fixed.One, 0, fixed.Half, fixed.One} {
		code := int8(fixed.Quantize(stick, -fixed.One, fixed.One, 8))
		fmt.Printf("%d %.3f\n", code, fixed.Dequantize(int32(code), -fixed.One, fixed.One, 8))
	}
	// Output:
	// -127 -1.000
	// 0 0.000
	// 64 0.504
	// 127 1.000
}

func ExampleLookAt() {
	turret, target := fixed.Vec3{Y: 5 * fixed.One}, fixed.Vec3{X: 5 * fixed.One}
	aim := fixed.LookAt(target.Sub(turret), fixed.Vec3{Y: fixed.One})
	yaw, pitch, _ := aim.Euler()
	fmt.Printf("yaw %.1f, pitch %.1f\n", yaw.Degrees(), pitch.Degrees())
	// Output: yaw 90.0, pitch 45.0
}

func ExampleEuler() {
	facing := fixed.Euler(fixed.FromDegrees(30*fixed.One), 0, 0)
	fmt.Printf("%.3f\n", fixed.Vec3{Z: fixed.One}.Rotate(facing))
	// Output: {0.500 0.000 0.866}
}
