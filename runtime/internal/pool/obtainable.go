package pool

import (
	"math"
	"sync"

	"github.com/KimMachineGun/automemlimit/memlimit"
)

// assumedMemory stands in where the system tells nothing.
const assumedMemory = 8e9

// obtainable is the most bytes that the heap can reach: the least of what the machine, the container and
// the process's own limits allow.
var obtainable = sync.OnceValue(func() int64 {
	least, err := memlimit.FromSystem()
	if err != nil {
		least = assumedMemory
	}
	if container, err := memlimit.FromCgroup(); err == nil {
		least = min(least, container)
	}
	return int64(min(least, addressSpace(), math.MaxInt))
})
