package fixed

// Euler returns the rotation that rolls about the z axis, then pitches about the x axis, and then yaws about the y axis. The
// axes stay fixed, the angles are radians, and each turn is counterclockwise as seen from the tip of its axis.
//
// It suits a world in which y is up and a model faces +z, as [LookAt] does. There a positive yaw turns +z toward +x, and a
// positive pitch turns it down. With the three rotations from [AxisAngle], it is yaw.Mul(pitch).Mul(roll).
func Euler(yaw, pitch, roll Q32) Quat {
	aboutY := AxisAngle(Vec3{Y: One}, yaw)
	aboutX := AxisAngle(Vec3{X: One}, pitch)
	aboutZ := AxisAngle(Vec3{Z: One}, roll)
	return aboutY.Mul(aboutX).Mul(aboutZ)
}

// gimbalLock is how near to vertical a pitch counts as vertical. It covers the rounding in [Euler] and [LookAt].
const gimbalLock = 16 * Epsilon

// Euler returns the angles from which the function [Euler] makes q. Yaw and roll are from -Pi to Pi, and pitch is from -HalfPi
// to HalfPi. The length of q does not matter, and the zero Quat gives zeros.
//
// Looking straight up or down, yaw and roll turn about the same axis. So if the pitch is within 16 raw units of ±HalfPi, it is
// ±HalfPi, the roll is 0, and the yaw has the whole turn.
//
// Take the exact vectors a = (W+X, Y-Z) and b = (W-X, Y+Z), whose angles are half of yaw-roll and half of yaw+roll. Yaw and
// roll are the sum and the difference of those angles, and pitch is the angle by which q turns +z below the horizon. Each is
// one [Atan2] of an exact vector that is cut to 62 bits.
func (q Quat) Euler() (yaw, pitch, roll Q32) {
	x, y, z, w := widen(q.X), widen(q.Y), widen(q.Z), widen(q.W)
	a := wideVec{w.add(x), y.sub(z)}
	b := wideVec{w.sub(x), y.add(z)}
	heading := a.mirrored().turnTo(b)
	halfDip := w.mul(x).sub(y.mul(z))
	forward := directionOf(heading.x, heading.y, halfDip.add(halfDip))
	pitch = Atan2(forward.Z, Vec2{forward.X, forward.Y}.Len())

	switch {
	case pitch >= HalfPi-gimbalLock:
		return a.mirrored().turnTo(a).direction().Angle(), HalfPi, 0
	case pitch <= gimbalLock-HalfPi:
		return b.mirrored().turnTo(b).direction().Angle(), -HalfPi, 0
	}
	return heading.direction().Angle(), pitch, a.turnTo(b).direction().Angle()
}
