// A program with one hot call that is too large to inline without a profile,
// and one hot interface call.
package main

import "runtime"

// The tracer follows only the first thread.
func init() { runtime.LockOSThread() }

type shape interface{ area() int }

type square struct{ side int }

type circle struct{ radius int }

func (s *square) area() int { return s.side * s.side }

func (c *circle) area() int { return 3 * c.radius * c.radius }

var sink int

func scramble[T int | uint](x T) T {
	for range 2 {
		x ^= x<<13 + x>>7 + x*x*3 + x/5 + x%11 + x&0xff + x>>3 + x<<2
		x ^= x<<11 + x>>5 + x*x*7 + x/3 + x%13 + x&0xfe + x>>2 + x<<4
		x ^= x<<17 + x>>9 + x*x*9 + x/7 + x%17 + x&0xfd + x>>1 + x<<6
	}
	return x
}

func stir(x int) int {
	for range 2 {
		x ^= x<<13 + x>>7 + x*x*3 + x/5 + x%11 + x&0xff + x>>3 + x<<2
		x ^= x<<11 + x>>5 + x*x*7 + x/3 + x%13 + x&0xfe + x>>2 + x<<4
		x ^= x<<17 + x>>9 + x*x*9 + x/7 + x%17 + x&0xfd + x>>1 + x<<6
	}
	return x
}

func small(x int) int {
	return stir(x) + 1 // hot, within a function that is always inlined
}

//go:noinline
func run(shapes []shape) {
	for i := range 20000 {
		sink += small(i)
		sink += scramble(i)
		sink += shapes[min(i%16, 1)].area()
	}
}

func main() { run([]shape{&circle{2}, &square{3}}) }
