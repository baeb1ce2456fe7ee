//! The servers that `host`, `hostaddr` and `port` list.

use std::fmt;
use std::net::IpAddr;

use flatmill_core::problem::show::Escaped;
use rand::seq::SliceRandom;

use super::settings::Settings;

const USUAL_PORT: u16 = 5432;

#[derive(Clone)]
pub(super) struct Host {
    /// What its certificate and the password file call it, or the folder of its socket.
    pub name: String,
    /// Where it is. With none, the name is looked up.
    pub address: Option<IpAddr>,
    pub port: u16,
}

impl Host {
    /// All of them, in the order in which they are tried.
    pub(super) fn list(settings: &Settings) -> Result<Vec<Host>, String> {
        let [names, addresses, ports] = ["host", "hostaddr", "port"].map(|name| settings.list(name));
        let count = names.len().max(addresses.len()).max(1);
        if !names.is_empty() && !addresses.is_empty() && names.len() != addresses.len() {
            return Err(settings.refusal("hostaddr", "must have one address for each host"));
        }
        if ports.len() > 1 && ports.len() != count {
            return Err(settings.refusal("port", "must be one port, or one for each host"));
        }
        let host = |index: usize| {
            let address = item(&addresses, index).map(str::parse).transpose();
            let address = address.map_err(|_| settings.refusal("hostaddr", "must be an IP address"))?;
            let port = item(&ports, if ports.len() == 1 { 0 } else { index });
            let port = port.map_or(Ok(USUAL_PORT), |port| port.trim().parse());
            let port = port.map_err(|_| settings.refusal("port", "must be a whole number up to 65535"))?;
            let name = item(&names, index).or(item(&addresses, index)).unwrap_or("localhost");
            Ok(Host { name: name.into(), address, port })
        };
        (0..count).map(host).collect::<Result<_, String>>().map(|hosts| balanced(hosts, settings))
    }

    pub(super) fn is_socket(&self) -> bool {
        self.address.is_none() && self.name.starts_with('/')
    }
}

fn item<'l>(list: &[&'l str], index: usize) -> Option<&'l str> {
    list.get(index).copied().filter(|item| !item.is_empty())
}

/// Shuffles the hosts if `load_balance_hosts` asks for that.
pub(super) fn balanced(mut hosts: Vec<Host>, settings: &Settings) -> Vec<Host> {
    if settings.get("load_balance_hosts") == Some("random") {
        hosts.shuffle(&mut rand::thread_rng());
    }
    hosts
}

impl fmt::Display for Host {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Escaped(&self.name).fmt(f)?;
        if let Some(address) = self.address.filter(|address| address.to_string() != self.name) {
            write!(f, " ({address})")?;
        }
        write!(f, " port {}", self.port)
    }
}
