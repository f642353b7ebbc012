//! The variables that this backend reads.

use std::net::{IpAddr, Ipv4Addr};
use std::num::NonZeroU16;
use std::time::Duration;

use anyprof_host::settings::{duration, from_environment, parse_duration, parsed, switch};

#[derive(Clone, Copy)]
pub(crate) struct Settings {
    /// How long the first event waits for a viewer.
    pub wait: Duration,
    pub listen: IpAddr,
    pub port: Option<NonZeroU16>,
    pub sampling: bool,
    /// Whether events may be appended to the client's queues, past its C API.
    pub appends: bool,
}

impl Settings {
    pub fn read() -> Self {
        let listen = parsed("ANYPROF_TRACY_LISTEN", "an IP address such as 0.0.0.0", ip_address);
        Self {
            wait: wait(),
            listen: listen.unwrap_or(Ipv4Addr::LOCALHOST.into()),
            port: parsed("TRACY_PORT", "a port from 1 to 65535", |text| text.parse().ok()),
            sampling: switch("ANYPROF_TRACY_SAMPLING").unwrap_or(false),
            appends: switch("ANYPROF_TRACY_APPEND").unwrap_or(true),
        }
    }
}

/// Scripts set `TRACY_NO_EXIT` so that a short run is not missed, which here means waiting at the
/// start. It beats the application's default, and gives way to a time in the environment.
fn wait() -> Duration {
    const WAIT: &str = "ANYPROF_TRACY_WAIT";
    let (wait, no_exit) = (duration(WAIT), switch("TRACY_NO_EXIT") == Some(true));
    let is_from_environment = from_environment(WAIT).and_then(|it| parse_duration(&it)).is_some();
    if no_exit && !is_from_environment { Duration::MAX } else { wait.unwrap_or_default() }
}

fn ip_address(text: &str) -> Option<IpAddr> {
    if text.eq_ignore_ascii_case("localhost") {
        return Some(Ipv4Addr::LOCALHOST.into());
    }
    text.trim_matches(['[', ']']).parse().ok()
}
