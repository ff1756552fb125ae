package game

import "gonum.org/v1/gonum/floats"

// Block is the players that one run of a program handles.
type Block struct {
	Cohort *Cohort
	// First is the place of the block's first player in the cohort.
	First, Lanes int

	members []int32 // nil where they are First, First+1, ...
	index   int     // among the group's blocks
	offset  int     // of its first player, with the group's players in block order
}

func (gm *Game) cutBlocks() {
	for _, gr := range gm.Groups {
		offset := 0
		for _, c := range gr.cohorts {
			// A frame should stay in the caches, yet be long enough to repay loading it.
			switch width := 12*len(c.Own) + 2*len(c.ports); {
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
			c.Stride = min(c.Stride, (c.Count+15)&^15)
			for first := 0; first < c.Count; first += c.Stride {
				b := new(c.block(first, min(c.Stride, c.Count-first)))
				b.index, b.offset = gr.blocks, offset
				gm.blocks, gr.blocks, offset = append(gm.blocks, b), gr.blocks+1, offset+b.Lanes
			}
		}
	}
}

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
	if row = row[:b.Lanes]; b.members == nil {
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

// eachBlock shares the blocks among the crew, unless a round is too short to repay that.
func (gm *Game) eachBlock(work func(worker, block int)) {
	if gm.oneThread {
		for block := range gm.blocks {
			work(0, block)
		}
		return
	}
	gm.Crew.Each(len(gm.blocks), work)
}
