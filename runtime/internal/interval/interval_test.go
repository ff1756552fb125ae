package interval

import (
	"math"
	"testing"
)

// Package graph holds every operation to math/big. These cases pin tightness and flags.
func TestRangesAndFlags(t *testing.T) {
	const nan, partial = Undefined, Undefined | Partial
	open, unit, wall := Action(0, inf), Action(0, 1), Hull(Action(0, 1), Point(inf))
	huge := Mul(Action(1e200, 2e200), Action(1e200, 2e200))
	for name, c := range map[string]struct {
		got    Interval
		lo, hi float64
		flags  Flags
	}{
		"exact sum":            {Add(Action(1, 2), Action(-1, 0.5)), 0, 2.5, 0},
		"inexact sum":          {Add(Action(1, 1), Action(-1e-30, 1e-30)), 1 - ulp/2, 1 + ulp, 0},
		"exact product":        {Mul(Action(-2, 3), Action(-5, 4)), -15, 12, 0},
		"exact quotient":       {Div(Action(3, 9), Action(-3, -3)), -3, -1, 0},
		"inexact quotient":     {Div(Action(1, 1), Action(3, 3)), 1.0 / 3, math.Nextafter(1.0/3, 1), 0},
		"exact root":           {Pow(Action(4, 9), Point(0.5)), 2, 3, 0},
		"exact cube":           {Pow(Action(-1.5, 3), Point(3)), -3.375, 27, 0},
		"exact negative power": {Pow(Action(0.5, 4), Point(-2)), 0.0625, 4, 0},
		"exp 0":                {Exp(Action(0, 0)), 1, 1, 0},
		"log 1":                {Log(Action(1, 1)), 0, 0, 0},
		"cos 0":                {Cos(Action(0, 0)), 1, 1, 0},
		"sigmoid":              {Sigmoid(open), 0.5, 1, 0},
		"underflow":            {Pow(Action(1e-200, 2e-200), Point(2)), 0, tiniest, 0},
		"overflow":             {huge, largest, inf, Overflow},
		"overflowing sum":      {Add(Action(1e308, 1e308), Action(1e308, 1e308)), largest, inf, Overflow},
		"inherited overflow":   {Min(huge, unit), 0, 1, Overflow},
		"decided comparison":   {Less(unit, huge), 1, 1, 0},
		"open comparison":      {Select(Less(open, huge), unit, unit), 0, 1, Overflow},
		"open product":         {Mul(open, unit), 0, inf, nan},
		"open difference":      {Sub(open, open), -inf, inf, nan},
		"open quotient":        {Div(Action(1, inf), Action(1, inf)), 0, inf, nan},
		"open remainder":       {Mod(open, Point(3)), 0, 3, nan},
		"open sine":            {Sin(open), -1, 1, nan},
		"open exp":             {Exp(open), 1, inf, Overflow},
		"open root":            {Sqrt(open), 0, inf, 0},
		"wall":                 {Add(wall, unit), 0, inf, Infinite},
		"wall times 0":         {Mul(wall, unit), 0, inf, Infinite | partial},
		"wall less wall":       {Sub(wall, wall), -inf, inf, Infinite | partial},
		"wall cut off":         {Min(wall, open), 0, inf, 0},
		"wall as divisor":      {Div(unit, Add(wall, Point(1))), 0, 1, 0},
		"log 0":                {Log(unit), -inf, 0, Infinite},
		"exp log 0":            {Exp(Log(unit)), 0, 1, 0},
		"root of a negative":   {Sqrt(Action(-1, 4)), 0, 2, partial},
		"0/0":                  {Div(unit, unit), -inf, inf, Infinite | Overflow | partial},
		"NaN":                  {Point(math.NaN()), -inf, inf, partial},
	} {
		if flags := c.got.Flags &^ (Moving | Broken | Fractional); c.got.Lo != c.lo || c.got.Hi != c.hi || flags != c.flags {
			t.Errorf("%s: got [%v, %v] with flags %07b, want [%v, %v] with %07b", name, c.got.Lo, c.got.Hi, flags, c.lo, c.hi, c.flags)
		}
	}
}

func TestPowersAreTight(t *testing.T) {
	for _, p := range []float64{0.7, 3, -2, -1.3, 2.5} {
		if z := Pow(Action(1.7, 1.7), Point(p)); !(z.Hi-z.Lo < 40*ulp*z.Lo) {
			t.Errorf("1.7^%v is %v", p, z)
		}
	}
}
