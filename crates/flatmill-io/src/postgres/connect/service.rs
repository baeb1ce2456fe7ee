//! Service files, which give a name to a set of parameters.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use flatmill_core::problem::show::Quoted;

use super::user_files;
use crate::postgres::parameters;

/// Where the packages of Debian and of Red Hat have the system's file.
const SYSTEM_FOLDERS: [&str; 2] = ["/etc/postgresql-common", "/etc/sysconfig/pgsql"];

type Service = BTreeMap<&'static str, String>;

/// The parameters of a service, from the first file that has it: the user's, or else the system's.
pub(super) fn read(name: &str, named_file: Option<PathBuf>) -> Result<Service, String> {
    let system_folders = match std::env::var_os("PGSYSCONFDIR").filter(|folder| !folder.is_empty()) {
        Some(folder) => vec![PathBuf::from(folder)],
        None => SYSTEM_FOLDERS.map(PathBuf::from).into(),
    };
    let of_system = system_folders.iter().map(|folder| folder.join("pg_service.conf"));
    let of_user = named_file.or_else(user_files::services);
    let files: Vec<_> = of_user.into_iter().chain(of_system.filter(|file| file.exists())).collect();
    for file in &files {
        if let Some(service) = find(name, file)? {
            return Ok(service);
        }
    }
    let name = Quoted(name);
    if files.is_empty() {
        return Err(format!("there is no service file for the service {name}; name one in PGSERVICEFILE"));
    }
    let files: Vec<_> = files.iter().map(|file| file.display().to_string()).collect();
    Err(format!("the service {name} is not in {}", files.join(" or ")))
}

fn find(name: &str, file: &Path) -> Result<Option<Service>, String> {
    let shown = file.display();
    let bytes = std::fs::read(file).map_err(|error| format!("cannot read the service file {shown}: {error}"))?;
    let heading = format!("[{name}]");
    let mut lines = bytes.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii).zip(1..);
    if !lines.any(|(line, _)| line.starts_with(heading.as_bytes())) {
        return Ok(None);
    }
    let mut service = Service::new();
    for (line, number) in lines.take_while(|(line, _)| !line.starts_with(b"[")) {
        if line.is_empty() || line.starts_with(b"#") {
            continue;
        }
        // The line is not quoted, since it may hold a password.
        let (name, value) = setting(line).map_err(|why| format!("line {number} of the service file {shown} {why}"))?;
        service.entry(name).or_insert_with(|| value.into());
    }
    Ok(Some(service))
}

fn setting(line: &[u8]) -> Result<(&'static str, &str), &'static str> {
    let line = str::from_utf8(line).map_err(|_| "is not UTF-8 text")?;
    if line.starts_with("ldap") {
        return Err("asks for a lookup by LDAP, which is not supported");
    }
    let (name, value) = line.split_once('=').ok_or("is not `name=value`")?;
    match parameters::find(name).map(|parameter| parameter.name) {
        Some("service" | "servicefile") => Err("names another service, which a service may not"),
        Some(name) => Ok((name, value)),
        None => Err("has an unknown parameter, or a space before its `=`"),
    }
}
