package kernels_test

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/blockagg/blockagg/internal/testkit/arrowgen"
	"github.com/blockagg/blockagg/internal/tuning"
	"github.com/blockagg/blockagg/kernels"
)

// A scriptedReader is a RecordReader that checks nothing, and so can be faulty.
type scriptedReader struct {
	schema  *arrow.Schema
	batches []arrow.RecordBatch
	endless bool  // start again after the last batch
	err     error // reported after the last batch

	// With a lender, each batch is a copy that lives until the next call of Next.
	lender memory.Allocator
	onNext func(served int)

	served  int
	current arrow.RecordBatch
}

func (r *scriptedReader) Retain()                        {}
func (r *scriptedReader) Release()                       {}
func (r *scriptedReader) Schema() *arrow.Schema          { return r.schema }
func (r *scriptedReader) RecordBatch() arrow.RecordBatch { return r.current }
func (r *scriptedReader) Record() arrow.RecordBatch      { return r.current }

func (r *scriptedReader) Err() error {
	if r.current == nil {
		return r.err
	}
	return nil
}

func (r *scriptedReader) Next() bool {
	r.dropCurrent()
	if r.onNext != nil {
		r.onNext(r.served)
	}
	if r.served >= len(r.batches) && !r.endless {
		return false
	}
	r.current = r.batches[r.served%len(r.batches)]
	if r.lender != nil {
		r.current = copyOf(r.current, r.lender)
	}
	r.served++
	return true
}

func (r *scriptedReader) dropCurrent() {
	if r.current != nil && r.lender != nil {
		r.current.Release()
	}
	r.current = nil
}

// readToEnd discards the output of Aggregate and returns its error.
func readToEnd(ctx context.Context, source *scriptedReader, cfg kernels.Config) error {
	reader, err := kernels.Aggregate(ctx, source, cfg)
	if err != nil {
		return err
	}
	defer reader.Release()
	for reader.Next() {
	}
	return reader.Err()
}

// libraryGoroutines counts the goroutines that the library started.
func libraryGoroutines() int {
	stacks := make([]byte, 1<<20)
	count := 0
	for stack := range strings.SplitSeq(string(stacks[:runtime.Stack(stacks, true)]), "\n\n") {
		if strings.Contains(stack, "blockagg/kernels.") && !strings.Contains(stack, "\ncreated by testing") {
			count++
		}
	}
	return count
}

// watchGoroutines sets most to the most that run during a read of source. A read waits for those that
// are yet to be scheduled, up to the wanted number. The clock only ends a test that has failed.
func watchGoroutines(source *scriptedReader, wanted int, most *int) {
	deadline := time.Now().Add(time.Minute)
	source.onNext = func(int) {
		for n := libraryGoroutines(); n > 0; n = libraryGoroutines() {
			if *most = max(*most, n); *most >= wanted || time.Now().After(deadline) {
				return
			}
			time.Sleep(time.Millisecond)
		}
	}
}

// A parallelRun is a call of Aggregate whose ending a test chooses.
type parallelRun struct {
	source *scriptedReader
	cfg    kernels.Config
	ctx    context.Context
	cancel context.CancelFunc
}

func (p parallelRun) start(t tester) *kernels.Reader {
	t.Helper()
	reader, err := kernels.Aggregate(p.ctx, p.source, p.cfg)
	must(t, err)
	return reader
}

// fail reads to the end, which must be an error of the given kind. The reader
// stays open until the test ends, since the error alone must stop the work.
func (p parallelRun) fail(t tester, reader *kernels.Reader, kind error) {
	t.Helper()
	t.Cleanup(func() { _ = reader.Close() })
	for reader.Next() {
	}
	wantError(t, reader.Err(), kind)
}

func readSome(t tester, reader *kernels.Reader) {
	t.Helper()
	for range 2 {
		if !reader.Next() {
			t.Fatalf("the output ended early: %v", reader.Err())
		}
	}
}

