package pool

import (
	"math"
	"sync"

	"github.com/KimMachineGun/automemlimit/memlimit"
)

// defaultGrowth is how many bytes a call may add to what the process holds, if nobody has set a limit.
const defaultGrowth = 4_000_000_000

// defaultLimit leaves half of the obtainable memory to garbage, to fragmentation, and to what is allocated
// between two measurements.
func defaultLimit() int64 {
	return int64(min(readMetric("/gc/heap/live:bytes")+defaultGrowth, obtainable()/2))
}

// obtainable is the most bytes that the heap can reach: the least of what the machine, the container and
// the process's own limits allow.
var obtainable = sync.OnceValue(func() uint64 {
	least := min(addressSpace(), math.MaxInt)
	for _, source := range []memlimit.Provider{memlimit.FromSystem, memlimit.FromCgroup} {
		if bytes, err := source(); err == nil {
			least = min(least, bytes)
		}
	}
	return least
})
