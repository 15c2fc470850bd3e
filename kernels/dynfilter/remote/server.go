package remote

import (
	"cmp"
	"crypto/sha256"
	"crypto/subtle"
	"crypto/tls"
	"errors"
	"net"
	"time"

	flightgen "github.com/apache/arrow-go/v18/arrow/flight/gen/flight"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"github.com/blockagg/blockagg/internal/fault"
	"github.com/blockagg/blockagg/kernels"
	"github.com/blockagg/blockagg/kernels/dynfilter"
)

const (
	defaultMaxQueries = 1 << 10
	defaultIdleTime   = 10 * time.Minute
	// patience is how long a peer may take over a handshake or a ping.
	patience = 20 * time.Second
)

// ServerConfig describes a Server.
type ServerConfig struct {
	// Token is what every call must show: from 1 to 1,024 printable ASCII characters, with no space.
	Token string
	// TLS, if set, encrypts all connections. Without it, the token and the filters travel in the clear.
	TLS *tls.Config
	// MaxQueries limits the queries that have state; 0 means 1,024.
	MaxQueries int
	// MaxFilters and MaxBytes are the limits of dynfilter.Coordinator, for all queries together.
	MaxFilters int
	MaxBytes   int64
	// IdleTime is how long a query that nobody ends is kept after its last call or subscription; 0 means 10 minutes.
	IdleTime time.Duration
}

// Server coordinates the filters of many queries. It is safe for concurrent use.
type Server struct {
	rpc     *grpc.Server
	queries *queries
}

// NewServer returns a Server, which does nothing until Serve.
func NewServer(cfg ServerConfig) (*Server, error) {
	if err := checkToken(cfg.Token); err != nil {
		return nil, err
	}
	if cfg.MaxQueries < 0 || cfg.MaxFilters < 0 || cfg.MaxBytes < 0 || cfg.IdleTime < 0 {
		return nil, fault.New(kernels.ErrConfig, "a coordinator's limits and idle time cannot be negative")
	}
	options := []grpc.ServerOption{
		grpc.StreamInterceptor(requireToken(cfg.Token)),
		grpc.MaxRecvMsgSize(maxMessageBytes),
		grpc.MaxHeaderListSize(maxHeaderBytes),
		grpc.ConnectionTimeout(patience),
		// Pings find the subscribers that vanished, which would keep their queries alive.
		grpc.KeepaliveParams(keepalive.ServerParameters{Time: patience, Timeout: patience, MaxConnectionIdle: time.Minute}),
		grpc.WaitForHandlers(true),
	}
	if cfg.TLS != nil {
		options = append(options, grpc.Creds(credentials.NewTLS(cfg.TLS)))
	}
	s := &Server{grpc.NewServer(options...), &queries{
		coordinator: dynfilter.Coordinator{MaxFilters: cfg.MaxFilters, MaxBytes: cfg.MaxBytes},
		limit:       cmp.Or(cfg.MaxQueries, defaultMaxQueries),
		idleTime:    cmp.Or(cfg.IdleTime, defaultIdleTime),
		live:        map[string]*query{},
		ended:       map[string]bool{},
	}}
	flightgen.RegisterFlightServiceServer(streamsOnly{s.rpc}, &service{queries: s.queries})
	return s, nil
}

// Serve answers calls until Close, and then returns nil. It closes the listener.
func (s *Server) Serve(listener net.Listener) error {
	if err := s.rpc.Serve(listener); !errors.Is(err, grpc.ErrServerStopped) {
		return err
	}
	return nil
}

// Close ends all calls and drops all state.
func (s *Server) Close() error {
	s.rpc.Stop()
	s.queries.dropAll()
	return nil
}

// requireToken refuses a call before its message is read.
func requireToken(token string) grpc.StreamServerInterceptor {
	want := sha256.Sum256([]byte(tokenScheme + token)) // digests, so that the time does not tell the length either
	return func(server any, stream grpc.ServerStream, _ *grpc.StreamServerInfo, handle grpc.StreamHandler) error {
		if shown := metadata.ValueFromIncomingContext(stream.Context(), tokenHeader); len(shown) == 1 {
			if got := sha256.Sum256([]byte(shown[0])); subtle.ConstantTimeCompare(got[:], want[:]) == 1 {
				return handle(server, stream)
			}
		}
		return status.Error(codes.Unauthenticated, "the token is wrong")
	}
}

// streamsOnly leaves out Flight's unary methods, whose messages gRPC reads before any token can be checked.
type streamsOnly struct{ *grpc.Server }

func (s streamsOnly) RegisterService(all *grpc.ServiceDesc, service any) {
	streams := *all
	streams.Methods = nil
	s.Server.RegisterService(&streams, service)
}
