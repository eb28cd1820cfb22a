// Package format is the layout of a recording's file: a header, and then blocks that are only ever
// appended. It does no I/O. Saved files are a promise, so the numbers in it never change.
//
// A block is its kind (1 byte), the length of its payload and that payload's CRC-32 (4 bytes each,
// little-endian), and the payload. That of an Events block is a thread's number as a varint and then
// its events; all others are JSON.
package format

import (
	"encoding/binary"
	"hash/crc32"
)

// Magic starts every recording. The version follows it, in decimal, and then a newline.
const Magic = "stepgate recording "

// Version is the one that is written, and the newest that can be read.
const Version = 1

// BlockKind says what a block holds. A reader passes over kinds that it does not know.
type BlockKind byte

// The kinds of block. A script and a thread come before the events that mention them.
const (
	ScriptBlock BlockKind = 'S'
	ThreadBlock BlockKind = 'T'
	EventsBlock BlockKind = 'E'
	EndBlock    BlockKind = 'Z'
)

const (
	// HeadSize is the length of a block before its payload.
	HeadSize = 9
	// MaxPayload bounds a block. The largest are scripts, with their sources.
	MaxPayload = 128 << 20
	// MaxFile keeps every offset within 32 bits.
	MaxFile = 2 << 30
)

// Head is the start of a block.
type Head struct {
	Kind        BlockKind
	Length, Sum uint32
}

// ReadHead decodes HeadSize bytes.
func ReadHead(head []byte) Head {
	return Head{BlockKind(head[0]), binary.LittleEndian.Uint32(head[1:]), binary.LittleEndian.Uint32(head[5:])}
}

// Matches reports whether a payload is the one that was written.
func (h Head) Matches(payload []byte) bool { return crc32.ChecksumIEEE(payload) == h.Sum }

// AppendBlock adds one block to out.
func AppendBlock(out []byte, kind BlockKind, payload []byte) []byte {
	out = binary.LittleEndian.AppendUint32(append(out, byte(kind)), uint32(len(payload)))
	return append(binary.LittleEndian.AppendUint32(out, crc32.ChecksumIEEE(payload)), payload...)
}

// Thread is one thread of JavaScript, or in a page one document. Threads are numbered from 0, in the order of their blocks.
type Thread struct {
	Side string `json:"side"`
	PID  int    `json:"pid,omitempty"`
}

// End is the last block of a recording that was finished.
type End struct {
	Ended    string `json:"ended"`
	ExitCode *int   `json:"exit_code,omitempty"`
	Output   string `json:"output,omitempty"`
	// Root is the working folder, to which the paths of files are relative.
	Root string `json:"root,omitempty"`
	// Thinned counts the calls that were dropped, by the number of their function's Enter site.
	Thinned map[int32]int `json:"thinned,omitempty"`
	// Gaps says in words what else is missing, such as a script that could not be rewritten.
	Gaps []string `json:"gaps,omitempty"`
}
