//! From the pattern that the user wrote to this process's path.

use std::path::{self, Path, PathBuf};
use std::{fs, io, process};

use crate::rank;

/// This machine's name.
pub fn host() -> String {
    cfg_select! {
        unix => {
            let mut name = [0u8; 256];
            // SAFETY: it writes at most as many bytes as it is told, which leaves the last one 0.
            unsafe { libc::gethostname(name.as_mut_ptr().cast(), name.len() - 1) };
            let name = std::ffi::CStr::from_bytes_until_nul(&name).unwrap_or_default();
            name.to_string_lossy().into_owned()
        }
        _ => std::env::var("COMPUTERNAME").unwrap_or_default(),
    }
}

/// The name of this program's file.
pub fn program() -> String {
    let path = std::env::current_exe().unwrap_or_default();
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// Fills in `%p`, `%r`, `%h`, `%%` and a leading `~/`.
pub(super) fn expand(pattern: &str) -> PathBuf {
    let fill = |part: &str| {
        part.replace("%p", &process::id().to_string())
            .replace("%r", &rank().map_or(0, |rank| rank.index).to_string())
            .replace("%h", &host())
    };
    let path = pattern.split("%%").map(fill).collect::<Vec<_>>().join("%");
    // A shell leaves `~` alone inside quotes, and an env file always does.
    match (path.strip_prefix("~/"), std::env::home_dir()) {
        (Some(rest), Some(home)) => home.join(rest),
        _ => path.into(),
    }
}

/// The file that this process wants for `pattern`. A rank always has its number in the name.
pub(super) fn wanted_file(pattern: &str) -> io::Result<PathBuf> {
    let has_rank = pattern.split("%%").any(|part| part.contains("%r"));
    match rank().filter(|_| !has_rank) {
        Some(rank) => resolved(&tagged(&expand(pattern), &format!("r{}", rank.index))),
        None => resolved(&expand(pattern)),
    }
}

/// The absolute path behind any links, which stays right when the program changes its folder.
pub(super) fn resolved(path: &Path) -> io::Result<PathBuf> {
    const MOST_LINKS: usize = 40;
    // `fs::canonicalize` would fail on a link to a file that has yet to be written.
    let mut path = path::absolute(path)?;
    for _ in 0..MOST_LINKS {
        let Ok(target) = fs::read_link(&path) else { break };
        path.pop();
        path.push(target);
    }
    Ok(path)
}

/// `run.json` with the tag `r3` is `run.r3.json`.
pub(super) fn tagged(path: &Path, tag: &str) -> PathBuf {
    match path.extension() {
        Some(extension) => path.with_extension(format!("{tag}.{}", extension.display())),
        None => path.with_extension(tag),
    }
}

/// `run.json` with the ending `lock` is `.run.json.lock`.
pub(super) fn hidden_beside(path: &Path, ending: &str) -> PathBuf {
    path.with_file_name(format!(".{}.{ending}", path.file_name().unwrap_or_default().display()))
}
