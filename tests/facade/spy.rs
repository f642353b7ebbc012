//! A profiler that writes down what it gets, one line for each event.

use std::fmt::Write;
use std::sync::Mutex;

use anyprof::backend::{
    End, Event, Flush, Note, Now, OpenZone, Outcome, Parent, Profiler, RangeId, Site, Span, Thread,
    Token,
};
use anyprof::{Color, Level, Unit};
use testkit::{Finished, Program};

/// It runs its function at the start of each call.
pub struct Spy(pub fn());

pub static SPY: Spy = Spy(|| {});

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
        anyprof::set_profiler(&SPY).unwrap();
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

/// Everything since the last call. Lines about threads, futures and flushes start with `#`.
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

/// Like [`take_all`], but only the lines, joined by `; `.
pub fn all_lines() -> String {
    take_all().into_iter().map(|seen| seen.line).collect::<Vec<_>>().join("; ")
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

/// `word`, the span's name and options, and what it belongs under if that is not the usual.
fn opening(word: &str, span: &Span<'_>) -> String {
    let line = with_options(format!("{word} {}", span.name()), span.site, span.color);
    match span.parent {
        Parent::Zone(Token(name, _)) => {
            format!("{line} under {}", NAMES.lock().unwrap()[name as usize])
        }
        Parent::Nothing => format!("{line} under nothing"),
        _ => line,
    }
}

/// The zones that have been linked to.
static NAMES: Mutex<Vec<&str>> = Mutex::new(Vec::new());

impl Spy {
    fn note(&self, thread: u32, site: Option<&'static Site>, line: String) {
        self.0();
        SEEN.lock().unwrap().push(Seen { thread, site, line });
    }
}

impl Profiler for Spy {
    type Site = &'static Site;
    type Thread = ();
    type Buffer = ();
    type Zone = &'static str;

    fn register_site(&self, site: &'static Site) -> &'static Site {
        site
    }

    fn thread_begin(&self, thread: &mut Thread<Self>, name: Option<&str>) {
        self.note(thread.id, None, format!("# name {name:?}"));
    }

    fn thread_renamed(&self, thread: &mut Thread<Self>, name: &str) {
        self.thread_begin(thread, Some(name));
    }

    fn zone_begin(
        &self,
        thread: &mut Thread<Self>,
        site: &Self::Site,
        span: &Span,
        _: &Now,
    ) -> Self::Zone {
        assert_eq!(site.id, span.site.id);
        self.note(thread.id, Some(site), opening("begin", span));
        site.name
    }

    fn zone_end(
        &self,
        thread: &mut Thread<Self>,
        site: &Self::Site,
        zone: &str,
        end: End,
        _: &Now,
    ) {
        assert_eq!([zone, end.site.name], [site.name; 2]);
        self.note(thread.id, Some(site), format!("end {zone}"));
        if end.outcome != Outcome::Finished {
            self.note(thread.id, None, format!("# {:?}", end.outcome));
        }
    }

    fn zone_outlived(
        &self,
        thread: &mut Thread<Self>,
        _: &Self::Site,
        zone: &str,
        _: End,
        _: &Now,
    ) {
        self.note(thread.id, None, format!("# outlived {zone}"));
    }

    fn zone_note(
        &self,
        thread: &mut Thread<Self>,
        _: &Self::Site,
        _: &mut Self::Zone,
        note: Note,
        _: &Now,
    ) {
        let line = match note {
            Note::Text(text) => format!("text {text}"),
            Note::Value(value) => format!("value {value}"),
            Note::Amount(site, value) => {
                with_options(format!("{} = {value}", site.name), site, None)
            }
            _ => panic!("unknown note {note:?}"),
        };
        self.note(thread.id, None, line);
    }

    fn zone_link(&self, _: &mut Thread<Self>, zone: &mut Self::Zone, _: &Now) -> Token {
        let mut names = NAMES.lock().unwrap();
        names.push(zone);
        Token(names.len() as u64 - 1, 0)
    }

    fn range_begin(
        &self,
        thread: &mut Thread<Self>,
        site: &Self::Site,
        id: RangeId,
        span: &Span,
        _: &Now,
    ) -> Token {
        self.note(thread.id, Some(site), opening("start", span));
        Token(id.0, !id.0)
    }

    fn range_end(
        &self,
        thread: &mut Thread<Self>,
        site: &Self::Site,
        token: Token,
        _: End,
        _: &Now,
    ) {
        assert_eq!(token.0, !token.1);
        self.note(thread.id, Some(site), format!("stop {}", site.name));
    }

    fn future_begin(
        &self,
        thread: &mut Thread<Self>,
        site: &Self::Site,
        span: &Span,
        _: &Now,
    ) -> Token {
        self.note(thread.id, None, opening("# future", span));
        Token(site.id.into(), 7)
    }

    fn future_end(
        &self,
        thread: &mut Thread<Self>,
        site: &Self::Site,
        token: Token,
        end: End,
        _: &Now,
    ) {
        assert_eq!(token, Token(site.id.into(), 7));
        self.note(thread.id, None, format!("# {:?} {}", end.outcome, site.name));
    }

    fn event(&self, thread: &mut Thread<Self>, site: &Self::Site, event: Event, _: &Now) {
        let (line, color) = match event {
            Event::Log { level, color, text, .. } => {
                let word = if level == Level::Info { "log" } else { level.name() };
                (format!("{word} {text}"), color)
            }
            Event::Plot { value, color, .. } => (format!("plot {} = {value}", site.name), color),
            Event::Frame { .. } => (format!("frame {}", site.name), None),
            Event::Lock { step, is_shared, word, .. } => {
                word.store(1, std::sync::atomic::Ordering::Relaxed);
                (format!("{step:?} {}{}", site.name, if is_shared { " shared" } else { "" }), None)
            }
            _ => panic!("unknown event {event:?}"),
        };
        self.note(thread.id, Some(site), with_options(line, site, color));
    }

    fn flush_thread(&self, thread: &mut Thread<Self>) {
        self.note(thread.id, None, "# own".into());
    }

    fn collect(&self, thread: u32, (): (), open: &[OpenZone<Self>]) {
        let open: Vec<_> = open.iter().map(|open| open.zone).collect();
        self.note(thread, None, format!("# collect {open:?}"));
    }

    fn thread_end(&self, thread: Thread<Self>) {
        self.note(thread.id, None, "# thread end".into());
    }

    fn flush(&self, cause: Flush) {
        self.note(0, None, format!("# {cause:?}"));
        if cause.is_last() {
            println!("at exit: {}", all_lines());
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
