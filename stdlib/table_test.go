package stdlib

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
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
	{"NumPy", "# Load curve\n# hour load price\n1 10.5 0.5\n2 12 0.75\n", "[10.5 12]"},
	{"NumPy with another separator", "# hour,load\n1 10.5\n", "[10.5]"},
	{"NumPy with a note", "# hourly load\n1 10.5 0.5\n", "error: row 1: this comment has 2 names"},
	{"misspelt in a comment", "# hour,loads\n1,2\n", `error: Did you mean "loads"?`},
	{"comment under a header", "a,b\n# hour,load\n1,2\n", "error: no column"},
	{"commented row", "hour,load\n1,2\n#2,50\n  # a,\"b\n3,4\n", "[2 4]"},
	{"numbered rows", "#,load\n1,2\n", "[2]"},
	{"years", "town,2020,load\nFenby,1,2\n", "[2]"},
	{"name among the data", "what,value\nload,1\nprice,2\n", "error: no column"},
	{"pandas' missing value", "load\n1\n\"\"\n", "error: row 3, column load: the cell is empty"},
	{"bare separators", "hour,load\n1,2\n,\n3,4\n", "error: row 3: this row has only separators"},
	{"bare tabs", "hour\tload\n1\t2\n\t\n3\t4\n", "error: row 3: this row has only separators"},
	{"stated separator", "sep=|\nnote|load\n1;2;3|4\n", "[4]"},
	{"R", "\"town\" \"load\"\n\"1\" \"Wick, Upper\" 10.5\n", "[10.5]"},
	{"R without quotes", "load\tprice\nFenby\t1\t2\n", "[1]"},
	{"R with numbered rows", "load\tprice\n1\t5\t2\n2\t6\t3\n", "[5 6]"},
	{"R or a title", "load price\n1 5 2\n2 6 3\n", "error: row labels"},
	{"a spreadsheet's nameless column", "hour\tload\t\n1\t5\t2\n2\t6\t3\n", "error: 3 cells"},
	{"R or a nameless column", "load\tprice\n1\t1\t2\n", "error: row labels"},
	{"gap between spaces", "hour load price\n1 2 3\n2   4\n", "error: row 3: this row has 2 cells"},
	{"bare units", "hour,load\nh,kW\n1,2\n", "error: holds units"},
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
	{"NumPy's note", "# seed 42\n########\n1 0.5\n", "[[1 0.5]]"},
	{"pandas", ",0,1\n0,0.0,0.5\n1,0.25,0.0\n", "[[0 0.5] [0.25 0]]"},
	{"square with numbers for names", "\"\",\"1\",\"2\"\n\"1\",0,5\n\"2\",6,0\n", "[[0 5] [6 0]]"},
	{"years or a gap", ",2020,2021\n0,1,2\n", "error: header of numbers"},
	{"a gap that looks like pandas' header", "a,b,c\n,0,1\n5,6,7\n", "error: row 2, column a: the cell is empty"},
	{"pandas without an index", "0,1,2\n1,10,5\n2,12,7\n", "error: header=False"},
	{"pandas' series", "0\n1.5\n2.0\n", "error: header=False"},
	{"series from zero", "0\n0.5\n1\n", "[[0] [0.5] [1]]"},
	{"distances", "0,1,2\n1,0,1\n2,1,0\n", "[[0 1 2] [1 0 1] [2 1 0]]"},
	{"R", "\"V1\",\"V2\"\n\"1\",1,0.5\n", "[[1 0.5]]"},
	{"more cells than names", "hour,load\n1,10,5\n", "error: 3 cells"},
	{"one column", "load\n10,5\n9,25\n", "[[10.5] [9.25]]"},
	{"one column with a title", "Feeder\n\"\"\nload\n1\n", "[[1]]"},
	{"title and a gap", "Weights\n\n1,2\n3,4\n", "[[1 2] [3 4]]"},
	{"title alone", "Weights\n1,0.5\n", "[[1 0.5]]"},
	{"stated separator", "sep=;\r\n10,5\r\n", "[[10.5]]"},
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
	{"networkx", "1 2 {}\n2 3 {'weight': 0.5, 'kind': \"a\"}\n", "[[2] [1 3] [2]]"},
	{"networkx with commas", "1,2,{}\n", "[[2] [1] []]"},
	{"NumPy", "# weight from to\n0.5 1 3\n", "[[3] [] [1]]"},
	{"title", "Edges\n1,2\n", "[[2] [1] []]"},
	{"three columns", "1,2,3\n", "error: 2 columns, not 3"},
}

