package remote

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/blockagg/blockagg/internal/fault"
	"github.com/blockagg/blockagg/kernels"
	"github.com/blockagg/blockagg/kernels/dynfilter"
)

// Subscription keeps a Slot up to date. It is safe for concurrent use.
type Subscription struct {
	heard chan struct{} // closed at the first filter, or at the end
	err   atomic.Pointer[error]
}

// Subscribe stores each filter of an id in the slot, in the background, until the query ends, the
// Client is closed or something fails. It does not connect again, and the slot keeps what it has.
// The error is about the arguments only; see [Subscription.Err].
func (c *Client) Subscribe(id string, slot *dynfilter.Slot) (*Subscription, error) {
	body, err := appendName(c.query, "filter", id)
	if err != nil {
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case slot == nil:
		return nil, fault.New(kernels.ErrConfig, "filter %q has no Slot", id)
	case c.closed:
		return nil, kernels.ErrClosed
	}
	s := &Subscription{heard: make(chan struct{})}
	hear := sync.OnceFunc(func() { close(s.heard) })
	c.receivers.Go(func() {
		defer hear()
		err := c.call(c.life, actionSubscribe, body, func(encoded []byte) error {
			var f dynfilter.Filter
			if err := f.UnmarshalBinary(encoded); err != nil {
				return err
			}
			slot.Store(f)
			hear()
			return nil
		})
		if c.life.Err() == nil {
			s.err.Store(&err)
		}
	})
	return s, nil
}

// Wait returns nil once the first filter is in the slot, or the news has come that there is none to wait
// for. It returns early with the subscription's error or the context's. A producer that is killed says
// nothing, so give the context a deadline. Nobody has to wait: a filter that comes later still applies.
func (s *Subscription) Wait(ctx context.Context) error {
	select {
	case <-s.heard:
	case <-ctx.Done():
	}
	select {
	case <-s.heard: // which wins if both are ready
		return s.Err()
	default:
		return ctx.Err()
	}
}

// Err says why the subscription has failed, or returns nil.
func (s *Subscription) Err() error {
	if err := s.err.Load(); err != nil {
		return *err
	}
	return nil
}
