//! Starts the backends, at the first event.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, Once};

use anyprof_core::{Control, Facade};
use anyprof_host::{before_termination, clock, lock, settings, warn};

use super::backends::{Set, process};
use super::gate::{self, Phase};
use super::{delivery, ending, registry, threads};
use crate::built_in::Backend;
use crate::config::Config;
use crate::error::Error;

static DEFAULTS: Mutex<Defaults> = Mutex::new(Defaults::Unset);
static DELIVERS_ON_SIGNALS: AtomicBool = AtomicBool::new(false);

enum Defaults {
    Unset,
    Set(Vec<(&'static str, String)>),
    Used,
}

pub(crate) fn configure(config: Config<'_>) -> Result<(), Error> {
    match &mut *lock(&DEFAULTS) {
        Defaults::Used => return Err(Error::AlreadyStarted),
        defaults => *defaults = Defaults::Set(config.variables()),
    }
    Ok(())
}

/// Starts the backends if nobody has, and waits for that. False for the profiler's own events.
pub(crate) fn ensure_started() -> bool {
    static START: Once = Once::new();
    if threads::is_inside_profiler() {
        return false;
    }
    if gate::read().phase == Phase::Starting {
        threads::suspended(|| START.call_once(start_all));
    }
    true
}

#[cold]
fn start_all() {
    ending::register_fork_hooks();
    settings::set_defaults(match std::mem::replace(&mut *lock(&DEFAULTS), Defaults::Used) {
        Defaults::Set(defaults) => defaults,
        _ => Config::new().variables(),
    });
    let chosen = settings::parsed("ANYPROF", "names", |text| Some(parse_backends(text)));
    let chosen = chosen.unwrap_or_default();
    let filter = settings::parsed("ANYPROF_FILTER", "text", |text| Some(text.to_owned()));
    registry::set_filter(&filter.unwrap_or_default());
    DELIVERS_ON_SIGNALS.store(settings::switch("ANYPROF_SIGNALS") == Some(true), Relaxed);
    warn_of_outputs_that_nothing_writes();
    clock::start();

    each_built_in!(P => if chosen.contains(&P::BACKEND) {
        process::list(P::INDEX, P::PROFILER);
        start_one(P::INDEX);
    });
    gate::update_quietly(|gate| {
        gate.expects_custom = gate.phase == Phase::Starting && chosen.contains(&Backend::Custom);
    });
    #[cfg(feature = "custom")]
    start_outside();
    gate::update(|gate| {
        if gate.phase == Phase::Starting {
            gate.phase = Phase::Running;
        }
    });
}

/// Starts the user's backends that have not started, if `ANYPROF` allows and start-up has got there.
#[cfg(feature = "custom")]
pub(crate) fn start_outside() {
    let installed = super::backends::outside::installed();
    if gate::read().expects_custom {
        threads::suspended(|| installed.indices().for_each(start_one));
        gate::notify();
    }
}

fn start_one(index: usize) {
    if process::start(index, Control::new(&Runtime, index as u8)) {
        ending::register_exit_hooks();
        gate::update_quietly(|gate| {
            if matches!(gate.phase, Phase::Starting | Phase::Running) {
                gate.running = gate.running | Set::of(index);
            }
        });
    }
}

/// What stands behind each backend's [`Control`].
struct Runtime;

impl Facade for Runtime {
    fn set_attached(&self, backend: u8, attached: bool) {
        // Not before, so that a build whose tool never comes leaves the signals alone.
        if attached && DELIVERS_ON_SIGNALS.load(Relaxed) && gate::read().may_record() {
            before_termination(ending::at_signal, threads::is_inside_profiler);
        }
        let backend = Set::of(backend.into());
        gate::update(|gate| {
            gate.attached =
                if attached { gate.attached | backend } else { gate.attached - backend };
        });
    }

    fn collect(&self, backend: u8) {
        delivery::collect(backend.into());
    }
}

/// A mistyped name starts nothing in its place, since a guess could open a port.
fn parse_backends(text: &str) -> Vec<Backend> {
    let built = || Backend::ALL.iter().copied().filter(|backend| backend.is_built());
    let text = text.to_lowercase();
    let (mut chosen, mut unknown) = (Vec::new(), Vec::new());
    let separates = |c: char| c == ',' || c == ';' || c.is_whitespace();
    for word in text.split(separates).filter(|word| !word.is_empty()) {
        match (built().find(|backend| backend.name() == word), word, settings::parse_switch(word)) {
            (Some(backend), ..) => chosen.push(backend),
            (_, "all", _) | (.., Some(true)) => chosen.extend(built()),
            (_, "none", _) | (.., Some(false)) => {}
            _ => unknown.push(word),
        }
    }
    if !unknown.is_empty() {
        let names: Vec<_> = built().map(Backend::name).collect();
        warn(format_args!(
            "ignoring {:?} in ANYPROF: it accepts off, all, or the backends in this build: {}",
            unknown.join(","),
            names.join(", "),
        ));
    }
    chosen
}

fn warn_of_outputs_that_nothing_writes() {
    let is_wanted = |name: &&&str| {
        let value = settings::from_environment(name);
        value.is_some_and(|value| settings::parse_switch(&value) != Some(false))
    };
    for backend in Backend::ALL.iter().filter(|backend| !backend.is_built()) {
        for variable in backend.outputs().iter().filter(is_wanted) {
            warn(format_args!("{variable} needs a build with the feature `{}`", backend.name()));
        }
    }
}
