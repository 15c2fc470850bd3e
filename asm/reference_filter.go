package asm

import "github.com/blockagg/blockagg/internal/simd"

func absorbGo(hashes, words []uint64) {
	for i, word := range words[:len(hashes)] {
		hashes[i] = simd.Absorb(hashes[i], word)
	}
}

func bit(set bool) byte {
	if set {
		return 1
	}
	return 0
}

func markRangeGo(marks []byte, words []uint64, base, span uint64) {
	for i := 0; i < len(words); i += 8 {
		var mark byte
		for j, word := range words[i:min(i+8, len(words))] {
			mark |= bit(word-base <= span) << (j & 7)
		}
		marks[i/8] = mark
	}
}

func markBitmapGo(marks []byte, words []uint64, base, span uint64, bitmap []uint32, _ int) {
	for i := 0; i < len(words); i += 8 {
		var mark byte
		for j, word := range words[i:min(i+8, len(words))] {
			inside := bit(word-base <= span)
			at := (word - base) & -uint64(inside)
			mark |= byte(bitmap[at/32]>>(at%32)) & inside << (j & 7)
		}
		marks[i/8] = mark
	}
}

func markBloomGo(marks []byte, hashes []uint64, blocks []uint32, mask uint64, _ int) {
	const shift = simd.BloomShift
	salts := simd.BloomSalts
	for i := 0; i < len(hashes); i += 8 {
		var mark byte
		for j, hash := range hashes[i:min(i+8, len(hashes))] {
			block, high := (*[simd.BloomBlockWords]uint32)(blocks[hash&mask*simd.BloomBlockWords:]), uint32(hash>>32)
			all := block[0] >> (high * salts[0] >> shift) & (block[1] >> (high * salts[1] >> shift)) &
				(block[2] >> (high * salts[2] >> shift)) & (block[3] >> (high * salts[3] >> shift)) &
				(block[4] >> (high * salts[4] >> shift)) & (block[5] >> (high * salts[5] >> shift)) &
				(block[6] >> (high * salts[6] >> shift)) & (block[7] >> (high * salts[7] >> shift))
			mark |= byte(all&1) << (j & 7)
		}
		marks[i/8] = mark
	}
}
