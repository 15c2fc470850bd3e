package dynfilter_test

import (
	"errors"
	"slices"
	"sync"
	"testing"
	"testing/synctest"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/blockagg/blockagg/kernels"
	"github.com/blockagg/blockagg/kernels/dynfilter"
	"github.com/blockagg/blockagg/kernels/topk"
)

// rigNull stands for null among a rig's values.
const rigNull = -1 << 63

var rigSchema = arrow.NewSchema([]arrow.Field{{Name: "x", Type: arrow.PrimitiveTypes.Int64, Nullable: true}}, nil)

// A rig is a Coordinator of filters on one int64 column, in a bubble where deliveries can be waited for.
type rig struct {
	*testing.T
	dynfilter.Coordinator
}

func withRig(t *testing.T, test func(*rig)) {
	synctest.Test(t, func(t *testing.T) { test(&rig{T: t}) })
}

// want checks the kind of an error, or that there is none.
func (r *rig) want(kind, err error) {
	r.Helper()
	if !errors.Is(err, kind) {
		r.Fatalf("got error %v, want %v", err, kind)
	}
}

func (r *rig) batch(values []int64) arrow.RecordBatch {
	b := array.NewInt64Builder(memory.DefaultAllocator)
	for _, v := range values {
		b.AppendValues([]int64{v}, []bool{v != rigNull})
	}
	return array.NewRecordBatch(rigSchema, []arrow.Array{b.NewArray()}, int64(len(values)))
}

// learn returns the filter that a producer has after some rows. That of TopK is for the least three.
func (r *rig) learn(spec dynfilter.Spec, values ...int64) dynfilter.Filter {
	switch spec.Kind {
	case dynfilter.MinMax:
		e, err := dynfilter.NewExtremes(rigSchema, kernels.Config{Aggs: []kernels.Agg{kernels.Min("x"), kernels.Max("x")}})
		r.want(nil, err)
		r.want(nil, e.Add(r.batch(values)))
		return e.Filter()
	case dynfilter.TopK:
		s, err := topk.New(rigSchema, topk.Config{Keys: []string{"x"}, Limit: new(3)})
		r.want(nil, err)
		defer s.Close()
		r.want(nil, s.Add(r.Context(), r.batch(values)))
		return s.Bound()
	}
	cfg := dynfilter.BuilderConfig{Keys: []string{"x"}}
	if !spec.ByPartitioner {
		cfg.Producers = spec.Producers
	}
	b, err := dynfilter.NewBuilder(rigSchema, cfg)
	r.want(nil, err)
	r.want(nil, b.Add(r.batch(values)))
	return b.Filter()
}

func (r *rig) update(spec dynfilter.Spec, producer int, values ...int64) dynfilter.Update {
	return dynfilter.Update{Spec: spec, Producer: producer, Filter: r.learn(spec, values...)}
}

func (r *rig) publish(updates ...dynfilter.Update) {
	r.Helper()
	for _, u := range updates {
		r.want(nil, r.Publish(u))
		synctest.Wait()
	}
}

func (r *rig) passing(f dynfilter.Filter, values ...int64) (passed []int64) {
	slot := new(dynfilter.Slot)
	slot.Store(f)
	c, err := dynfilter.NewConsumer(rigSchema, dynfilter.ConsumerConfig{Filters: []dynfilter.Binding{{Slot: slot, Columns: []string{"x"}}}, NeverPause: true})
	r.want(nil, err)
	defer c.Close()
	rows, err := c.Select(nil, r.batch(values))
	r.want(nil, errors.Join(err, c.Stats()[0].Err))
	for _, row := range rows {
		passed = append(passed, values[row])
	}
	return passed
}

// listen subscribes, and returns a function that lists all deliveries once they have settled.
func (r *rig) listen(id string) func() []dynfilter.Filter {
	var mu sync.Mutex
	var heard []dynfilter.Filter
	_, err := r.Subscribe(id, func(f dynfilter.Filter) {
		mu.Lock()
		defer mu.Unlock()
		heard = append(heard, f)
	})
	r.want(nil, err)
	return func() []dynfilter.Filter {
		synctest.Wait()
		mu.Lock()
		defer mu.Unlock()
		return slices.Clone(heard)
	}
}

// wantHeard checks which of the digits pass each delivery.
func (r *rig) wantHeard(heard []dynfilter.Filter, want ...string) {
	r.Helper()
	var got []string
	for _, f := range heard {
		var digits []byte
		for _, v := range r.passing(f, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9) {
			digits = append(digits, '0'+byte(v))
		}
		got = append(got, string(digits))
	}
	if !slices.Equal(got, want) {
		r.Errorf("the deliveries pass %q, want %q", got, want)
	}
}
