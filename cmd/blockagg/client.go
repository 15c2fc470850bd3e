package main

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"os"

	"github.com/blockagg/blockagg/kernels/dynfilter/remote"
)

// clientFlags say how to reach a query on a coordinator.
type clientFlags struct {
	Coordinator string `placeholder:"HOST:PORT" help:"Where 'blockagg coordinate' listens."`
	Query       string `placeholder:"ID" help:"The query whose filters are meant. Give each run of a query a new ID."`
	TokenFile   string `placeholder:"FILE" help:"Read the coordinator's token from this file (default: from BLOCKAGG_TOKEN)."`
	TLSCA       string `name:"tls-ca" placeholder:"FILE" help:"Connect with TLS, and trust the certificates in this PEM file."`
}

func (f *clientFlags) clientConfig() (cfg remote.ClientConfig, err error) {
	if f.Coordinator == "" || f.Query == "" {
		return cfg, errors.New("give --coordinator and --query, to say where the filters are shared")
	}
	cfg = remote.ClientConfig{Address: f.Coordinator, Query: f.Query}
	if cfg.Token, err = readToken(f.TokenFile); err != nil || f.TLSCA == "" {
		return cfg, err
	}
	certificates, err := os.ReadFile(f.TLSCA)
	if err != nil {
		return cfg, fmt.Errorf("--tls-ca: %w", err)
	}
	cfg.TLS = &tls.Config{RootCAs: x509.NewCertPool()}
	if !cfg.TLS.RootCAs.AppendCertsFromPEM(certificates) {
		return cfg, fmt.Errorf("--tls-ca: %s holds no PEM certificate", f.TLSCA)
	}
	return cfg, nil
}
