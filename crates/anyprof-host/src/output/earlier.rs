//! A run that records nothing claims no file, so an earlier run's stays and could pass for its own.
//!
//! Removing the file would be wrong: `program --version`, or a helper that inherited the variable,
//! would destroy the results of the run before it. So one line at exit says whose the file is.

use std::sync::atomic::Ordering::Relaxed;

use super::claim::{HAS_ASKED, is_of_this_run};
use super::owner::Ownership;
use super::path::{expand, wanted_file};
use super::stream::Stream;
use crate::{os, settings, warn};

os::at_load!(|| os::at_exit(name_earlier_outputs));

extern "C" fn name_earlier_outputs() {
    if HAS_ASKED.load(Relaxed) {
        return;
    }
    for variable in ["ANYPROF_REPORT", "ANYPROF_TRACE"] {
        if let Some(pattern) =
            settings::from_environment(variable).or_else(|| settings::path(variable))
            && let Ok(path) = wanted_file(&pattern)
            && path.is_file()
            && !is_of_this_run(&path)
            && !Ownership::is_taken(&path)
            && matches!(Stream::at(&expand(&pattern)), Ok(None))
        {
            warn(format_args!("this run recorded nothing, so {path:?} is still an earlier run's"));
        }
    }
}
