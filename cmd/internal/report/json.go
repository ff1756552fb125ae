package report

import (
	"bufio"
	"encoding/json"
	"io"
	"math"
	"reflect"
	"strconv"
	"strings"

	"github.com/bestreply/bestreply/runtime"
)

// WriteJSON writes a value as one line, with every digit, and infinities as "inf" and "-inf".
// encoding/json refuses infinities, so it serves only for strings.
func WriteJSON(to io.Writer, value any) error {
	e := encoder{bufio.NewWriter(to)}
	e.value(value)
	e.put("\n")
	return e.Flush()
}

// An encoder leaves errors to Flush, which reports the first.
type encoder struct{ *bufio.Writer }

func (e encoder) put(text string) { _, _ = e.WriteString(text) }

// AppendNumber writes a finite number with every digit.
func AppendNumber(text []byte, x float64) []byte {
	if size := math.Abs(x); size == 0 || size >= 1e-4 && size < 1e15 {
		return strconv.AppendFloat(text, x+0, 'f', -1, 64)
	}
	return strconv.AppendFloat(text, x, 'e', -1, 64)
}

func (e encoder) number(x float64) {
	switch {
	case math.IsNaN(x):
		e.put("null")
	case math.IsInf(x, 0):
		e.value(runtime.Format(x, -1, 0))
	default:
		_, _ = e.Write(AppendNumber(e.AvailableBuffer(), x))
	}
}

func (e encoder) each(brackets string, count int, item func(k int)) {
	e.put(brackets[:1])
	for k := range count {
		if k > 0 {
			e.put(", ")
		}
		item(k)
	}
	e.put(brackets[1:])
}

func (e encoder) value(value any) {
	switch v := value.(type) {
	case float64:
		e.number(v)
	case nil, string, bool, int:
		text, _ := json.Marshal(v) // these always encode
		_, _ = e.Write(text)
	case runtime.Fields:
		e.each("{}", len(v), func(k int) {
			e.value(v[k].Name)
			e.put(": ")
			e.value(v[k].Value)
		})
	case runtime.Profile:
		fields := make(runtime.Fields, len(v))
		for k, action := range v {
			fields[k] = runtime.Field{Name: action.Name, Value: action.Value()}
		}
		e.value(fields)
	default:
		e.reflected(reflect.ValueOf(value))
	}
}

func (e encoder) reflected(v reflect.Value) {
	switch numbers, plain := v.Interface().([]float64); {
	case v.Kind() == reflect.Struct:
		var fields runtime.Fields
		for field, value := range v.Fields() {
			if name, option, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" && name != "-" && (option == "" || !value.IsZero()) {
				fields = append(fields, runtime.Field{Name: name, Value: value.Interface()})
			}
		}
		e.value(fields)
	case v.IsNil():
		e.put("null")
	case plain:
		e.each("[]", len(numbers), func(k int) { e.number(numbers[k]) })
	case v.Kind() == reflect.Slice:
		e.each("[]", v.Len(), func(k int) { e.value(v.Index(k).Interface()) })
	default:
		e.value(v.Elem().Interface())
	}
}
