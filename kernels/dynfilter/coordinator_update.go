package dynfilter

import (
	"fmt"

	"github.com/blockagg/blockagg/internal/fault"
	"github.com/blockagg/blockagg/internal/sieve"
	"github.com/blockagg/blockagg/kernels"
)

const maxIDBytes = 1024

// Kind is the kind of a filter's producers, which decides how a [Coordinator] merges their updates.
type Kind uint8

// The kinds of producer. Their numbers are part of package remote's protocol.
const (
	// PartitionedJoin producers each hold part of a build side. The OR of their
	// filters is forwarded once, when all are there. If one fails first, all rows pass for good.
	PartitionedJoin Kind = iota + 1
	// BroadcastJoin producers each hold the whole build side. The first filter is forwarded.
	BroadcastJoin
	// MinMax producers publish the bounds of ungrouped MIN and MAX. Their AND is forwarded whenever it tightens.
	MinMax
	// TopK producers publish the place of their Kth row, and are merged like MinMax.
	TopK
)

// String names the kind, for people.
func (k Kind) String() string {
	if k < PartitionedJoin || k > TopK {
		return fmt.Sprintf("kind %d", uint8(k))
	}
	return [...]string{"partitioned join", "broadcast join", "min/max", "top-k"}[k-1]
}

func (k Kind) isJoin() bool { return k == PartitionedJoin || k == BroadcastJoin }

// Spec describes a filter. All its producers must give the same one.
type Spec struct {
	// ID names the filter to its consumers, in 1 to 1,024 bytes.
	ID   string
	Kind Kind
	// Producers counts the producers of a PartitionedJoin, from 1 to 65,536. Other kinds ignore it.
	Producers int
	// ByPartitioner promises that producer i of a PartitionedJoin holds just the keys that kernels.Partitioner
	// sends to partition i of Producers. Each row is then tested against its own partition's filter only.
	// If that is not so, rows are lost. Other kinds ignore it.
	ByPartitioner bool
}

// Update is what a producer has learned. It carries its Spec, so nothing has to be declared first.
type Update struct {
	Spec
	// Producer numbers a producer of a PartitionedJoin from 0. Other kinds ignore it.
	// A retried task keeps its number, and must read the same rows.
	Producer int
	// Filter is that of a build side which has ended, or the bounds so far.
	Filter Filter
	// Failed says that the producer has given up. Filter is then ignored.
	Failed bool
}

func checkID(id string) error {
	if id == "" || len(id) > maxIDBytes {
		return fault.New(kernels.ErrConfig, "a filter's id has %d bytes, and must have from 1 to %d", len(id), maxIDBytes)
	}
	return nil
}

// essence is s without the fields that its kind ignores.
func (s Spec) essence() Spec {
	if s.Kind != PartitionedJoin {
		return Spec{ID: s.ID, Kind: s.Kind}
	}
	return s
}

func (s Spec) describe() string {
	switch {
	case s.Kind != PartitionedJoin:
		return s.Kind.String()
	case s.ByPartitioner:
		return fmt.Sprintf("%s of %d producers by the partitioner", s.Kind, s.Producers)
	}
	return fmt.Sprintf("%s of %d producers", s.Kind, s.Producers)
}

func (u Update) check() error {
	switch f := u.Filter.content(); {
	case u.Kind < PartitionedJoin || u.Kind > TopK:
		return fault.New(kernels.ErrConfig, "%s is not a kind of producer", u.Kind)
	case u.Kind == PartitionedJoin && u.Producers > sieve.MaxPartitions:
		return fault.New(kernels.ErrLimit, "there are %d producers, and the limit is %d", u.Producers, sieve.MaxPartitions)
	case u.Kind == PartitionedJoin && (u.Producer < 0 || u.Producer >= u.Producers):
		return fault.New(kernels.ErrConfig, "there is no producer %d among %d, which count from 0", u.Producer, u.Producers)
	case !u.Failed && f != nil && (f.Keys != nil) != u.Kind.isJoin():
		return fault.New(kernels.ErrInvalidInput, "a %s producer cannot publish a filter of kind %q", u.Kind, u.Filter)
	}
	return nil
}
