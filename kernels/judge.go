package kernels

const (
	// Rows are handed on when fewer than giveUpRate of them repeat a key, and grouped again from resumeRate.
	giveUpRate, resumeRate = 0.2, 0.3
	// Among uniform keys the rate of repeats starts at zero and grows with the rows
	// seen. So the bar rises as it would for this many windows' worth of distinct keys.
	worthwhileWindows = 128

	sketchSlots = 1 << 13
	// farEvery is the share of keys that the far sketch follows. It remembers about sketchSlots times as many.
	farEvery   = 1 << 10
	judgeBytes = 2 * 4 * sketchSlots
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
	rows, tableHits, nearRows, nearHits, farRows, farHits int
}

func (j *judge) sampling() bool { return !j.resting }

func (j *judge) sample(hashes []uint32) {
	for _, hash := range hashes {
		// The low bits choose the slot.
		if hash/sketchSlots%farEvery == 0 {
			j.sampleFar(hash)
		}
	}
	// Hot keys show in a part of the rows as well as in all.
	hashes = hashes[:(len(hashes)+3)/4]
	hits := 0
	for _, hash := range hashes {
		slot := &j.near[hash%sketchSlots]
		if *slot == hash {
			hits++
		}
		*slot = hash
	}
	j.nearRows, j.nearHits = j.nearRows+len(hashes), j.nearHits+hits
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
	rate := max(tableRate, float64(j.nearHits)/float64(j.nearRows+1), float64(j.farHits)/float64(j.farRows+1))
	switch {
	case j.handOn:
		j.handOn = rate < resumeRate
	case !j.resting && j.windows > 1:
		j.handOn = rate < min(giveUpRate, float64(j.windows)/worthwhileWindows)
	}
	j.resting, j.tally = tableRate >= resumeRate, tally{}
}
