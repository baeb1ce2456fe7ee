//! Why a request failed, in words that hold no secret.

use std::error::Error;
use std::io::{self, ErrorKind};

use flatmill_core::problem::show::Escaped;
use object_store::aws::AwsCredential;
use object_store::client::{HttpError, HttpErrorKind};
use reqwest::StatusCode;
use serde::Deserialize;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Cause {
    /// No connection could be made, or the store was silent.
    Unreachable,
    /// The connection broke.
    Cut,
    /// The store cannot do it just now.
    Busy,
    /// There is no such object or upload.
    Missing,
    /// A condition in the request did not hold.
    Unmet,
    /// The store does not know a part of the request.
    Unsupported,
    /// The store can hold no object of that name.
    BadName,
    /// Anything else that a second attempt would not mend.
    Refused,
}

#[derive(Clone)]
pub(super) struct Failure {
    pub cause: Cause,
    /// Whether the store may have done what was asked all the same.
    pub is_in_doubt: bool,
    pub message: String,
}

/// The body of a refusal. Its other elements are left out, since they may repeat the key or the signature.
#[derive(Default, Deserialize)]
#[serde(rename_all = "PascalCase")]
pub(super) struct Refusal {
    code: String,
    message: Option<String>,
    pub region: Option<String>,
}

impl Failure {
    pub(super) fn new(cause: Cause, message: impl Into<String>) -> Failure {
        let is_in_doubt = matches!(cause, Cause::Unreachable | Cause::Cut | Cause::Busy);
        Failure { cause, is_in_doubt, message: message.into() }
    }

    pub(super) fn unusable(message: impl Into<String>) -> Failure {
        Failure::new(Cause::Refused, message)
    }

    pub(super) fn of_transport(error: &HttpError, endpoint: &str) -> Failure {
        let why = innermost(error);
        match error.kind() {
            _ if why.contains("certificate") => Failure::unusable(format!(
                "the certificate of {endpoint} is not trusted ({why}): name its PEM file, or its issuer's, in AWS_CA_BUNDLE"
            )),
            HttpErrorKind::Connect | HttpErrorKind::Timeout => {
                Failure::new(Cause::Unreachable, format!("{endpoint} cannot be reached: {why}"))
            }
            _ => Failure::new(Cause::Cut, format!("the connection to {endpoint} was lost")),
        }
    }

    pub(super) fn of_refusal(status: StatusCode, refusal: &Refusal, credential: &AwsCredential) -> Failure {
        let cause = match (status.as_u16(), &*refusal.code) {
            (_, "NoSuchBucket") => Cause::Refused,
            (404, _) => Cause::Missing,
            (412, _) | (_, "PreconditionFailed") => Cause::Unmet,
            (501, _) => Cause::Unsupported,
            (_, "KeyTooLongError" | "XMinioInvalidObjectName") => Cause::BadName,
            (408 | 429 | 500.., _) => Cause::Busy,
            (_, "InternalError" | "ServiceUnavailable" | "SlowDown" | "RequestTimeout" | "IncompleteBody") => {
                Cause::Busy
            }
            _ => Cause::Refused,
        };
        Failure::new(cause, Escaped(&refusal.explained(status, credential)).to_string())
    }

    /// The same failure, with what it broke off in front.
    pub(super) fn during(self, what: &str) -> Failure {
        Failure { message: format!("{what}: {}", self.message), ..self }
    }
}

impl Refusal {
    fn explained(&self, status: StatusCode, credential: &AwsCredential) -> String {
        let has_token = credential.token.is_some();
        let secrets = || [&credential.key_id, &credential.secret_key].into_iter().chain(&credential.token);
        let masked = |words: &str| secrets().fold(words.to_owned(), |words, secret| words.replace(secret, "***"));
        let words = masked(self.message.as_deref().unwrap_or_default());
        let code = &*self.code;
        let meaning = match (code, &self.region) {
            ("ExpiredToken" | "TokenRefreshRequired", _) => "the credentials have expired: get new ones",
            ("InvalidAccessKeyId" | "InvalidToken" | "InvalidTokenId", _) if has_token => {
                "the temporary credentials have expired, or AWS_SESSION_TOKEN is not theirs: get new ones"
            }
            ("InvalidAccessKeyId", _) => "the store does not know the key in AWS_ACCESS_KEY_ID",
            ("InvalidTokenId", _) => "the key in AWS_ACCESS_KEY_ID is a temporary one, and needs AWS_SESSION_TOKEN",
            ("SignatureDoesNotMatch", _) => "the secret in AWS_SECRET_ACCESS_KEY is wrong",
            ("RequestTimeTooSkewed", _) => "this machine's clock is too far from the store's",
            ("NoSuchBucket", _) => "there is no such bucket",
            ("PermanentRedirect" | "AuthorizationHeaderMalformed", Some(region)) => {
                &format!("the bucket is in another region: set AWS_REGION={}", masked(region))
            }
            ("", _) => return format!("the store answered: {status}"),
            _ => &format!("the store answered: {}", words.trim_end_matches('.')),
        };
        format!("{meaning} ({})", masked(code))
    }
}

/// The last of an error's causes, which is the plainest.
pub(super) fn innermost(error: &(dyn Error + 'static)) -> String {
    std::iter::successors(Some(error), |&error| error.source()).last().unwrap_or(error).to_string()
}

/// `None` where the failure only says that nothing is there.
pub(super) fn unless_missing<T>(outcome: Result<T, Failure>) -> Result<Option<T>, Failure> {
    match outcome {
        Err(failure) if failure.cause == Cause::Missing => Ok(None),
        outcome => outcome.map(Some),
    }
}

impl From<Failure> for io::Error {
    fn from(failure: Failure) -> io::Error {
        let kind = match failure.cause {
            Cause::Missing => ErrorKind::NotFound,
            Cause::BadName => ErrorKind::InvalidFilename,
            _ => ErrorKind::Other,
        };
        io::Error::new(kind, failure.message)
    }
}
