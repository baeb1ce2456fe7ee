//! How the texts of one input are read.

use std::sync::Arc;

use flatmill_core::plan::Plan;
use flatmill_core::run::Options;
use flatmill_io::file::Access;

use crate::inputs::Input;
use crate::rejects::InputFacts;

#[derive(Clone)]
pub(super) struct InputSettings {
    pub plan: Arc<Plan>,
    pub options: Options,
    pub facts: InputFacts,
    pub access: Access,
}

impl InputSettings {
    pub(super) fn new(input: &Input<'_>, plan: Arc<Plan>, options: Options) -> InputSettings {
        let on_server = input.file().map(|file| &file.location).filter(|file| !file.is_local());
        let name_without_login = on_server.map(|file| file.shown_without_login());
        let mut facts = InputFacts { name: input.name.clone(), name_without_login, ..InputFacts::default() };
        let types = &plan.cleanser.rules;
        if types.len() > 1 {
            facts.tables = plan.outputs.iter().map(|table| table.name.to_string()).collect();
            let names = types.iter().map(|table| table.name.to_string());
            facts.left_out = names.filter(|name| plan.job.output.leaves_out(name)).collect();
        }
        InputSettings { plan, options, facts, access: input.access() }
    }

    /// Gives no rows to these record types, which are another run's to deliver.
    pub(super) fn leave_out(&mut self, types: Vec<Arc<str>>) {
        let InputFacts { tables, left_out, .. } = &mut self.facts;
        left_out.extend(tables.extract_if(.., |table| types.iter().any(|name| **name == **table)));
        self.options.loaded.extend(types);
    }
}
