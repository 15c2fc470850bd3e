//go:build !linux

package blocks

func adviseHugePages([]byte) {}