var labelCases = []tableCase{
	{"text alone", "Firm\n\nfirm;town\nA, B;x\nfirm;y\n", `["A, B" "firm"]`},
	{"one column", "firm\nAshby Mills\nWick, Upper\n", `["Ashby Mills" "Wick, Upper"]`},
	{"numbers and gaps", "firm,cost\n007,1\n NA ,\n\"#1\",3\n", `["007" "NA" "#1"]`},
	{"Windows-1252", "firm,cost\nM\xfchlau \x80,1\n", `["Mühlau €"]`},
	{"a late accent", strings.Repeat("# note\n", 500) + "firm\nCafé", `["Café"]`},
	{"no-break spaces", "firm\nAshby\u00a0Mills\u00a0\n", `["Ashby Mills"]`},
	{"separate accents", "firm\nMu\u0308hlau\n", `["Mühlau"]`},
	{"empty cell", "firm,cost\n,1\n", "error: row 2, column firm"},
	{"misspelt", "firms,town\nA,B\n", `error: Did you mean "firms"?`},
}

func TestLabels(t *testing.T) {
	for _, c := range labelCases {
		t.Run(c.name, func(t *testing.T) {
			got, err := fileOf(c.text).Labels("firm")
			expect(t, fmt.Sprintf("%q", got), err, c.want)
		})
	}
}

// Each writer gives a matrix the text that a program would.
var writers = map[string]struct{ before, quote, corner, label, separator, mark string }{
	"NumPy":         {before: "# ", separator: " ", mark: "."},
	"NumPy, commas": {before: "# seed 1\n# ", separator: ",", mark: "."},
	"pandas":        {corner: ",", label: "%d,", separator: ",", mark: "."},
	"write.table":   {quote: `"`, label: `"%d" `, separator: " ", mark: "."},
	"write.csv2":    {quote: `"`, corner: `"";`, label: `"%d";`, separator: ";", mark: ","},
	"Excel":         {before: "\ufeffsep=;\r\nSales\r\n\r\n", separator: ";", mark: ","},
	"tabs":          {separator: "\t", mark: ","},
}

func TestWhatIsWrittenIsReadByRowsAndByName(t *testing.T) {
	for program, w := range writers {
		for seed := range uint64(50) {
			random := rand.New(rand.NewPCG(seed, 0))
			names := []string{"hour", "load", "Wärme", "x1"}[:1+random.IntN(4)]
			matrix := make([][]float64, 1+random.IntN(100))
			text := w.before + w.corner + w.quote + strings.Join(names, w.quote+w.separator+w.quote) + w.quote + "\n"
			for k := range matrix {
				var cells []string
				for range names {
					matrix[k] = append(matrix[k], float64(random.IntN(9000)-1000)/4)
					cells = append(cells, strings.Replace(fmt.Sprint(matrix[k][len(cells)]), ".", w.mark, 1))
				}
				text += strings.Replace(w.label, "%d", fmt.Sprint(k), 1) + strings.Join(cells, w.separator) + "\n"
			}
			if rows, err := fileOf(text).Rows(); !slices.EqualFunc(rows, matrix, slices.Equal) {
				t.Fatalf("%s: got %v, %v from\n%s", program, rows, err, text)
			}
			for k, name := range names {
				column, err := fileOf(text).Column(name)
				if !slices.EqualFunc(column, matrix, func(x float64, row []float64) bool { return x == row[k] }) {
					t.Fatalf("%s: %s is %v, %v in\n%s", program, name, column, err, text)
				}
			}
		}
	}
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
	for _, c := range slices.Concat(columnCases, rowCases, edgeCases, labelCases) {
		f.Add(c.text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		column, columnErr := fileOf(text).Column("load")
		rows, rowsErr := fileOf(text).Rows()
		lists, listsErr := fileOf(text).Neighbors(3)
		labels, labelsErr := fileOf(text).Labels("load")
		if columnErr == nil && len(labels) != len(column) {
			t.Errorf("the labels %q, %v go with %v", labels, labelsErr, column)
		}
		for _, err := range []error{labelsErr, columnErr, rowsErr, listsErr} {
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
	})
}

func BenchmarkMillionRowColumn(b *testing.B) {
	for _, format := range []struct{ name, header, row string }{
		{"points", "hour,load,price\n", "%d,%d.%02d,0.25\n"},
		{"commas", "hour;load;price\n", "%d;%d,%02d;0,25\n"},
		{"quotes", "hour,load,price\n", "\"%d\",%d.%02d,0.25\n"},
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
