package plots

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"io"
	"slices"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/vgimg"
	"gonum.org/v1/plot/vg/vgpdf"
	"gonum.org/v1/plot/vg/vgsvg"
)

func newCanvas(format string, size vg.Point) (vg.CanvasWriterTo, error) {
	switch format {
	case "svg":
		return &flowing{Canvas: vgsvg.New(size.X, size.Y)}, nil
	case "pdf":
		return outlined{vgpdf.New(size.X, size.Y)}, nil
	case "png":
		return stamped{vgimg.PngCanvas{Canvas: vgimg.NewWith(vgimg.UseWH(size.X, size.Y), vgimg.UseDPI(dotsPerInch))}}, nil
	}
	return nil, fmt.Errorf("there is no picture format %q", format)
}

// stamped is a PNG canvas that records its resolution, so that a document shows it at its size in inches.
type stamped struct{ vgimg.PngCanvas }

// WriteTo implements io.WriterTo.
func (c stamped) WriteTo(to io.Writer) (int64, error) {
	const headerBytes, dotsPerMetre, inMetres = 33, dotsPerInch * 10000 / 254, 1
	var png bytes.Buffer
	_, _ = c.PngCanvas.WriteTo(&png) // a buffer never fails
	dots := binary.BigEndian.AppendUint32(nil, dotsPerMetre)
	body := slices.Concat([]byte("pHYs"), dots, dots, []byte{inMetres})
	chunk := binary.BigEndian.AppendUint32(nil, uint32(len(body)-len("pHYs")))
	chunk = binary.BigEndian.AppendUint32(append(chunk, body...), crc32.ChecksumIEEE(body))
	n, err := to.Write(slices.Insert(png.Bytes(), headerBytes, chunk...))
	return int64(n), err
}
