//! What `nvtx3.hpp` offers: ranges in the global domain beside ranges in a library's own.
//!
//! `cargo build --example domains --features nvtx`, and then
//! `nsys profile -t nvtx target/debug/examples/domains`

use anyprof::profile_scope;

mod library {
    use anyprof::profile_scope;

    const DOMAIN: &str = "Library";

    pub fn sort(values: &mut [u32]) {
        profile_scope!(domain: DOMAIN, "sort");
        values.sort_unstable();
    }
}

fn main() {
    // With no `domain:`, a zone is in the global domain.
    profile_scope!("application");
    let mut values: Vec<u32> = {
        profile_scope!("generate");
        (0..100_000u32).map(|i| i.wrapping_mul(2_654_435_761)).collect()
    };
    library::sort(&mut values);
    println!("median {}", values[values.len() / 2]);
}
