//! What a terminal can show.

use std::io::IsTerminal;

/// The number of columns, if `stream` is a terminal.
#[cfg(unix)]
pub(crate) fn width(stream: impl std::os::fd::AsRawFd) -> Option<u16> {
    let mut size = libc::winsize { ws_row: 0, ws_col: 0, ws_xpixel: 0, ws_ypixel: 0 };
    #[expect(unsafe_code, reason = "std cannot ask for a terminal's size")]
    // SAFETY: this request only fills in the `winsize` that it is given, or fails.
    let status = unsafe { libc::ioctl(stream.as_raw_fd(), libc::TIOCGWINSZ, &raw mut size) };
    (status == 0 && size.ws_col > 0).then_some(size.ws_col)
}

/// The number of columns, if `stream` is a terminal.
#[cfg(windows)]
pub(crate) fn width(stream: impl std::os::windows::io::AsHandle) -> Option<u16> {
    terminal_size::terminal_size_of(stream).map(|(width, _)| width.0)
}

/// Other systems have no terminals that we know of.
#[cfg(not(any(unix, windows)))]
pub(crate) fn width(_stream: impl Sized) -> Option<u16> {
    None
}

/// Whether to style what goes to `stream`, by the conventions of `NO_COLOR` and `CLICOLOR`.
pub(crate) fn wants_color(stream: impl IsTerminal) -> bool {
    let variable = |name| std::env::var_os(name).filter(|value| !value.is_empty());
    let understands_styles = || {
        cfg_select! {
            windows => anstyle_query::windows::enable_ansi_colors() == Some(true),
            _ => variable("TERM").is_some_and(|terminal| terminal != "dumb"),
        }
    };
    let is_refused = variable("CLICOLOR").is_some_and(|value| value == "0");
    variable("NO_COLOR").is_none()
        && (variable("CLICOLOR_FORCE").is_some()
            || !is_refused && stream.is_terminal() && understands_styles())
}
