//! Who a run is to the store.

use flatmill_core::error::{Error, Result};
use object_store::aws::AmazonS3ConfigKey as Setting;

/// Gives the value of an environment variable, unless it is empty.
pub(super) type Environment<'e> = &'e dyn Fn(&str) -> Option<String>;

/// A way to get credentials.
struct Source {
    /// Setting one of these variables chooses it, and then all must be set.
    needs: &'static [(&'static str, Setting)],
    takes: &'static [(&'static str, Setting)],
}

const KEYS: Source = Source {
    needs: &[("AWS_ACCESS_KEY_ID", Setting::AccessKeyId), ("AWS_SECRET_ACCESS_KEY", Setting::SecretAccessKey)],
    takes: &[("AWS_SESSION_TOKEN", Setting::Token)],
};

/// In the order of their precedence.
const SOURCES: [Source; 4] = [
    KEYS,
    Source {
        needs: &[("AWS_WEB_IDENTITY_TOKEN_FILE", Setting::WebIdentityTokenFile), ("AWS_ROLE_ARN", Setting::RoleArn)],
        takes: &[("AWS_ROLE_SESSION_NAME", Setting::RoleSessionName), ("AWS_ENDPOINT_URL_STS", Setting::StsEndpoint)],
    },
    Source {
        needs: &[("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI", Setting::ContainerCredentialsRelativeUri)],
        takes: &[],
    },
    Source {
        needs: &[
            ("AWS_CONTAINER_CREDENTIALS_FULL_URI", Setting::ContainerCredentialsFullUri),
            ("AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE", Setting::ContainerAuthorizationTokenFile),
        ],
        takes: &[],
    },
];

/// `object_store` asks the metadata address whenever it is given nothing else, so this is used only on request.
const INSTANCE_ROLE: Source =
    Source { needs: &[], takes: &[("AWS_EC2_METADATA_SERVICE_ENDPOINT", Setting::MetadataEndpoint)] };

/// What `object_store` must be told to find them. It has no `Debug`, since it holds secrets.
#[derive(Clone, PartialEq)]
pub(super) struct Credentials(pub Vec<(Setting, String)>);

impl Credentials {
    pub(super) fn read(variable: Environment<'_>) -> Result<Credentials> {
        let is_set = |(name, _): &&(&str, Setting)| variable(name).is_some();
        for source in &SOURCES {
            let Some((given, _)) = source.needs.iter().find(is_set) else { continue };
            return match source.needs.iter().find(|need| !is_set(need)) {
                Some((missing, _)) => Err(Error::invalid(format!("{given} is set, so S3 needs {missing} too"))),
                None => Credentials::of(source, variable),
            };
        }
        if variable("AWS_EC2_METADATA_DISABLED").is_some_and(|value| value.eq_ignore_ascii_case("false")) {
            return Credentials::of(&INSTANCE_ROLE, variable);
        }
        Err(Error::invalid(
            "there are no credentials for S3: set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or \
             AWS_EC2_METADATA_DISABLED=false to use the role of this EC2 instance",
        ))
    }

    fn of(source: &Source, variable: Environment<'_>) -> Result<Credentials> {
        let mut settings = Vec::new();
        for (name, setting) in source.needs.iter().chain(source.takes) {
            let Some(value) = variable(name) else { continue };
            if value.contains(char::is_control) {
                return Err(Error::invalid(format!("{name} holds a control character, such as a line end")));
            }
            settings.push((*setting, value));
        }
        Ok(Credentials(settings))
    }
}
