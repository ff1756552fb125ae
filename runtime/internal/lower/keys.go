package lower

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"math"

	"golang.org/x/text/unicode/norm"

	"github.com/bestreply/bestreply/runtime/internal/graph"
)

// keys turns values into map keys. A list made on demand equals only itself.
type keys struct {
	// digests spares reading a long list again each time that it is passed on.
	digests map[listKey][sha256.Size]byte
}

// longestSpeltKey is the longest list whose key holds its elements, and not their digest.
const longestSpeltKey = 16

func (k *keys) of(values ...Value) string {
	var key []byte
	for _, v := range values {
		key = k.add(key, v)
	}
	return string(key)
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
	case *sequence:
		return fmt.Appendf(key, "p%p;", v)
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
	digest, known := k.digests[address()]
	if !known {
		if k.digests == nil {
			k.digests = map[listKey][sha256.Size]byte{}
		}
		digest = sha256.Sum256(spell(make([]byte, 0, 9*len(list)+2)))
		k.digests[address()] = digest
	}
	return append(append(key, 'd'), digest[:]...)
}
