package picture

import (
	"image/color"
	"math"
)

// palette has light colours, on which black labels can be read.
var palette = []color.NRGBA{
	{255, 99, 88, 255}, {66, 214, 110, 255}, {88, 176, 255, 255}, {255, 208, 48, 255}, {226, 130, 255, 255},
	{48, 224, 216, 255}, {255, 150, 56, 255}, {190, 230, 70, 255}, {255, 140, 190, 255}, {170, 170, 255, 255},
}

// unlistedPaint is for the first class of a picture that no category has.
var unlistedPaint = color.NRGBA{255, 255, 255, 255}

// paints gives each class of one picture a colour of its own. There are about 3,000.
type paints struct {
	spares []spare
	taken  []color.NRGBA
}

type spare struct {
	color.NRGBA
	distance float64 // to the nearest that is taken
}

// take returns a class's usual colour, which it then has in other pictures too.
// If that looks like one that is taken, it returns the spare that differs most.
func (p *paints) take(usual color.NRGBA) color.NRGBA {
	const toldApart = 45 // a distance, a little under the least within the palette
	if p.spares == nil {
		p.spares = spares()
	}
	paint := usual
	if nearest(usual, p.taken) < toldApart {
		farthest := p.spares[0]
		for _, s := range p.spares {
			if s.distance > farthest.distance {
				farthest = s
			}
		}
		if farthest.distance == 0 {
			return usual // all are taken
		}
		paint = farthest.NRGBA
	}
	p.taken = append(p.taken, paint)
	for i := range p.spares {
		p.spares[i].distance = min(p.spares[i].distance, distance(p.spares[i].NRGBA, paint))
	}
	return paint
}

// spares returns the colours of a grid that are light, and unlike the grey of a missing photograph.
func spares() (all []spare) {
	const step = 15
	const leastBrightness, leastColourfulness = 110, 60
	for r := 0; r <= 255; r += step {
		for g := 0; g <= 255; g += step {
			for b := 0; b <= 255; b += step {
				paint := color.NRGBA{uint8(r), uint8(g), uint8(b), 255}
				brightness := color.GrayModel.Convert(paint).(color.Gray).Y
				if brightness >= leastBrightness && max(r, g, b)-min(r, g, b) >= leastColourfulness {
					all = append(all, spare{paint, math.Inf(1)})
				}
			}
		}
	}
	return all
}

func nearest(paint color.NRGBA, others []color.NRGBA) float64 {
	least := math.Inf(1)
	for _, other := range others {
		least = min(least, distance(paint, other))
	}
	return least
}

func distance(a, b color.NRGBA) float64 {
	red, green, blue := float64(a.R)-float64(b.R), float64(a.G)-float64(b.G), float64(a.B)-float64(b.B)
	return math.Sqrt(red*red + green*green + blue*blue)
}
