// This program counts the steps of Collatz sequences. The function that it
// calls most is too large for the compiler to inline without a profile.
package main

func steps(n uint64, histogram *[4]int) int {
	count := 0
	for ; n > 1; count++ {
		switch {
		case n%8 == 0:
			n /= 8
			count += 2
			histogram[0]++
		case n%4 == 0:
			n /= 4
			count++
			histogram[1]++
		case n%2 == 0:
			n /= 2
			histogram[2]++
		default:
			n = (3*n + 1) / 2
			count++
			histogram[3]++
		}
	}
	return count
}

func main() {
	var histogram [4]int
	total := 0
	for n := range uint64(8_000_000) {
		total += steps(n, &histogram)
	}
	println(total, "steps,", histogram[3], "of them up")
}
