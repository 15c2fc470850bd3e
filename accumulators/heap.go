package accumulators

import "slices"

// heap is one group's best values, as ranks or as texts, with the worst at the root.
type heap struct {
	// threshold is the least rank that can enter, which turns most values away without leaving the row.
	threshold       uint64
	count, capacity uint32
	entries         piece
}

func (h *heap) ranks() []uint64 { return valuesAt[uint64](h.entries.start, int(h.count)) }

func (h *heap) texts() []text { return valuesAt[text](h.entries.start, int(h.count)) }

// raiseRank puts rank in the heap, whose last place is vacant.
func raiseRank(heap []uint64, rank uint64) {
	at := len(heap) - 1
	for ; at > 0 && heap[(at-1)/2] > rank; at = (at - 1) / 2 {
		heap[at] = heap[(at-1)/2]
	}
	heap[at] = rank
}

// sinkRank puts rank in the heap instead of its root.
func sinkRank(heap []uint64, rank uint64) {
	at := 0
	for child := 1; child < len(heap); at, child = child, 2*child+1 {
		if child+1 < len(heap) && heap[child+1] < heap[child] {
			child++
		}
		if heap[child] >= rank {
			break
		}
		heap[at] = heap[child]
	}
	heap[at] = rank
}

func (o *order) isWorse(a, b *text) bool { return o.compare(a.bytes(), b.bytes()) < 0 }

func (o *order) raiseLast(heap []text) {
	for at := len(heap) - 1; at > 0 && o.isWorse(&heap[at], &heap[(at-1)/2]); at = (at - 1) / 2 {
		heap[at], heap[(at-1)/2] = heap[(at-1)/2], heap[at]
	}
}

func (o *order) sinkRoot(heap []text) {
	for at, child := 0, 1; child < len(heap); at, child = child, 2*child+1 {
		if child+1 < len(heap) && o.isWorse(&heap[child+1], &heap[child]) {
			child++
		}
		if !o.isWorse(&heap[child], &heap[at]) {
			return
		}
		heap[at], heap[child] = heap[child], heap[at]
	}
}

// sortTexts sorts a heap from its worst, and returns the size of its strings.
func (o *order) sortTexts(heap []text) (bytes int64) {
	for end := len(heap) - 1; end >= 0; end-- {
		bytes += int64(heap[0].size)
		heap[0], heap[end] = heap[end], heap[0]
		o.sinkRoot(heap[:end])
	}
	slices.Reverse(heap)
	return bytes
}
