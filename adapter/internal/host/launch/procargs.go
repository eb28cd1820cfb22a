package launch

import (
	"bytes"
	"encoding/binary"
)

// afterArguments returns the variables in macOS's kern.procargs2, which holds a count, the executable,
// padding, that many arguments and then those. A command that only names a launch's folder is no part of it.
func afterArguments(data []byte) []byte {
	const countSize = 4
	if len(data) < countSize {
		return nil
	}
	_, rest, _ := bytes.Cut(data[countSize:], []byte{0})
	rest = bytes.TrimLeft(rest, "\x00")
	for count := binary.LittleEndian.Uint32(data); count > 0 && len(rest) > 0; count-- {
		_, rest, _ = bytes.Cut(rest, []byte{0})
	}
	return rest
}
