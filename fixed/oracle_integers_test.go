package fixed

import (
	"math/big"
)

func wide(x Q32) *big.Int { return big.NewInt(int64(x)) }

func times(a, b Q32) *big.Int { return new(big.Int).Mul(wide(a), wide(b)) }

func clampWide(n *big.Int) Q32 {
	if n.CmpAbs(wide(Max)) > 0 {
		return Max * Q32(n.Sign())
	}
	return Q32(n.Int64())
}

// nearestQuotient has the package's rule for a zero divisor.
func nearestQuotient(num, den *big.Int) Q32 {
	if den.Sign() == 0 {
		return Max * Q32(num.Sign())
	}
	q, r := new(big.Int).QuoRem(num, den, new(big.Int))
	if r.Lsh(r, 1).CmpAbs(den) >= 0 {
		q.Add(q, big.NewInt(int64(num.Sign()*den.Sign())))
	}
	return clampWide(q)
}

func nearestRoot(n *big.Int) Q32 {
	twice := new(big.Int).Sqrt(new(big.Int).Lsh(n, 2))
	return clampWide(twice.Rsh(twice.Add(twice, big.NewInt(1)), 1))
}
