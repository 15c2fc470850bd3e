package remote_test

import (
	"context"
	"crypto/rand"
	"fmt"
	"log"
	"net"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/blockagg/blockagg/kernels/dynfilter"
	"github.com/blockagg/blockagg/kernels/dynfilter/remote"
)

// Two producers each hold half of a join's build side, and a scan skips the rows that match neither.
// They would be separate processes, each with a Client of its own.
func Example() {
	check := func(err error) {
		if err != nil {
			log.Fatal(err)
		}
	}
	schema := arrow.NewSchema([]arrow.Field{{Name: "id", Type: arrow.PrimitiveTypes.Int64}}, nil)
	batchOf := func(rows string) arrow.RecordBatch {
		batch, _, err := array.RecordFromJSON(memory.DefaultAllocator, schema, strings.NewReader(rows))
		check(err)
		return batch
	}
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()

	token := rand.Text()
	server, err := remote.NewServer(remote.ServerConfig{Token: token})
	check(err)
	defer server.Close()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(err)
	go func() { check(server.Serve(listener)) }()

	client, err := remote.NewClient(remote.ClientConfig{Address: listener.Addr().String(), Query: "q1", Token: token})
	check(err)
	defer client.Close()
	var slot dynfilter.Slot
	subscription, err := client.Subscribe("ids", &slot)
	check(err)

	spec := dynfilter.Spec{ID: "ids", Kind: dynfilter.PartitionedJoin, Producers: 2}
	for producer, rows := range []string{`[{"id": 10}]`, `[{"id": 30}]`} {
		builder, err := dynfilter.NewBuilder(schema, dynfilter.BuilderConfig{Keys: []string{"id"}, Producers: 2})
		check(err)
		check(builder.Add(batchOf(rows)))
		check(client.Publish(ctx, dynfilter.Update{Spec: spec, Producer: producer, Filter: builder.Filter()}))
	}

	if err := subscription.Wait(ctx); err != nil {
		log.Print("scanning without the filter: ", err)
	}
	consumer, err := dynfilter.NewConsumer(schema, dynfilter.ConsumerConfig{Filters: []dynfilter.Binding{{Slot: &slot, Columns: []string{"id"}}}})
	check(err)
	defer consumer.Close()
	rows, err := consumer.Select(nil, batchOf(`[{"id": 10}, {"id": 20}, {"id": 30}, {"id": 40}]`))
	check(err)
	fmt.Println("rows that pass:", rows)
	check(client.End(ctx))
	// Output: rows that pass: [0 2]
}
