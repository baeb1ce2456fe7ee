//! How the texts of one input are read.

use std::sync::Arc;

use flatmill_core::plan::Plan;
use flatmill_core::run::Options;
use flatmill_io::file::Access;

use crate::inputs::Input;
use crate::rejects::About;

#[derive(Clone)]
pub struct Manner {
    pub plan: Arc<Plan>,
    pub options: Options,
    pub about: About,
    pub access: Access,
}

impl Manner {
    pub fn new(input: &Input<'_>, plan: Arc<Plan>, options: Options) -> Manner {
        let on_server = input.file().map(|file| &file.location).filter(|file| !file.is_local());
        let name_without_login = on_server.map(|file| file.shown_without_login());
        let mut about = About { name: input.name.clone(), name_without_login, ..About::default() };
        let types = &plan.cleanser.tables;
        if types.len() > 1 {
            about.tables = plan.outputs.iter().map(|table| table.name.to_string()).collect();
            let names = types.iter().map(|table| table.name.to_string());
            about.left_out = names.filter(|name| plan.job.output.leaves_out(name)).collect();
        }
        Manner { plan, options, about, access: input.access() }
    }

    /// Gives no rows to these record types, which are another run's to deliver.
    pub fn leave_out(&mut self, types: Vec<Arc<str>>) {
        let About { tables, left_out, .. } = &mut self.about;
        left_out.extend(tables.extract_if(.., |table| types.iter().any(|name| **name == **table)));
        self.options.loaded.extend(types);
    }
}
