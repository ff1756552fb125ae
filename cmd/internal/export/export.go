// Package export writes what the save command gives, for pandas and spreadsheets to open.
package export

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"fmt"
	"io"
	"math"
	"slices"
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

const bufferSize = 64 << 10

func writeCSV(to io.Writer, save *runtime.Save) error {
	buffered := bufio.NewWriterSize(to, bufferSize)
	if strings.ContainsFunc(strings.Join(save.Columns, ""), func(r rune) bool { return r > unicode.MaxASCII }) {
		_, _ = buffered.WriteString("\ufeff") // without it Excel misreads Greek names; Flush reports errors
	}
	out, record := csv.NewWriter(buffered), make([]string, len(save.Columns))
	for k, name := range save.Columns {
		record[k] = asText(name)
	}
	if err := out.Write(record); err != nil {
		return err
	}
	for row, err := range save.Rows {
		if err != nil {
			return err
		}
		for k, cell := range row {
			record[k] = cellText(cell)
		}
		if slices.Equal(record, []string{""}) { // readers skip an empty line, which would shift the rest
			record[0] = "NaN"
		}
		if err := out.Write(record); err != nil {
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
	out, record := bufio.NewWriterSize(to, bufferSize), make(runtime.Fields, len(save.Columns))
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
