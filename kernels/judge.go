package kernels

const (
	// Rows are handed on when fewer than giveUpRate of them repeat a key, and grouped again from resumeRate.
	giveUpRate, resumeRate = 0.2, 0.3
	// Among uniform keys the rate of repeats starts at zero and grows with the rows
	// seen. So the bar rises as it would for this many windows' worth of distinct keys.
	worthwhileWindows = 128

	sketchSlots = 1 << 13
	// farEvery is the share of keys that the far sketch follows. It remembers about sketchSlots times as many.
	farEvery = 1 << 10
)

// judge decides, a window of rows at a time, whether grouping pays.
//
// The table cannot tell alone, because it does not see the keys that were
// handed on. Two small sets of hashes do: near holds the latest keys, and
// catches hot ones; far holds a fixed sample of all keys, and catches those that
// come back after millions of rows.
type judge struct {
	windowRows int
	handOn     bool
	resting    bool // the table reduces well, so sampling would be a waste
	windows    int

	near, far [sketchSlots]uint32
	tally
}

// tally counts one window.
type tally struct {
	rows, tableHits, nearHits, farRows, farHits int
}

func (j *judge) sampling() bool { return !j.resting }

func (j *judge) sample(hashes []uint32) {
	nearHits := 0
	for _, hash := range hashes {
		slot := &j.near[hash%sketchSlots]
		if *slot == hash {
			nearHits++
		}
		*slot = hash
		// The low bits choose the slot, and the top ones may have chosen the partition.
		if hash/sketchSlots%farEvery == 0 {
			j.sampleFar(hash)
		}
	}
	j.nearHits += nearHits
}

func (j *judge) sampleFar(hash uint32) {
	slot := &j.far[hash%sketchSlots]
	j.farRows++
	if *slot == hash {
		j.farHits++
	}
	*slot = hash
}

// observe counts rows, of which tableHits found their group in the table.
func (j *judge) observe(rows, tableHits int) {
	j.rows += rows
	j.tableHits += tableHits
	if j.rows < j.windowRows {
		return
	}
	j.windows++
	tableRate := float64(j.tableHits) / float64(j.rows)
	rate := max(tableRate, float64(j.nearHits)/float64(j.rows), float64(j.farHits)/float64(j.farRows+1))
	switch {
	case j.handOn:
		j.handOn = rate < resumeRate
	case !j.resting && j.windows > 1:
		j.handOn = rate < min(giveUpRate, float64(j.windows)/worthwhileWindows)
	}
	j.resting, j.tally = tableRate >= resumeRate, tally{}
}
