use core::net::IpAddr;
use core::time::Duration;

use crate::built_in::Backend;

/// An application's own defaults. The variable named on each method overrides it.
#[derive(Clone, Copy, Debug)]
#[must_use = "pass it to `anyprof::configure`"]
pub struct Config<'a> {
    backends: &'a [Backend],
    filter: &'a str,
    signals: bool,
    tracy_wait: Option<Duration>,
    tracy_listen: Option<IpAddr>,
    tracy_sampling: Option<bool>,
    nvtx_batch: Option<bool>,
    report: Option<&'a str>,
    print: Option<bool>,
    exact: Option<bool>,
    trace: Option<&'a str>,
    trace_last: Option<Duration>,
}

impl<'a> Config<'a> {
    /// The built-in defaults.
    pub const fn new() -> Self {
        Self {
            backends: Backend::ALL,
            filter: "",
            signals: true,
            tracy_wait: None,
            tracy_listen: None,
            tracy_sampling: None,
            nvtx_batch: None,
            report: None,
            print: None,
            exact: None,
            trace: None,
            trace_last: None,
        }
    }

    /// `ANYPROF`: which of the compiled-in backends run.
    pub const fn backends(self, backends: &'a [Backend]) -> Self {
        Self { backends, ..self }
    }

    /// `ANYPROF_FILTER`: which sites are muted.
    pub const fn filter(self, filter: &'a str) -> Self {
        Self { filter, ..self }
    }

    /// `ANYPROF_SIGNALS`: whether Ctrl-C, `SIGTERM` and `SIGHUP` deliver the profile first.
    pub const fn signals(self, signals: bool) -> Self {
        Self { signals, ..self }
    }

    /// `ANYPROF_TRACY_WAIT`: how long the first event waits for a viewer.
    pub const fn tracy_wait(self, wait: Duration) -> Self {
        Self { tracy_wait: Some(wait), ..self }
    }

    /// `ANYPROF_TRACY_LISTEN`: the address that viewers connect to.
    pub const fn tracy_listen(self, address: IpAddr) -> Self {
        Self { tracy_listen: Some(address), ..self }
    }

    /// `ANYPROF_TRACY_SAMPLING`: whether a `tracy-sampling` build samples the system.
    pub const fn tracy_sampling(self, sampling: bool) -> Self {
        Self { tracy_sampling: Some(sampling), ..self }
    }

    /// `ANYPROF_NVTX_BATCH`: whether hot events go to the tool in batches.
    pub const fn nvtx_batch(self, batch: bool) -> Self {
        Self { nvtx_batch: Some(batch), ..self }
    }

    /// `ANYPROF_REPORT`: where the recorder saves its report.
    pub const fn report(self, path: &'a str) -> Self {
        Self { report: Some(path), ..self }
    }

    /// `ANYPROF_PRINT`: whether the recorder prints its report at exit.
    pub const fn print(self, print: bool) -> Self {
        Self { print: Some(print), ..self }
    }

    /// `ANYPROF_EXACT`: whether the report reads the exact clock for every call, however short.
    pub const fn exact(self, exact: bool) -> Self {
        Self { exact: Some(exact), ..self }
    }

    /// `ANYPROF_TRACE`: where the recorder writes its Perfetto trace.
    pub const fn trace(self, path: &'a str) -> Self {
        Self { trace: Some(path), ..self }
    }

    /// `ANYPROF_TRACE_LAST`: how far back the flight recorder reaches.
    pub const fn trace_last(self, window: Duration) -> Self {
        Self { trace_last: Some(window), ..self }
    }

    /// The defaults as variables, so that a backend has one way to read a setting.
    #[cfg(feature = "_runtime")]
    pub(crate) fn variables(&self) -> Vec<(&'static str, String)> {
        let switch = |is_on: bool| is_on.to_string();
        let time = |time: Duration| match u64::try_from(time.as_nanos()) {
            Ok(nanos) => format!("{nanos}ns"),
            Err(_) => "forever".to_owned(),
        };
        let built = self.backends.iter().filter(|backend| backend.is_built());
        let backends: Vec<_> = built.map(|backend| backend.name()).collect();
        let variables = [
            ("ANYPROF", Some(backends.join(","))),
            ("ANYPROF_FILTER", Some(self.filter.to_owned())),
            ("ANYPROF_SIGNALS", Some(switch(self.signals))),
            ("ANYPROF_TRACY_WAIT", self.tracy_wait.map(time)),
            ("ANYPROF_TRACY_LISTEN", self.tracy_listen.map(|address| address.to_string())),
            ("ANYPROF_TRACY_SAMPLING", self.tracy_sampling.map(switch)),
            ("ANYPROF_NVTX_BATCH", self.nvtx_batch.map(switch)),
            ("ANYPROF_REPORT", self.report.map(str::to_owned)),
            ("ANYPROF_PRINT", self.print.map(switch)),
            ("ANYPROF_EXACT", self.exact.map(switch)),
            ("ANYPROF_TRACE", self.trace.map(str::to_owned)),
            ("ANYPROF_TRACE_LAST", self.trace_last.map(time)),
        ];
        variables.into_iter().filter_map(|(name, value)| Some((name, value?))).collect()
    }
}

impl Default for Config<'_> {
    fn default() -> Self {
        Self::new()
    }
}
