//! A backend of your own, which prints what it gets.
//!
//! `cargo run --example custom_backend --features custom`

use anyprof::backend::{End, Event, Note, Now, Profiler, Site, Span, Thread};
use anyprof::{profile_log, profile_plot, profile_scope, profile_text};

struct Printer;

impl Profiler for Printer {
    /// Its place in the source, formatted once.
    type Site = String;
    /// How many zones are open.
    type Thread = usize;
    type Buffer = ();
    /// When it began.
    type Zone = u64;

    fn register_site(&self, site: &'static Site) -> String {
        format!("{}:{}", site.file, site.line)
    }

    fn zone_begin(&self, thread: &mut Thread<Self>, place: &String, span: &Span, now: &Now) -> u64 {
        print(thread, format!("begin {} ({place})", span.name()));
        thread.state += 1;
        now.ticks()
    }

    fn zone_end(&self, thread: &mut Thread<Self>, _: &String, begin: u64, end: End, now: &Now) {
        thread.state -= 1;
        print(thread, format!("end {} after {} ticks", end.site.name, now.ticks() - begin));
    }

    // Every other method does nothing by default, so a backend writes only those that it needs.

    fn zone_note(&self, thread: &mut Thread<Self>, _: &String, _: &mut u64, note: Note, _: &Now) {
        if let Note::Text(text) = note {
            print(thread, format!("text {text}"));
        }
    }

    fn event(&self, thread: &mut Thread<Self>, _: &String, event: Event, _: &Now) {
        let what = match event {
            Event::Log { level, text, .. } => format!("{} {text}", level.name()),
            Event::Plot { site, value, .. } => format!("plot {} = {value}", site.name),
            _ => return,
        };
        print(thread, what);
    }
}

fn print(thread: &Thread<Printer>, what: String) {
    println!("thread {}: {}{what}", thread.id, "  ".repeat(thread.state));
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