var errSource = errors.New("the source broke")

// sharedBatch is long enough that several threads each take a part.
var sharedBatch = sync.OnceValue(func() arrow.RecordBatch {
	return generate(keyShape{dataType: texts, spread: arrowgen.Widening}.table(arrowgen.Cyclic, 300, 1, 70_000)).batches[0]
})

var parallelEndings = map[string]func(*testing.T, parallelRun){
	"success": func(t *testing.T, p parallelRun) { must(t, readToEnd(p.ctx, p.source, p.cfg)) },
	"Close before reading": func(t *testing.T, p parallelRun) {
		p.source.endless = true
		must(t, p.start(t).Close())
	},
	"Close in the drain": func(t *testing.T, p parallelRun) {
		reader := p.start(t)
		readSome(t, reader)
		must(t, reader.Close())
	},
	"Release in the drain": func(t *testing.T, p parallelRun) {
		reader := p.start(t)
		reader.Retain()
		reader.Release()
		readSome(t, reader)
		reader.Release()
	},
	"cancel in endless input": func(t *testing.T, p parallelRun) {
		p.source.endless = true
		p.source.onNext = func(served int) {
			if served == 2*len(p.source.batches) {
				p.cancel()
			}
		}
		p.fail(t, p.start(t), context.Canceled)
	},
	"cancel in the drain": func(t *testing.T, p parallelRun) {
		reader := p.start(t)
		readSome(t, reader)
		p.cancel()
		p.fail(t, reader, context.Canceled)
	},
	"source error": func(t *testing.T, p parallelRun) {
		p.source.err = errSource
		p.fail(t, p.start(t), errSource)
	},
	"source panic": func(t *testing.T, p parallelRun) {
		p.source.onNext = func(served int) {
			if served == 5 {
				panic(errSource)
			}
		}
		if err := readToEnd(p.ctx, p.source, p.cfg); err == nil || !strings.Contains(err.Error(), errSource.Error()) {
			t.Errorf("got error %v", err)
		}
	},
	"limit inside a batch that threads share": func(t *testing.T, p parallelRun) {
		p.source.batches, p.cfg.MaxGroups = []arrow.RecordBatch{sharedBatch()}, 100
		p.fail(t, p.start(t), kernels.ErrLimit)
	},
	"invalid batch in endless input": func(t *testing.T, p parallelRun) {
		p.source.endless = true
		p.source.batches = append(slices.Clone(p.source.batches), batchOf("k", p.source.batches[0].Column(0)))
		p.fail(t, p.start(t), kernels.ErrInvalidInput)
	},
}

// In a synctest bubble, Wait returns once every goroutine has ended or is
// blocked for good, so no clock is needed to tell that one was left behind.
func TestAggregateLeavesNoGoroutineAndNoMemory(t *testing.T) {
	in := longStrings.distinct(12, 500)
	for name, end := range parallelEndings {
		for _, threads := range []int{1, 3, 64} {
			for _, step := range []kernels.Step{kernels.Single, kernels.Partial} {
				t.Run(fmt.Sprint(name, "/", threads, " threads/", step), func(t *testing.T) {
					synctest.Test(t, func(t *testing.T) {
						p := parallelRun{cfg: kernels.WithKnobs(stepConfig(sumByKey, step), tuning.Knobs{SampleRows: 256, LocalBytes: 16 << 10})}
						p.cfg.Threads, p.cfg.BatchRows, p.cfg.Allocator = threads, 20, newStrictAllocator(t)
						p.source = &scriptedReader{schema: in.schema, batches: in.batches, lender: newStrictAllocator(t)}
						t.Cleanup(p.source.dropCurrent)
						p.ctx, p.cancel = context.WithCancel(t.Context())

						end(t, p)
						synctest.Wait()
						if left := libraryGoroutines(); left > 0 {
							t.Errorf("%d goroutines are left", left)
						}
					})
				})
			}
		}
	}
}

