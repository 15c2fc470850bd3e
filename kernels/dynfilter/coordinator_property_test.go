package dynfilter_test

import (
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"github.com/blockagg/blockagg/kernels"
	"github.com/blockagg/blockagg/kernels/dynfilter"
)

// deal splits rows among the producers of a filter.
func (r *rig) deal(spec dynfilter.Spec, rows []int64, random *rand.Rand) [][]int64 {
	partitioner, err := kernels.NewPartitioner(rigSchema, []string{"x"})
	r.want(nil, err)
	homes, err := partitioner.Partition(nil, r.batch(rows), spec.Producers)
	r.want(nil, err)
	if spec.Kind == dynfilter.BroadcastJoin {
		return slices.Repeat([][]int64{rows}, spec.Producers)
	}
	parts := make([][]int64, spec.Producers)
	for i, v := range rows {
		if !spec.ByPartitioner {
			homes[i] = random.Uint32N(uint32(spec.Producers))
		}
		parts[homes[i]] = append(parts[homes[i]], v)
	}
	return parts
}

// publishInAnyOrder repeats and shuffles updates, and sends them from one goroutine or from many.
func (r *rig) publishInAnyOrder(updates []dynfilter.Update, random *rand.Rand) {
	for range random.IntN(len(updates) + 1) {
		updates = append(updates, updates[random.IntN(len(updates))])
	}
	random.Shuffle(len(updates), func(i, j int) { updates[i], updates[j] = updates[j], updates[i] })
	if random.IntN(2) == 0 {
		r.publish(updates...)
		return
	}
	var producers sync.WaitGroup
	for _, u := range updates {
		producers.Go(func() {
			if err := r.Publish(u); err != nil {
				r.Error(err)
			}
		})
	}
	producers.Wait()
}

func TestCoordinatorInAnyOrder(t *testing.T) {
	seen := map[string]bool{}
	for seed := range uint64(300) {
		withRig(t, func(r *rig) {
			random := rand.New(rand.NewPCG(seed, 0))
			spec := dynfilter.Spec{ID: "f", Kind: dynfilter.Kind(max(seed%5, 1)), ByPartitioner: seed%5 == 0, Producers: 1 + random.IntN(4)}
			isJoin := spec.Kind == dynfilter.PartitionedJoin || spec.Kind == dynfilter.BroadcastJoin
			span := []int64{5000, 1 << 50}[random.IntN(2)]
			probe := make([]int64, []int{10, 2400}[random.IntN(2)])
			for i := range probe {
				probe[i] = random.Int64N(span)
			}
			rows := probe[:len(probe)/2]
			sorted := slices.Sorted(slices.Values(rows))
			needed := map[dynfilter.Kind][]int64{dynfilter.MinMax: {sorted[0], sorted[len(sorted)-1]}, dynfilter.TopK: sorted[:3]}[spec.Kind]
			if isJoin {
				needed = rows
			}

			var updates []dynfilter.Update
			var silent, failures int
			for producer, part := range r.deal(spec, rows, random) {
				if random.IntN(8) == 0 {
					updates, failures = append(updates, dynfilter.Update{Spec: spec, Producer: producer, Failed: true}), failures+1
				}
				if random.IntN(8) == 0 {
					silent++
					continue
				}
				if updates = append(updates, r.update(spec, producer, part...)); !isJoin {
					updates = append(updates, r.update(spec, producer, part[:random.IntN(len(part)+1)]...))
				}
			}
			listen := r.listen("f")
			r.publishInAnyOrder(updates, random)
			heard := listen()

			passed := probe
			for _, f := range heard {
				seen[f.String()] = true
				if len(r.passing(f, needed...)) != len(needed) {
					r.Fatalf("seed %d: a %s filter rejects a row that is needed", seed, f)
				}
				tighter := r.passing(f, passed...)
				if passed = r.passing(f, probe...); !slices.Equal(passed, tighter) {
					r.Fatalf("seed %d: a filter is looser than the one before", seed)
				}
			}
			if late := r.listen("f")(); !slices.Equal(late, heard[max(len(heard)-1, 0):]) {
				r.Fatalf("seed %d: a late subscriber got %v, and an early one %v", seed, late, heard)
			}
			switch {
			case !isJoin:
				for _, u := range updates {
					if len(r.passing(u.Filter, passed...)) != len(passed) {
						r.Fatalf("seed %d: the last filter passes a row that a producer rejects", seed)
					}
				}
			case spec.Kind == dynfilter.PartitionedJoin && (len(heard) > 1 || silent > 0 && len(passed) < len(probe)):
				r.Fatalf("seed %d: with %d silent producers, %v were forwarded", seed, silent, heard)
			case silent+failures == 0 && (len(heard) != 1 || len(passed) > len(probe)*9/10):
				r.Fatalf("seed %d: %v were forwarded, and %d of %d rows pass", seed, heard, len(passed), len(probe))
			}
		})
	}
	for _, kind := range []string{"all", "set", "bitmap", "bloom", "partitioned bloom", "bounds"} {
		if !seen[kind] {
			t.Errorf("no filter of kind %q was forwarded", kind)
		}
	}
}
