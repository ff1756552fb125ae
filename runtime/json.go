package runtime

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
	"math"
	"reflect"
	"strconv"
	"strings"
)

// WriteJSON writes a result, an Output or a value of Eval as one line, as the command's --json does:
// with every digit, infinities as "inf" and "-inf", and NaN as null. json.Marshal gives the same, less
// the spaces, for all but bare numbers and slices, in which it refuses infinities.
func WriteJSON(to io.Writer, value any) error {
	e := encoder{bufio.NewWriter(to)}
	e.value(value)
	e.put("\n")
	return e.Flush()
}

// AppendNumber writes a number with every digit, as WriteJSON and saved tables have it.
func AppendNumber(text []byte, x float64) []byte {
	switch size := math.Abs(x); {
	case math.IsInf(x, 0):
		return append(text, Format(x, -1, 0)...)
	case size == 0 || size >= 1e-4 && size < 1e15:
		return strconv.AppendFloat(text, x+0, 'f', -1, 64)
	}
	return strconv.AppendFloat(text, x, 'e', -1, 64)
}

// Plain opens the top level of a result as its JSON has it, for hosts that write another format. It
// gives nil, a bool, float64, string, []float64, []any or Fields; the last two may hold further results.
func Plain(value any) any {
	switch v := value.(type) {
	case nil, bool, float64, string, []any, Fields:
		return value
	case []float64:
		if v == nil {
			return nil
		}
		return value
	case Profile:
		fields := make(Fields, len(v))
		for k, action := range v {
			fields[k] = Field{action.Name, action.Value()}
		}
		return fields
	case Equilibrium:
		return labelled(v, v.Game)
	case Optimum:
		return labelled(v, v.Game)
	case Run:
		return labelled(v, v.Game)
	case Equilibria:
		return Plain(v.List)
	case Output:
		return Fields{{"command", v.Command}, {"line", v.Span.Line}, {"result", v.Result}}
	case Save:
		return Fields{{"file", v.Path}}
	case Plot:
		if v.Target == nil {
			return Fields{{"file", nil}}
		}
		return Fields{{"file", v.Target.Path}}
	}
	return reflected(reflect.ValueOf(value))
}

// labelled adds the players' labels, which say whose the costs are, to a result's fields.
func labelled(result any, game *Game) Fields {
	fields, _ := reflected(reflect.ValueOf(result)).(Fields)
	if game == nil {
		return fields
	}
	if labels := game.labels(); labels != nil {
		fields = append(fields, Field{"players", labels})
	}
	return fields
}

func reflected(v reflect.Value) any {
	switch {
	case v.CanInt():
		return float64(v.Int())
	case v.Kind() == reflect.Struct:
		fields := Fields{}
		for field, value := range v.Fields() {
			name, option, _ := strings.Cut(field.Tag.Get("json"), ",")
			if name != "" && name != "-" && (option == "" || !value.IsZero()) {
				fields = append(fields, Field{name, value.Interface()})
			}
		}
		return fields
	case v.Kind() == reflect.Slice && !v.IsNil():
		items := make([]any, v.Len())
		for k := range items {
			items[k] = v.Index(k).Interface()
		}
		return items
	case v.Kind() == reflect.Pointer && !v.IsNil():
		return Plain(v.Elem().Interface())
	case v.Kind() == reflect.Slice || v.Kind() == reflect.Pointer:
		return nil
	}
	return v.Interface()
}

// An encoder leaves errors in writing to Flush, which reports the first.
type encoder struct{ *bufio.Writer }

func (e encoder) put(text string) { _, _ = e.WriteString(text) }

func (e encoder) number(x float64) {
	switch {
	case math.IsNaN(x):
		e.put("null")
	case math.IsInf(x, 0):
		e.value(string(AppendNumber(nil, x)))
	default:
		_, _ = e.Write(AppendNumber(e.AvailableBuffer(), x))
	}
}

func (e encoder) each(brackets string, count int, item func(k int)) {
	e.put(brackets[:1])
	for k := range count {
		separator := ", "
		if k == 0 {
			separator = ""
		}
		if _, err := e.WriteString(separator); err != nil {
			return
		}
		item(k)
	}
	e.put(brackets[1:])
}

func (e encoder) value(value any) {
	switch v := Plain(value).(type) {
	case float64:
		e.number(v)
	case []float64:
		e.each("[]", len(v), func(k int) { e.number(v[k]) })
	case []any:
		e.each("[]", len(v), func(k int) { e.value(v[k]) })
	case Fields:
		e.each("{}", len(v), func(k int) {
			e.value(v[k].Name)
			e.put(": ")
			e.value(v[k].Value)
		})
	default:
		text, err := json.Marshal(v)
		if err != nil { // no value of the engine's
			text = []byte("null")
		}
		_, _ = e.Write(text)
	}
}

func marshal(value any) ([]byte, error) {
	var text bytes.Buffer
	err := WriteJSON(&text, value)
	return text.Bytes(), err
}

// MarshalJSON follows WriteJSON.
func (a Analysis) MarshalJSON() ([]byte, error) { return marshal(a) }

// MarshalJSON follows WriteJSON.
func (e Equilibrium) MarshalJSON() ([]byte, error) { return marshal(e) }

// MarshalJSON follows WriteJSON.
func (e Equilibria) MarshalJSON() ([]byte, error) { return marshal(e) }

// MarshalJSON follows WriteJSON.
func (l Listing) MarshalJSON() ([]byte, error) { return marshal(l) }

// MarshalJSON follows WriteJSON.
func (o Optimum) MarshalJSON() ([]byte, error) { return marshal(o) }

// MarshalJSON follows WriteJSON.
func (r Run) MarshalJSON() ([]byte, error) { return marshal(r) }

// MarshalJSON follows WriteJSON.
func (b Bounds) MarshalJSON() ([]byte, error) { return marshal(b) }

// MarshalJSON follows WriteJSON.
func (t Table) MarshalJSON() ([]byte, error) { return marshal(t) }

// MarshalJSON follows WriteJSON.
func (t Tuning) MarshalJSON() ([]byte, error) { return marshal(t) }

// MarshalJSON gives an object with a key for each action.
func (p Profile) MarshalJSON() ([]byte, error) { return marshal(p) }

// MarshalJSON gives an object, in order.
func (f Fields) MarshalJSON() ([]byte, error) { return marshal(f) }

// MarshalJSON gives the line that --json writes for the command. Of a plot or a save it has only the file's name.
func (o Output) MarshalJSON() ([]byte, error) { return marshal(o) }
