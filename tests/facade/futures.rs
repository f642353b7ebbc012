//! One zone for each poll.

use std::collections::HashMap;
use std::pin::pin;
use std::task::{Context, Poll, Waker};

use anyprof::*;

use crate::spy::{self, check, saw};

pub fn poll<F: Future + Unpin>(future: &mut F) -> Poll<F::Output> {
    std::pin::Pin::new(future).poll(&mut Context::from_waker(Waker::noop()))
}

pub fn finish<F: Future>(future: F) -> F::Output {
    let mut future = pin!(future);
    loop {
        if let Poll::Ready(output) = poll(&mut future) {
            return output;
        }
    }
}

/// Pending once.
pub async fn pause() {
    let mut paused = false;
    let once = |context: &mut Context<'_>| {
        context.waker().wake_by_ref();
        if std::mem::replace(&mut paused, true) { Poll::Ready(()) } else { Poll::Pending }
    };
    std::future::poll_fn(once).await;
}

#[test]
fn each_poll_is_a_zone_and_the_whole_life_may_be_a_range() {
    check(|| {
        let url = String::from("u");
        let fetch = async {
            pause().await;
            profile_text!("done");
            5
        };
        let fetch = profile_future!(fetch, range: true, color: 0x1, "get {url}");
        drop(url);
        saw("");
        assert_eq!(finish(fetch), 5);
        saw("start get u #000001; begin get u #000001; end get {url}; \
             begin get u #000001; text done; end get {url}; stop get {url}");
    });
}

#[test]
fn a_future_lives_from_its_first_poll_until_it_is_ready_or_dropped() {
    check(|| {
        let task = || Box::pin(profile_future!(pause(), "task"));
        let (mut finished, mut cancelled, never_polled) = (task(), task(), task());
        assert!(poll(&mut finished).is_pending() && poll(&mut cancelled).is_pending());
        assert!(poll(&mut finished).is_ready());
        drop((finished, cancelled, never_polled));
        let lines = spy::take_all().into_iter().map(|seen| seen.line);
        let lives: Vec<_> =
            lines.filter(|line| line.starts_with('#') && line.ends_with("task")).collect();
        assert_eq!(
            lives,
            ["# future task", "# future task", "# Finished task", "# Cancelled task"]
        );
    });
}

#[test]
fn a_future_inherits_nothing_from_the_one_before() {
    check(|| {
        let mut first = Box::pin(profile_future!(pause(), range: true, color: 0x1, "{}", 1 + 1));
        assert!(poll(&mut first).is_pending());
        drop(first);
        spy::take();
        finish(profile_future!(async {}, range: true, "next"));
        saw("start next; begin next; end next; stop next");
    });
}

#[test]
fn cancelling_closes_everything() {
    check(|| {
        let held = async {
            profile_scope!("held");
            let _range = profile_range!("inner");
            pause().await;
        };
        let mut task = Box::pin(profile_future!(held, range: true, "task"));
        assert!(poll(&mut task).is_pending());
        saw("start task; begin task; begin held; start inner; end held; end task");
        profile_scope!("other");
        drop(task);
        saw("begin other; stop inner; stop task");
    });
}

#[test]
fn a_future_made_while_idle_is_recorded_once_something_records() {
    check(|| {
        set_enabled(false);
        let mut task = pin!(profile_future!(pause(), "job {}", spy::unevaluated::<u8>()));
        assert!(poll(&mut task).is_pending());
        set_enabled(true);
        assert!(poll(&mut task).is_ready());
        saw("begin job {}; end job {}");
    });
}

#[test]
fn a_muted_futures_text_does_not_land_on_its_caller() {
    check(|| {
        set_filter("-muted");
        profile_scope!("caller");
        finish(profile_future!(async { profile_text!("a") }, range: true, "muted"));
        finish(profile_future!(async { profile_text!("b") }, when: false, "other"));
        saw("begin caller");
    });
}

#[test]
fn tasks_that_move_between_tokio_workers_keep_every_thread_nested() {
    const TASKS: usize = 50;
    const POLLS: usize = 20;
    check(|| {
        let runtime =
            tokio::runtime::Builder::new_multi_thread().worker_threads(4).build().unwrap();
        let job = || async {
            for _ in 1..POLLS {
                profile_zone!("step").end();
                pause().await;
            }
        };
        let spawn = |_| runtime.spawn(profile_future!(job(), range: true, "task"));
        for task in (0..TASKS).map(spawn).collect::<Vec<_>>() {
            runtime.block_on(task).unwrap();
        }
        let (started, wait) = std::sync::mpsc::channel();
        let stuck = async move { (started.send(()), std::future::pending::<()>().await) };
        runtime.spawn(profile_future!(stuck, range: true, "task"));
        wait.recv().unwrap();
        drop(runtime);

        let (mut open, mut counts) = (HashMap::<_, Vec<_>>::new(), HashMap::<_, usize>::new());
        for seen in spy::take_all() {
            let open = open.entry(seen.thread).or_default();
            match seen.line.split_once(' ').unwrap() {
                ("begin", name) => {
                    open.push(name.to_owned());
                    *counts.entry(open.join("/")).or_default() += 1;
                }
                ("end", name) => assert_eq!(open.pop().unwrap(), name),
                (word, _) => *counts.entry(word.to_owned()).or_default() += 1,
            }
        }
        assert!(open.values().all(Vec::is_empty));
        let counts = ["task", "task/step", "start", "stop"].map(|key| counts[key]);
        assert_eq!(counts, [TASKS * POLLS + 1, TASKS * (POLLS - 1), TASKS + 1, TASKS + 1]);
    });
}
