package stdlib

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
)

func fileOf(text string) File { return File{Name: "f.csv", Data: []byte(text)} }

// expect checks a reading against its printed value, or against "error: " and part of its message.
func expect(t *testing.T, got any, err error, want string) {
	t.Helper()
	part, refused := strings.CutPrefix(want, "error: ")
	var failure *TableError
	switch {
	case !refused && (err != nil || fmt.Sprint(got) != want):
		t.Errorf("got %v, %v; want %s", got, err, want)
	case refused && (!errors.As(err, &failure) || failure.Remedy == "" || !strings.Contains(failure.Error()+" "+failure.Remedy, part)):
		t.Errorf("got %v, %v; want an error with %q and a remedy", got, err, part)
	}
}

type tableCase struct{ name, text, want string }

var columnCases = []tableCase{
	{"plain", "hour,load\n1,10.5\n2,-3\n", "[10.5 -3]"},
	{"Windows", "\ufeffhour,load\r\n1,10.5\r\n2,3\r\n", "[10.5 3]"},
	{"UTF-16", "\xff\xfel\x00o\x00a\x00d\x00\n\x007\x00\n\x00", "[7]"},
	{"carriage returns", "hour,load\r1,2\r3,4", "[2 4]"},
	{"tabs", "hour\tload\n1\t10.5\n", "[10.5]"},
	{"decimal commas", "Hour; LOAD \n1;10,5\n\n2;1.200,25\n3;1.300\n;\n", "[10.5 1200.25 1300]"},
	{"decimal commas alone", "load\n10,5\n12\n", "[10.5 12]"},
	{"thousands", "hour,load\n1,\"1,200\"\n2,3.5\n", "[1200 3.5]"},
	{"three decimals", "hour,load\n1,1.200\n2,-3.125\n", "[1.2 -3.125]"},
	{"typeset", "load\n−2.5\n１２\n1\u00a0200\n", "[-2.5 12 1200]"},
	{"title", "Load\n\nhour,load\n1,2\n# checked\n", "[2]"},
	{"units", "hour,load\n(h),[kW]\n1,2\n", "[2]"},
	{"fence", "```csv\nhour,load\n1,2\n```\n", "[2]"},
	{"note of two lines", "load,note\n1,\"a\nb\"\n2,5\" pipe\n", "[1 2]"},
	{"gap elsewhere", "hour,load\nNA,1\n,2\n", "[1 2]"},
	{"open quote", "load,note\n1,\"a\n2,b\n3,c\n", "error: row 2: a quote"},
	{"empty cell", "hour,load\n1,2\n2,\n", "error: f.csv, row 3, column load: the cell is empty"},
	{"first cell missing", "load\nNA\n2\n", "error: row 2, column load"},
	{"spreadsheet error", "load\n1\n#DIV/0!\n2\n", "error: row 3"},
	{"column too narrow", "load\n1\n####\n2\n", "error: row 3"},
	{"brackets", "load\n(2)\n3\n", "error: brackets"},
	{"hexadecimal", "load\n0x10\n", "error: not a number"},
	{"ambiguous", "hour,load\n1,\"1,200\"\n", "error: could be 1200 or 1.2"},
	{"two marks", "hour;load\n1;1,5\n2;2.5\n", "error: another decimal mark"},
	{"split number", "hour,load\n1,10,5\n", "error: 3 cells"},
	{"total", "day,load\nMon,1\nTotal:,1\n", "error: summary"},
	{"twice", "load,load\n1,2\n", "error: several columns"},
	{"misspelt", "hour,loads\n1,2\n", `error: Did you mean "loads"?`},
	{"header only", "hour,load\n", "error: no rows"},
	{"empty", "\n", "error: empty"},
	{"workbook", "PK\x03\x04", "error: not a text table"},
}

var rowCases = []tableCase{
	{"plain", "1,0.5\n-2,3", "[[1 0.5] [-2 3]]"},
	{"digits", "1,2\r\n30,4", "[[1 2] [30 4]]"},
	{"long digits", "1,12345678901234567890\n", "[[1 1.2345678901234567e+19]]"},
	{"title and header", "Weights\na;b\n1;0,5\n", "[[1 0.5]]"},
	{"spaces", "1  2\n 3 4\n", "[[1 2] [3 4]]"},
	{"margin", ",a,b,\n,1,2,\n", "[[1 2]]"},
	{"row labels", ",a,b\n0,5,6\n1,7,8\n", "[[5 6] [7 8]]"},
	{"first row missing", "NA,NA\n1,2\n", "error: row 1, column 1"},
	{"first row with units", "load\n5 kW\n6\n", "error: row 2, column load"},
	{"named column empty", "a,b,c\n1,2,\n", "error: column c: the cell is empty"},
	{"short last row", "1,2\n3", "error: row 2, column 2"},
	{"cut after a comma", "1,2\n3,", "error: row 2, column 2"},
	{"words", "a,b\nc,d\n", "error: no numbers"},
}

