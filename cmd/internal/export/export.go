// Package export writes what the save command gives, for pandas and spreadsheets to open.
package export

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"
	"unicode"

	"github.com/bestreply/bestreply/runtime"
)

// Write writes a value in its target's format.
func Write(to io.Writer, save *runtime.Save) error {
	switch {
	case save.Format == "csv":
		return writeCSV(to, save)
	case save.Format == "game":
		_, err := fmt.Fprint(to, save.Value)
		return err
	case save.Rows != nil:
		return writeRecords(to, save)
	}
	return runtime.WriteJSON(to, save.Value)
}

const (
	bufferSize = 64 << 10
	// columnsPerCheck is how many cells of a long row are spelt between looks at the context.
	columnsPerCheck = 1 << 16
)

func writeCSV(to io.Writer, save *runtime.Save) error {
	buffered := bufio.NewWriterSize(to, bufferSize)
	if strings.ContainsFunc(strings.Join(save.Columns, ""), func(r rune) bool { return r > unicode.MaxASCII }) {
		_, _ = buffered.WriteString("\ufeff") // without it Excel misreads Greek names; Flush reports errors
	}
	out := csv.NewWriter(buffered)
	record := make([]string, len(save.Columns))
	write := func(text func(column int) string) error {
		for k := range record {
			if k%columnsPerCheck == columnsPerCheck-1 && save.Context.Err() != nil {
				return save.Context.Err()
			}
			record[k] = text(k)
		}
		return out.Write(record)
	}
	if err := write(func(k int) string { return asText(save.Columns[k]) }); err != nil {
		return err
	}
	for row, err := range save.Rows {
		if err != nil {
			return err
		}
		cell := func(k int) string {
			text := cellText(row[k])
			if text == "" && len(row) == 1 { // readers skip an empty line, which would shift the rest
				return "NaN"
			}
			return text
		}
		if err := write(cell); err != nil {
			return err
		}
	}
	out.Flush()
	return out.Error()
}

func cellText(cell any) string {
	switch v := cell.(type) {
	case string:
		return asText(v)
	case bool:
		return strconv.FormatBool(v)
	case float64:
		if !math.IsNaN(v) {
			return string(runtime.AppendNumber(make([]byte, 0, 32), v))
		}
	}
	return ""
}

// asText keeps a spreadsheet from running text as a formula: at the start of the cell, or after a
// semicolon or tab, where some spreadsheets start a new one.
func asText(text string) string {
	var safe strings.Builder
	starts := true
	for _, r := range text {
		if starts && strings.ContainsRune("=+-@", r) {
			safe.WriteByte('\'')
		}
		safe.WriteRune(r)
		starts = strings.ContainsRune(";\t\r\n", r) || starts && (unicode.IsSpace(r) || r == '"')
	}
	return safe.String()
}

// writeRecords writes a list of objects, one to a line.
func writeRecords(to io.Writer, save *runtime.Save) error {
	out := bufio.NewWriterSize(to, bufferSize)
	record := make(runtime.Fields, len(save.Columns))
	var line bytes.Buffer
	encoded := bufio.NewWriter(&line) // WriteJSON would otherwise make one for every row
	separator := "["
	for row, err := range save.Rows {
		if err != nil {
			return err
		}
		for k, cell := range row {
			record[k] = runtime.Field{Name: save.Columns[k], Value: cell}
		}
		line.Reset()
		line.WriteString(separator + "\n")
		if err := runtime.WriteJSON(encoded, record); err != nil {
			return err
		}
		if _, err := out.Write(bytes.TrimSuffix(line.Bytes(), []byte("\n"))); err != nil {
			return err
		}
		separator = ","
	}
	_, _ = out.WriteString(strings.TrimSuffix(separator, ",") + "\n]\n") // Flush reports errors
	return out.Flush()
}
