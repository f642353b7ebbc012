//! Random uses of `tracing` give the same counts through the subscriber, through the layer, and in
//! a plain layer that only counts.

use std::collections::BTreeMap;
use std::sync::Mutex;

use anyprof::{bridge, set_filter};
use tracing::field::Empty;
use tracing::{Instrument, Span, Subscriber, dispatcher, info_span, span};
use tracing_subscriber::layer::Context;
use tracing_subscriber::prelude::*;
use tracing_subscriber::registry::LookupSpan;

use crate::futures::{finish, pause};
use crate::spy::{self, spied};

const NAMES: [&str; 4] = ["bare", "fields", "late", "fine"];

/// The name that the filter mutes now.
static MUTED: Mutex<&str> = Mutex::new("");
static COUNTED: Mutex<Vec<String>> = Mutex::new(Vec::new());

struct Counting;

impl<S: Subscriber + for<'a> LookupSpan<'a>> tracing_subscriber::Layer<S> for Counting {
    fn on_enter(&self, id: &span::Id, context: Context<'_, S>) {
        let name = context.span(id).unwrap().name();
        if name != *MUTED.lock().unwrap() {
            COUNTED.lock().unwrap().push(format!("begin {name}"));
        }
    }

    fn on_event(&self, _: &tracing::Event<'_>, _: Context<'_, S>) {
        COUNTED.lock().unwrap().push("warn event".into());
    }
}

struct Dice(u64);

impl Dice {
    fn roll(&mut self, sides: u64) -> u64 {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (self.0 >> 33) % sides
    }

    fn span(&mut self) -> Span {
        match self.roll(4) {
            0 => info_span!("bare"),
            1 => info_span!("fields", number = self.0, text = "x".repeat(self.0 as usize % 400)),
            2 => info_span!("late", value = Empty),
            _ => tracing::trace_span!("fine"),
        }
    }

    fn act(&mut self, depth: u32) {
        for _ in 0..self.roll(if depth == 0 { 1 } else { 5 }) {
            let span = self.span();
            match self.roll(9) {
                0 => tracing::warn!("event"),
                1 => span.record("value", self.0).in_scope(|| self.act(depth - 1)),
                2 => (0..self.roll(3)).for_each(|_| span.clone().in_scope(|| self.act(depth - 1))),
                3 => finish(pause().instrument(span)),
                4 => {
                    let (first, second) = (span.entered(), self.span().entered());
                    drop(first);
                    self.act(depth - 1);
                    drop(second);
                }
                5 => std::thread::scope(|scope| {
                    for seed in [self.roll(1 << 30), self.roll(1 << 30)] {
                        let span = span.clone();
                        scope.spawn(move || span.in_scope(|| Self(seed).act(depth - 1)));
                    }
                }),
                6 => {
                    let same = dispatcher::get_default(Clone::clone);
                    dispatcher::with_default(&same, || self.act(depth - 1));
                }
                _ => span.in_scope(|| self.act(depth - 1)),
            }
        }
    }
}

fn run_and_print_counts() {
    let way = std::env::var("BRIDGE").unwrap();
    match &*way {
        "subscriber" => bridge::install().unwrap(),
        "layer" => tracing_subscriber::registry().with(bridge::layer()).init(),
        _ => tracing_subscriber::registry().with(Counting).init(),
    }
    for seed in 0..100 {
        let mut dice = Dice(seed);
        let muted = NAMES.get(dice.roll(6) as usize).unwrap_or(&"none");
        *MUTED.lock().unwrap() = muted;
        set_filter(&format!("-{muted}"));
        dice.act(5);

        let mut counts = BTreeMap::<_, u32>::new();
        let lines = spy::take().into_iter().chain(std::mem::take(&mut *COUNTED.lock().unwrap()));
        for line in lines.filter(|line| line.starts_with("begin") || line.starts_with("warn")) {
            *counts.entry(line).or_default() += 1;
        }
        println!("seed {seed}: {counts:?}");
    }
}

#[test]
fn every_way_counts_the_same_entries_and_events() {
    let [subscriber, layer, plain] = ["subscriber", "layer", "plain"].map(|way| {
        let output = spied(run_and_print_counts).env("BRIDGE", way).run().succeeded().stdout;
        output
            .lines()
            .filter(|line| line.starts_with("seed"))
            .map(str::to_owned)
            .collect::<Vec<_>>()
    });
    assert!(NAMES.iter().all(|name| plain.iter().filter(|line| line.contains(name)).count() > 30));
    assert_eq!(subscriber, plain);
    assert_eq!(layer, plain);
}
