package mapagg

import (
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
)

// ByRow is a map written for workload.Small alone: three labels, a sum and a count, and no nulls.
type ByRow map[labels]*totals

type labels struct{ service, region, status string }

type totals struct {
	sum   float64
	count int64
}

var byRowSchema = arrow.NewSchema([]arrow.Field{
	{Name: "service", Type: arrow.BinaryTypes.String},
	{Name: "region", Type: arrow.BinaryTypes.String},
	{Name: "status", Type: arrow.BinaryTypes.String},
	{Name: "sum", Type: arrow.PrimitiveTypes.Float64},
	{Name: "count", Type: arrow.PrimitiveTypes.Int64},
}, nil)

// Add borrows the batch, so it copies the labels of a new group.
func (m ByRow) Add(batch arrow.RecordBatch) {
	service, region, status := batch.Column(0).(*array.String), batch.Column(1).(*array.String), batch.Column(2).(*array.String)
	for row, value := range batch.Column(3).(*array.Float64).Values() {
		key := labels{service.Value(row), region.Value(row), status.Value(row)}
		group := m[key]
		if group == nil {
			group = &totals{}
			m[labels{strings.Clone(key.service), strings.Clone(key.region), strings.Clone(key.status)}] = group
		}
		group.sum += value
		group.count++
	}
}

// Result returns the groups as one batch.
func (m ByRow) Result() arrow.RecordBatch {
	builder := array.NewRecordBuilder(memory.DefaultAllocator, byRowSchema)
	defer builder.Release()
	builder.Reserve(len(m))
	for key, group := range m {
		builder.Field(0).(*array.StringBuilder).Append(key.service)
		builder.Field(1).(*array.StringBuilder).Append(key.region)
		builder.Field(2).(*array.StringBuilder).Append(key.status)
		builder.Field(3).(*array.Float64Builder).Append(group.sum)
		builder.Field(4).(*array.Int64Builder).Append(group.count)
	}
	return builder.NewRecordBatch()
}
