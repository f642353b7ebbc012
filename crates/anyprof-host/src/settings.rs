//! Variables, read as people really type them.
//!
//! Each backend reads its own, at its start. A value comes from the environment, or else from the
//! defaults that the application gave to `anyprof::configure`. A value that cannot be read gets one
//! line on stderr, and then counts as unset.

use std::sync::OnceLock;
use std::time::Duration;

use crate::warn;

static DEFAULTS: OnceLock<Vec<(&'static str, String)>> = OnceLock::new();

/// Sets the application's defaults, by the names of their variables. Only the first call counts,
/// and the facade makes it.
pub fn set_defaults(defaults: Vec<(&'static str, String)>) {
    DEFAULTS.get_or_init(|| defaults);
}

/// The environment's value, without the spaces and quotes that env files leave on it. An empty one
/// counts as unset.
pub fn from_environment(name: &str) -> Option<String> {
    unwrapped(&std::env::var_os(name)?.to_string_lossy()).map(str::to_owned)
}

fn unwrapped(value: &str) -> Option<&str> {
    let value = value.trim();
    let unquote = |quote| value.strip_prefix(quote)?.strip_suffix(quote);
    Some(unquote('"').or_else(|| unquote('\'')).unwrap_or(value).trim())
        .filter(|value| !value.is_empty())
}

/// The variable's value, as `parse` reads it. `accepts` completes the warning "it accepts …".
pub fn parsed<T>(name: &str, accepts: &str, parse: impl Fn(&str) -> Option<T>) -> Option<T> {
    let read = |text: &str| {
        let value = parse(text).filter(|_| !text.contains(char::REPLACEMENT_CHARACTER));
        if value.is_none() {
            warn(format_args!("ignoring {name}={text:?}: it accepts {accepts}"));
        }
        value
    };
    let default = || DEFAULTS.get()?.iter().find(|(variable, _)| *variable == name);
    from_environment(name).and_then(|text| read(&text)).or_else(|| read(&default()?.1))
}

/// A variable that is on or off.
pub fn switch(name: &str) -> Option<bool> {
    parsed(name, "1, 0, on, off, true, false, yes or no", parse_switch)
}

/// A length of time. A bare number is seconds, and `forever` is [`Duration::MAX`].
pub fn duration(name: &str) -> Option<Duration> {
    parsed(name, "a time such as 10s or 500ms, or forever", parse_duration)
}

/// The path of an output, unless it is unset or off.
pub fn path(name: &str) -> Option<String> {
    parsed(name, "a file's path in UTF-8, or off", parse_path)?
}

/// The words that [`switch`] takes.
pub fn parse_switch(text: &str) -> Option<bool> {
    match text.to_lowercase().as_str() {
        "1" | "on" | "true" | "yes" => Some(true),
        "0" | "off" | "false" | "no" => Some(false),
        _ => None,
    }
}

/// Whoever writes `1` or `off` does not want a file of that name.
fn parse_path(text: &str) -> Option<Option<String>> {
    match parse_switch(text) {
        Some(true) => None,
        Some(false) => Some(None),
        None => Some(Some(text.to_owned())),
    }
}

/// The texts that [`duration`] takes.
pub fn parse_duration(text: &str) -> Option<Duration> {
    let text = text.to_lowercase();
    match text.parse() {
        _ if text == "forever" => Some(Duration::MAX),
        Ok(seconds) => Duration::try_from_secs_f64(seconds).ok(),
        Err(_) => humantime::parse_duration(&text).ok(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_as_people_type_them_read_like_clean_ones() {
        for typed in ["1500ms", "1.5", " 1.5 S ", "1s 500MS\r", "'1.5s'", "\" 1.5 \"\r\n"] {
            let read = unwrapped(typed).and_then(parse_duration);
            assert_eq!(read, Some(Duration::from_millis(1500)), "{typed:?}");
        }
        assert_eq!(unwrapped("Off ").and_then(parse_switch), Some(false));
        assert_eq!(unwrapped("\"My Run.json\"\r"), Some("My Run.json"));
        assert_eq!([" ", "''", "\r\n"].map(unwrapped), [None; 3]);
    }

    #[test]
    fn what_is_not_a_time_is_refused() {
        assert_eq!(["-7", "nan", "1e400", "soon", "5 5"].map(parse_duration), [None; 5]);
    }

    #[test]
    fn an_output_takes_a_path_of_its_own_and_no_switch() {
        let read = ["Off", "1", "on.json"].map(parse_path);
        assert_eq!(read, [Some(None), None, Some(Some("on.json".into()))]);
    }
}
