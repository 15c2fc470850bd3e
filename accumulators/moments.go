package accumulators

import "math"

// moments describes n values by their mean and m2 = Σ(x-mean)². Sums of
// squares are never formed, so a large mean does not drown a small spread.
type moments struct {
	n        int64
	mean, m2 float64
}

// comoments describes n pairs: the moments of each side, and cxy = Σ(x-meanX)(y-meanY).
type comoments struct {
	n                           int64
	meanX, meanY, cxy, m2X, m2Y float64
}

// add is Welford's update. The division waits only for the count, so it
// overlaps with the work on earlier rows, even those of the same group.
func (m *moments) add(x float64) {
	m.n++
	delta := x - m.mean
	m.mean += delta * (1 / float64(m.n))
	m.m2 += delta * (x - m.mean)
}

// merge is the pairwise update of Chan, Golub and LeVeque.
func (m *moments) merge(b moments) {
	switch {
	case b.n == 0:
	case m.n == 0: // apart, since the square of a mean may overflow
		*m = b
	default:
		share, weight := mergeWeights(m.n, b.n)
		delta := b.mean - m.mean
		*m = moments{m.n + b.n, m.mean + delta*share, m.m2 + b.m2 + delta*weight*delta}
	}
}

func (m *comoments) merge(b comoments) {
	switch {
	case b.n == 0:
	case m.n == 0:
		*m = b
	default:
		share, weight := mergeWeights(m.n, b.n)
		dx, dy := b.meanX-m.meanX, b.meanY-m.meanY
		*m = comoments{
			n: m.n + b.n, meanX: m.meanX + dx*share, meanY: m.meanY + dy*share,
			cxy: m.cxy + b.cxy + dx*weight*dy, m2X: m.m2X + b.m2X + dx*weight*dx, m2Y: m.m2Y + b.m2Y + dy*weight*dy,
		}
	}
}

// mergeWeights returns b/(a+b) and ab/(a+b).
func mergeWeights(a, b int64) (share, weight float64) {
	share = float64(b) / (float64(a) + float64(b))
	return share, float64(a) * share
}

// meanOf adds up distances from the first value, so that equal values give exactly that value.
func meanOf(run []float64) float64 {
	first, n := run[0], float64(len(run))
	var a, b float64
	for ; len(run) >= 2; run = run[2:] {
		a, b = a+(run[0]-first), b+(run[1]-first)
	}
	if len(run) > 0 {
		a += run[0] - first
	}
	return first + (a+b)/n
}

// productsAbout is Σ(x-meanX)(y-meanY).
func productsAbout(xs, ys []float64, meanX, meanY float64) float64 {
	var a, b, c, d float64
	for ; len(xs) >= 4 && len(ys) >= 4; xs, ys = xs[4:], ys[4:] {
		a += (xs[0] - meanX) * (ys[0] - meanY)
		b += (xs[1] - meanX) * (ys[1] - meanY)
		c += (xs[2] - meanX) * (ys[2] - meanY)
		d += (xs[3] - meanX) * (ys[3] - meanY)
	}
	for i, x := range xs {
		a += (x - meanX) * (ys[i] - meanY)
	}
	return (a + b) + (c + d)
}

// momentsOf reads a run twice, which spares a division and a chain of dependent operations for each value.
func momentsOf(run []float64) moments {
	mean := meanOf(run)
	return moments{int64(len(run)), mean, productsAbout(run, run, mean, mean)}
}

func comomentsOf(xs, ys []float64) comoments {
	x, y := momentsOf(xs), momentsOf(ys)
	return comoments{x.n, x.mean, y.mean, productsAbout(xs, ys, x.mean, y.mean), x.m2, y.m2}
}

// about returns a sum of products around a mean, or NaN if that mean is not finite.
// The sum alone might then be either infinity.
func about(mean, products float64) float64 {
	if !isFinite(mean) {
		return math.NaN()
	}
	return products
}

// The statistics report false where the result is null.

func sampleVariance(m *moments) (float64, bool) {
	return about(m.mean, m.m2) / float64(m.n-1), m.n > 1
}

func populationVariance(m *moments) (float64, bool) {
	return about(m.mean, m.m2) / float64(m.n), m.n > 0
}

func sampleDeviation(m *moments) (float64, bool) {
	variance, ok := sampleVariance(m)
	return math.Sqrt(variance), ok
}

func populationDeviation(m *moments) (float64, bool) {
	variance, ok := populationVariance(m)
	return math.Sqrt(variance), ok
}

func (m *comoments) products() float64 { return about(m.meanX, about(m.meanY, m.cxy)) }

func sampleCovariance(m *comoments) (float64, bool) { return m.products() / float64(m.n-1), m.n > 1 }

func populationCovariance(m *comoments) (float64, bool) { return m.products() / float64(m.n), m.n > 0 }

func correlation(m *comoments) (float64, bool) {
	if m.n < 2 || m.m2X == 0 || m.m2Y == 0 {
		return 0, false
	}
	// One root gives exactly 1 for equal columns, but the product beneath it can leave the range of floats.
	spread := math.Sqrt(m.m2X * m.m2Y)
	if spread < 0x1p-500 || spread > 0x1p500 {
		spread = math.Sqrt(m.m2X) * math.Sqrt(m.m2Y)
	}
	if !isFinite(spread) || !isFinite(m.cxy) {
		return math.NaN(), true
	}
	return max(-1, min(m.products()/spread, 1)), true
}
