package runtime

import (
	"github.com/bestreply/bestreply/runtime/internal/kernel"
	"github.com/bestreply/bestreply/runtime/internal/native"
)

// Backends lists the back ends that this machine runs, from the tape to the fastest.
var Backends = native.Available()

// ForceBackend makes a session use one of Backends even for the smallest programs.
func (s *Session) ForceBackend(backend int) {
	s.workspace.Backend = kernel.Backend{ISA: Backends[backend], Always: true}
}

// SharesProgramWith reports whether two sessions solve their games with one compiled program.
func (s *Session) SharesProgramWith(other *Session) bool {
	return s.view(1).Program == other.view(1).Program
}
