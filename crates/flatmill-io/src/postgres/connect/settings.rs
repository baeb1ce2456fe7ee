//! The value of each parameter: the URL's, or else its service's, or else that of the environment.
//!
//! No refusal quotes a value, since it may be a part of a password.

use std::collections::BTreeMap;
use std::env::{self, VarError};
use std::path::PathBuf;

use super::service;
use crate::postgres::parameters::{PARAMETERS, Parameter};
use crate::postgres::url::Url;

/// It has no `Debug`, since it holds secrets.
pub(in crate::postgres) struct Settings(BTreeMap<&'static str, Setting>);

struct Setting {
    value: String,
    /// Where it was found, for a message.
    origin: &'static str,
}

impl Settings {
    pub(in crate::postgres) fn gather(url: &Url) -> Result<Settings, String> {
        let without_service = Settings::with(url, &BTreeMap::new())?;
        // An empty name is looked for too, so that it is refused.
        let settings = match without_service.0.get("service") {
            Some(name) => Settings::with(url, &service::read(&name.value, without_service.file("servicefile"))?)?,
            None => without_service,
        };
        PARAMETERS.iter().try_for_each(|parameter| settings.check(parameter))?;
        Ok(settings)
    }

    fn with(url: &Url, service: &BTreeMap<&str, String>) -> Result<Settings, String> {
        let mut settings = BTreeMap::new();
        for &Parameter { name, variable, .. } in PARAMETERS {
            let (value, origin) = match (url.get(name), service.get(name), variable) {
                (Some(value), ..) => (value.into(), "the URL"),
                (_, Some(value), _) => (value.clone(), "the service file"),
                (.., Some(variable)) => match env::var(variable) {
                    Ok(value) => (value, variable),
                    Err(VarError::NotPresent) => continue,
                    Err(VarError::NotUnicode(_)) => return Err(format!("{variable} is not UTF-8 text")),
                },
                _ => continue,
            };
            settings.insert(name, Setting { value, origin });
        }
        Ok(Settings(settings))
    }

    /// Refuses a value that cannot be honoured.
    fn check(&self, parameter: &Parameter) -> Result<(), String> {
        let Some((value, known)) = self.get(parameter.name).zip(parameter.values) else { return Ok(()) };
        // libpq takes the versions of TLS in any letter case.
        let is_same = |known: &&str| *known == value || known.starts_with("TLS") && known.eq_ignore_ascii_case(value);
        let why = match known {
            _ if known.iter().any(is_same) => return Ok(()),
            [] => "is not supported".into(),
            [only] => format!("can only be {only}"),
            [most @ .., last] => format!("can only be {} or {last}", most.join(", ")),
        };
        Err(self.refusal(parameter.name, &why))
    }

    /// An empty value stands for the default.
    pub(super) fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(|setting| setting.value.as_str()).filter(|value| !value.is_empty())
    }

    pub(super) fn file(&self, name: &str) -> Option<PathBuf> {
        self.get(name).map(PathBuf::from)
    }

    pub(super) fn number(&self, name: &str) -> Result<Option<u32>, String> {
        let parsed = self.get(name).map(|text| text.trim().parse()).transpose();
        parsed.map_err(|_| self.refusal(name, "must be a whole number"))
    }

    /// The items of a list with commas, some of which may be empty.
    pub(super) fn list(&self, name: &str) -> Vec<&str> {
        self.get(name).map(|list| list.split(',').collect()).unwrap_or_default()
    }

    /// Says what is wrong with a parameter, and where it was set.
    pub(super) fn refusal(&self, name: &str, why: &str) -> String {
        match self.0.get(name) {
            Some(setting) => format!("`{name}`, which {} sets, {why}", setting.origin),
            None => format!("`{name}` {why}"),
        }
    }
}
