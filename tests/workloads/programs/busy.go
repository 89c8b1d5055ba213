// Work on the main goroutine and on another, in a leaf that has no frame.
package main

//go:noinline
func leaf(value uint64) uint64 {
	for turn := 0; turn < 100000; turn++ {
		value = value*value*value + 1
	}
	return value
}

//go:noinline
func middle(done chan uint64) {
	value := uint64(3)
	for turn := 0; turn < 600; turn++ {
		value = leaf(value)
	}
	done <- value
}

func main() {
	done := make(chan uint64, 2)
	go middle(done)
	middle(done)
	<-done
	<-done
}
