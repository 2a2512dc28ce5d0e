package text

import (
	"bytes"
	"math"
	"math/rand/v2"
	"testing"
)

func TestFloatsAreWrittenAsPythonDoes(t *testing.T) {
	for want, value := range map[string]float64{
		"0.0": 0, "-0.0": math.Copysign(0, -1), "0.001": 0.001, "0.0001": 0.0001, "1e-05": 1e-5, "12.05": 12.05, "-12.5": -12.5,
		"640.0": 640, "9998.999": 9998.999, "9999.9996": 9999.9996, "10000.0": 10000, "0.30000000000000004": 0.30000000000000004,
		"1e+16": 1e16, "5e-324": 5e-324, "NaN": math.NaN(), "Infinity": math.Inf(1), "-Infinity": math.Inf(-1),
	} {
		if got := AppendFloat([]byte("x"), value); string(got) != "x"+want {
			t.Errorf("got %s, want x%s", got, want)
		}
	}
}

func TestLookedUpFloatsAreThoseOfStrconv(t *testing.T) {
	var got, want []byte
	// The step shares no factor with 1,000, so every piece is met.
	for thousandths := 0; thousandths < (shortBelow+2)*1000; thousandths += 97 {
		short := float64(thousandths) / 1000
		for _, value := range []float64{short, math.Nextafter(short, -1), math.Nextafter(short, 1e9)} {
			got, want = AppendFloat(got[:0], value), appendAnyFloat(want[:0], value)
			if !bytes.Equal(got, want) {
				t.Fatalf("got %s, want %s", got, want)
			}
		}
	}
}

func TestScaledIntegersAreWrittenAsTheirFloats(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	numbers := []uint32{0, 9999, 10_000, 999_999, 1_000_000, 9_999_999, 10_000_000, math.MaxUint32}
	for range 2000 {
		numbers = append(numbers, random.Uint32()>>random.IntN(32))
	}
	for places := range uint8(10) {
		for _, number := range numbers {
			want := append(appendAnyFloat(nil, float64(number)/math.Pow10(int(places))), ',')
			got := AppendDecimals(nil, []uint32{number, number, number}, places)
			if !bytes.Equal(got, bytes.Repeat(want, 3)) {
				t.Fatalf("%d with %d places: got %s, want %s", number, places, got, want)
			}
		}
	}
}
