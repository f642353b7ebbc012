//! A profiler that writes down what it gets, one line for each event.

use std::fmt::Write;
use std::sync::Mutex;

use anyprof::backend::{Event, Flush, Profiler, RangeId, Site, Span, Thread, ThreadFlush};
use anyprof::{Color, Level, Unit};
use testkit::{Finished, Program};

pub struct Spy;

#[derive(Clone, Debug)]
pub struct Seen {
    pub thread: u32,
    pub site: Option<&'static Site>,
    pub line: String,
}

static SEEN: Mutex<Vec<Seen>> = Mutex::new(Vec::new());

/// `body` in a process of its own, where only the custom backend may run.
pub fn alone(body: impl FnOnce()) -> Program {
    testkit::isolated(body).env("ANYPROF", "custom")
}

/// Like [`alone`], with the spy installed.
pub fn spied(body: impl FnOnce()) -> Program {
    alone(|| {
        anyprof::set_profiler(&Spy).unwrap();
        body();
    })
}

/// Runs `body` under the spy. It must pass, and the profiler must have nothing to say.
#[track_caller]
pub fn check(body: impl FnOnce()) {
    assert_eq!(warnings(&spied(body).run().succeeded()), [""; 0]);
}

pub fn warnings(run: &Finished) -> Vec<&str> {
    run.stderr.lines().filter_map(|line| line.strip_prefix("anyprof: ")).collect()
}

/// Everything since the last call. Lines about threads and flushes start with `#`.
pub fn take_all() -> Vec<Seen> {
    std::mem::take(&mut SEEN.lock().unwrap())
}

/// The program's events since the last call.
pub fn take() -> Vec<String> {
    take_all().into_iter().map(|seen| seen.line).filter(|line| !line.starts_with('#')).collect()
}

/// Compares [`take`] with lines joined by `; `.
#[track_caller]
pub fn saw(expected: &str) {
    assert_eq!(take().join("; "), expected);
}

/// The names of the zones that began since the last call.
pub fn zones() -> Vec<String> {
    take().iter().filter_map(|line| Some(line.strip_prefix("begin ")?.to_owned())).collect()
}

fn note(thread: &Thread, site: Option<&'static Site>, line: String) {
    SEEN.lock().unwrap().push(Seen { thread: thread.id, site, line });
}

/// `text`, and then each option that is set.
fn with_options(mut text: String, site: &Site, color: Option<Color>) -> String {
    let mut add = |option: std::fmt::Arguments<'_>| write!(text, " {option}").unwrap();
    color.inspect(|color| add(format_args!("#{:06x}", color.to_hex())));
    site.domain.inspect(|domain| add(format_args!("@{domain}")));
    site.category.inspect(|category| match category.number {
        Some(number) => add(format_args!("[{number} {}]", category.name)),
        None => add(format_args!("[{}]", category.name)),
    });
    if site.unit != Unit::Number || site.step {
        add(format_args!("{:?} step={}", site.unit, site.step));
    }
    text
}

impl Profiler for Spy {
    fn zone_begin(&self, thread: &mut Thread, span: &Span<'_>) {
        let line = with_options(format!("begin {}", span.name()), span.site, span.color);
        note(thread, Some(span.site), line);
    }

    fn zone_end(&self, thread: &mut Thread, site: &'static Site) {
        note(thread, Some(site), format!("end {}", site.name));
    }

    fn range_begin(&self, thread: &mut Thread, id: RangeId, span: &Span<'_>) -> u64 {
        let line = with_options(format!("start {}", span.name()), span.site, span.color);
        note(thread, Some(span.site), line);
        !id.0
    }

    fn range_end(&self, thread: &mut Thread, id: RangeId, site: &'static Site, token: u64) {
        assert_eq!(token, !id.0);
        note(thread, Some(site), format!("stop {}", site.name));
    }

    fn event(&self, thread: &mut Thread, event: Event<'_>) {
        let (site, line, color) = match event {
            Event::Text(text) => return note(thread, None, format!("text {text}")),
            Event::Value(value) => return note(thread, None, format!("value {value}")),
            Event::ThreadName(name) => return note(thread, None, format!("# name {name:?}")),
            Event::Log { site, level, color, text } => {
                let word = if level == Level::Info { "log" } else { level.name() };
                (site, format!("{word} {text}"), color)
            }
            Event::Plot { site, value, color } => {
                (site, format!("plot {} = {value}", site.name), color)
            }
            Event::Frame(site) => (site, format!("frame {}", site.name), None),
            _ => panic!("unknown event {event:?}"),
        };
        note(thread, Some(site), with_options(line, site, color));
    }

    fn flush_thread(&self, thread: &mut Thread, cause: ThreadFlush) {
        note(thread, None, format!("# {cause:?}"));
    }

    fn flush(&self, cause: Flush) {
        note(&Thread::default(), None, format!("# {cause:?}"));
        if cause == Flush::Exit {
            let lines: Vec<_> = take_all().into_iter().map(|seen| seen.line).collect();
            println!("at exit: {}", lines.join("; "));
        }
    }
}

/// What the spy got between the program's last look and its end.
#[track_caller]
pub fn at_exit(run: &Finished) -> &str {
    run.stdout.split_once("at exit: ").expect("a flush at exit").1.trim_end()
}

/// An argument that is formatted at run time, where a literal would be folded into the text.
pub const ONE: u8 = 1;

/// An argument that must not be evaluated.
pub fn unevaluated<T>() -> T {
    panic!("an argument was evaluated")
}
