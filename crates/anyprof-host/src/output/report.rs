use super::whole::WholeFile;

/// The file for `ANYPROF_REPORT`.
#[derive(Debug)]
pub struct ReportFile(WholeFile);

impl ReportFile {
    /// Reserves the file for `pattern`, or says in one line why it cannot.
    pub fn claim(pattern: &str) -> Option<Self> {
        WholeFile::claim("report", pattern).map(Self)
    }

    /// Saves the report so far. A pipe or a stream gets only the last one.
    pub fn save_draft(&self, json: &str) {
        self.0.save_draft(json.as_bytes());
    }

    /// Saves the last report.
    pub fn save(&self, json: &str) {
        self.0.save([json.as_bytes()]);
    }
}
