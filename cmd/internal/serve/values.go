package serve

import (
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"math"
	"slices"

	"github.com/bestreply/bestreply/runtime"
)

// An array is numbers on the wire: little-endian float64s in base64, row by row. Decimal digits would
// take ten times as long, and JSON has none for infinity.
type array struct {
	Shape   []int  `json:"shape"`
	Float64 string `json:"float64"`
}

const (
	numberBytes = 8
	// mostNumbers is the engine's limit. Here it bounds the rows of a shape with a 0, which needs no data.
	mostNumbers = 30_000_000
	// mostAxes is NumPy's limit.
	mostAxes = 64
)

func newArray(shape []int, numbers []float64) array {
	data := make([]byte, 0, numberBytes*len(numbers))
	for _, x := range numbers {
		data = binary.LittleEndian.AppendUint64(data, math.Float64bits(x))
	}
	return array{shape, base64.StdEncoding.EncodeToString(data)}
}

// pack gives a value as it is sent, in which an object is an array or holds a result's fields.
func pack(value any) any {
	value = runtime.Plain(value)
	if x, ok := value.(float64); ok && !math.IsInf(x, 0) {
		return x
	}
	if shape, numbers, ok := flatten(value, nil); ok {
		return newArray(shape, numbers)
	}
	switch v := value.(type) {
	case []any:
		items := make([]any, len(v))
		for k, item := range v {
			items[k] = pack(item)
		}
		return items
	case runtime.Fields:
		fields := make(runtime.Fields, len(v))
		for k, field := range v {
			fields[k] = runtime.Field{Name: field.Name, Value: pack(field.Value)}
		}
		return runtime.Fields{{Name: "fields", Value: fields}}
	}
	return value
}

// flatten appends the numbers of a value, and fails unless it is a number or a rectangular list of them.
func flatten(value any, numbers []float64) (shape []int, all []float64, ok bool) {
	switch v := value.(type) {
	case float64:
		return []int{}, append(numbers, v), true
	case []float64:
		return []int{len(v)}, append(numbers, v...), true
	case []any:
		for k, item := range v {
			var inner []int
			inner, numbers, ok = flatten(item, numbers)
			if !ok || k > 0 && !slices.Equal(inner, shape) {
				return nil, nil, false
			}
			shape = inner
		}
		return append([]int{len(v)}, shape...), numbers, len(shape) < mostAxes
	}
	return nil, nil, false
}

// packTable goes column by column. One that holds only numbers and gaps is an array, with NaN for a gap.
func packTable(table *runtime.Table) runtime.Fields {
	columns, counters := make([]any, len(table.Columns)), []int{}
	for k, name := range table.Columns {
		columns[k] = packColumn(table.Rows, k)
		if slices.Contains(counterNames, name) && isWhole(table.Rows, k) {
			counters = append(counters, k)
		}
	}
	names := append([]string{}, table.Columns...)
	return runtime.Fields{{Name: "names", Value: names}, {Name: "columns", Value: columns}, {Name: "counters", Value: counters}}
}

// counterNames head the columns with which save numbers its rows. Others may be whole only by chance.
var counterNames = []string{"t", "episode", "entry", "equilibrium"}

func isWhole(rows [][]any, column int) bool {
	return !slices.ContainsFunc(rows, func(row []any) bool {
		x, isNumber := row[column].(float64)
		return !isNumber || x != float64(int32(x))
	})
}

func packColumn(rows [][]any, column int) any {
	numbers := make([]float64, 0, len(rows))
	for _, row := range rows {
		switch cell := row[column].(type) {
		case float64:
			numbers = append(numbers, cell)
		case nil:
			numbers = append(numbers, math.NaN())
		}
	}
	if len(numbers) == len(rows) {
		return newArray([]int{len(rows)}, numbers)
	}
	cells := make([]any, len(rows))
	for k, row := range rows {
		cells[k] = pack(row[column])
	}
	return cells
}

// unpack turns decoded JSON into a value for Session.Set.
func unpack(value any) (any, error) {
	switch v := value.(type) {
	case []any:
		for k, item := range v {
			var err error
			v[k], err = unpack(item)
			if err != nil {
				return nil, err
			}
		}
	case map[string]any:
		return unpackArray(v)
	}
	return value, nil
}

func badArray(problem string) error {
	return &runtime.Error{
		Message: "cannot read the array: " + problem,
		Remedy:  `Send {"shape": [ROWS, ...], "float64": BASE64}, with eight bytes for each number.`,
	}
}

func unpackArray(object map[string]any) (any, error) {
	lengths, hasShape := object["shape"].([]any)
	text, hasData := object["float64"].(string)
	if !hasShape || !hasData || len(lengths) > mostAxes {
		return nil, badArray("it lacks its shape or its numbers")
	}
	shape, count := make([]int, len(lengths)), 1
	for k, length := range lengths {
		n, ok := length.(float64)
		if !ok || n < 0 || n != math.Floor(n) {
			return nil, badArray("a length is not a whole number")
		}
		if n*float64(max(count, 1)) > mostNumbers {
			return nil, &runtime.Error{Message: fmt.Sprintf("the array has more than %d numbers, the limit", mostNumbers), Remedy: "Give it fewer."}
		}
		shape[k] = int(n)
		count *= shape[k]
	}
	data, err := base64.StdEncoding.DecodeString(text)
	if err != nil || len(data) != numberBytes*count {
		return nil, badArray("its numbers do not fit its shape")
	}
	numbers := make([]float64, count)
	for k := range numbers {
		numbers[k] = math.Float64frombits(binary.LittleEndian.Uint64(data[numberBytes*k:]))
	}
	return nest(shape, numbers), nil
}

func nest(shape []int, numbers []float64) any {
	switch len(shape) {
	case 0:
		return numbers[0]
	case 1:
		return numbers
	}
	rows := make([]any, shape[0])
	for k := range rows {
		width := len(numbers) / len(rows)
		rows[k] = nest(shape[1:], numbers[k*width:][:width])
	}
	return rows
}
