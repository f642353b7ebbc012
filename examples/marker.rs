//! What cudawrappers' `Marker` offers: a coloured range with separate start and end calls.
//!
//! `cargo run --example marker --features recorder`

use std::thread;
use std::time::Duration;

use anyprof::{Color, profile_range};

fn main() {
    // Ranges may overlap, which zones may not.
    let upload = profile_range!(color: Color::BLUE, "upload");
    thread::sleep(Duration::from_millis(2));
    let compute = profile_range!(color: Color::GREEN, "compute");
    thread::sleep(Duration::from_millis(2));
    upload.end();

    // They may also end on another thread.
    let worker = thread::spawn(move || {
        thread::sleep(Duration::from_millis(2));
        compute.end();
    });
    worker.join().expect("the worker does not panic");

    for color in [Color::RED, Color::YELLOW, Color::BLACK] {
        // Without a call to `end`, a range ends when it is dropped.
        let _download = profile_range!(color: color, "download");
        thread::sleep(Duration::from_millis(1));
    }
}
