//! What the `AWS_*` variables say.

use std::path::PathBuf;

use flatmill_core::error::{Error, Result};
use reqwest::Url;

use super::credentials::{Credentials, Environment};
use super::key::Key;

const DEFAULT_ATTEMPTS: u32 = 7;

#[derive(Clone, PartialEq)]
pub(super) struct Settings {
    pub credentials: Credentials,
    pub region: String,
    /// The server's URL, with no slash at its end.
    pub endpoint: String,
    is_amazon: bool,
    /// The certificates to trust in place of the system's.
    pub ca_bundle: Option<PathBuf>,
    /// How often a request is sent at most.
    pub attempts: u32,
}

impl Settings {
    pub(super) fn read(variable: Environment<'_>) -> Result<Settings> {
        if let Some((name, why)) = unsupported(variable) {
            return Err(Error::invalid(format!("{name} must be unset for s3:// URLs, since {why}")));
        }
        let first_of = |names: &[&'static str]| names.iter().find_map(|&name| Some((name, variable(name)?)));
        let region = first_of(&["AWS_REGION", "AWS_DEFAULT_REGION"]).map_or(Ok("us-east-1".into()), checked_region)?;
        let endpoint =
            first_of(&["AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL", "AWS_ENDPOINT"]).map(checked_endpoint).transpose()?;
        let attempts = variable("AWS_MAX_ATTEMPTS").map_or(Some(DEFAULT_ATTEMPTS), |text| text.parse().ok());
        let attempts = attempts.filter(|&attempts| attempts > 0);
        Ok(Settings {
            credentials: Credentials::read(variable)?,
            is_amazon: endpoint.is_none(),
            endpoint: endpoint.unwrap_or_else(|| amazon_endpoint(&region, variable)),
            region,
            ca_bundle: variable("AWS_CA_BUNDLE").map(PathBuf::from),
            attempts: attempts.ok_or_else(|| Error::invalid("AWS_MAX_ATTEMPTS is a whole number, from 1 up"))?,
        })
    }

    /// Amazon wants the bucket in the host's name, if its certificate can cover that. Other servers take it in the path.
    pub(super) fn url_of(&self, key: &Key) -> String {
        let fits_host = key.bucket.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-');
        let start = match self.is_amazon && fits_host {
            true => self.endpoint.replacen("://", &format!("://{}.", key.bucket), 1),
            false => format!("{}/{}", self.endpoint, key.bucket),
        };
        format!("{start}/{}", key.encoded_name())
    }
}

/// A variable that other tools obey, and why flatmill cannot. To pass over it could reach the wrong account or server, or
/// store data less safely.
fn unsupported(variable: Environment<'_>) -> Option<(&'static str, &'static str)> {
    let first_set = |names: &[&'static str]| names.iter().copied().find(|name| variable(name).is_some());
    // Keys in the environment win over a profile's in Amazon's own tools too.
    let profile =
        first_set(&["AWS_PROFILE", "AWS_DEFAULT_PROFILE"]).filter(|_| variable("AWS_ACCESS_KEY_ID").is_none());
    let encryption = first_set(&["AWS_SERVER_SIDE_ENCRYPTION", "AWS_SSE_KMS_KEY_ID", "AWS_SSE_CUSTOMER_KEY_BASE64"]);
    let ignoring = Some("AWS_IGNORE_CONFIGURED_ENDPOINT_URLS").filter(|name| is_true(variable, name));
    let reasons = [
        (profile, "flatmill reads no profiles: export what `aws configure export-credentials --format env` prints"),
        (encryption, "flatmill leaves encryption to the bucket's default"),
        (ignoring, "flatmill always uses AWS_ENDPOINT_URL if that is set"),
    ];
    reasons.into_iter().find_map(|(name, why)| Some((name?, why)))
}

fn is_true(variable: Environment<'_>, name: &str) -> bool {
    variable(name).is_some_and(|value| value.eq_ignore_ascii_case("true"))
}

fn checked_region((name, region): (&str, String)) -> Result<String> {
    match region.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c)) {
        true => Ok(region),
        false => Err(Error::invalid(format!("{name} is the name of a region, such as eu-west-1"))),
    }
}

