//! The sheet to send back.

use std::fs::File;
use std::path::Path;

use flatmill::Run;
use flatmill_core::file::SharedFile;
use serde::Deserialize;

use super::test::without_placeholders;
use crate::failure::{Answer, Failure};

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum SheetFormat {
    Xlsx,
    Csv,
}

impl SheetFormat {
    pub(super) fn file_name(self) -> &'static str {
        match self {
            SheetFormat::Xlsx => "to-correct.xlsx",
            SheetFormat::Csv => "to-correct.csv",
        }
    }

    /// Has the run write its sheet in `folder`, where its reject files must go too.
    pub(super) fn ask<'r>(self, run: Run<'r>, folder: &Path) -> Run<'r> {
        run.reject_sheet(without_placeholders(&folder.join(self.file_name())))
    }

    /// The sheet that such a run has written. `stop` is why the run stopped, if it did.
    pub(super) fn take(self, folder: &Path, stop: Option<&str>) -> Answer<SharedFile> {
        let none = |_| stop.map_or_else(|| Failure::missing("nothing was rejected"), Failure::refused);
        File::open(folder.join(self.file_name())).map(SharedFile::new).map_err(none)
    }
}
