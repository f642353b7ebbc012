//! The `static` that each macro call makes. Its builder runs at compile time, so a misplaced
//! option is a compile error under every set of features.

#[cfg(feature = "_runtime")]
use core::sync::atomic::{AtomicBool, AtomicU8, AtomicU32, Ordering};

use anyprof_core::{Category, Kind, Site, Unit};
#[cfg(feature = "_runtime")]
use once_cell::race::OnceRef;

#[cfg(feature = "_runtime")]
use crate::runtime::backends::SiteEntry;

/// Where a site's name comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Naming {
    /// The enclosing function.
    Function,
    /// A format string.
    Literal,
    /// An expression, each value of which gets a site of its own.
    Expression,
    /// Text that needs no more work.
    Final,
}

/// One macro call, or one run-time variant of it.
#[repr(C, align(16))] // what every event reads lies in one cache line
pub struct Callsite {
    #[cfg(feature = "_runtime")]
    pub(crate) state: State,
    pub(crate) declared: Site,
    pub(crate) naming: Naming,
    /// The path of a function declared beside the call. `type_name` is not const.
    pub(crate) neighbour: fn() -> &'static str,
    /// Whether the category is a run-time value.
    pub(crate) category_varies: bool,
    /// Whether a future also gets a range for its whole life.
    pub(crate) whole_life: bool,
}

// As with no backend, so that `catch_unwind` takes the same futures in every build.
impl core::panic::RefUnwindSafe for Callsite {}

impl Callsite {
    /// A call that is named after its function.
    pub const fn new(
        kind: Kind,
        module: &'static str,
        file: &'static str,
        line: u32,
        neighbour: fn() -> &'static str,
    ) -> Self {
        Self {
            #[cfg(feature = "_runtime")]
            state: State::new(None),
            declared: Site::new(kind, "", module, file, line),
            naming: Naming::Function,
            neighbour,
            category_varies: false,
            whole_life: false,
        }
    }

    /// A call that is named by a format string.
    pub const fn literal(mut self, template: &'static str) -> Self {
        self.declared.name = template;
        self.naming = Naming::Literal;
        self
    }

    /// A call that is named by an expression with this source text.
    pub const fn expression(mut self, source: &'static str) -> Self {
        self.declared.name = source;
        self.naming = Naming::Expression;
        self
    }

    /// The `domain:` option.
    pub const fn domain(mut self, domain: &'static str) -> Self {
        self.declared.domain = Some(domain);
        self
    }

    /// The `category:` option with a literal.
    pub const fn category(mut self, name: &'static str) -> Self {
        self.declared.category = Some(Category::named(name));
        self
    }

    /// The `category:` option with an expression.
    pub const fn varying_category(mut self) -> Self {
        self.category_varies = true;
        self
    }

    /// The `unit:` option.
    pub const fn unit(mut self, unit: Unit) -> Self {
        let is_measured = matches!(self.declared.kind, Kind::Plot | Kind::Amount);
        assert!(is_measured, "`unit:` applies to plots and named values only");
        self.declared.unit = unit;
        self
    }

    /// The `step:` option.
    pub const fn step(mut self, step: bool) -> Self {
        assert!(matches!(self.declared.kind, Kind::Plot), "`step:` applies to plots only");
        self.declared.step = step;
        self
    }

    /// The `callstack:` option.
    pub const fn callstack(mut self, frames: u8) -> Self {
        let is_zone = matches!(self.declared.kind, Kind::Zone | Kind::GpuZone);
        assert!(is_zone, "`callstack:` applies to zones only");
        assert!(frames <= 62, "Tracy takes at most 62 frames of call stack");
        self.declared.callstack = frames;
        self
    }

    /// The `range:` option.
    pub const fn range(mut self, whole_life: bool) -> Self {
        self.whole_life = whole_life;
        self
    }

    /// Refuses `range:`, on anything but a future.
    pub const fn not_a_future(self) -> Self {
        assert!(!self.whole_life, "`range:` applies to futures and async functions only");
        self
    }

    /// Checks that `color:` applies.
    pub const fn with_color(self) -> Self {
        assert!(!matches!(self.declared.kind, Kind::Frame), "a frame boundary has no `color:`");
        self
    }

    /// Checks that `level:` applies.
    pub const fn with_level(self) -> Self {
        assert!(matches!(self.declared.kind, Kind::Log), "`level:` applies to logs only");
        self
    }

    /// Checks that `parent:` applies.
    pub const fn with_parent(self) -> Self {
        let lasts = matches!(self.declared.kind, Kind::Zone | Kind::GpuZone | Kind::Range);
        assert!(lasts, "`parent:` applies to zones, ranges and futures only");
        self
    }
}

/// What the filter says of a call site.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Verdict {
    /// It has had no event while something records.
    Unregistered,
    Kept,
    Muted,
}

/// The part of a [`Callsite`] that changes.
#[cfg(feature = "_runtime")]
#[repr(C)] // every event reads the first two
pub(crate) struct State {
    pub entry: OnceRef<'static, SiteEntry>,
    verdict: AtomicU8,
    /// Whether a plot's first NaN or infinity has been logged.
    pub has_diverged: AtomicBool,
    /// How many run-time names, events and categories have a variant of this call.
    pub variants: AtomicU32,
    /// The variant for lengths of time, which saves each sample a search.
    pub in_seconds: OnceRef<'static, Callsite>,
    /// The macro call that a variant came from.
    pub origin: Option<&'static Callsite>,
}

#[cfg(feature = "_runtime")]
impl State {
    const fn new(origin: Option<&'static Callsite>) -> Self {
        Self {
            entry: OnceRef::new(),
            verdict: AtomicU8::new(Verdict::Unregistered as u8),
            has_diverged: AtomicBool::new(false),
            variants: AtomicU32::new(0),
            in_seconds: OnceRef::new(),
            origin,
        }
    }
}

#[cfg(feature = "_runtime")]
impl Callsite {
    /// The site with each backend's state for it, once it has been registered.
    #[inline(always)]
    pub(crate) fn entry(&self) -> Option<&'static SiteEntry> {
        self.state.entry.get()
    }

    #[inline(always)]
    pub(crate) fn verdict(&self) -> Verdict {
        match self.state.verdict.load(Ordering::Acquire) {
            verdict if verdict == Verdict::Kept as u8 => Verdict::Kept,
            verdict if verdict == Verdict::Muted as u8 => Verdict::Muted,
            _ => Verdict::Unregistered,
        }
    }

    pub(crate) fn set_verdict(&self, verdict: Verdict) {
        self.state.verdict.store(verdict as u8, Ordering::Release);
    }

    /// An unregistered copy, which counts as a variant of the macro call `origin`.
    pub(crate) fn variant_of(&self, origin: &'static Self) -> Self {
        Self { state: State::new(Some(origin)), ..*self }
    }
}

/// Whether a format string has anything to fill in. `{{` is not a placeholder.
pub const fn has_placeholder(template: &str) -> bool {
    let mut rest = template.as_bytes();
    loop {
        rest = match rest {
            [] => return false,
            [b'{', b'{', rest @ ..] => rest,
            [b'{', ..] => return true,
            [_, rest @ ..] => rest,
        };
    }
}
