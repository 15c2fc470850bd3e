package main

import (
	"context"
	"errors"

	"github.com/blockagg/blockagg/kernels/dynfilter/remote"
)

type endQueryCommand struct{ clientFlags }

func (c *endQueryCommand) Run() error {
	cfg, err := c.clientConfig()
	if err != nil {
		return wrongCall{err}
	}
	client, err := remote.NewClient(cfg)
	if err != nil {
		return err
	}
	return errors.Join(client.End(context.Background()), client.Close())
}