fn checked_endpoint((name, text): (&str, String)) -> Result<String> {
    let is_plain = |url: &Url| matches!(url.scheme(), "http" | "https") && !text.contains(['@', '?', '#']);
    match Url::parse(&text).ok().filter(is_plain) {
        Some(url) => Ok(url.as_str().trim_end_matches('/').into()),
        None => Err(Error::invalid(format!("{name} is a URL with no login or options, such as https://host:9000"))),
    }
}

fn amazon_endpoint(region: &str, variable: Environment<'_>) -> String {
    let fips = if is_true(variable, "AWS_USE_FIPS_ENDPOINT") { "-fips" } else { "" };
    let dual_stack = if is_true(variable, "AWS_USE_DUALSTACK_ENDPOINT") { ".dualstack" } else { "" };
    let country = if region.starts_with("cn-") { ".cn" } else { "" };
    format!("https://s3{fips}{dual_stack}.{region}.amazonaws.com{country}")
}

/// These choices are tested here and not on the command, where a mistake in them would reach out to a cloud.
#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::*;

    const KEYS: &str = "AWS_ACCESS_KEY_ID=a AWS_SECRET_ACCESS_KEY=b";

    fn read(variables: &str) -> Result<Settings> {
        let pairs = || variables.split(' ').filter_map(|pair| pair.split_once('='));
        Settings::read(&|wanted| pairs().find(|(name, _)| *name == wanted).map(|(_, value)| value.into()))
    }

    #[test]
    fn the_instance_is_asked_only_on_request() {
        for (variables, why) in [
            ("", "no credentials"),
            ("AWS_EC2_METADATA_DISABLED=true AWS_SESSION_TOKEN=a", "no credentials"),
            ("AWS_ACCESS_KEY_ID=a AWS_EC2_METADATA_DISABLED=false", "needs AWS_SECRET_ACCESS_KEY"),
            ("AWS_PROFILE=a AWS_EC2_METADATA_DISABLED=false", "reads no profiles"),
            ("AWS_ROLE_ARN=a", "needs AWS_WEB_IDENTITY_TOKEN_FILE"),
            ("AWS_CONTAINER_CREDENTIALS_FULL_URI=a", "needs AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE"),
        ] {
            assert!(read(variables).err().unwrap().to_string().contains(why), "{variables}");
        }
        assert!(read("AWS_EC2_METADATA_DISABLED=false").unwrap().credentials.0.is_empty());
        assert_eq!(read(&format!("{KEYS} AWS_EC2_METADATA_DISABLED=false")).unwrap().credentials.0.len(), 2);
    }

    #[test]
    fn a_request_goes_to_the_region_or_the_endpoint() {
        for (variables, path, url) in [
            ("", "b/a +%é", "https://b.s3.us-east-1.amazonaws.com/a%20%2B%25%C3%A9"),
            ("AWS_DEFAULT_REGION=x AWS_REGION=eu-west-1", "b.c/d/e", "https://s3.eu-west-1.amazonaws.com/b.c/d/e"),
            ("AWS_PROFILE=a AWS_CONFIG_FILE=/dev/null AWS_ENDPOINT=http://x", "b/c", "http://x/b/c"),
            ("AWS_USE_FIPS_ENDPOINT=true", "b", "https://b.s3-fips.us-east-1.amazonaws.com/"),
            ("AWS_ENDPOINT_URL=http://x AWS_ENDPOINT_URL_S3=http://y:1/", "b/c/../d", "http://y:1/b/d"),
        ] {
            let settings = read(&format!("{KEYS} {variables}")).unwrap();
            assert_eq!(settings.url_of(&Key::of(Path::new(path)).unwrap()), url);
        }
    }
}
