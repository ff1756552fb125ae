package native

import (
	"sync"
	"testing"
)

// MatchesTape is the self-test.
var MatchesTape = matchesTape

// Miscompile makes every encoder subtract where it should add, and asks for new self-tests, until the test ends.
func Miscompile(t *testing.T) {
	forget := func() {
		for k := range selfTests {
			selfTests[k].once = sync.Once{}
		}
	}
	x86Add, neonAdd := encodings[add], neonEncodings[add]
	encodings[add], neonEncodings[add] = encodings[sub], neonEncodings[sub]
	needed := needsSelfTest
	needsSelfTest = true
	forget()
	t.Cleanup(func() {
		needsSelfTest = needed
		encodings[add], neonEncodings[add] = x86Add, neonAdd
		forget()
	})
}
