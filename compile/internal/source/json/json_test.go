package json

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"math/big"
	"math/rand/v2"
	"os"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/cocopack/cocopack/compile/internal/store/rows"
	"github.com/cocopack/cocopack/compile/internal/store/tape"
	"github.com/cocopack/cocopack/internal/packfile"
)

// tokenize parses one value, and returns it with numbers spelled by spellNumber.
func tokenize(text []byte) (any, bool) {
	// The room after the text and on the tape lets vectors reach even the shortest list.
	const room = 128
	p := parser{buf: append(bytes.Clone(text), make([]byte, room)...), out: &tape.Writer{Tape: make([]byte, 0, room)}}
	end := p.value(skipSpace(p.buf, 0), 0)
	if end == failed || skipSpace(p.buf, end) != len(text) {
		return nil, false
	}
	return decodeTape(p.out.Tape), true
}

type (
	floatBits   uint64
	integerText string
)

func decodeTape(v tape.Value) any {
	switch tag := v.Tag(); tag {
	case tape.Null:
		return nil
	case tape.False, tape.True:
		return tag == tape.True
	case tape.ShortInt:
		return integerText(strconv.FormatInt(v.Digits(), 10))
	case tape.Int:
		return integerText(strconv.FormatInt(v.Int(), 10))
	case tape.BigInt:
		return integerText(v.Text())
	case tape.Float:
		return floatBits(math.Float64bits(v.Float()))
	case tape.String:
		return string(v.Text())
	case tape.List:
		items := []any{}
		for rest := v.Content(); len(items) < v.Len(); rest = rest.Next() {
			items = append(items, decodeTape(rest))
		}
		return items
	case tape.Object:
		members, rest := map[string]any{}, v.Content()
		for range v.Len() {
			key, value := rest.Member()
			if _, repeated := members[string(key)]; repeated {
				return "a repeated key"
			}
			members[string(key)], rest = decodeTape(value), value.Next()
		}
		return members
	default:
		return floatBits(math.Float64bits(float64(v.Digits()) / packfile.PowersOfTen[tag]))
	}
}

func spellNumber(text string) any {
	if integer, ok := new(big.Int).SetString(text, 10); ok {
		return integerText(integer.String())
	}
	float, _ := strconv.ParseFloat(text, 64)
	return floatBits(math.Float64bits(float))
}

func spellNumbers(value any) any {
	switch value := value.(type) {
	case json.Number:
		return spellNumber(string(value))
	case []any:
		for i := range value {
			value[i] = spellNumbers(value[i])
		}
	case map[string]any:
		for key := range value {
			value[key] = spellNumbers(value[key])
		}
	}
	return value
}

// Where Python and encoding/json differ, the Python tests decide.
var (
	pythonWords = regexp.MustCompile(`NaN|Infinity`)
	unlikeGo    = regexp.MustCompile(`\\u[dD][89a-fA-F]|[0-9]{700}`)
)

func compareWithStandardLibrary(t *testing.T, text []byte) {
	got, ok := tokenize(text)
	valid := json.Valid(text) && utf8.Valid(text)
	tooDeep := bytes.Count(text, []byte("["))+bytes.Count(text, []byte("{")) > packfile.MaxNesting
	if ok && !valid && !pythonWords.Match(text) || !ok && valid && !tooDeep {
		t.Fatalf("%q: accepted is %v", text, ok)
	}
	if !ok || !valid || unlikeGo.Match(text) {
		return
	}
	var want any
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	if err := decoder.Decode(&want); err != nil || !reflect.DeepEqual(got, spellNumbers(want)) {
		t.Fatalf("%q: got %v, want %v (%v)", text, got, want, err)
	}
}

func TestEveryShortSpellingOfANumber(t *testing.T) {
	var spell func(prefix string)
	spell = func(prefix string) {
		compareWithStandardLibrary(t, []byte("["+prefix+"]"))
		for _, c := range "019.-e," {
			if len(prefix) < 6 {
				spell(prefix + string(c))
			}
		}
	}
	spell("")
}

func TestRandomNumbers(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	digits := func(most int) string {
		text := make([]byte, 1+random.IntN(1+random.IntN(most)))
		for i := range text {
			text[i] = "0001234567899"[random.IntN(13)]
		}
		return string(text)
	}
	for range 50_000 {
		number := []string{"", "-"}[random.IntN(2)] + digits(22) + []string{"", "." + digits(22)}[random.IntN(2)]
		compareWithStandardLibrary(t, []byte("[1.5,"+number+","+number+"]"))
	}
}

