package remote

import (
	"cmp"
	"slices"

	"github.com/blockagg/blockagg/internal/sieve"
	"github.com/blockagg/blockagg/kernels/dynfilter"
)

// Offer publishes an update in the background, and never waits. Bounds that come faster than
// they can be sent are merged, so the tightest wins. Close reports any error, and after it Offer does nothing.
func (c *Client) Offer(u dynfilter.Update) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed {
		return
	}
	i := slices.IndexFunc(c.offers, func(o dynfilter.Update) bool { return o.Spec == u.Spec && o.Producer == u.Producer })
	switch {
	case i < 0:
		c.offers = append(c.offers, u)
	case u.Failed: // adds nothing to an update that is waiting
	case c.offers[i].Failed:
		c.offers[i] = u
	case u.Kind == dynfilter.MinMax || u.Kind == dynfilter.TopK:
		tightest, err := sieve.Tighten(sieve.Handle(c.offers[i].Filter).Filter(), sieve.Handle(u.Filter).Filter())
		c.offers[i].Filter, c.offerErr = dynfilter.Filter(sieve.Wrap(tightest)), cmp.Or(c.offerErr, err)
	}
	if !c.sending {
		c.sending = true
		c.sender.Go(c.sendOffers)
	}
}

func (c *Client) sendOffers() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for len(c.offers) > 0 {
		u := c.offers[0]
		c.offers = slices.Delete(c.offers, 0, 1)
		c.mu.Unlock()
		err := c.Publish(c.life, u)
		c.mu.Lock()
		c.offerErr = cmp.Or(c.offerErr, err)
	}
	c.sending = false
}
