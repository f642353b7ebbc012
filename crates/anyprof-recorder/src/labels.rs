//! How sites are named in a report.

use anyprof_core::Site;
use anyprof_report::{Row, RowKind};

/// The sites of one name, which feed one plot, one lock or one series of frames.
#[derive(Clone, Copy)]
pub(crate) struct Named {
    /// Dense among the names of its kind.
    pub index: usize,
    pub first_site: &'static Site,
}

/// A row with no figures yet.
pub(crate) fn row_for(site: &Site, kind: RowKind) -> Row {
    Row {
        name: site.name.to_owned(),
        kind,
        module: site.module.to_owned(),
        file: site.file.to_owned(),
        line: site.line,
        domain: site.domain.map(str::to_owned),
        category: site.category.map(|category| category.name.to_owned()),
        ..Row::default()
    }
}
