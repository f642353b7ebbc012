//! Random programs, and a simple model of what every backend must get from them.
//!
//! `programs random SEED` runs one, and prints the model's `zone<TAB>thread<TAB>outer/inner` and
//! `log<TAB>thread<TAB>{text:?}` lines. Logs start with `log`, and zone text with `note`.

use std::sync::Barrier;
use std::thread;

use anyprof::{
    Color, Zone, limits, profile_events, profile_log, profile_text, profile_value, profile_zone,
};

pub const PROGRAMS: crate::Programs = &[("random", random)];

fn random() {
    let seed = std::env::args().nth(2).and_then(|seed| seed.parse().ok());
    let script = Script::generate(seed.expect("the second argument is a seed"));
    script.run();
    for (thread, expected) in script.expected() {
        let mut path = Vec::new();
        for event in expected {
            match event {
                Expected::Begin(name) => {
                    path.push(name);
                    println!("zone\t{thread}\t{}", path.join("/"));
                }
                Expected::End => _ = path.pop(),
                Expected::Log(text) => println!("log\t{thread}\t{text:?}"),
                Expected::Note(_) => {}
            }
        }
    }
}

/// What a backend gets on one thread.
#[derive(Debug, PartialEq)]
pub enum Expected {
    Begin(&'static str),
    End,
    Log(String),
    /// Zone text, or a value in decimal.
    Note(String),
}

const NAMES: [&str; 8] = ["plain", "red", "open", "left", "right", "load", "store", "never"];
/// Each filter, and what it mutes.
const FILTERS: [(&str, &[&str]); 5] = [
    ("", &[]),
    ("-plain, -l*t", &["plain", "left"]),
    ("-io", &["red", "load"]),
    ("-log *, -store, -open", &["log", "store", "open"]),
    ("plain, r*, store, -red", &["red", "open", "left", "load", "log"]),
];
const PIECES: [&str; 12] =
    ["a", " ", "\0", "\n", "\t", "\"", "\\", "{}", "%s%n", "\x1b[31m", "é", "😀"];

profile_events! {
    enum Transfer {
        Load => { category: "io", "load" },
        Store => { color: Color::BLUE, "store" },
    }
}

fn open(name: &'static str) -> Zone {
    match name {
        "plain" => profile_zone!("plain"),
        "red" => profile_zone!(color: Color::RED, category: "io", "red"),
        "open" => profile_zone!(),
        "load" | "store" => {
            profile_zone!(if name == "load" { Transfer::Load } else { Transfer::Store })
        }
        _ => profile_zone!(when: name != "never", name),
    }
}

enum Step {
    Open(&'static str),
    /// Drops the guard at this index among those that the thread holds.
    Drop(usize),
    Log(String),
    Text(String),
    Value(u32),
    Flush,
}

/// The threads run each round together. The settings change between rounds, with zones open.
struct Round {
    enabled: bool,
    filter: usize,
    steps: Vec<Vec<Step>>,
}

/// One random program.
pub struct Script {
    threads: Vec<String>,
    rounds: Vec<Round>,
}

impl Script {
    pub fn generate(seed: u64) -> Self {
        let mut dice = Dice(seed);
        let threads: Vec<_> = (0..=dice.below(4)).map(|index| format!("worker-{index}")).collect();
        let mut held = vec![0; threads.len()];
        let rounds = (0..8).map(|round| Round {
            enabled: round == 0 || dice.below(5) > 0,
            filter: dice.below(2) * dice.below(FILTERS.len()),
            steps: held.iter_mut().map(|held| dice.steps(held)).collect(),
        });
        Self { rounds: rounds.collect(), threads }
    }

    /// Leaves recording enabled, with no filter.
    pub fn run(&self) {
        let barrier = &Barrier::new(self.threads.len() + 1);
        thread::scope(|scope| {
            let spawn = |(index, name): (usize, &String)| {
                let worker = thread::Builder::new().name(name.clone());
                worker.spawn_scoped(scope, move || self.work(index, barrier)).expect("a thread")
            };
            let workers: Vec<_> = self.threads.iter().enumerate().map(spawn).collect();
            for round in &self.rounds {
                anyprof::set_filter(FILTERS[round.filter].0);
                anyprof::set_enabled(round.enabled);
                barrier.wait();
                barrier.wait();
            }
            // Unlike the end of the scope, this waits for their thread-locals too.
            workers.into_iter().for_each(|worker| worker.join().expect("no panic"));
        });
        anyprof::set_filter("");
        anyprof::set_enabled(true);
    }

