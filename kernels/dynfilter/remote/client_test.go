package remote

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow/flight"

	"github.com/blockagg/blockagg/kernels"
	"github.com/blockagg/blockagg/kernels/dynfilter"
)

func TestOffersMergeWhileOneIsSent(t *testing.T) {
	arrived, release := make(chan dynfilter.Update, 10), make(chan struct{})
	c := connect(t, serveImpostor(t, func(action *flight.Action, _ flight.FlightService_DoActionServer) error {
		u, err := parseUpdate(action.Body[len("\x01q"):])
		arrived <- u
		<-release
		return err
	}), "q")
	c.Offer(atMost(t, 9))
	<-arrived
	failed := dynfilter.Update{Spec: minSpec, Failed: true}
	for _, u := range []dynfilter.Update{failed, atMost(t, 7), atMost(t, 3), atMost(t, 5), failed} {
		c.Offer(u)
	}
	close(release)
	want(t, nil, c.Close())
	if len(arrived) != 1 || encoded(t, (<-arrived).Filter) != encoded(t, atMost(t, 3).Filter) {
		t.Error("the tightest bound alone should have followed")
	}
}

func TestNothingWaitsForASilentServer(t *testing.T) {
	for name, address := range map[string]string{
		"no handshake": listen(t).Addr().String(),
		"no answer": serveImpostor(t, func(_ *flight.Action, stream flight.FlightService_DoActionServer) error {
			<-t.Context().Done()
			return nil
		}),
	} {
		c := connect(t, address, "q", func(cfg *ClientConfig) { cfg.Timeout = 20 * time.Millisecond })
		s, slot := subscribe(t, c)
		c.Offer(atMost(t, 1))
		ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
		for i, err := range []error{s.Wait(ctx), c.Publish(t.Context(), atMost(t, 1)), c.End(t.Context()), c.Close()} {
			if err == nil {
				t.Errorf("%s: call %d succeeded", name, i)
			}
		}
		cancel()
		wantFilter(t, slot, noFilter)
	}
}

func TestBadResultsLeaveTheLastGoodFilter(t *testing.T) {
	good, tighter := encoded(t, atMost(t, 5).Filter), encoded(t, atMost(t, 1).Filter)
	for kind, bad := range map[error]string{kernels.ErrInvalidInput: tighter[:len(tighter)-1], kernels.ErrLimit: strings.Repeat("x", maxMessageBytes)} {
		c := connect(t, serveImpostor(t, func(_ *flight.Action, stream flight.FlightService_DoActionServer) error {
			for _, body := range []string{good, bad, tighter} {
				if err := stream.Send(&flight.Result{Body: []byte(body)}); err != nil {
					return err
				}
			}
			return nil
		}), "q")
		s, slot := subscribe(t, c)
		c.receivers.Wait()
		want(t, kind, s.Err())
		wantFilter(t, slot, atMost(t, 5).Filter)
	}
}

func TestFailureEndsTheWait(t *testing.T) {
	_, address := serve(t, ServerConfig{})
	c := connect(t, address, "q")
	s, slot := subscribe(t, c)
	c.Offer(dynfilter.Update{Spec: dynfilter.Spec{ID: "f", Kind: dynfilter.PartitionedJoin, Producers: 3}, Producer: 2, Failed: true})
	want(t, nil, s.Wait(t.Context()))
	wantFilter(t, slot, noFilter)
}

func TestClosedClient(t *testing.T) {
	_, address := serve(t, ServerConfig{})
	c := connect(t, address, "q")
	s, slot := subscribe(t, c)
	want(t, nil, c.Close())
	want(t, nil, s.Wait(t.Context()))
	c.Offer(atMost(t, 1))
	want(t, kernels.ErrClosed, c.Publish(t.Context(), atMost(t, 1)))
	_, err := c.Subscribe("f", slot)
	want(t, kernels.ErrClosed, err)
	want(t, nil, c.Close())
}

func TestWrongConfigurations(t *testing.T) {
	_, address := serve(t, ServerConfig{})
	for _, cfg := range []ServerConfig{{}, {Token: "a b"}, {Token: "é"}, {Token: strings.Repeat("x", 1025)}, {Token: "x", MaxBytes: -1}} {
		_, err := NewServer(cfg)
		want(t, kernels.ErrConfig, err)
	}
	for _, cfg := range []ClientConfig{
		{Address: address, Query: "q"},
		{Address: address, Token: "x"},
		{Address: address, Query: strings.Repeat("q", 256), Token: "x"},
		{Address: "127.0.0.1", Query: "q", Token: "x"},
		{Address: address, Query: "q", Token: "x", Timeout: -1},
	} {
		_, err := NewClient(cfg)
		want(t, kernels.ErrConfig, err)
	}
	c := connect(t, address, "q")
	_, err := c.Subscribe("f", nil)
	want(t, kernels.ErrConfig, err)
	_, err = c.Subscribe("", new(dynfilter.Slot))
	want(t, kernels.ErrConfig, err)
	for _, producer := range []int{-1, 2} {
		u := dynfilter.Update{Spec: dynfilter.Spec{ID: "f", Kind: dynfilter.PartitionedJoin, Producers: 2}, Producer: producer}
		want(t, kernels.ErrConfig, c.Publish(t.Context(), u))
	}
}
