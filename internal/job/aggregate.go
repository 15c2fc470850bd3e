package job

import (
	"context"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/dustin/go-humanize"

	"github.com/blockagg/blockagg/internal/progress"
	"github.com/blockagg/blockagg/internal/recode"
	"github.com/blockagg/blockagg/internal/scan"
	"github.com/blockagg/blockagg/internal/sink"
	"github.com/blockagg/blockagg/kernels"
)

// Aggregate runs a query over the files at paths and writes its result to output.
// The query's Threads must be at least 1.
func Aggregate(ctx context.Context, env *Env, query Query, paths []string, output string) (kernels.Stats, error) {
	files := make([]*scan.File, len(paths))
	for i, path := range paths {
		var err error
		if files[i], err = scan.Open(path, env.Stdin); err != nil {
			return kernels.Stats{}, err
		}
	}
	columns, err := query.columns(files)
	if err != nil {
		return kernels.Stats{}, err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	input, err := scan.NewReader(ctx, files, columns, query.config.Threads)
	if err != nil {
		return kernels.Stats{}, err
	}
	defer input.Release()

	result, err := kernels.Aggregate(ctx, input, query.config)
	if err != nil {
		return kernels.Stats{}, err
	}
	defer func() {
		cancel() // Release waits for the input, which may be waiting on a pipe
		result.Release()
	}()
	if err := writeResult(env, result, input, outputSchema(result.Schema(), input, query.config.Keys), output); err != nil {
		return kernels.Stats{}, err
	}

	for _, file := range files {
		if file.MayBeCut() {
			env.Say("warning: %s ends without the Arrow stream's end marker, so it may be truncated", file.Name)
		}
	}
	return result.Stats(), nil
}

// outputSchema gives keys that were read as dictionary codes their declared types back.
func outputSchema(result *arrow.Schema, input *scan.Reader, keys []string) *arrow.Schema {
	fields := result.Fields()
	for i, key := range keys {
		at := input.Schema().FieldIndices(key)[0]
		if declared := input.Declared().Field(at).Type; !arrow.TypeEqual(declared, input.Schema().Field(at).Type) {
			fields[i].Type = declared
		}
	}
	metadata := result.Metadata()
	return arrow.NewSchema(fields, &metadata)
}

func writeResult(env *Env, result *kernels.Reader, input *scan.Reader, schema *arrow.Schema, output string) error {
	// The output comes first, so that a bad path is found before the work is done.
	out, err := env.createOutput(output, schema)
	if err != nil {
		return err
	}
	defer out.Discard()

	var written atomic.Int64
	hideProgress := progress.Show(env.Stderr, func() progress.Status {
		status := progress.Status{Activity: "reading"}
		status.Done, status.Total = input.Progress()
		if rows := written.Load(); rows > 0 {
			status.Activity = humanize.Comma(rows) + " rows out"
		}
		return status
	})
	defer hideProgress()

	for result.Next() {
		batch := result.RecordBatch()
		if err := writeAs(out, schema, batch); err != nil {
			return err
		}
		written.Add(batch.NumRows())
	}
	if err := result.Err(); err != nil {
		return err
	}
	hideProgress()
	return out.Commit()
}

func writeAs(out *sink.Sink, schema *arrow.Schema, batch arrow.RecordBatch) error {
	converted, err := recode.Batch(schema, batch.Columns(), batch.NumRows())
	if err != nil {
		return err
	}
	defer converted.Release()
	return out.Write(converted)
}
