package mapagg

import (
	"math"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
)

// A moment is a running mean and sum of squared deviations, by Welford's method.
type moment struct{ count, mean, squares float64 }

// add returns the value's distance from the earlier mean.
func (m *moment) add(value float64) float64 {
	m.count++
	distance := value - m.mean
	m.mean += distance / m.count
	m.squares += distance * (value - m.mean)
	return distance
}

type deviations struct {
	column int
	cells  []moment
}

func (s *deviations) update(batch arrow.RecordBatch, ids []int32, groups int) {
	s.cells = extend(s.cells, groups)
	column := batch.Column(s.column).(*array.Float64)
	for row, value := range column.Values() {
		if column.IsValid(row) {
			s.cells[ids[row]].add(value)
		}
	}
}

func (s *deviations) finish(out []*array.Float64Builder, start, end int) {
	for _, cell := range s.cells[start:end] {
		if cell.count < 2 {
			out[0].AppendNull()
		} else {
			out[0].Append(math.Sqrt(cell.squares / (cell.count - 1)))
		}
	}
}

type correlations struct {
	x, y  int
	cells []comoment
}

type comoment struct {
	x, y     moment
	products float64
}

func (s *correlations) update(batch arrow.RecordBatch, ids []int32, groups int) {
	s.cells = extend(s.cells, groups)
	xs, ys := batch.Column(s.x).(*array.Int32), batch.Column(s.y).(*array.Int32)
	for row, id := range ids {
		if xs.IsValid(row) && ys.IsValid(row) {
			cell, y := &s.cells[id], float64(ys.Value(row))
			cell.y.add(y)
			cell.products += cell.x.add(float64(xs.Value(row))) * (y - cell.y.mean)
		}
	}
}

func (s *correlations) finish(out []*array.Float64Builder, start, end int) {
	for _, cell := range s.cells[start:end] {
		if spread := math.Sqrt(cell.x.squares * cell.y.squares); spread == 0 {
			out[0].AppendNull()
		} else {
			out[0].Append(cell.products / spread)
		}
	}
}