var edgeCases = []tableCase{
	{"plain", "from,to\n3,1\n1,2\n2,1\n3,3\n", "[[2 3] [1] [1]]"},
	{"no header", "# a graph\n1 2\n2 3\n", "[[2] [1 3] [2]]"},
	{"weights", "weight,Target,Source\n0.5,1,3\n", "[[3] [] [1]]"},
	{"exponents", "1.000E+00;3.000E+00\n", "[[3] [] [1]]"},
	{"no edges", "from,to\n", "[[] [] []]"},
	{"thousands", "from,to\n1,\"1,200\"\n", "error: no node 1200"},
	{"thousands or decimals", "from;to\n1;2,000\n", "error: could be"},
	{"from zero", "from,to\n1,2\n\n0,1\n", "error: row 4, column 1: there is no node 0"},
	{"fraction", "1,2.5\n", "error: no node 2.5"},
	{"names", "ann,bob\nbob,cy\n", "error: no numbers"},
	{"names under a header", "from,to\nann,bob\n1,2\n", "error: row 2, column from"},
	{"three columns", "1,2,3\n", "error: 2 columns, not 3"},
}

func TestColumn(t *testing.T) {
	for _, c := range columnCases {
		t.Run(c.name, func(t *testing.T) {
			got, err := fileOf(c.text).Column("load")
			expect(t, got, err, c.want)
		})
	}
}

func TestRows(t *testing.T) {
	for _, c := range rowCases {
		t.Run(c.name, func(t *testing.T) {
			got, err := fileOf(c.text).Rows()
			expect(t, got, err, c.want)
		})
	}
}

func TestNeighbors(t *testing.T) {
	for _, c := range edgeCases {
		t.Run(c.name, func(t *testing.T) {
			got, err := fileOf(c.text).Neighbors(3)
			expect(t, got, err, c.want)
		})
	}
}

func FuzzTable(f *testing.F) {
	for _, c := range slices.Concat(columnCases, rowCases, edgeCases) {
		f.Add(c.text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		column, columnErr := fileOf(text).Column("load")
		rows, rowsErr := fileOf(text).Rows()
		lists, listsErr := fileOf(text).Neighbors(3)
		for _, err := range []error{columnErr, rowsErr, listsErr} {
			if failure := (*TableError)(nil); err != nil && (!errors.As(err, &failure) || failure.Remedy == "") {
				t.Errorf("%v has no remedy", err)
			}
		}
		for _, row := range rows {
			column = append(column, row...)
			if len(row) != len(rows[0]) {
				t.Errorf("ragged rows %v", rows)
			}
		}
		if slices.ContainsFunc(column, math.IsNaN) {
			t.Errorf("NaN in %v", column)
		}
		checkUndirected(t, lists)
		// An empty row changes nothing, but keeps the table from the path for plain digits.
		if strings.Trim(text, "0123456789,;\t \n") == "" {
			if again, _ := fileOf(text + "\n\n").Rows(); !slices.EqualFunc(rows, again, slices.Equal) {
				t.Errorf("%v, but %v with an empty row", rows, again)
			}
		}
	})
}

func BenchmarkMillionRowColumn(b *testing.B) {
	for _, format := range []struct{ name, header, row string }{
		{"points", "hour,load,price\n", "%d,%d.%02d,0.25\n"},
		{"commas", "hour;load;price\n", "%d;%d,%02d;0,25\n"},
		{"three decimals", "hour,load,price\n", "%d,%d.%03d,0.25\n"},
	} {
		b.Run(format.name, func(b *testing.B) {
			data := []byte(format.header)
			for k := range 1_000_000 {
				data = fmt.Appendf(data, format.row, k+1, 1+k%997, k%100)
			}
			for b.Loop() {
				if column, err := (File{Data: data}).Column("load"); len(column) != 1_000_000 {
					b.Fatal(err)
				}
			}
		})
	}
}

func BenchmarkNeighbors(b *testing.B) {
	const nodes = 20_000
	data := []byte("from,to\n")
	for node := 1; node <= nodes; node++ {
		for _, k := range []int{3, 7, 131, 2003} {
			data = fmt.Appendf(data, "%d,%d\n", node, (node*k+k*k)%nodes+1)
		}
	}
	for b.Loop() {
		if _, err := (File{Data: data}).Neighbors(nodes); err != nil {
			b.Fatal(err)
		}
	}
}