func TestAggregateStartsItsThreadsAndKeepsLentBatchesAlive(t *testing.T) {
	const threads = 5
	for _, shape := range keyShapes {
		in := generate(shape.table(arrowgen.Uniform, 3000, 12, 1000))
		running := 0
		source := &scriptedReader{schema: in.schema, batches: in.batches, lender: newStrictAllocator(t)}
		watchGoroutines(source, threads-1, &running)
		cfg := kernels.WithKnobs(configFor(allByKey), tiny)
		cfg.Threads = threads

		out := collect(t, source, cfg)
		must(t, out.differsFrom(solve(t, in, allByKey)))
		if running < threads-1 {
			t.Errorf("%s: at most %d goroutines ran", shape.name, running)
		}
		if stats := out.lastStats(); stats.RowsIn != 12_000 || stats.Groups != int64(rowsIn(out.batches)) || stats.PeakBytes == 0 {
			t.Errorf("%s: %d groups came out: %+v", shape.name, rowsIn(out.batches), stats)
		}
	}
}

func TestClosedReaderYieldsNothing(t *testing.T) {
	cfg := configFor(sumByKey)
	cfg.Threads, cfg.BatchRows = 2, 10
	reader, err := kernels.Aggregate(t.Context(), sparseInts.distinct(2, 100).reader(t), cfg)
	must(t, err)
	readSome(t, reader)
	must(t, reader.Close())
	if reader.Next() {
		t.Error("Next succeeded after Close")
	}
	wantError(t, reader.Err(), kernels.ErrClosed)
	must(t, reader.Close())
	reader.Release()
}

func TestParallelMemoryFollowsGroupsNotThreads(t *testing.T) {
	const groups, threads, local = 100_000, 16, 64 << 10
	// A thread's own table and its share of the scratch arrays.
	const perThread = 1 << 20
	once := sparseInts.distinct(groups/2000, 2000)
	in := inputOf(slices.Repeat(once.batches, threads)...)
	cfg := kernels.WithKnobs(configFor(sumByKey), tuning.Knobs{LocalBytes: local, SampleRows: window, BlockBytes: 4096})
	cfg.Threads = threads
	alone, together := single(t, once, cfg), parallel(t, in, cfg)
	must(t, together.err)
	one, many := alone.lastStats().PeakBytes, together.lastStats().PeakBytes
	if rowsIn(together.batches) != groups || many > 2*one+threads*perThread {
		t.Errorf("%d groups peak at %d bytes on %d threads, and %d on one", rowsIn(together.batches), many, threads, one)
	}
}

func TestThreadsShareOneLongBatch(t *testing.T) {
	whole := sharedBatch()
	r := route{name: "parallel", plan: parallel, threads: 4, checked: true}
	out := verify(t, inputOf(whole.NewSlice(3, whole.NumRows())), sumByKey, r)[0]
	if got := out.lastStats().RowsIn; got != whole.NumRows()-3 {
		t.Errorf("%d of %d rows were read", got, whole.NumRows()-3)
	}
}

// A partition has no group until some worker gives up its table.
func TestWorkersKeepTablesThatWillFit(t *testing.T) {
	in := generate(sparseInts.table(arrowgen.Uniform, 200_000, 40, 8192))
	cfg := configFor(allByKey)
	cfg.Threads = 2
	source := &scriptedReader{schema: in.schema, batches: in.batches}
	reader, err := kernels.Aggregate(t.Context(), source, cfg)
	must(t, err)
	defer reader.Release()
	var midway kernels.Stats
	source.onNext = func(served int) {
		if served == len(in.batches)-1 {
			midway = reader.Stats()
		}
	}
	if !reader.Next() || midway.RowsIn == 0 || midway.Groups != 0 {
		t.Errorf("before the last batch: %+v, and then error %v", midway, reader.Err())
	}
}
