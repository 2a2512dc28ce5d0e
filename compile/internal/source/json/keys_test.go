package json

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"github.com/cocopack/cocopack/compile/internal/store/tape"
)

// keyTexts has keys that start alike, that are equal though spelled differently,
// and that are just short enough to be known, and just too long.
var keyTexts = []string{
	`""`, `"a"`, `"\u0061"`, `"ab"`, `"a:"`, `"a\":"`, `"é"`, `"id"`, `"image_id"`, `"segmentation"`, `"segmentatioN"`,
	`"twenty-one characters"`, `"twenty-one characterS"`, `"twenty-two characters."`,
}

// varied returns keys with a small change or none, as from one record to the next.
func varied(random *rand.Rand, keys []string) []string {
	key := keyTexts[random.IntN(len(keyTexts))] + []string{":", ": ", " : "}[random.IntN(3)]
	switch change := random.IntN(40); {
	case change < 8:
		return append(keys, key)
	case change < 12 && len(keys) > 0:
		keys[random.IntN(len(keys))] = key
	case change < 16:
		return keys[:random.IntN(len(keys)+1)]
	case change == 16:
		for i := range maxKnownKeys {
			keys = append(keys, fmt.Sprintf(`"%d":`, i))
		}
	}
	return keys
}

func objectOf(random *rand.Rand, keys []string, depth int) string {
	members := make([]string, len(keys))
	for i, key := range keys {
		members[i] = key + fmt.Sprint(i)
		if depth > 0 && random.IntN(2*len(keys)) == 0 {
			members[i] = key + objectOf(random, keys[random.IntN(2):], depth-1)
		}
	}
	return "{" + strings.Join(members, ", ") + "}"
}

func parseAt(p *parser, text string, depth int) outcome {
	p.buf = append([]byte(text), make([]byte, padding)...)
	p.out = &tape.Writer{}
	end := p.value(0, depth)
	if end == failed {
		return outcome{end: end, problem: p.problem}
	}
	return outcome{end: end, tape: p.out.Tape}
}

func TestKnownKeysChangeNoResult(t *testing.T) {
	random := rand.New(rand.NewPCG(9, 10))
	var remembering, plain parser
	var keys []string
	for range 30_000 {
		keys = varied(random, keys)
		text := objectOf(random, keys, knownDepths+1)
		if random.IntN(10) == 0 { // as at the end of a window
			text = text[:random.IntN(len(text))]
		}
		want := parseAt(&plain, text, knownDepths) // too deep for any key to be known
		if got := parseAt(&remembering, text, 0); !reflect.DeepEqual(got, want) {
			t.Fatalf("%s: got %v, want %v", text, got, want)
		}
	}
}

func TestTheKeysOfARecordAreKnownInTheNext(t *testing.T) {
	var p parser
	parseAt(&p, `{"id": 1, "segmentation": {"counts": []}}`, 0)
	next := append([]byte(`"segmentation":[]`), make([]byte, padding)...)
	if known := p.known[1]; len(known) != 2 || known[0].isAt(next, 0) || !known[1].isAt(next, 0) {
		t.Errorf("the known keys are %v", known)
	}
}
