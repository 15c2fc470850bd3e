package prune

import (
	"bytes"
	"encoding/binary"
	"math"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/blockagg/blockagg/internal/sieve"
)

// From BloomFilter.md in the Parquet format.
const blockBytes = 32

var salts = [8]uint32{0x47b6137b, 0x44974d91, 0x8824ad5b, 0xa2b7289d, 0x705495c7, 0x2df1424b, 0x9efc4947, 0x5c6bfb31}

// bloomRejects reports whether the Bloom filter of some column holds none of the values that pass there.
func (g *rowGroup) bloomRejects(t trial) bool {
	for column, k := range t.keys {
		values, nulls, areFew := t.filter.Candidates(column)
		if !areFew || nulls && !t.zones[column].NoNulls || !g.describes(k) {
			continue
		}
		offset := g.footer.RowGroups[g.index].Columns[k.leaf].MetaData.GetBloomFilterOffset()
		if offset <= 0 {
			continue
		}
		hashes, ok := k.hashes(values, t.zones[column])
		if !ok || k.blooms.skips() {
			continue
		}
		rejects := len(hashes) == 0 || g.holdsNone(k, offset, hashes)
		if k.blooms.record(rejects); rejects {
			return true
		}
	}
	return false
}

// hashes returns what to probe for, leaving out the values that the zone excludes.
func (k *key) hashes(values []sieve.Value, z sieve.Zone) (hashes []uint64, ok bool) {
	if k.codec.kind == opaque || k.codec.kind == boolean {
		return nil, false
	}
	for _, v := range values {
		if k.codec.kind == float {
			if math.IsNaN(v.Float()) {
				return nil, false // it has too many encodings
			}
		} else if z.HasMin && (v < z.Min || v > z.Max) {
			continue
		}
		for _, plain := range k.codec.encodings(v) {
			hashes = append(hashes, xxhash.Sum64(plain))
		}
	}
	return hashes, true
}

// holdsNone reads a Bloom filter's header, and then its blocks from the first to the last that the hashes fall in.
func (g *rowGroup) holdsNone(k *key, offset int64, hashes []uint64) bool {
	const mostHeaderBytes = 32
	size, headerBytes, ok := parseBloomHeader(g.fetch(offset, mostHeaderBytes, &g.stats.BloomReads))
	if !ok || size%blockBytes != 0 || !g.isInFile(offset+headerBytes, size) {
		return false
	}
	if chunk := g.footer.RowGroups[g.index].Columns[k.leaf].MetaData; chunk.IsSetBloomFilterLength() && int64(chunk.GetBloomFilterLength()) != headerBytes+size {
		return false
	}
	blockOf := func(hash uint64) int64 { return int64(hash>>32*uint64(size/blockBytes)>>32) * blockBytes }
	first, last := blockOf(slices.Min(hashes)), blockOf(slices.Max(hashes))
	blocks := g.fetch(offset+headerBytes+first, last-first+blockBytes, &g.stats.BloomReads)
	return blocks != nil && !slices.ContainsFunc(hashes, func(hash uint64) bool { return blockHolds(blocks[blockOf(hash)-first:], uint32(hash)) })
}

func blockHolds(block []byte, hash uint32) bool {
	for i, salt := range salts {
		if binary.LittleEndian.Uint32(block[4*i:])>>(hash*salt>>27)&1 == 0 {
			return false
		}
	}
	return true
}

// parseBloomHeader accepts the one kind of filter that the format defines.
func parseBloomHeader(data []byte) (size, headerBytes int64, ok bool) {
	// Three unions in their first member, an empty struct: split blocks, xxHash and no compression.
	const restOfHeader = "\x1c\x1c\x00\x00" + "\x1c\x1c\x00\x00" + "\x1c\x1c\x00\x00" + "\x00"
	size, rest, ok := cutInt32(data)
	rest, isKnown := bytes.CutPrefix(rest, []byte(restOfHeader))
	return size, int64(len(data) - len(rest)), ok && isKnown
}
