//! Prints what puffin has seen of a short frame loop: `cargo run --example frames`, in this folder.

use std::error::Error;
use std::time::Duration;

use anyprof::{profile_frame, profile_scope};

fn main() -> Result<(), Box<dyn Error>> {
    let view = puffin::GlobalFrameView::default();
    anyprof::set_profiler(&puffin_backend::PUFFIN)?;
    puffin_backend::set_scopes_on(true);

    for bodies in 1..=3 {
        for _ in 0..bodies {
            profile_scope!("move one body");
            std::thread::sleep(Duration::from_millis(2));
        }
        profile_frame!();
    }

    anyprof::flush();
    for frame in view.lock().recent_frames() {
        let (scopes, microseconds) = (frame.meta().num_scopes, frame.duration_ns() / 1000);
        println!("{scopes} scopes in {microseconds} µs");
    }
    Ok(())
}
