//go:build linux

package main

import (
	"fmt"
	"math"
	"strings"
)

// drawChart draws the cycles' medians as dots with their ranges, on a scale of powers of ten.
func drawChart(times map[[2]string]samples) []byte {
	const left, decade, line = 240.0, 120.0, 19
	x := func(us float64) float64 { return left + decade*(math.Log10(us)-2) }
	height := 50 + len(sizes)*(len(contenders)+2)*line
	svg := fmt.Appendf(nil, `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 780 %d" font-family="sans-serif" font-size="13" fill="#1b1f1d">`+"\n"+
		`<title>The time of one approval cycle, by library and length of conversation</title><rect width="780" height="%[1]d" fill="#fff"/>`+"\n", height)
	for i, label := range []string{"0.1 ms", "1 ms", "10 ms", "100 ms", "1 s"} {
		at := left + decade*float64(i)
		svg = fmt.Appendf(svg, `<path d="M%.0f 30V%d" stroke="#e3e3de"/><text x="%.0[1]f" y="20" text-anchor="middle" fill="#5f6662">%[3]s</text>`+"\n", at, height-15, label)
	}
	y := 30
	for _, size := range sizes {
		y += line
		svg = fmt.Appendf(svg, `<text x="10" y="%d" font-weight="bold">%s earlier messages</text>`+"\n", y, size)
		for _, c := range contenders {
			s, colour := times[[2]string{c.name, size}], "#8b8f8b"
			if y += line; strings.HasPrefix(c.name, "signoff") {
				colour = "#13795b"
			}
			svg = fmt.Appendf(svg, `<text x="10" y="%d">%s</text><path d="M%.0f %dH%.0f" stroke="%s" stroke-width="2"/><circle cx="%.0f" cy="%[4]d" r="4.5" fill="%[6]s"/>`+
				`<text x="%.0[8]f" y="%[1]d" fill="#5f6662">%[9]s ms</text>`+"\n", y, c.name, x(s.at(0)), y-4, x(s.at(1)), colour, x(s.median()), x(s.at(1))+10, figure(s.median()/1000))
		}
		y += line
	}
	return append(svg, "</svg>\n"...)
}
