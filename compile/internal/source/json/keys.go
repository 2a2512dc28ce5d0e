package json

import (
	"encoding/binary"
	"slices"
)

// Nearly every record has the keys of the one before. So the parser remembers
// the keys of the latest object at each depth. A key whose text comes again in
// the same place is copied and not parsed, and an object that has only such keys
// need not be searched for a repeated one.
const (
	knownDepths  = 6  // objects that lie deeper are parsed plainly
	maxKnownKeys = 32 // of one object
	maxKnownText = 24 // bytes of a key with its quotes and colon; no more than padding
)

// knownKeys are the first keys of an object, in order. No two are equal.
type knownKeys []knownKey

// knownKey is a key as it was written, and as it goes on the tape. The sizes are
// fixed so that comparing and copying take a few instructions, and no call.
type knownKey struct {
	text     [maxKnownText / 8]uint64 // from the opening quote to the colon, and then zeros
	mask     [maxKnownText / 8]uint64 // of the bytes of text
	tape     [32]byte                 // has room, since a key's header is 2 bytes longer than its punctuation
	textSize int
	tapeSize int
}

// isAt reports whether the key's text is at buf[i].
func (k *knownKey) isAt(buf []byte, i int) bool {
	text := buf[i : i+maxKnownText]
	differences := binary.LittleEndian.Uint64(text)&k.mask[0] ^ k.text[0]
	differences |= binary.LittleEndian.Uint64(text[8:])&k.mask[1] ^ k.text[1]
	differences |= binary.LittleEndian.Uint64(text[16:])&k.mask[2] ^ k.text[2]
	return differences == 0
}

// appendTo appends the key to a tape.
func (k *knownKey) appendTo(out []byte) []byte {
	start := len(out)
	out = slices.Grow(out, len(k.tape))
	*(*[len(k.tape)]byte)(out[start : start+len(k.tape)]) = k.tape
	return out[:start+k.tapeSize]
}

// learnKey is key for a member whose earlier keys are the first of known, up to
// place. It reports whether this key could be made the next.
func (p *parser) learnKey(i int, known *knownKeys, place int) (next int, learned bool) {
	mark := len(p.out.Tape)
	next = p.key(i)
	if next == failed || place == maxKnownKeys {
		return next, false
	}
	// The text ends at the colon, which shows that it was whole in the window.
	end := next
	for p.buf[end-1] != ':' {
		end--
	}
	if end-i > maxKnownText {
		return next, false
	}
	key := knownKey{textSize: end - i}
	key.tapeSize = copy(key.tape[:], p.out.Tape[mark:])
	earlier := (*known)[:place]
	for j := range earlier {
		if earlier[j].tape == key.tape {
			return next, false
		}
	}
	for at, c := range p.buf[i:end] {
		key.text[at/8] |= uint64(c) << (at % 8 * 8)
		key.mask[at/8] |= 0xff << (at % 8 * 8)
	}
	*known = append(earlier, key)
	return next, true
}
