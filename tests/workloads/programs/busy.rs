// Work on the main thread and on another.
#[inline(never)]
fn leaf(turns: u64) -> u64 {
    (0..turns).fold(3, |value: u64, turn| value.wrapping_mul(value).wrapping_mul(value) ^ turn)
}

fn main() {
    let turns = 60_000_000 + std::env::args().count() as u64;
    let other = std::thread::spawn(move || leaf(turns + 1));
    println!("{}", leaf(turns) ^ other.join().unwrap());
}
