package prune

// A span is the rows from start up to, and without, end. Lists of them are in order and disjoint.
type span struct{ start, end int64 }

func countRows(spans []span) (rows int64) {
	for _, s := range spans {
		rows += s.end - s.start
	}
	return rows
}

// extend appends s, joined to the last span unless more than gap rows lie between them.
func extend(spans []span, s span, gap int64) []span {
	if last := len(spans) - 1; last >= 0 && s.start-spans[last].end <= gap {
		spans[last].end = s.end
		return spans
	}
	return append(spans, s)
}

func intersect(a, b []span) (both []span) {
	for len(a) > 0 && len(b) > 0 {
		if s := (span{max(a[0].start, b[0].start), min(a[0].end, b[0].end)}); s.start < s.end {
			both = append(both, s)
		}
		if a[0].end < b[0].end {
			a = a[1:]
		} else {
			b = b[1:]
		}
	}
	return both
}
