//! The `static` that each macro call makes. Its builder runs at compile time, so a misplaced
//! option is a compile error under every set of features.

use anyprof_core::{Category, Kind, Site, Unit};

#[cfg(feature = "_runtime")]
use crate::runtime;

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
#[repr(C)] // the state and the resolved site, which every event reads, share a cache line
pub struct Callsite {
    #[cfg(feature = "_runtime")]
    pub(crate) state: runtime::sites::State,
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
            state: runtime::sites::State::new(),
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
        assert!(matches!(self.declared.kind, Kind::Plot), "`unit:` applies to plots only");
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

    /// Whether the filter keeps this site. The first call in the process starts the backends.
    #[inline(always)]
    pub fn is_kept(&'static self) -> bool {
        live!(runtime::sites::is_kept(self), false)
    }

    /// The variant of this site for a run-time category, unless the filter mutes it.
    #[inline(never)]
    pub fn in_category(&'static self, category: Category<'_>) -> Option<&'static Self> {
        live!(runtime::variants::in_category(self, category), None)
    }
}
