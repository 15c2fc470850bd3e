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

// Run runs a query over the files at paths and writes its result to output.
// The query's Threads must be at least 1.
func Run(ctx context.Context, env *Env, query Query, paths []string, output string) (kernels.Stats, error) {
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
	if query.config.Sorted || !query.groups() {
		input.KeepOrder()
	}

	result, err := query.start(ctx, input)
	if err != nil {
		return kernels.Stats{}, err
	}
	defer func() {
		cancel() // closing waits for the input, which may be waiting on a pipe
		result.close()
	}()
	if result, err = query.orderAndLimit(ctx, result); err != nil {
		return kernels.Stats{}, err
	}
	if err := writeResult(env, result, input, outputSchema(result.schema, input, columns), output); err != nil {
		return kernels.Stats{}, err
	}
	if query.sort.Limit != nil && len(query.sort.Keys) == 0 {
		return result.stats(), nil // the input may not have been read to its end
	}

	for _, file := range files {
		if file.MayBeCut() {
			env.Say("warning: %s ends without the Arrow stream's end marker, so it may be truncated", file.Name)
		}
	}
	return result.stats(), nil
}

// outputSchema gives columns that were read as dictionary codes their declared types back.
func outputSchema(result *arrow.Schema, input *scan.Reader, columns []scan.Column) *arrow.Schema {
	fields := result.Fields()
	for at, column := range columns {
		if declared := input.Declared().Field(at).Type; !arrow.TypeEqual(declared, input.Schema().Field(at).Type) {
			fields[result.FieldIndices(column.Name)[0]].Type = declared
		}
	}
	metadata := result.Metadata()
	return arrow.NewSchema(fields, &metadata)
}

func writeResult(env *Env, result stream, input *scan.Reader, schema *arrow.Schema, output string) error {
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

	err = result.each(func(batch arrow.RecordBatch) error {
		written.Add(batch.NumRows())
		return writeAs(out, schema, batch)
	})
	if err != nil {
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
