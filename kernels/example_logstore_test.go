package kernels_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/blockagg/blockagg/kernels"
)

const maxLabelSets = 500

var errTooManyLabelSets = fmt.Errorf("the query matches more than %d label sets", maxLabelSets)

func isLabel(field arrow.Field) bool { return strings.HasPrefix(field.Name, "label.") }

// countPerMinute is a log store's count_over_time: lines per label set and minute.
// Nothing in it is released, which is safe while no Allocator is set.
func countPerMinute(ctx context.Context, batches []arrow.RecordBatch) ([]arrow.RecordBatch, error) {
	fixed := arrow.NewSchema([]arrow.Field{{Name: "minute", Type: arrow.PrimitiveTypes.Int64}}, nil)
	counts, err := kernels.New(fixed, kernels.Config{
		Keys: []string{"minute"}, IsKey: isLabel, Aggs: []kernels.Agg{kernels.CountAll().As("lines")},
	})
	if err != nil {
		return nil, err
	}
	defer counts.Close()
	// The limit is on label sets, over however many minutes, so a second aggregator keeps it.
	labelSets, err := kernels.New(fixed, kernels.Config{IsKey: isLabel, MaxGroups: maxLabelSets})
	if err != nil {
		return nil, err
	}
	defer labelSets.Close()

	for _, batch := range batches {
		err := labelSets.Add(ctx, batch)
		if errors.Is(err, kernels.ErrLimit) {
			return nil, errTooManyLabelSets
		}
		if err == nil {
			err = counts.Add(ctx, batch)
		}
		if err != nil {
			return nil, err
		}
	}
	var results []arrow.RecordBatch
	for {
		batch, err := counts.Next(ctx)
		if errors.Is(err, io.EOF) {
			return results, nil
		} else if err != nil {
			return nil, err
		}
		results = append(results, batch)
	}
}

// logLines makes 100 lines of one minute. Line i has value i%distinct of each named label.
func logLines(minute int64, distinct int, labels ...string) arrow.RecordBatch {
	fields := []arrow.Field{{Name: "minute", Type: arrow.PrimitiveTypes.Int64}}
	for _, label := range labels {
		fields = append(fields, arrow.Field{Name: "label." + label, Type: arrow.BinaryTypes.String, Nullable: true})
	}
	lines := array.NewRecordBuilder(memory.DefaultAllocator, arrow.NewSchema(fields, nil))
	for line := range 100 {
		lines.Field(0).(*array.Int64Builder).Append(minute)
		for i, label := range labels {
			lines.Field(i + 1).(*array.StringBuilder).Append(fmt.Sprint(label, line%distinct))
		}
	}
	return lines.NewRecordBatch()
}

// Each batch of a log store has the label columns of its own streams.
func Example_logStore() {
	ctx := context.Background()
	results, err := countPerMinute(ctx, []arrow.RecordBatch{
		logLines(0, 1, "app"), logLines(0, 2, "pod", "app"), logLines(0, 1, "app", "pod"), logLines(1, 1, "app"),
	})
	if err != nil {
		log.Fatal(err)
	}
	for _, batch := range results {
		exampleRows(batch)
	}

	var many []arrow.RecordBatch
	for i := range 6 {
		many = append(many, logLines(0, 100, fmt.Sprint("trace", i)))
	}
	_, err = countPerMinute(ctx, many)
	fmt.Println(err)
	// Unordered output:
	// minute=0 label.app=app0 label.pod=(null) lines=100
	// minute=0 label.app=app0 label.pod=pod0 lines=150
	// minute=0 label.app=app1 label.pod=pod1 lines=50
	// minute=1 label.app=app0 label.pod=(null) lines=100
	// the query matches more than 500 label sets
}
