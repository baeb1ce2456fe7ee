//! The parameters of a connection, which are libpq's and `timeout`.

// A build without the feature still reads URLs, for which it needs only the names.
#![cfg_attr(not(feature = "postgres"), allow(dead_code))]

pub(super) struct Parameter {
    pub name: &'static str,
    /// The environment variable that stands in for it.
    pub variable: Option<&'static str>,
    /// The only values that can be honoured, if there is such a list. Any other is refused.
    pub values: Option<&'static [&'static str]>,
}

impl Parameter {
    const fn new(name: &'static str) -> Parameter {
        Parameter { name, variable: None, values: None }
    }

    const fn or(self, variable: &'static str) -> Parameter {
        Parameter { variable: Some(variable), ..self }
    }

    const fn only(self, values: &'static [&'static str]) -> Parameter {
        Parameter { values: Some(values), ..self }
    }
}

const TLS_VERSIONS: &[&str] = &["TLSv1", "TLSv1.1", "TLSv1.2", "TLSv1.3"];
const SSL_MODES: &[&str] = &["disable", "allow", "prefer", "require", "verify-ca", "verify-full"];
const SESSION_KINDS: &[&str] = &["any", "read-write", "read-only", "primary", "standby", "prefer-standby"];

pub(super) const PARAMETERS: &[Parameter] = &[
    // Which database is reached.
    Parameter::new("host").or("PGHOST"),
    Parameter::new("hostaddr").or("PGHOSTADDR"),
    Parameter::new("port").or("PGPORT"),
    Parameter::new("dbname").or("PGDATABASE"),
    Parameter::new("service").or("PGSERVICE"),
    Parameter::new("servicefile").or("PGSERVICEFILE"),
    Parameter::new("target_session_attrs").or("PGTARGETSESSIONATTRS").only(SESSION_KINDS),
    Parameter::new("load_balance_hosts").or("PGLOADBALANCEHOSTS").only(&["disable", "random"]),
    // The login.
    Parameter::new("user").or("PGUSER"),
    Parameter::new("password").or("PGPASSWORD"),
    Parameter::new("passfile").or("PGPASSFILE"),
    Parameter::new("channel_binding").or("PGCHANNELBINDING").only(&["disable", "prefer", "require"]),
    Parameter::new("require_auth").or("PGREQUIREAUTH"),
    Parameter::new("requirepeer").or("PGREQUIREPEER").only(&[]),
    // TLS.
    Parameter::new("sslmode").or("PGSSLMODE").only(SSL_MODES),
    Parameter::new("requiressl").or("PGREQUIRESSL").only(&["0", "1"]),
    Parameter::new("sslnegotiation").or("PGSSLNEGOTIATION").only(&["postgres", "direct"]),
    Parameter::new("sslrootcert").or("PGSSLROOTCERT"),
    Parameter::new("sslcrl").or("PGSSLCRL"),
    Parameter::new("sslcrldir").or("PGSSLCRLDIR"),
    Parameter::new("sslcert").or("PGSSLCERT"),
    Parameter::new("sslkey").or("PGSSLKEY"),
    Parameter::new("sslpassword"),
    Parameter::new("sslcertmode").or("PGSSLCERTMODE").only(&["disable", "allow"]),
    Parameter::new("sslsni").or("PGSSLSNI").only(&["0", "1"]),
    Parameter::new("ssl_min_protocol_version").or("PGSSLMINPROTOCOLVERSION").only(TLS_VERSIONS),
    Parameter::new("ssl_max_protocol_version").or("PGSSLMAXPROTOCOLVERSION").only(&["TLSv1.2", "TLSv1.3"]),
    // Waiting.
    Parameter::new("connect_timeout").or("PGCONNECT_TIMEOUT"),
    Parameter::new("timeout"),
    Parameter::new("keepalives"),
    Parameter::new("keepalives_idle"),
    Parameter::new("keepalives_interval"),
    Parameter::new("keepalives_count"),
    Parameter::new("tcp_user_timeout"),
    // The session.
    Parameter::new("options").or("PGOPTIONS"),
    Parameter::new("application_name").or("PGAPPNAME"),
    Parameter::new("fallback_application_name"),
    // These change nothing: the client speaks UTF-8 and protocol 3.0, without compression or Kerberos.
    Parameter::new("client_encoding"),
    Parameter::new("min_protocol_version").or("PGMINPROTOCOLVERSION").only(&["3.0"]),
    Parameter::new("max_protocol_version"),
    Parameter::new("replication").only(&["0", "false", "no", "off"]),
    Parameter::new("sslcompression"),
    Parameter::new("gssencmode").or("PGGSSENCMODE").only(&["disable", "prefer"]),
    Parameter::new("gssdelegation"),
    Parameter::new("gsslib"),
    Parameter::new("krbsrvname"),
];

pub(super) fn find(name: &str) -> Option<&'static Parameter> {
    PARAMETERS.iter().find(|parameter| parameter.name == name)
}
