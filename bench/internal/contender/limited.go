package contender

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/blockagg/blockagg/bench/internal/dataset"
	"github.com/blockagg/blockagg/bench/internal/drive"
	"github.com/blockagg/blockagg/bench/internal/workload"
	"github.com/blockagg/blockagg/kernels/spill"
)

// PeakBytes is the memory that a workload needs on one thread.
func PeakBytes(ctx context.Context, w workload.Workload, input *dataset.Table) (int64, error) {
	config, err := drive.Config(w)
	if err != nil {
		return 0, err
	}
	stats, err := (&blockagg{config: config, input: input}).aggregate(ctx, 1, drive.Discard)
	return stats.PeakBytes, err
}

// NewLimited runs the library within limit bytes, spilling to dir. A limit of 0 is none.
func NewLimited(w workload.Workload, input *dataset.Table, limit int64, dir string) (Contender, error) {
	config, err := drive.Config(w)
	config.MaxBytes, config.Spill = limit, spill.To(spill.Dir(dir))
	return &blockagg{config: config, input: input}, err
}

// NewLimitedDuckDB gives DuckDB limit bytes beyond what its copy of the input takes, since ours is not counted either.
func NewLimitedDuckDB(w workload.Workload, input *dataset.Table, limit int64, dir string) (Contender, error) {
	loaded, err := NewDuckDB(w, input)
	if err != nil {
		return nil, err
	}
	err = loaded.(*duckDB).db.Exec(fmt.Sprintf(`SET temp_directory = '%s';
		SET VARIABLE total = (SELECT sum(memory_usage_bytes) + %d FROM duckdb_memory());
		SET memory_limit = getvariable('total') || ' bytes'`, strings.ReplaceAll(dir, "'", "''"), limit))
	if err != nil {
		return nil, errors.Join(err, loaded.Close())
	}
	return loaded, nil
}
