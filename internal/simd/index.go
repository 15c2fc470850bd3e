package simd

import "unsafe"

// Bucket is one cache line of an index. Slots fill from the first, and tag 0 marks an empty one.
type Bucket struct {
	Tags [BucketSlots]uint32
	IDs  [BucketSlots]uint32
}

// Index is what the probing routines see of a hash index. A hash's top bits
// choose a segment and its low bits a bucket; a full bucket overflows into the
// next, around the segment.
//
// Every entry of Segments points to Mask+1 buckets, which is what makes Segment sound.
type Index struct {
	Segments []*byte
	Shift    int
	Mask     int
	Prefetch bool // the index is too large for the nearest caches
}

// Segment returns the buckets of directory entry i.
func (x *Index) Segment(i int) []Bucket { return Buckets(x.Segments[i], x.Mask) }

// SegmentOf returns the buckets among which hash lives.
func (x *Index) SegmentOf(hash uint32) []Bucket { return x.Segment(int(uint64(hash) >> x.Shift)) }

// Buckets views the segment that starts at first.
func Buckets(first *byte, mask int) []Bucket {
	return unsafe.Slice((*Bucket)(unsafe.Pointer(first)), mask+1)
}
