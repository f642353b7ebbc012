use core::net::IpAddr;
use core::time::Duration;

/// A backend, named like the Cargo feature that compiles it in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Backend {
    /// Tracy.
    Tracy,
    /// NVTX, for Nsight Systems and Nsight Compute.
    Nvtx,
    /// The built-in report and Perfetto trace.
    Recorder,
    /// The profiler given to `set_profiler`.
    Custom,
}

impl Backend {
    /// Every backend.
    pub const ALL: &[Self] = &[Self::Tracy, Self::Nvtx, Self::Recorder, Self::Custom];

    /// The name of its Cargo feature, which is also its name in `ANYPROF`.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Tracy => "tracy",
            Self::Nvtx => "nvtx",
            Self::Recorder => "recorder",
            Self::Custom => "custom",
        }
    }
}

/// An application's own defaults. The variable named on each method overrides it.
#[derive(Clone, Copy, Debug)]
#[must_use = "pass it to `anyprof::configure`"]
#[non_exhaustive]
#[expect(missing_docs, reason = "each field is documented on its setter")]
pub struct Config<'a> {
    pub backends: &'a [Backend],
    pub filter: &'a str,
    pub tracy_wait: Duration,
    pub tracy_listen: IpAddr,
    pub tracy_sampling: bool,
    pub nvtx_batch: bool,
    pub report: Option<&'a str>,
    pub trace: Option<&'a str>,
}

impl<'a> Config<'a> {
    /// The built-in defaults.
    pub const fn new() -> Self {
        Self {
            backends: Backend::ALL,
            filter: "",
            tracy_wait: Duration::ZERO,
            tracy_listen: IpAddr::V4(core::net::Ipv4Addr::LOCALHOST),
            tracy_sampling: false,
            nvtx_batch: true,
            report: None,
            trace: None,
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

    /// `ANYPROF_TRACY_WAIT`: how long the first event waits for a viewer.
    pub const fn tracy_wait(self, tracy_wait: Duration) -> Self {
        Self { tracy_wait, ..self }
    }

    /// `ANYPROF_TRACY_LISTEN`: the address that viewers connect to.
    pub const fn tracy_listen(self, tracy_listen: IpAddr) -> Self {
        Self { tracy_listen, ..self }
    }

    /// `ANYPROF_TRACY_SAMPLING`: whether a `tracy-sampling` build samples the system.
    pub const fn tracy_sampling(self, tracy_sampling: bool) -> Self {
        Self { tracy_sampling, ..self }
    }

    /// `ANYPROF_NVTX_BATCH`: whether hot zones go to the tool in batches.
    pub const fn nvtx_batch(self, nvtx_batch: bool) -> Self {
        Self { nvtx_batch, ..self }
    }

    /// `ANYPROF_REPORT`: where the recorder saves its report.
    pub const fn report(self, path: &'a str) -> Self {
        Self { report: Some(path), ..self }
    }

    /// `ANYPROF_TRACE`: where the recorder streams its Perfetto trace.
    pub const fn trace(self, path: &'a str) -> Self {
        Self { trace: Some(path), ..self }
    }
}

impl Default for Config<'_> {
    fn default() -> Self {
        Self::new()
    }
}
