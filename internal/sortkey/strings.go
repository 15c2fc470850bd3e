package sortkey

import "bytes"

// escape follows a zero byte that is data. One that ends the string is followed by another zero.
const escape = 0xFF

func escapedSize(text []byte) int { return len(text) + bytes.Count(text, []byte{0}) + 2 }

func (p *part) appendStrings(keys [][]byte) {
	texts := p.texts[:len(p.valid)]
	for i, row := range p.valid {
		start := len(keys[row]) + 1
		keys[row] = appendEscaped(append(keys[row], valueMark), texts[i])
		if p.Descending {
			invert(keys[row][start:])
		}
	}
	clear(texts) // they point into the batch
}

func appendEscaped(key, text []byte) []byte {
	for {
		zero := bytes.IndexByte(text, 0)
		if zero < 0 {
			return append(append(key, text...), 0, 0)
		}
		key, text = append(append(key, text[:zero+1]...), escape), text[zero+1:]
	}
}

func invert(data []byte) {
	for i, b := range data {
		data[i] = ^b
	}
}

// appendUnescaped reads the string that key starts with, whose bytes were XORed with flip.
func appendUnescaped(text, key []byte, flip byte) []byte {
	for i := 0; ; i++ {
		b := key[i] ^ flip
		if b == 0 {
			if i++; key[i]^flip != escape {
				return text
			}
		}
		text = append(text, b)
	}
}
