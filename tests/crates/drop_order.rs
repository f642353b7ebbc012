//! Runs functions of many signatures with and without `#[profile]`, and compares what they drop.
//!
//! Each is run to its end, never polled, cancelled at its `.await`, and made to panic.
#![allow(dead_code)]

use std::cell::{Cell, RefCell};
use std::future::Future;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::pin::Pin;
use std::rc::Rc;
use std::task::{Context, Poll, Waker};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Fate {
    Finished,
    NeverPolled,
    Cancelled,
    Panicking,
}

thread_local! {
    static DROPS: RefCell<Vec<String>> = const { RefCell::new(Vec::new()) };
    static MADE: Cell<u32> = const { Cell::new(0) };
    static FATE: Cell<Fate> = const { Cell::new(Fate::Finished) };
}

fn note(what: impl ToString) {
    DROPS.with_borrow_mut(|drops| drops.push(what.to_string()));
}

/// Knows how many were made before it, and says so when it is dropped.
#[derive(Debug)]
struct Loud(u32);

impl Default for Loud {
    fn default() -> Self {
        Self(MADE.replace(MADE.get() + 1))
    }
}

impl Drop for Loud {
    fn drop(&mut self) {
        note(self.0);
    }
}

#[derive(Default)]
struct Pair {
    left: Loud,
    right: Loud,
}

/// Has a `Drop` of its own, so a pattern can only copy from it.
#[derive(Default)]
struct Guard {
    id: u8,
}

impl Drop for Guard {
    fn drop(&mut self) {
        note(format!("guard {}", self.id));
    }
}

#[derive(Default)]
struct Unit;

impl Drop for Unit {
    fn drop(&mut self) {
        note("unit");
    }
}

fn new<T: Default>() -> T {
    T::default()
}

fn step() {
    note("step");
    if FATE.get() == Fate::Panicking {
        resume_unwind(Box::new(()));
    }
}

async fn pause() {
    let mut has_paused = false;
    let once = |_: &mut Context<'_>| match std::mem::replace(&mut has_paused, true) {
        false => Poll::Pending,
        true => Poll::Ready(()),
    };
    std::future::poll_fn(once).await;
    step();
}

fn drops<F: Future>(fate: Fate, call: impl FnOnce() -> F) -> Vec<String> {
    MADE.set(0);
    FATE.set(fate);
    let polls = match fate {
        Fate::NeverPolled => 0,
        Fate::Cancelled => 1,
        Fate::Finished | Fate::Panicking => 2,
    };
    let _ = catch_unwind(AssertUnwindSafe(|| {
        let mut future = Box::pin(call());
        note("called");
        for _ in 0..polls {
            let poll = future.as_mut().poll(&mut Context::from_waker(Waker::noop()));
            note(if poll.is_ready() { "ready" } else { "pending" });
            if poll.is_ready() {
                break;
            }
        }
    }));
    DROPS.take()
}

