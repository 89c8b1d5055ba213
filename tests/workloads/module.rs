//! A Rust program that spends its time in module::work::inner, called by module::work::outer.
mod work {
    #[inline(never)]
    fn inner(mut value: u64) -> u64 {
        for _ in 0..100_000 {
            value = value.wrapping_mul(value).wrapping_mul(value).wrapping_add(1);
        }
        value
    }

    #[inline(never)]
    pub fn outer(seed: u64) -> u64 {
        let mut value = seed;
        for _ in 0..500 {
            value = inner(value) ^ seed;
        }
        value
    }
}

fn main() {
    println!("{}", work::outer(std::process::id().into()));
}
