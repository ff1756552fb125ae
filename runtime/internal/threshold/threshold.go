// Package threshold names the sizes at which the engine changes its method. Results must not
// depend on them, so tests lower them all, and tiny cases take the paths meant for large ones.
package threshold

// Size is one threshold.
type Size struct {
	name                    string
	value, usual, whenSmall int
}

var all []*Size

// New declares a threshold, with the value that it takes in lowered tests.
func New(name string, usual, lowered int) *Size {
	s := &Size{name, usual, usual, lowered}
	all = append(all, s)
	return s
}

// Get is the present value.
func (s *Size) Get() int { return s.value }

// Lower lowers the thresholds that pick chooses by name, and resets the others. Only tests call
// it, and only while nothing is computing.
func Lower(pick func(name string) bool) {
	for _, s := range all {
		s.value = s.usual
		if pick(s.name) {
			s.value = s.whenSmall
		}
	}
}
