package lower

import (
	"encoding/binary"
	"fmt"
	"math"

	"github.com/bestreply/bestreply/dsl"
)

// constantArgument spells out an argument that must be known before the game is played.
func (ev *evaluator) constantArgument(call, arg *dsl.Expr, v Value) Value {
	v = ev.force(arg, v)
	if _, concrete := size(v); concrete {
		return inRange(v)
	}
	for _, number := range ev.flatten(arg, v) {
		if ev.byBinder(number) {
			ev.needPlain(number)
		}
	}
	Fail(arg.Errorf("%s needs constants, but %s changes within the game", call.Name, arg.Brief()).
		Fix("Give it numbers and params, without actions, states, i or t."))
	return nil
}

func (ev *evaluator) unique(call *dsl.Expr, scope *Scope) Value {
	list := ev.list(call, scope)
	var distinct []Value
	seen := map[string]bool{}
	for _, item := range ev.items(call, ev.constantArgument(call, call.Args[0], list)) {
		key := appendKey(nil, item)
		if !seen[string(key)] {
			seen[string(key)] = true
			distinct = append(distinct, item)
		}
		ev.tick(1)
	}
	return NewList(distinct)
}

// appendKey encodes a value so that equal values, and no others, have equal bytes.
func appendKey(key []byte, v Value) []byte {
	switch v := v.(type) {
	case float64:
		if v == 0 {
			v = 0 // not −0
		}
		return binary.LittleEndian.AppendUint64(append(key, 'n'), math.Float64bits(v))
	case string:
		return append(binary.AppendUvarint(append(key, 's'), uint64(len(v))), v...)
	case Vector, List:
		items, _ := Items(v)
		key = append(key, '[')
		for _, item := range items {
			key = appendKey(key, item)
		}
		return append(key, ']')
	case Record, *sequence:
		return fmt.Appendf(key, "p%p;", v)
	}
	return fmt.Appendf(key, "v%T %v;", v, v)
}
