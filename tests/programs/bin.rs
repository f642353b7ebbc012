//! The programs that the tests run under each tool: `programs NAME [NUMBER]`.
#![allow(clippy::unwrap_used, reason = "test code")]

mod calls;
#[cfg(unix)]
mod endings;
mod hot;
mod lifecycle;
mod random;
mod recorder;
mod trace;
#[cfg(feature = "tracy")]
mod tracy;

type Programs = &'static [(&'static str, fn())];

fn main() {
    let wanted = std::env::args().nth(1).expect("the first argument names a program");
    let all = [
        calls::PROGRAMS,
        lifecycle::PROGRAMS,
        #[cfg(unix)]
        endings::PROGRAMS,
        hot::PROGRAMS,
        random::PROGRAMS,
        recorder::PROGRAMS,
        trace::PROGRAMS,
        #[cfg(feature = "tracy")]
        tracy::PROGRAMS,
    ];
    let (_, program) = all.concat().into_iter().find(|(name, _)| *name == wanted).expect("known");
    program();
}

fn number() -> u64 {
    std::env::args().nth(2).and_then(|text| text.parse().ok()).expect("a number after the name")
}

/// Prints `step`, and waits for a line on stdin or for its end.
fn pause(step: &str) {
    println!("{step}");
    std::io::stdin().read_line(&mut String::new()).unwrap();
}
