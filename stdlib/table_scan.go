package stdlib

import (
	"encoding/csv"
	"io"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"golang.org/x/net/html/charset"
)

// decode gives a file's text, with every line ending in a line feed.
func decode(data []byte) string {
	// The library looks at a kilobyte, so it is shown the part from where encodings differ.
	ascii := slices.IndexFunc(data, func(b byte) bool { return b >= utf8.RuneSelf })
	if ascii >= 0 {
		rest := data[ascii:]
		encoding, _, _ := charset.DetermineEncoding(slices.Concat(rest[:min(len(rest), 1024)], []byte("\n")), "")
		rest, _ = encoding.NewDecoder().Bytes(rest) // decoders replace what they cannot read
		data = slices.Concat(data[:ascii], rest)
	}
	text := strings.TrimPrefix(string(data), "\ufeff")
	if returns := strings.Count(text, "\r"); returns > 0 && returns != strings.Count(text, "\r\n") {
		text = strings.NewReplacer("\r\r\n", "\n", "\r\n", "\n", "\r", "\n").Replace(text)
	}
	return text
}

// A row is a line of a file, or several if a quoted cell holds line breaks.
type row struct {
	line int
	// text is the first line as written, and trimmed.
	text string
	// cells lacks the empty ones at the end, which written counts too. A comment has none of either.
	cells   []string
	written int
}

func (r *row) isComment() bool { return r.written == 0 }

func (r *row) startsQuoted() bool { return strings.HasPrefix(r.text, `"`) }

// oneColumn is the separator of a table that has none.
const oneColumn = '\x1f'

// A scanner splits text into rows. It skips blank lines and Markdown fences.
type scanner struct {
	dialect
	row row
	err error

	rest  string
	lines int
	// strict and lenient divide the lines that have quotes.
	strict, lenient *csv.Reader
}

// A dialect is a file's text, and how its lines divide into cells.
type dialect struct {
	File
	text      string
	separator byte
	// edges says that cells are node numbers, which networkx follows with attributes in braces.
	edges bool
}

func (d dialect) scan() *scanner { return &scanner{dialect: d, rest: d.text} }

func (d dialect) fail(line int, message, remedy string) error {
	return &TableError{d.Name, line, "", message, remedy}
}

// next reads a row, whose cells last until the next call.
func (s *scanner) next() bool {
	for s.rest != "" && s.err == nil {
		line, rest, _ := strings.Cut(s.rest, "\n")
		s.lines++
		if s.lines%4096 == 0 && s.Check != nil {
			s.Check()
		}
		r := &s.row
		r.line, r.text, r.cells = s.lines, trim(line), r.cells[:0]
		switch {
		case r.text == "" && (s.separator != '\t' || !strings.Contains(line, "\t")), strings.HasPrefix(r.text, "```"):
			s.rest = rest
			continue
		case isComment(r.text):
			s.rest = rest
		case s.edges && strings.HasSuffix(r.text, "}") && !strings.Contains(line, `"{`) && strings.IndexByte(r.text, '{') > 0:
			s.rest = rest
			s.split(line[:strings.IndexByte(line, '{')])
		case strings.IndexByte(line, '"') >= 0:
			s.splitQuoted()
		default:
			s.rest = rest
			s.split(line)
		}
		r.written = len(r.cells)
		for len(r.cells) > 0 && r.cells[len(r.cells)-1] == "" {
			r.cells = r.cells[:len(r.cells)-1]
		}
		return s.err == nil
	}
	return false
}

// split divides a line without quotes, in half the time that encoding/csv takes.
func (s *scanner) split(line string) {
	start := 0
	for end := 0; end <= len(line); end++ {
		if end < len(line) && line[end] != s.separator {
			continue
		}
		if cell := trim(line[start:end]); cell != "" || s.separator != ' ' {
			s.row.cells = append(s.row.cells, cell)
		}
		start = end + 1
	}
}

func (d dialect) csvReader(from io.Reader, lazyQuotes bool) *csv.Reader {
	reader := csv.NewReader(from)
	reader.Comma, reader.TrimLeadingSpace = rune(d.separator), d.separator != '\t'
	reader.FieldsPerRecord, reader.ReuseRecord, reader.LazyQuotes = -1, true, lazyQuotes
	return reader
}

func (s *scanner) splitQuoted() {
	if s.strict == nil {
		s.strict, s.lenient = s.csvReader(s, false), s.csvReader(s, true)
	}
	before := s.rest
	cells, err := s.strict.Read()
	if err != nil {
		s.rest = before
		cells = s.withStrayQuote()
	}
	record := strings.TrimSuffix(before[:len(before)-len(s.rest)], "\n")
	s.lines += strings.Count(record, "\n")
	for _, cell := range cells {
		s.row.cells = append(s.row.cells, trim(cell))
	}
}

// withStrayQuote divides one line. Such a quote is harmless within it, but must not swallow the next.
func (s *scanner) withStrayQuote() []string {
	_, rest, _ := strings.Cut(s.rest, "\n")
	s.rest = s.rest[:len(s.rest)-len(rest)]
	cells, err := s.lenient.Read()
	s.rest = rest
	if err != nil || strings.HasSuffix(cells[len(cells)-1], "\n") && strings.TrimSpace(rest) != "" {
		s.err = s.fail(s.row.line, "a quote in this row is not closed where its cell ends", "Close it, or remove it.")
	}
	return cells
}

// Read hands encoding/csv one line at a time, so that it takes no more than one row.
func (s *scanner) Read(to []byte) (int, error) {
	if s.rest == "" {
		return 0, io.EOF
	}
	line := s.rest[:min(len(s.rest), len(to))]
	if end := strings.IndexByte(line, '\n'); end >= 0 {
		line = line[:end+1]
	}
	s.rest = s.rest[len(line):]
	return copy(to, line), nil
}

func trim(cell string) string {
	cell = strings.TrimSuffix(cell, "\r")
	if n := len(cell); n > 0 && cell[0] > ' ' && cell[0] < utf8.RuneSelf && cell[n-1] > ' ' && cell[n-1] < utf8.RuneSelf {
		return cell
	}
	return strings.TrimFunc(cell, func(r rune) bool { return r == 0 || unicode.IsSpace(r) || unicode.Is(unicode.Cf, r) })
}

// errorCell matches a line that starts with a spreadsheet's error, such as #DIV/0! or ####.
var errorCell = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^#(N/[AD]|NV|[¡¿]?\p{Lu}[\p{Lu}/0_]*[!?]|#{2,})(\s*([,;|\t]|$)|\s+[-\d])`)
})

func isComment(line string) bool {
	return strings.HasPrefix(line, "#") && !errorCell().MatchString(line)
}