/// Each row is the attribute's arguments, a method `run` of `Owner`, and a call of it.
macro_rules! compare {
    ($([$($arguments:tt)*] { $($method:tt)* } => $call:expr;)*) => {{
        let mut runs = 0;
        for fate in [Fate::Finished, Fate::NeverPolled, Fate::Cancelled, Fate::Panicking] {$(
            let plain = compare!(@run fate, $call, $($method)*);
            let profiled = compare!(@run fate, $call, #[anyprof::profile($($arguments)*)] $($method)*);
            assert_eq!(profiled, plain, "{:?}: {}", fate, stringify!($($method)*));
            runs += 1;
        )*}
        runs
    }};
    (@run $fate:ident, $call:expr, $($method:tt)*) => {{
        #[derive(Default)]
        struct Owner(Loud, Loud);
        impl Owner { $($method)* }
        drops($fate, || $call)
    }};
}

type Boxed = Pin<Box<dyn Future<Output = ()>>>;

fn main() {
    let runs = compare! {
        [] { async fn run(_lock: Loud, _: Loud) { pause().await } } => Owner::run(new(), new());
        [] { async fn run(_: Loud, a: Loud, _: Loud, mut b: Loud) { b.0 += 10 + a.0; pause().await } }
            => Owner::run(new(), new(), new(), new());
        [] { async fn run(_a: Loud, (_b, _, _c): (Loud, Loud, Loud), _d: Loud) { pause().await } }
            => Owner::run(new(), new(), new());
        [] { async fn run(Pair { right: _b, .. }: Pair, [_, _c, ..]: [Loud; 4]) { pause().await } }
            => Owner::run(new(), new());
        [] { async fn run(_a: Loud, Pair { right: _b, left: _c }: Pair) { pause().await } }
            => Owner::run(new(), new());
        [] { async fn run(ref _a: Loud, _b: Loud, (ref mut c, _d): (Loud, Loud)) { c.0 += 10; pause().await } }
            => Owner::run(new(), new(), new());
        [] { async fn run(_a: Loud, Guard { id }: Guard, Unit: Unit, _b: Loud) { note(id); pause().await } }
            => Owner::run(new(), new(), new(), new());
        [] { async fn run([_a, _rest @ ..]: [Loud; 3], (Ok(_b) | Err(_b)): Result<Loud, Loud>) { pause().await } }
            => Owner::run(new(), Err(new()));
        [] { async fn run(_a: impl Sized, #[cfg(false)] _: Loud, #[cfg(true)] _: Loud) { pause().await } }
            => Owner::run(new::<Loud>(), new());

        // Arguments that read what a pattern binds.
        [when: is_on, "{a:?} {}", b.0] {
            async fn run(_: Loud, (a, _, is_on): (Loud, Loud, bool), Pair { left: mut b, .. }: Pair) {
                b.0 += a.0 + u32::from(is_on);
                pause().await
            }
        } => Owner::run(new(), (new(), new(), true), new());

        // What the body moves, perhaps only on a path that is not taken, and its own variables.
        [] { async fn run(a: Loud, b: Pair, _c: Loud) { if a.0 > 9 { drop(a) } drop(b.left); let _d: Loud = new(); pause().await } }
            => Owner::run(new(), new(), new());
        [] { async fn run(_: Loud, a: Loud, _: Loud) -> Loud { pause().await; return a; } }
            => Owner::run(new(), new(), new());

        // The temporaries of the last expression, whose order depends on the edition.
        [] { async fn run(_a: Loud, _: Loud) -> u32 { let _b: Loud = new(); (new::<Loud>().0, pause().await).0 } }
            => Owner::run(new(), new());
        [] { async fn run(a: RefCell<Loud>) -> u32 { pause().await; a.borrow().0 } } => Owner::run(new());
        [] { fn run(_a: Loud, _: Loud) -> u32 { let _b: Loud = new(); (new::<Loud>().0, step()).0 } }
            => std::future::ready(Owner::run(new(), new()));

        // Each form of `self`.
        [] { async fn run(self, _: Loud) { pause().await } } => new::<Owner>().run(new());
        [] { async fn run(self, _a: Loud) { drop(self.1); pause().await } } => new::<Owner>().run(new());
        [] { async fn run(mut self, _a: Loud) { (self.1).0 += 10; pause().await } } => new::<Owner>().run(new());
        [] { async fn run(&self, _: Loud, _a: Loud) { pause().await } }
            => async { new::<Owner>().run(new(), new()).await };
        [] { async fn run(&mut self, _: Loud) -> &Loud { pause().await; &self.0 } }
            => async { new::<Owner>().run(new()).await.0 };
        [] { async fn run(self: Box<Self>, _: Loud) { pause().await } } => new::<Box<Owner>>().run(new());
        [] { async fn run(self: Rc<Self>, _: Loud) { pause().await } } => new::<Rc<Owner>>().run(new());
        [] { async fn run(self: Pin<Box<Self>>, _: Loud) { pause().await } } => Box::pin(new::<Owner>()).run(new());

        // Plain functions that return a future.
        [] { fn run(_: Loud, a: Loud, _b: Loud) -> impl Future { async move { pause().await; a } } }
            => Owner::run(new(), new(), new());
        [] { fn run(_: Loud, a: Loud) -> Boxed { let _b: Loud = new(); step(); Box::pin(async move { pause().await; drop(a) }) } }
            => Owner::run(new(), new());
        [] { fn run(self, (_a, _): (Loud, Loud), _b: Loud) -> impl Future { let _c: Loud = new(); (new::<Loud>().0, pause()).1 } }
            => new::<Owner>().run(new(), new());
        [] { fn run(_a: Loud, _: Loud, b: Option<Boxed>) -> Boxed { if let Some(b) = b { return b; } step(); Box::pin(async { pause().await }) } }
            => Owner::run(new(), new(), None);
    };
    println!("{runs} runs are alike", runs = runs);
}
