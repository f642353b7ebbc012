//! A backend of your own, which prints what it gets.
//!
//! `cargo run --example custom_backend --features custom`

use anyprof::backend::{Event, Profiler, Site, Span, Thread};
use anyprof::{profile_log, profile_plot, profile_scope, profile_text};

struct Printer;

// Every method does nothing by default, so a backend writes only those that it needs.
impl Profiler for Printer {
    fn zone_begin(&self, thread: &mut Thread, span: &Span<'_>) {
        let Site { file, line, .. } = span.site;
        println!("thread {}: begin {} ({file}:{line})", thread.id, span.name());
    }

    fn zone_end(&self, thread: &mut Thread, site: &'static Site) {
        println!("thread {}: end {}", thread.id, site.name);
    }

    fn event(&self, thread: &mut Thread, event: Event<'_>) {
        let what = match event {
            Event::Text(text) => format!("text {text}"),
            Event::Log { level, text, .. } => format!("{} {text}", level.name()),
            Event::Plot { site, value, .. } => format!("plot {} = {value}", site.name),
            other => format!("{other:?}"),
        };
        println!("thread {}: {what}", thread.id);
    }
}

fn main() {
    // A missing profiler is no reason to stop the program.
    if let Err(error) = anyprof::set_profiler(&Printer) {
        eprintln!("not profiling: {error}");
    }

    profile_scope!();
    let mut root = 1.0_f64;
    for i in 0..3 {
        profile_scope!("Newton step");
        profile_text!("i = {i}");
        root = root.midpoint(2.0 / root);
        profile_plot!("error", root * root - 2.0);
    }
    profile_log!("the square root of 2 is about {root}");
}
