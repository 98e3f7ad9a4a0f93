package fixed

// LookAt returns the rotation that turns +z to forward, and +y as near to up as that allows. Both may have any length, so an eye
// looks at a target with LookAt(target.Sub(eye), up). For a camera that looks along -z, negate forward. To get the directions
// back, [Vec3.Rotate] the two axes.
//
// A zero forward gives IdentityQuat. If up is zero or parallel to forward, +y takes its place. If that is parallel too, the
// rotation is a pitch about the x axis alone.
//
// The rotation turns +z to z = forward.Normalize(), +x to x = the exact up × forward, cut to 62 bits and normalized, and +y to
// z.Cross(x). It is the quaternion of that matrix by Shepperd's method, normalized, and its W is never negative.
func LookAt(forward, up Vec3) Quat {
	if forward == (Vec3{}) {
		return IdentityQuat()
	}
	side := crossDirection(up, forward)
	if side == (Vec3{}) {
		side = crossDirection(Vec3{Y: One}, forward)
	}
	if side == (Vec3{}) {
		side = Vec3{X: One}
	}
	x := side.Normalize()
	z := forward.Normalize()
	return fromAxes(x, z.Cross(x), z)
}

// crossDirection returns the direction of the exact v × w, which is zero only if they are parallel or one is zero.
func crossDirection(v, w Vec3) Vec3 {
	cross := func(a, b, c, d Q32) int320 { return wideVec{widen(a), widen(b)}.cross(wideVec{widen(c), widen(d)}) }
	return directionOf(cross(v.Y, v.Z, w.Y, w.Z), cross(v.Z, v.X, w.Z, w.X), cross(v.X, v.Y, w.X, w.Y))
}

// fromAxes returns the rotation that turns the axes to three perpendicular unit vectors.
func fromAxes(x, y, z Vec3) Quat {
	// Each of these is four times the product of two of the quaternion's components.
	ww := One + x.X + y.Y + z.Z
	xx := One + x.X - y.Y - z.Z
	yy := One - x.X + y.Y - z.Z
	zz := One - x.X - y.Y + z.Z
	wx, yz := y.Z-z.Y, y.Z+z.Y
	wy, zx := z.X-x.Z, z.X+x.Z
	wz, xy := x.Y-y.X, x.Y+y.X

	// The products with any one component are a multiple of the quaternion. Those with the largest lose the least.
	var q Quat
	switch max(ww, xx, yy, zz) {
	case ww:
		q = Quat{wx, wy, wz, ww}
	case xx:
		q = Quat{xx, xy, zx, wx}
	case yy:
		q = Quat{xy, yy, yz, wy}
	default:
		q = Quat{zx, yz, zz, wz}
	}
	return IdentityQuat().nearer(q).Normalize()
}
