//go:build !linux

package blockstore

func adviseHugePages([]byte) {}
