package lower

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"math"
	"strconv"

	"golang.org/x/text/unicode/norm"

	"github.com/bestreply/bestreply/runtime/internal/graph"
)

// keys turns values into map keys. A list made on demand equals only itself.
type keys struct {
	// digests spares reading a long list again each time that it is passed on.
	digests map[listKey]digest
	// addressed keeps alive the values that a key knows by their address.
	addressed []Value
	scratch   []byte
}

// A digest is a key of fixed size.
type digest [sha256.Size]byte

// longestSpeltKey is the longest list whose key holds its elements, and not their digest.
const longestSpeltKey = 16

func (k *keys) of(values ...Value) string {
	var key []byte
	for _, v := range values {
		key = k.add(key, v)
	}
	return string(key)
}

// digestOf tells apart lists of values that are equally long. A short key serves as it is.
func (k *keys) digestOf(values []Value) (d digest) {
	key := k.scratch[:0]
	for _, v := range values {
		key = k.add(key, v)
	}
	k.scratch = key
	if len(key) > len(d) {
		return sha256.Sum256(key)
	}
	copy(d[:], key)
	return d
}

func (k *keys) add(key []byte, v Value) []byte {
	switch v := v.(type) {
	case float64:
		return addNumber(key, v)
	case graph.Node:
		return binary.AppendVarint(append(key, 'g'), int64(v))
	case string:
		v = norm.NFC.String(v)
		return append(binary.AppendVarint(append(key, 's'), int64(len(v))), v...)
	case Vector:
		return addList(k, key, v, addNumber, func() listKey { return listKey{numbers: &v[0], length: len(v)} })
	case List:
		return addList(k, key, v, k.add, func() listKey { return listKey{items: &v[0], length: len(v)} })
	case bool:
		return strconv.AppendBool(append(key, 'b'), v)
	case *sequence:
		k.addressed = append(k.addressed, v)
		return fmt.Appendf(key, "p%p;", v)
	case Record:
		k.addressed = append(k.addressed, v)
	}
	return fmt.Appendf(key, "v%T %#v;", v, v)
}

func addNumber(key []byte, x float64) []byte {
	return binary.LittleEndian.AppendUint64(append(key, 'n'), math.Float64bits(withoutNegativeZero(x)))
}

func addList[E any](k *keys, key []byte, list []E, add func([]byte, E) []byte, address func() listKey) []byte {
	spell := func(key []byte) []byte {
		key = append(key, '[')
		for _, item := range list {
			key = add(key, item)
		}
		return append(key, ']')
	}
	if len(list) <= longestSpeltKey {
		return spell(key)
	}
	sum, known := k.digests[address()]
	if !known {
		if k.digests == nil {
			k.digests = map[listKey]digest{}
		}
		sum = sha256.Sum256(spell(make([]byte, 0, 9*len(list)+2)))
		k.digests[address()] = sum
	}
	return append(append(key, 'd'), sum[:]...)
}