    fn work(&self, thread: usize, barrier: &Barrier) {
        let mut guards = Vec::new();
        for round in &self.rounds {
            barrier.wait();
            for step in &round.steps[thread] {
                match step {
                    Step::Open(name) => guards.push(open(name)),
                    Step::Drop(index) => guards.remove(*index).end(),
                    Step::Log(text) => profile_log!("log {text}"),
                    Step::Text(text) => profile_text!("note {text}"),
                    Step::Value(value) => profile_value!(value),
                    Step::Flush => anyprof::flush(),
                }
            }
            barrier.wait();
        }
    }

    /// Each thread's name and events, by the model.
    pub fn expected(&self) -> Vec<(String, Vec<Expected>)> {
        let events = |thread: usize| {
            let mut model = Model::default();
            for round in &self.rounds {
                round.steps[thread].iter().for_each(|step| model.apply(step, round));
            }
            model.close_from(0);
            model.events
        };
        self.threads.iter().enumerate().map(|(index, name)| (name.clone(), events(index))).collect()
    }
}

#[derive(Default)]
struct Model {
    /// For each guard, its zone's depth while that is open.
    guards: Vec<Option<usize>>,
    /// For each open zone, whether it is recorded or muted.
    open: Vec<bool>,
    events: Vec<Expected>,
}

impl Model {
    fn apply(&mut self, step: &Step, round: &Round) {
        let kept =
            |name| round.enabled && name != "never" && !FILTERS[round.filter].1.contains(&name);
        let takes_notes = round.enabled && self.open.last() == Some(&true);
        match step {
            Step::Open(_) if !round.enabled => self.guards.push(None),
            Step::Open(name) => {
                self.guards.push(Some(self.open.len()));
                self.open.push(kept(name));
                self.events.extend(kept(name).then_some(Expected::Begin(name)));
            }
            Step::Drop(index) => {
                if let Some(depth) = self.guards.remove(*index) {
                    self.close_from(depth);
                }
            }
            Step::Log(text) if kept("log") => self.events.push(Expected::Log(shown("log", text))),
            Step::Text(text) if takes_notes => {
                self.events.push(Expected::Note(shown("note", text)))
            }
            Step::Value(value) if takes_notes => {
                self.events.push(Expected::Note(value.to_string()))
            }
            _ => {}
        }
    }

    fn close_from(&mut self, depth: usize) {
        let recorded = self.open.drain(depth..).filter(|&recorded| recorded);
        self.events.extend(recorded.map(|_| Expected::End));
        self.guards.iter_mut().for_each(|guard| *guard = guard.filter(|&at| at < depth));
    }
}

fn shown(word: &str, text: &str) -> String {
    let mut text = format!("{word} {text}").replace('\0', "␀");
    if text.len() > limits::TEXT_BYTES {
        while text.len() + limits::CUT_MARKER.len() > limits::TEXT_BYTES {
            text.pop();
        }
        text.push_str(limits::CUT_MARKER);
    }
    text
}

/// A linear congruential generator, so that a seed means the same program everywhere.
struct Dice(u64);

impl Dice {
    fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (self.0 >> 33) as usize % bound
    }

    /// `held` counts the guards that the thread holds.
    fn steps(&mut self, held: &mut usize) -> Vec<Step> {
        let count = self.below(80);
        let step = |_| match self.below(100) {
            roll @ 0..38 if *held > 0 => {
                *held -= 1;
                Step::Drop(if roll < 8 { self.below(*held + 1) } else { *held })
            }
            0..76 => {
                *held += 1;
                Step::Open(NAMES[self.below(NAMES.len())])
            }
            76..85 => Step::Log(self.text()),
            85..94 => Step::Text(self.text()),
            94..99 => Step::Value(self.below(1000) as u32),
            _ => Step::Flush,
        };
        (0..count).map(step).collect()
    }

    fn text(&mut self) -> String {
        let text: String = (0..self.below(6)).map(|_| PIECES[self.below(PIECES.len())]).collect();
        if self.below(100) == 0 { text + &"€".repeat(limits::TEXT_BYTES / 3) } else { text }
    }
}
