// Counts the steps of Collatz sequences. Usage: app [LIMIT]

#[inline(never)]
fn steps(mut n: u64) -> u64 {
    let mut count = 0;
    while n > 1 {
        n = if n % 2 == 0 { n / 2 } else { 3 * n + 1 };
        count += 1;
    }
    count
}

fn main() {
    let limit = std::env::args().nth(1).map_or(2_000_000, |n| n.parse().expect("LIMIT is a number"));
    println!("{} steps", (1..=limit).map(steps).sum::<u64>());
}
