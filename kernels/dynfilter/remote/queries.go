package remote

import (
	"net/url"
	"sync"
	"time"

	"github.com/blockagg/blockagg/internal/fault"
	"github.com/blockagg/blockagg/kernels"
	"github.com/blockagg/blockagg/kernels/dynfilter"
)

const (
	maxQueryFilters = 256
	maxCalls        = 1 << 16
	// rememberedEnds is how many ended queries are known by name, so that stragglers neither revive nor wait for them.
	rememberedEnds = 1 << 12
)

// queries keeps the filters of all queries in one Coordinator, so that they share its limits.
type queries struct {
	coordinator dynfilter.Coordinator
	limit       int
	idleTime    time.Duration

	mu       sync.Mutex
	live     map[string]*query
	calls    int
	ended    map[string]bool
	endOrder []string
}

type query struct {
	name  string
	keys  map[string]bool // its ids in the Coordinator
	calls int             // in progress, subscriptions too
	idle  *time.Timer     // nil during a call
	ended chan struct{}
}

// enter starts a call about a filter, and returns its id in the Coordinator. The call ends with leave.
func (qs *queries) enter(name, id string) (*query, string, error) {
	qs.mu.Lock()
	defer qs.mu.Unlock()
	q, key := qs.live[name], url.PathEscape(name)+"/"+id
	switch {
	case qs.ended[name]:
		return nil, "", fault.New(kernels.ErrClosed, "query %q has ended", name)
	case qs.calls >= maxCalls:
		return nil, "", fault.New(kernels.ErrLimit, "the coordinator has reached its limit of %d calls and subscriptions", maxCalls)
	case q == nil && len(qs.live) >= qs.limit:
		return nil, "", fault.New(kernels.ErrLimit, "the coordinator has reached its limit of %d queries", qs.limit)
	case q == nil:
		q = &query{name: name, keys: map[string]bool{}, ended: make(chan struct{})}
		qs.live[name] = q
	case !q.keys[key] && len(q.keys) >= maxQueryFilters:
		return nil, "", fault.New(kernels.ErrLimit, "query %q has reached the limit of %d filters", name, maxQueryFilters)
	}
	q.stopTimer()
	q.keys[key] = true
	q.calls++
	qs.calls++
	return q, key, nil
}

func (qs *queries) leave(q *query) {
	qs.mu.Lock()
	defer qs.mu.Unlock()
	q.calls--
	qs.calls--
	if qs.live[q.name] != q {
		qs.forget(q) // again, since this call may have added to it after its end
		return
	}
	if q.calls > 0 {
		return
	}
	var timer *time.Timer
	timer = time.AfterFunc(qs.idleTime, func() {
		qs.mu.Lock()
		defer qs.mu.Unlock()
		if q.idle == timer {
			qs.drop(q)
		}
	})
	q.idle = timer
}

func (qs *queries) end(name string) {
	qs.mu.Lock()
	defer qs.mu.Unlock()
	if qs.ended[name] {
		return
	}
	if q := qs.live[name]; q != nil {
		qs.drop(q)
	}
	qs.ended[name] = true
	if qs.endOrder = append(qs.endOrder, name); len(qs.endOrder) > rememberedEnds {
		delete(qs.ended, qs.endOrder[0])
		qs.endOrder = qs.endOrder[1:]
	}
}

func (qs *queries) dropAll() {
	qs.mu.Lock()
	defer qs.mu.Unlock()
	for _, q := range qs.live {
		qs.drop(q)
	}
}

func (qs *queries) drop(q *query) {
	q.stopTimer()
	close(q.ended)
	delete(qs.live, q.name)
	qs.forget(q)
}

func (qs *queries) forget(q *query) {
	for key := range q.keys {
		qs.coordinator.Forget(key)
	}
}

func (q *query) stopTimer() {
	if q.idle != nil {
		q.idle.Stop()
		q.idle = nil
	}
}
