package kernels

import (
	"errors"

	"github.com/apache/arrow-go/v18/arrow"
)

// drainSpilled merges and outputs spilled parts within a share of the memory, or with 0 in all of it.
func (p *parallel) drainSpilled(share int64) error {
	for p.ctx.Err() == nil {
		part, ok := p.disk.pop()
		if !ok {
			break
		}
		r, err := p.disk.load(p.ctx, part, p.budget.Sub(share))
		if share > 0 && errors.Is(err, errGroupTooLarge) {
			p.disk.mu.Lock()
			p.tooLarge = append(p.tooLarge, part)
			p.disk.mu.Unlock()
			continue
		}
		if err != nil {
			return err
		}
		if err = p.countGroups(r.keys.Len()); err == nil {
			err = p.sendAll(r.next)
		}
		if r.close(); err != nil {
			return err
		}
	}
	return nil
}

func (p *parallel) drain() error {
	for p.ctx.Err() == nil {
		i := int(p.undrained.Add(1)) - 1
		if i >= len(p.partitions) {
			break
		}
		if p.partitions[i].reducer == nil && len(p.step.Keys) > 0 {
			continue
		}
		r, err := p.open(&p.partitions[i])
		if err != nil {
			return err
		}
		before := r.keys.Len()
		if err := r.endInput(); err != nil {
			return err
		}
		p.groups.Add(int64(r.keys.Len() - before))
		if err := p.sendAll(r.next); err != nil {
			return err
		}
	}
	return nil
}

// sendAll passes batches to the reader until source gives nil.
func (p *parallel) sendAll(source func() (arrow.RecordBatch, error)) error {
	for {
		batch, err := source()
		if batch == nil {
			return err
		}
		select {
		case p.output <- batch:
		case <-p.ctx.Done():
			batch.Release()
			return p.ctx.Err()
		}
	}
}
