package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/prometheus/procfs"

	"github.com/blockagg/blockagg/bench/internal/answer"
	"github.com/blockagg/blockagg/bench/internal/dataset"
	"github.com/blockagg/blockagg/bench/internal/drive"
	"github.com/blockagg/blockagg/bench/internal/workload"
	"github.com/blockagg/blockagg/kernels"
)

// A probe is one aggregation in a process of its own, since a process's peak never comes down.
// It generates its input as it goes, and never forces a collection.
type probeCommand struct {
	Workload string `required:""`
	Rows     count  `required:""`
	Threads  count  `required:""`
	TwoSteps bool
}

type probeResult struct {
	// Resident bytes. Peak and Late are counted from Start, which is mostly this program's code.
	Start, Peak int64
	Late        int64 // when the output has accounted for 90% of the rows

	// Known only for a single step on one thread.
	Add, Next callTimes
}

type callTimes struct{ Total, Longest time.Duration }

func (t *callTimes) since(start time.Time) {
	elapsed := time.Since(start)
	t.Total += elapsed
	t.Longest = max(t.Longest, elapsed)
}

func (c probeCommand) inChild(ctx context.Context) (result probeResult, err error) {
	self, err := os.Executable()
	if err != nil {
		return result, err
	}
	child := exec.CommandContext(ctx, self, "probe", "--workload", c.Workload, "--rows", c.Rows.flag(),
		"--threads", c.Threads.flag(), fmt.Sprintf("--two-steps=%t", c.TwoSteps))
	child.Stderr = os.Stderr
	progress("%s, %v rows, threads: %v, two steps: %t", c.Workload, c.Rows, c.Threads, c.TwoSteps)
	output, err := child.Output()
	if err != nil {
		return result, fmt.Errorf("measure %s: %w", c.Workload, err)
	}
	err = json.Unmarshal(output, &result)
	return result, err
}

func (c *probeCommand) Run(ctx context.Context) error {
	workloads, err := workload.Select([]string{c.Workload})
	if err != nil {
		return err
	}
	config, err := drive.Config(workloads[0])
	if err != nil {
		return err
	}
	config.Threads = int(c.Threads)

	start, err := processStatus()
	if err != nil {
		return err
	}
	var result probeResult
	consumer := consumer{inputRows: int64(c.Rows)}
	err = dataset.Stream(workloads[0].Input(int(c.Rows)), func(input array.RecordReader) (err error) {
		switch {
		case c.TwoSteps:
			_, err = drive.TwoSteps(ctx, input, config, drive.Unpolled, consumer.visit)
		case c.Threads > 1:
			_, err = drive.Run(ctx, input, config, consumer.visit)
		default:
			err = timeCalls(ctx, input, config, consumer.visit, &result)
		}
		return err
	})
	if err != nil {
		return err
	}
	if consumer.counted != consumer.inputRows {
		return fmt.Errorf("the groups count %d rows of %d", consumer.counted, consumer.inputRows)
	}
	end, err := processStatus()
	if err != nil {
		return err
	}
	result.Start = int64(start.VmRSS)
	result.Peak = int64(end.VmHWM) - result.Start
	result.Late = int64(consumer.lateResident) - result.Start
	return json.NewEncoder(os.Stdout).Encode(result)
}

func timeCalls(ctx context.Context, input array.RecordReader, config kernels.Config, visit answer.Visit, result *probeResult) error {
	return drive.With(input.Schema(), config, func(aggregator *kernels.Aggregator) error {
		err := drive.Each(input, func(batch arrow.RecordBatch) error {
			defer result.Add.since(time.Now())
			return aggregator.Add(ctx, batch)
		})
		if err != nil {
			return err
		}
		return drive.Drain(ctx, func(ctx context.Context) (arrow.RecordBatch, error) {
			defer result.Next.since(time.Now())
			return aggregator.Next(ctx)
		}, visit)
	})
}

// consumer follows the output by its last column, a count of rows.
type consumer struct {
	inputRows    int64
	counted      int64
	lateResident uint64
}

func (c *consumer) visit(batch arrow.RecordBatch) error {
	counts, ok := batch.Column(int(batch.NumCols()) - 1).(*array.Int64)
	if !ok {
		return errors.New("the last aggregate is not a count")
	}
	for _, rows := range counts.Values() {
		c.counted += rows
	}
	if c.lateResident != 0 || c.counted*10 < c.inputRows*9 {
		return nil
	}
	status, err := processStatus()
	c.lateResident = status.VmRSS
	return err
}

func processStatus() (procfs.ProcStatus, error) {
	self, err := procfs.Self()
	if err != nil {
		return procfs.ProcStatus{}, err
	}
	return self.NewStatus()
}
