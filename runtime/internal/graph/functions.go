package graph

// Truth is 1 for true and 0 for false.
func Truth(holds bool) float64 {
	if holds {
		return 1
	}
	return 0
}
