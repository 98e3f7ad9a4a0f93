package nav

// buckets sorts items by the square of the plane that they are in. The table wraps round at its edges, so its size follows
// the number of items and not their spread, and a bucket may hold items that are far apart.
type buckets struct {
	// side is the width and height of the table, a power of two.
	side int32
	// keys has the bucket of each item, and order the items by bucket, each bucket's in the order in which they were added.
	keys, order []int32
	// starts has each bucket's first place in order, and then the number of items.
	starts []int32
}

func (b *buckets) reset(items int) {
	b.side = 16
	for int(b.side*b.side)/2 < items && b.side < 2048 {
		b.side *= 2
	}
	b.keys = b.keys[:0]
}

func (b *buckets) add(square Cell) {
	b.keys = append(b.keys, square.Y&(b.side-1)*b.side+square.X&(b.side-1))
}

func (b *buckets) sort() {
	b.starts = zeroed(b.starts, int(b.side*b.side)+1)
	for _, key := range b.keys {
		b.starts[key]++
	}
	var total int32
	for i, count := range b.starts {
		total += count
		b.starts[i] = total
	}
	b.order = zeroed(b.order, len(b.keys))
	for item := len(b.keys) - 1; item >= 0; item-- {
		key := b.keys[item]
		b.starts[key]--
		b.order[b.starts[key]] = int32(item)
	}
}

// span is a range of places in the order, without its end.
type span struct{ start, end int32 }

// cover appends the places of all items in a rectangle of squares, each place once.
func (b *buckets) cover(spans []span, low, high Cell) []span {
	columns := int32(min(int64(high.X)-int64(low.X)+1, int64(b.side)))
	rows := int32(min(int64(high.Y)-int64(low.Y)+1, int64(b.side)))
	first := low.X & (b.side - 1)
	end := first + columns
	for i := range rows {
		row := b.starts[(low.Y+i)&(b.side-1)*b.side:]
		spans = append(spans, span{row[first], row[min(end, b.side)]})
		if end > b.side {
			spans = append(spans, span{row[0], row[end-b.side]})
		}
	}
	return spans
}
