//! The application's defaults, overridden by the environment.

use std::ffi::OsString;
use std::net::{IpAddr, Ipv4Addr};
use std::num::NonZeroU16;
use std::time::Duration;

use anyprof_core::{Backend, Config};

use crate::Rank;

const SWITCH: &str = "1, 0, on, off, true, false, yes or no";

/// Everything that start-up needs to know. The fields mirror [`Config`].
#[derive(Clone, Debug, PartialEq)]
#[expect(missing_docs, reason = "documented on `Config`")]
pub struct Settings {
    pub backends: Vec<Backend>,
    pub filter: String,
    pub tracy_wait: Duration,
    pub tracy_listen: IpAddr,
    pub tracy_port: Option<NonZeroU16>,
    pub tracy_sampling: bool,
    pub nvtx_batch: bool,
    pub report: Option<String>,
    pub trace: Option<String>,
    pub rank: Option<Rank>,
}

impl From<Config<'_>> for Settings {
    fn from(config: Config<'_>) -> Self {
        Self {
            backends: config.backends.to_vec(),
            filter: config.filter.to_owned(),
            tracy_wait: config.tracy_wait,
            tracy_listen: config.tracy_listen,
            tracy_port: None,
            tracy_sampling: config.tracy_sampling,
            nvtx_batch: config.nvtx_batch,
            report: config.report.map(str::to_owned),
            trace: config.trace.map(str::to_owned),
            rank: None,
        }
    }
}

impl Settings {
    /// Applies the variables, keeps only `built` backends, and returns a line for each mistake.
    pub fn apply(
        &mut self,
        built: &[Backend],
        lookup: &dyn Fn(&str) -> Option<OsString>,
    ) -> Vec<String> {
        let mut env = Environment { lookup, mistakes: Vec::new() };
        self.backends.retain(|backend| built.contains(backend));
        if let Some(chosen) = env.backends(built) {
            self.backends = chosen;
        }
        self.rank = Rank::find(|name| env.text(name));
        env.set("ANYPROF_FILTER", "text", &mut self.filter, |text| Some(text.to_owned()));
        if self.backends.contains(&Backend::Tracy) {
            self.apply_tracy(&mut env);
        }
        env.set("ANYPROF_NVTX_BATCH", SWITCH, &mut self.nvtx_batch, switch);
        for (name, path) in
            [("ANYPROF_REPORT", &mut self.report), ("ANYPROF_TRACE", &mut self.trace)]
        {
            env.set(name, "a file's path in UTF-8, or off", path, output_path);
            if env.text(name).is_some() && path.is_some() && !built.contains(&Backend::Recorder) {
                env.mistakes.push(format!("{name} needs a build with the feature `recorder`"));
            }
        }
        if self.report.is_some() && self.trace == self.report {
            self.trace = None;
            env.mistakes.push("ignoring ANYPROF_TRACE: ANYPROF_REPORT has the same path".into());
        }
        env.mistakes
    }

    fn apply_tracy(&mut self, env: &mut Environment<'_>) {
        // Scripts set this so that a short run is not missed, which here means waiting at the start.
        let mut no_exit = false;
        env.set("TRACY_NO_EXIT", SWITCH, &mut no_exit, switch);
        if no_exit {
            self.tracy_wait = Duration::MAX;
        }
        let time = "a time such as 10s or 500ms, or forever";
        env.set("ANYPROF_TRACY_WAIT", time, &mut self.tracy_wait, duration);
        let address = "an IP address such as 0.0.0.0";
        env.set("ANYPROF_TRACY_LISTEN", address, &mut self.tracy_listen, ip_address);
        env.set("ANYPROF_TRACY_SAMPLING", SWITCH, &mut self.tracy_sampling, switch);
        env.set("TRACY_PORT", "a port from 1 to 65535", &mut self.tracy_port, |text| {
            text.parse().ok().map(NonZeroU16::new)
        });
    }
}

struct Environment<'a> {
    lookup: &'a dyn Fn(&str) -> Option<OsString>,
    mistakes: Vec<String>,
}

impl Environment<'_> {
    /// The value without the spaces and quotes that env files leave on it. Empty means unset.
    fn text(&self, name: &str) -> Option<String> {
        let value = (self.lookup)(name)?;
        let value = value.to_string_lossy();
        let value = value.trim();
        let unquote = |quote| value.strip_prefix(quote)?.strip_suffix(quote);
        let value = unquote('"').or_else(|| unquote('\'')).unwrap_or(value).trim();
        (!value.is_empty()).then(|| value.to_owned())
    }

    fn set<T>(&mut self, name: &str, accepts: &str, field: &mut T, parse: fn(&str) -> Option<T>) {
        let Some(text) = self.text(name) else { return };
        match parse(&text).filter(|_| !text.contains(char::REPLACEMENT_CHARACTER)) {
            Some(value) => *field = value,
            None => self.mistakes.push(format!("ignoring {name}={text:?}: it accepts {accepts}")),
        }
    }

    /// A mistyped name starts nothing in its place: guessing could open a port.
    fn backends(&mut self, built: &[Backend]) -> Option<Vec<Backend>> {
        let text = self.text("ANYPROF")?.to_lowercase();
        let mut chosen = Vec::new();
        let mut unknown = Vec::new();
        let separates = |c: char| c == ',' || c == ';' || c.is_whitespace();
        for word in text.split(separates).filter(|word| !word.is_empty()) {
            match (built.iter().find(|backend| backend.name() == word), word, switch(word)) {
                (Some(backend), ..) => chosen.push(*backend),
                (_, "all", _) | (.., Some(true)) => chosen.extend(built),
                (_, "none", _) | (.., Some(false)) => {}
                _ => unknown.push(word),
            }
        }
        if !unknown.is_empty() {
            let names: Vec<_> = built.iter().map(|backend| backend.name()).collect();
            self.mistakes.push(format!(
                "ignoring {:?} in ANYPROF: it accepts off, all, or the backends in this build: {}",
                unknown.join(","),
                names.join(", "),
            ));
        }
        Some(chosen)
    }
}

fn switch(text: &str) -> Option<bool> {
    match text.to_lowercase().as_str() {
        "1" | "on" | "true" | "yes" => Some(true),
        "0" | "off" | "false" | "no" => Some(false),
        _ => None,
    }
}

/// Whoever writes `1` or `off` does not want a file of that name.
fn output_path(text: &str) -> Option<Option<String>> {
    match switch(text) {
        Some(true) => None,
        Some(false) => Some(None),
        None => Some(Some(text.to_owned())),
    }
}

fn duration(text: &str) -> Option<Duration> {
    let text = text.to_lowercase();
    match text.parse() {
        _ if text == "forever" => Some(Duration::MAX),
        Ok(seconds) => Duration::try_from_secs_f64(seconds).ok(),
        Err(_) => humantime::parse_duration(&text).ok(),
    }
}

fn ip_address(text: &str) -> Option<IpAddr> {
    if text.eq_ignore_ascii_case("localhost") {
        return Some(Ipv4Addr::LOCALHOST.into());
    }
    text.trim_matches(['[', ']']).parse().ok()
}

#[cfg(test)]
mod tests;