func TestVeryLongNumbers(t *testing.T) {
	zeros := strings.Repeat("0", 200_000)
	halfway := "9007199254740993." // between two doubles, so the last digit decides
	for text, want := range map[string]float64{
		"1" + zeros + "e-200000":          1,
		"-0." + zeros + "25e200001":       -2.5,
		halfway + zeros:                   9007199254740992,
		halfway + zeros + "1":             9007199254740994,
		"0." + zeros:                      0,
		"1" + zeros + ".0":                math.Inf(1),
		"1e-" + strings.Repeat("9", 1000): 0,
	} {
		if got, _ := tokenize([]byte(text)); got != floatBits(math.Float64bits(want)) {
			t.Errorf("%.30s...: got %x, want %v", text, got, want)
		}
	}
}

func read(t testing.TB, text []byte, pieceBytes int) ([]byte, Result, error) {
	store, err := rows.NewStore(os.TempDir(), 1<<20)
	if err != nil {
		t.Fatal(err)
	}
	defer store.Discard()
	options := Options{Threads: 3, PieceBytes: pieceBytes, Progress: func(int64) {}}
	stats, err := Read(t.Context(), io.NewSectionReader(bytes.NewReader(text), 0, int64(len(text))), store, options)
	var spilled []byte
	for _, table := range store.Tables {
		spilled = append(spilled, tapeOf(t, table)...)
	}
	return append(spilled, store.Document.Tape...), stats, err
}

func tapeOf(t testing.TB, table *rows.Table) []byte {
	if table.Len() == 0 {
		return nil
	}
	sequence, err := table.InSourceOrder()
	if err != nil {
		t.Fatal(err)
	}
	values, err := sequence.Read(nil, 0, table.Len())
	if err != nil {
		t.Fatal(err)
	}
	return values
}

func TestGuesses(t *testing.T) {
	segments := strings.Repeat(`{"id": 1, "bbox": [1, 2, 3, 4]}, `, 9) + "{}"
	for _, c := range []struct {
		name, record string
		misleading   bool
	}{
		{"instances", `{"segmentation": [[1.5, 2, 3], [4, 5]], "id": 7}`, false},
		{"panoptic", `{"segments_info": [` + segments + `], "image_id": 7}`, false},
		{"indented", "\n    {\n      \"id\": 7\n    }", false},
		{"rows", `[1, 2.5, 3]`, false},
		{"records in strings", `{"a": "` + strings.Repeat("{}, ", 1000) + `"}`, true},
	} {
		text := []byte("[" + strings.Repeat(c.record+",", 200_000/len(c.record)) + c.record + "]")
		want, _, _ := read(t, text, len(text))
		got, stats, err := read(t, text, 1000)
		if err != nil || !bytes.Equal(got, want) {
			t.Errorf("%s: the tape depends on the pieces (%v)", c.name, err)
		}
		// The last piece meets the table's own closing bracket, and is parsed again.
		if c.misleading && stats.wrongGuesses < 10 || !c.misleading && (stats.wrongGuesses > 1 || stats.rightGuesses < 190) {
			t.Errorf("%s: guesses went %+v", c.name, stats)
		}
	}
}

func FuzzTokenizer(f *testing.F) {
	for _, seed := range []string{
		`{"images":[{"id":1},{"id":2,"id":[3]}],"a":{"b":null}}`, `[[1.25,300,0.5e-3,-0,12345678],[true,false]]`,
		`["\u00e9\ud83d\ude00\n\"","é,\",\""]`, "{\"a\":1}\n\n{\"a\":NaN}\n", `[123456789012345678901234567890,-Infinity]`,
	} {
		f.Add([]byte(seed), uint8(3))
	}
	f.Fuzz(func(t *testing.T, text []byte, pieceBytes uint8) {
		compareWithStandardLibrary(t, text)
		_, isValue := tokenize(text)
		want, _, wantErr := read(t, text, 1<<20)
		got, _, err := read(t, text, 1+int(pieceBytes))
		if fmt.Sprint(err) != fmt.Sprint(wantErr) || err == nil && !bytes.Equal(got, want) {
			t.Fatalf("%q in pieces of %d: got %v, but whole %v", text, 1+int(pieceBytes), err, wantErr)
		}
		if isValue != (err == nil) && (isValue || !endsLine(text)) {
			t.Fatalf("%q: one value is %v, but reading gives %v", text, isValue, err)
		}
	})
}
