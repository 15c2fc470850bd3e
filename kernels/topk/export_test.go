package topk

// Encoded counts the rows that the test of the first column let through.
func (s *Sorter) Encoded() int64 { return s.selector.encoded }
