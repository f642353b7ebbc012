//! What the macros expand to. None of it is a stable API.
//!
//! Only the gate, the filter check and the counting of muted zones are inlined into the caller.

use core::fmt::Arguments;

pub use anyprof_core::Kind;
use anyprof_core::{Category, Value};
pub use core::any::type_name_of_val;
pub use core::option::Option::{self, None, Some};
pub use core::{
    compile_error, concat, file, format_args, line, module_path, stringify, unreachable,
};
#[cfg(feature = "ufmt")]
pub use ufmt;

pub use crate::arguments::{AsCategory, AsText, EventInfo, Style, Text};
pub use crate::callsite::{Callsite, has_placeholder};
pub use crate::future::PollZone;
#[cfg(feature = "cuda")]
pub use crate::gpu::open_gpu_zone;
use crate::guards::{Range, Zone};
#[allow(unused_imports)]
pub use crate::macros::support::*;
#[cfg(feature = "_runtime")]
use crate::runtime;

/// Whether any backend is compiled in.
pub const BUILT_IN: bool = cfg!(feature = "_runtime");
/// Whether calls marked `fine: true` are compiled in.
pub const FINE: bool = cfg!(feature = "fine");
/// The guard of a zone that nothing records.
pub const NO_ZONE: Zone = Zone::NONE;
/// The guard of a range that nothing records.
pub const NO_RANGE: Range = Range::NONE;

/// Whether anything records, or start-up has yet to find out.
#[inline(always)]
pub fn gate_open() -> bool {
    live!(runtime::gate::is_open(), false)
}

/// Whether the filter keeps this site. The first call in the process starts the backends.
#[inline(always)]
pub fn is_kept(site: &'static Callsite) -> bool {
    live!(runtime::sites::is_kept(site), false)
}

/// The variant of `site` for a run-time category, unless the filter mutes it.
#[inline(never)]
pub fn in_category(site: &'static Callsite, category: Category<'_>) -> Option<&'static Callsite> {
    live!(runtime::variants::in_category(site, category), None)
}

/// Opens a zone that has no run-time arguments, filter check included.
#[inline(always)]
pub fn open_plain_zone(site: &'static Callsite) -> Zone {
    live!(Zone::new(runtime::shortcut::open(site)), NO_ZONE)
}

/// Opens a zone at a site that the filter keeps. The match is decided at compile time.
#[inline(always)]
pub fn open_zone(site: &'static Callsite, style: Style<'_>, name: Text<'_>) -> Zone {
    live!(
        Zone::new(match (style.color, style.parent, name) {
            (None, None, Text::Site) => runtime::shortcut::open(site),
            (None, None, Text::Str(name)) => runtime::shortcut::open_named(site, name),
            _ => runtime::zones::open(site, style, name),
        }),
        NO_ZONE
    )
}

/// Notes that a muted zone is open, so that its text does not land on its parent.
#[inline(always)]
pub fn open_muted_zone() -> Zone {
    live!(Zone::new(runtime::zones::open_muted()), NO_ZONE)
}

/// Whether the thread's innermost zone is being recorded.
#[inline(always)]
pub fn in_recorded_zone() -> bool {
    live!(runtime::zones::innermost_is_recorded(), false)
}

/// Adds text to the innermost zone. The match is decided at compile time.
#[inline(always)]
pub fn zone_text(text: Text<'_>) {
    live!(match text {
        Text::Plain(text) => runtime::zones::add_clean_text(text),
        _ => runtime::zones::add_text(text),
    });
}

/// Adds a number to the innermost zone.
#[inline(never)]
pub fn zone_value(value: Value) {
    live!(runtime::zones::add(anyprof_core::Note::Value(value)));
}

/// Adds a named amount to the innermost zone.
#[inline(never)]
pub fn zone_amount(site: &'static Callsite, _style: Style<'_>, name: Text<'_>, value: Value) {
    live!(runtime::instants::amount(site, name, value));
}

/// Opens a range. The match is decided at compile time, and spares most ranges their arguments.
#[inline(always)]
pub fn open_range(site: &'static Callsite, style: Style<'_>, name: Text<'_>) -> Range {
    #[inline(always)]
    fn open(site: &'static Callsite, style: Style<'_>, name: Text<'_>) -> Range {
        live!(Range::new(runtime::ranges::OpenRange::at(site, style, name)), NO_RANGE)
    }
    #[cold]
    #[inline(never)]
    fn plain(site: &'static Callsite) -> Range {
        open(site, Style::NONE, Text::Site)
    }
    #[cold]
    #[inline(never)]
    fn any(site: &'static Callsite, style: Style<'_>, name: Text<'_>) -> Range {
        open(site, style, name)
    }
    match (style.color, style.parent, name) {
        (None, None, Text::Site) => plain(site),
        _ => any(site, style, name),
    }
}

/// Writes a message.
#[cold]
#[inline(never)]
pub fn log(site: &'static Callsite, style: Style<'_>, text: Text<'_>) {
    live!(runtime::instants::log(site, style, text));
}

/// Writes a message that `write` formats with `ufmt`.
#[cfg(feature = "ufmt")]
#[cold]
#[inline(never)]
pub fn ulog(site: &'static Callsite, style: Style<'_>, write: impl FnOnce(&mut UfmtWriter<'_>)) {
    live!(runtime::text::with_written(
        |buffer| write(&mut UfmtWriter(buffer)),
        |text| runtime::instants::log_clean(site, style, text),
    ));
}

/// Where `ufmt` writes.
#[cfg(feature = "ufmt")]
pub struct UfmtWriter<'a>(
    #[cfg(feature = "_runtime")] &'a mut runtime::text::Buffer,
    #[cfg(not(feature = "_runtime"))] &'a mut (),
);

#[cfg(feature = "ufmt")]
impl ufmt::uWrite for UfmtWriter<'_> {
    type Error = core::convert::Infallible;

    #[inline]
    fn write_str(&mut self, text: &str) -> Result<(), Self::Error> {
        live!(self.0.push(text));
        Ok(())
    }
}

/// Adds a sample to a plot.
#[inline(always)]
pub fn plot(site: &'static Callsite, style: Style<'_>, name: Text<'_>, value: Value) {
    live!(runtime::instants::plot(site, style, name, value));
}

/// Marks a frame boundary.
#[cold]
#[inline(never)]
pub fn frame(site: &'static Callsite, _style: Style<'_>, name: Text<'_>) {
    live!(runtime::instants::frame(site, name));
}

/// Whether something records, or may later.
#[inline(never)]
pub fn may_record() -> bool {
    live!(runtime::gate::read().may_record(), false)
}

/// Names the calling thread.
#[inline(never)]
pub fn name_thread(name: Text<'_>) {
    live!(runtime::instants::name_thread(name));
}

/// The text of a literal: `fixed` if it has no placeholder, so that nothing is formatted.
#[inline(always)]
pub fn literal(fixed: bool, formatted: Arguments<'_>) -> Text<'_> {
    if fixed { Text::Site } else { Text::Formatted(formatted) }
}

/// The text of a literal that has no site to keep it.
#[inline(always)]
pub fn template(is_plain: bool, formatted: Arguments<'_>) -> Text<'_> {
    formatted.as_str().filter(|_| is_plain).map_or(Text::Formatted(formatted), Text::Plain)
}
