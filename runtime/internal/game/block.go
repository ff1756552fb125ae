package game

import (
	"cmp"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/bestreply/bestreply/runtime/internal/threshold"
)

// Block is the players that one run of a program handles.
type Block struct {
	Cohort *Cohort
	// First is the place of the block's first player in the cohort.
	First, Lanes int

	members []int32 // nil where they are First, First+1, ...
	index   int     // among the group's blocks
	offset  int     // of its first player, with the group's players in block order
}

// mostLanes is the most players in a block.
var mostLanes = threshold.New("players in a block", 256, 8)

// longLoops is the number of terms for each player from which one player is work enough for a block.
const longLoops = 256

func (gm *Program) cutBlocks() {
	for _, gr := range gm.Groups {
		offset := 0
		for _, c := range gr.cohorts {
			// A frame should stay in the caches, yet be long enough to repay loading it.
			switch width := 12*len(c.Own) + 2*len(c.ports); {
			case c.looped && c.Count < 1024: // each lane is much work, which small blocks share out evenly
				c.Stride = 16
			case width <= 32 && c.Count >= 8192:
				c.Stride = 256
			case width <= 32:
				c.Stride = 128
			case width <= 400:
				c.Stride = 64
			default:
				c.Stride = 16
			}
			if c.Count <= 8 {
				c.Stride = 8
			}
			c.Stride = min(c.Stride, (c.Count+15)&^15, mostLanes.Get())
			c.perBlock = c.Stride
			if c.looped && gm.links >= longLoops*gm.Players { // even a few such players keep all threads busy
				c.perBlock = min(c.Stride, 1+c.Count/16)
			}
			for first := 0; first < c.Count; first += c.perBlock {
				b := new(c.block(first, min(c.perBlock, c.Count-first)))
				b.index, b.offset = gr.blocks, offset
				gm.blocks, gr.blocks, offset = append(gm.blocks, b), gr.blocks+1, offset+b.Lanes
			}
		}
	}
	// Cohorts interleave. In this order, each thread writes its own part of a profile.
	slices.SortFunc(gm.blocks, func(a, b *Block) int { return cmp.Compare(a.firstPlayer(), b.firstPlayer()) })
}

func (b *Block) firstPlayer() int { return b.Cohort.Group.FirstPlayer + b.Cohort.Member(b.First) }

// Gather copies the block's entries of a slice that runs over its group.
func (b *Block) Gather(row, byMember []float64) {
	if b.members == nil {
		copy(row[:b.Lanes], byMember[b.First:])
	} else {
		gather(row[:b.Lanes], byMember, b.members)
	}
}

// Scatter is the reverse of Gather.
func (b *Block) Scatter(byMember, row []float64) {
	if b.members == nil {
		copy(byMember[b.First:], row[:b.Lanes])
	}
	for l, member := range b.members {
		byMember[member] = row[l]
	}
}

// Accumulate is Scatter that adds.
func (b *Block) Accumulate(byMember, row []float64) {
	row = row[:b.Lanes]
	if b.members == nil {
		floats.Add(byMember[b.First:][:len(row)], row)
	}
	for l, member := range b.members {
		byMember[member] += row[l]
	}
}

func (c *Cohort) block(first, lanes int) Block {
	b := Block{Cohort: c, First: first, Lanes: lanes}
	if c.members != nil {
		b.members = c.members[first:][:lanes]
	}
	return b
}

func (c *Cohort) blocks() int { return (c.Count + c.perBlock - 1) / c.perBlock }

// Holds reports whether the block has the cohort's k-th player.
func (b *Block) Holds(k int) bool { return b.First <= k && k < b.First+b.Lanes }
