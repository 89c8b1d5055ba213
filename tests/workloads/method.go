// A Go program that spends its time in main.(*worker).inner, called by main.outer.
package main

type worker struct{ value uint64 }

//go:noinline
func (w *worker) inner() {
	for turn := 0; turn < 100000; turn++ {
		w.value = w.value*w.value*w.value + 1
	}
}

//go:noinline
func outer(w *worker) {
	for round := 0; round < 500; round++ {
		w.inner()
	}
}

func main() {
	outer(&worker{3})
}
