package capnp

import (
	"bytes"
	"encoding/binary"
	"testing"
)

func message(words ...uint64) (bytes []byte) {
	for _, w := range words {
		bytes = binary.LittleEndian.AppendUint64(bytes, w)
	}
	return bytes
}

// scattered has a struct with the tag 7 and the texts "hi" and "yo", in three segments and behind both kinds of far pointer.
var scattered = message(
	2|4<<32, 4|1<<32,
	1<<32|2<<48, 7, farPointer|1<<32, farPointer|4|2<<3|1<<32,
	listPointer|byteElements<<32|3<<35, 'h'|'i'<<8, farPointer|2<<32, listPointer|byteElements<<32|3<<35,
	'y'|'o'<<8,
)

func TestAnEditKeepsTheRest(t *testing.T) {
	root, err := Read(scattered)
	if err != nil {
		t.Fatal(err)
	}
	element := func(text string) *Value { return &Value{Children: []*Value{Text(text), nil}} }
	root.Children = append(root.Children, &Value{Kind: Structs, Children: []*Value{element("eight ch"), element("")}}, &Value{})
	if root, err = Read(Write(root)); err != nil {
		t.Fatal(err)
	}
	list := root.Child(2).Elements()
	if root.Tag() != 7 || root.Child(0).Text() != "hi" || root.Child(1).Text() != "yo" || root.Child(3) == nil ||
		len(list) != 2 || list[0].Child(0).Text() != "eight ch" || list[0].Child(1) != nil {
		t.Errorf("got %+v", root)
	}
}

func TestBrokenMessagesAreRefused(t *testing.T) {
	for name, broken := range map[string][]byte{
		"cut short":        scattered[:len(scattered)-word],
		"with more":        append(bytes.Clone(scattered), message(0)...),
		"a loop":           message(2<<32, 1<<48, 0xfffffffc|1<<48),
		"an endless list":  message(3<<32, 1<<48, listPointer|structElements<<32, 0x7ffffffc),
		"a far pointer":    message(1<<32, farPointer|9<<32),
		"before its start": message(1<<32, 0xffffff00|1<<32),
	} {
		if _, err := Read(broken); err == nil {
			t.Errorf("%s was read", name)
		}
	}
}

func FuzzWriteWhatWasRead(f *testing.F) {
	f.Add(scattered)
	f.Fuzz(func(t *testing.T, input []byte) {
		root, err := Read(input)
		if err != nil {
			return
		}
		written := Write(root)
		// A list of empty structs may cost more to read than a shorter message allows.
		if again, err := Read(written); err == nil && !bytes.Equal(Write(again), written) {
			t.Errorf("%x was written as %x, which reads differently", input, written)
		}
	})
}
