package fixed

// FromDegrees returns an angle in radians, correctly rounded. So 90, 180 and 360 degrees are HalfPi, Pi and TwoPi.
func FromDegrees(degrees Q32) Q32 { return scaleBy(degrees, radiansPerDegree) }

// Degrees returns the angle x in degrees. If x is what [FromDegrees] gives for a whole number of degrees, the result is that
// number, so Pi is exactly 180. Otherwise it is correctly rounded and clamped.
func (x Q32) Degrees() Q32 {
	degrees := scaleBy(x, degreesPerRadian)
	if whole := degrees.Round(); FromDegrees(whole) == x {
		return whole
	}
	return degrees
}

// FromDegreesQ16 is [FromDegrees] for a Q16.
func FromDegreesQ16(degrees Q16) Q16 { return clamp16(scaleBy(Q32(degrees), radiansPerDegree)) }

// Degrees returns the angle x in degrees, as [Q32.Degrees] does.
func (x Q16) Degrees() Q16 {
	degrees := clamp16(scaleBy(Q32(x), degreesPerRadian))
	if whole := degrees.Round(); FromDegreesQ16(whole) == x {
		return whole
	}
	return degrees
}

// factorBits is the fraction bits of radiansPerDegree and degreesPerRadian. A product with either is off by under 2^-98 raw
// units. By their continued fractions no true product comes within 2^-70 of a tie, so each rounds as the true one does.
const factorBits = 160

// scaleBy returns x times a factor, rounded and clamped.
func scaleBy(x Q32, factor int320) Q32 {
	halves := factor.times(magnitude(x)).shift(1 - factorBits)
	rounded := halves.add(int320{w0: 1}).shift(-1)
	if rounded.w1 != 0 {
		return Max * Q32(x.Sign())
	}
	return saturate(rounded.w0, x>>63)
}
