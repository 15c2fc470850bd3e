package remote

import (
	"github.com/apache/arrow-go/v18/arrow/flight"

	"github.com/blockagg/blockagg/internal/fault"
	"github.com/blockagg/blockagg/kernels"
	"github.com/blockagg/blockagg/kernels/dynfilter"
)

// service answers the protocol's actions.
type service struct {
	flight.BaseFlightServer
	queries *queries
}

func (s *service) DoAction(action *flight.Action, stream flight.FlightService_DoActionServer) error {
	var answer func(query string, body []byte, stream flight.FlightService_DoActionServer) error
	switch action.Type {
	case actionPublish:
		answer = s.publish
	case actionSubscribe:
		answer = s.subscribe
	case actionEnd:
		answer = s.end
	default:
		return toStatus(fault.New(kernels.ErrUnsupported, "action %.64q is unknown: this coordinator speaks %s*", action.Type, actionPrefix))
	}
	query, body, err := cutName(action.Body)
	if err == nil {
		err = answer(query, body, stream)
	}
	return toStatus(err)
}

func (s *service) publish(name string, body []byte, _ flight.FlightService_DoActionServer) error {
	u, err := parseUpdate(body)
	if err != nil {
		return err
	}
	q, key, err := s.queries.enter(name, u.ID)
	if err != nil {
		return err
	}
	defer s.queries.leave(q)
	u.ID = key
	return s.queries.coordinator.Publish(u)
}

func (s *service) subscribe(name string, body []byte, stream flight.FlightService_DoActionServer) error {
	id, rest, err := cutName(body)
	if err != nil || len(rest) > 0 {
		return errMalformed
	}
	q, key, err := s.queries.enter(name, id)
	if err != nil {
		return err
	}
	defer s.queries.leave(q)
	var latest dynfilter.Slot
	changed := make(chan struct{}, 1)
	cancel, err := s.queries.coordinator.Subscribe(key, func(f dynfilter.Filter) {
		latest.Store(f)
		signal(changed)
	})
	if err != nil {
		return err
	}
	defer cancel()
	for {
		select {
		case <-stream.Context().Done():
			return stream.Context().Err()
		case <-q.ended:
			return nil
		case <-changed:
		}
		filter, err := latest.Load().MarshalBinary()
		if err == nil {
			err = stream.Send(&flight.Result{Body: filter})
		}
		if err != nil {
			return err
		}
	}
}

func (s *service) end(name string, body []byte, _ flight.FlightService_DoActionServer) error {
	if len(body) > 0 {
		return errMalformed
	}
	s.queries.end(name)
	return nil
}

// signal leaves a token in a channel of one place, unless one is there.
func signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
