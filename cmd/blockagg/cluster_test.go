package main

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/blockagg/blockagg/kernels"
)

const (
	clusterToken = "open-sesame"
	// A part is much larger than a pipe's buffer, so a worker is at work once one has been written to it.
	partRows, partBatches = 12_000, 6
	buildRows             = 1200 // too many for an exact set, even in thirds
)

var (
	clusterSchema = arrow.NewSchema([]arrow.Field{{Name: "k", Type: arrow.PrimitiveTypes.Int64}, {Name: "v", Type: arrow.PrimitiveTypes.Int64}}, nil)
	factParts     = []string{"fact0.arrows", "fact1.arrows", "fact2.arrows"}
	keptParts     = []string{"kept0.arrows", "kept1.arrows", "kept2.arrows"}
)

// A cluster is a coordinator's process, and a folder for its workers with a fact table in three parts and a join's
// build side. That is in build.arrows, in thirds by row in third0.arrows and so on, and by the partitioner in home0.arrows.
type cluster struct {
	folder
	coordinator *exec.Cmd
	address     string
	extra       []string // flags for every worker
}

func newCluster(t *testing.T) *cluster {
	c := &cluster{folder: newFolder(t)}
	c.write("token", clusterToken+"\n")
	random := rand.New(rand.NewPCG(1, 2))
	var build []int64
	for part, name := range factParts {
		keys, values := make([]int64, partRows), make([]int64, partRows)
		for i := range keys {
			// Each part reaches further than the one before, so it has tighter bounds to give.
			keys[i], values[i] = random.Int64(), (random.Int64N(2e9)-1e9)*int64(10+part)
		}
		c.writeStream(name, keys, values)
		build = append(build, keys[:buildRows/3]...)
	}
	partitioner, err := kernels.NewPartitioner(clusterSchema, []string{"k"})
	must(t, err)
	homes, err := partitioner.Partition(nil, clusterBatch(build, build), 3)
	must(t, err)
	var byHome [3][]int64
	for i, key := range build {
		byHome[homes[i]] = append(byHome[homes[i]], key)
	}
	c.writeStream("build.arrows", build, build)
	for i, third := range slices.Collect(slices.Chunk(build, buildRows/3)) {
		c.writeStream(fmt.Sprintf("third%d.arrows", i), third, third)
		c.writeStream(fmt.Sprintf("home%d.arrows", i), byHome[i], byHome[i])
	}
	return c
}

func clusterBatch(keys, values []int64) arrow.RecordBatch {
	b := array.NewRecordBuilder(memory.DefaultAllocator, clusterSchema)
	b.Field(0).(*array.Int64Builder).AppendValues(keys, nil)
	b.Field(1).(*array.Int64Builder).AppendValues(values, nil)
	return b.NewRecordBatch()
}

func (c *cluster) writeStream(name string, keys, values []int64) {
	var stream bytes.Buffer
	w := ipc.NewWriter(&stream, ipc.WithSchema(clusterSchema))
	for start := 0; start < len(keys); start += partRows / partBatches {
		end := min(start+partRows/partBatches, len(keys))
		must(c.t, w.Write(clusterBatch(keys[start:end], values[start:end])))
	}
	must(c.t, w.Close())
	c.write(name, stream.String())
}

// coordinate starts the coordinator, and returns when it listens.
func (c *cluster) coordinate(flags ...string) *cluster {
	c.coordinator = c.command(append([]string{"coordinate", "--listen", "127.0.0.1:0"}, flags...)...)
	c.coordinator.Env = append(c.coordinator.Env, tokenVariable+"="+clusterToken)
	stdout, err := c.coordinator.StdoutPipe()
	must(c.t, err)
	must(c.t, c.coordinator.Start())
	c.t.Cleanup(func() { _ = c.coordinator.Wait() }) // the end of the test kills it
	line, err := bufio.NewReader(stdout).ReadString('\n')
	must(c.t, err)
	c.address = strings.TrimSpace(line)
	return c
}

// A worker is a run in progress.
type worker struct {
	t       *testing.T
	command *exec.Cmd
	stdin   io.WriteCloser
	stderr  bytes.Buffer
}

func (c *cluster) start(args ...string) *worker {
	shared := []string{"run", "--coordinator", c.address, "--query", "q", "--token-file", "token"}
	w := &worker{t: c.t, command: c.command(slices.Concat(shared, c.extra, args)...)}
	var err error
	w.stdin, err = w.command.StdinPipe()
	must(c.t, err)
	w.command.Stderr = &w.stderr
	must(c.t, w.command.Start())
	// A worker that hangs fails its own test, and not the whole package.
	hung, cancel := context.WithTimeout(context.Background(), 2*time.Minute)
	context.AfterFunc(hung, func() { _ = w.command.Process.Kill() })
	c.t.Cleanup(cancel)
	return w
}

func (w *worker) feed(data string) {
	_, err := io.WriteString(w.stdin, data)
	must(w.t, err)
}

// finish waits for success, and returns what the worker said.
func (w *worker) finish() string {
	w.t.Helper()
	_ = w.stdin.Close()
	if err := w.command.Wait(); err != nil {
		w.t.Fatalf("%q: %v: %s", w.command.Args[1:], err, &w.stderr)
	}
	return w.stderr.String()
}

// produce runs a producer to its end, which must be without a warning.
func (c *cluster) produce(args ...string) {
	c.t.Helper()
	if said := c.start(append([]string{"-o", "produced.arrows"}, args...)...).finish(); strings.Contains(said, "warning") {
		c.t.Fatalf("%q: %s", args, said)
	}
}

// produceThirds publishes the filter j from some of the build side's thirds.
func (c *cluster) produceThirds(thirds ...int) {
	c.t.Helper()
	for _, i := range thirds {
		c.produce("--publish", "j=k", "--producer", fmt.Sprintf("%d/3", i), fmt.Sprintf("third%d.arrows", i))
	}
}

// scans are three workers, each of which copies what it keeps of a fact part to a kept part.
type scans []*worker

func (c *cluster) startScans(flags ...string) (s scans) {
	for i, part := range factParts {
		s = append(s, c.start(append([]string{"--stats", "-o", keptParts[i], part}, flags...)...))
	}
	return s
}

// finish checks that each scan dropped from least to most rows and gave the warning, if any. It returns the rows dropped.
func (s scans) finish(least, most int, warning string) (total int) {
	for i, w := range s {
		w.t.Helper()
		said := w.finish()
		var stats struct {
			RowsFiltered int `json:"rows_filtered"`
		}
		must(w.t, json.NewDecoder(strings.NewReader(said[max(strings.LastIndex(said, "{"), 0):])).Decode(&stats))
		if stats.RowsFiltered < least || stats.RowsFiltered > most {
			w.t.Errorf("scan %d dropped %d rows, want from %d to %d", i, stats.RowsFiltered, least, most)
		}
		if strings.Contains(said, "warning") != (warning != "") || !strings.Contains(said, warning) {
			w.t.Errorf("scan %d said %q, want the warning %q", i, said, warning)
		}
		total += stats.RowsFiltered
	}
	return total
}

// wantSameAnswer checks that a query gives the same over what the scans kept as over the whole table.
func (c *cluster) wantSameAnswer(query ...string) {
	c.t.Helper()
	query = append([]string{"--dynfilter", "off"}, query...)
	wantLines(c.t, c.result(slices.Concat(query, keptParts)...), c.result(slices.Concat(query, factParts)...)...)
}
