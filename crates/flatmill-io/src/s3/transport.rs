//! The connections over which requests go, to the store and to whoever gives out a role's credentials.

use std::time::Duration;

use object_store::ClientOptions;
use object_store::client::{HttpClient, HttpConnector};
use reqwest::redirect::Policy;

use super::failure::{Failure, innermost};
use super::settings::Settings;
use crate::tls::{NameCheck, Trust, client_builder};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);

#[derive(Clone, Debug)]
pub(super) struct Transport(pub HttpClient);

impl Transport {
    pub(super) fn new(settings: &Settings) -> Result<Transport, Failure> {
        let trust =
            settings.ca_bundle.as_ref().map_or_else(|| Ok(Trust::system()), |file| Trust::file(file, NameCheck::All));
        let trust = trust.map_err(|why| Failure::unusable(format!("AWS_CA_BUNDLE cannot be used: {why}")))?;
        let tls = client_builder(Some(trust), rustls::DEFAULT_VERSIONS).map_err(Failure::unusable)?;
        let client = reqwest::Client::builder()
            .tls_backend_preconfigured(tls.with_no_client_auth())
            .connect_timeout(CONNECT_TIMEOUT)
            // A signature holds for one host.
            .redirect(Policy::none())
            .user_agent(concat!("flatmill/", env!("CARGO_PKG_VERSION")))
            .build();
        client.map(|client| Transport(HttpClient::new(client))).map_err(|error| cannot_set_up(&error))
    }
}

impl HttpConnector for Transport {
    fn connect(&self, _: &ClientOptions) -> object_store::Result<HttpClient> {
        Ok(self.0.clone())
    }
}

pub(super) fn cannot_set_up(error: &(dyn std::error::Error + 'static)) -> Failure {
    Failure::unusable(format!("no connection can be set up: {}", innermost(error)))
}
