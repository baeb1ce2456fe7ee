//! Signs and sends requests, and repeats those that fail for a passing reason.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use futures_util::StreamExt;
use object_store::RetryConfig;
use object_store::aws::{AmazonS3Builder, AwsAuthorizer, AwsCredential, AwsCredentialProvider};
use object_store::client::{HttpClient, HttpRequest};
use reqwest::Method;
use reqwest::header::HeaderName;
use tokio::runtime::{Builder, Runtime};
use tokio::sync::Semaphore;
use tokio::task::JoinHandle;
use tokio::time::{sleep, timeout};

use super::failure::{Cause, Failure, Refusal, innermost};
use super::request::{Answer, Request, SILENCE};
use super::settings::Settings;
use super::transport::{Transport, cannot_set_up};

/// How many bytes of all a run's uploads may be on their way at once.
pub(super) const SENDING_BYTES: usize = 32 << 20;
/// No answer that is asked for comes near this size.
const LARGEST_ANSWER: usize = 64 << 20;
const FIRST_PAUSE: Duration = Duration::from_millis(100);
const LONGEST_PAUSE: Duration = Duration::from_secs(20);
/// An endpoint that has never answered is more likely wrong than busy, so it gets only this many attempts.
const FIRST_CONTACT_ATTEMPTS: u32 = 2;

pub(super) type Pending = JoinHandle<Result<Answer, Failure>>;

pub(super) struct Client {
    pub settings: Settings,
    /// A permit for each of the [`SENDING_BYTES`].
    pub sending: Arc<Semaphore>,
    /// Whether the credentials are known to allow deleting.
    pub may_delete: AtomicBool,
    has_answered: AtomicBool,
    /// Whether a request that tidies up has gone unanswered.
    has_given_up: AtomicBool,
    credentials: AwsCredentialProvider,
    http: HttpClient,
    /// The threads that work the sockets, so that bytes travel while records are read. It is taken only on drop.
    runtime: Option<Runtime>,
}

impl Client {
    pub(super) fn new(settings: Settings) -> Result<Client, Failure> {
        let transport = Transport::new(&settings)?;
        // Only its credentials are used, for which any bucket will do.
        let mut builder = AmazonS3Builder::new()
            .with_bucket_name("any")
            .with_region(&settings.region)
            .with_http_connector(transport.clone())
            .with_retry(RetryConfig { max_retries: 2, ..RetryConfig::default() });
        for (setting, value) in &settings.credentials.0 {
            builder = builder.with_config(*setting, value);
        }
        let runtime = Builder::new_multi_thread().worker_threads(2).enable_all().build();
        Ok(Client {
            settings,
            sending: Arc::new(Semaphore::new(SENDING_BYTES)),
            may_delete: AtomicBool::new(false),
            has_answered: AtomicBool::new(false),
            has_given_up: AtomicBool::new(false),
            credentials: builder.build().map_err(|error| cannot_set_up(&error))?.credentials().clone(),
            http: transport.0,
            runtime: Some(runtime.map_err(|error| cannot_set_up(&error))?),
        })
    }

    pub(super) fn runtime(&self) -> &Runtime {
        self.runtime.as_ref().expect("it is taken only on drop")
    }

    pub(super) fn send(&self, request: Request) -> Result<Answer, Failure> {
        self.runtime().block_on(self.persist(&request))
    }

    /// Sends a request in the background, and drops `held` once it is answered.
    pub(super) fn start(self: &Arc<Client>, request: Request, held: impl Send + 'static) -> Pending {
        let client = self.clone();
        self.runtime().spawn(async move {
            let _held = held;
            client.persist(&request).await
        })
    }

    pub(super) fn wait(&self, pending: &mut Pending) -> Result<Answer, Failure> {
        self.runtime().block_on(pending).unwrap_or_else(|_| Err(Failure::unusable("a request was broken off")))
    }

    /// Sends a request whose failure is passed over. After one that is not answered no more are sent, since a failed
    /// run may have thousands.
    pub(super) async fn tidy(&self, request: &Request) {
        if !self.has_given_up.load(Relaxed) && self.persist(request).await.is_err_and(|failure| failure.is_in_doubt) {
            self.has_given_up.store(true, Relaxed);
        }
    }

    async fn persist(&self, request: &Request) -> Result<Answer, Failure> {
        let mut attempt = 1;
        let mut pause = FIRST_PAUSE;
        loop {
            let failure = match self.attempt(request).await {
                Ok(answer) => return Ok(answer),
                Err(failure) => failure,
            };
            let attempts = match failure.cause {
                Cause::Unreachable if !self.has_answered.load(Relaxed) => FIRST_CONTACT_ATTEMPTS,
                Cause::Unreachable | Cause::Cut | Cause::Busy => self.settings.attempts,
                _ => 1,
            };
            if attempt >= attempts.min(self.settings.attempts) {
                return Err(Failure { is_in_doubt: failure.is_in_doubt || attempt > 1, ..failure });
            }
            sleep(pause).await;
            pause = LONGEST_PAUSE.min(pause * 2);
            attempt += 1;
        }
    }

    async fn attempt(&self, request: &Request) -> Result<Answer, Failure> {
        let endpoint = &self.settings.endpoint;
        let silent = |_| Failure::new(Cause::Unreachable, format!("{endpoint} did not answer in time"));
        let broken = |error| Failure::of_transport(&error, endpoint);
        let credential = self.credential().await?;
        let signed = self.signed(request, &credential);
        let signed = signed.ok_or_else(|| Failure::unusable("a request to the store cannot be signed"))?;
        let response = timeout(request.patience, self.http.execute(signed)).await.map_err(silent)?.map_err(broken)?;
        self.has_answered.store(true, Relaxed);

        let (head, body) = response.into_parts();
        let mut chunks = body.bytes_stream();
        let mut body = Vec::new();
        while let Some(chunk) = timeout(SILENCE, chunks.next()).await.map_err(silent)? {
            body.extend_from_slice(&chunk.map_err(broken)?);
            if body.len() > LARGEST_ANSWER {
                return Err(Failure::unusable("the store sends far more than was asked for"));
            }
        }
        body.shrink_to_fit();
        let answer = Answer { headers: head.headers, body: body.into() };
        // A long write may fail after the store has begun to answer that all is well.
        if head.status.is_success() && (request.method == Method::GET || answer.xml::<Refusal>().is_err()) {
            return Ok(answer);
        }
        let mut refusal: Refusal = answer.xml().unwrap_or_default();
        refusal.region = answer.header("x-amz-bucket-region").map(String::from).or(refusal.region);
        Err(Failure::of_refusal(head.status, &refusal, &credential))
    }

    /// Those of a role are fetched again before they expire.
    async fn credential(&self) -> Result<Arc<AwsCredential>, Failure> {
        let why = match timeout(SILENCE, self.credentials.get_credential()).await {
            Ok(Ok(credential)) => return Ok(credential),
            Ok(Err(error)) => innermost(&error),
            Err(_) => "there was no answer in time".into(),
        };
        Err(Failure::unusable(format!("the credentials of the role cannot be fetched: {why}")))
    }

    /// The signature covers the body, so the store refuses one that was damaged on its way.
    fn signed(&self, request: &Request, credential: &AwsCredential) -> Option<HttpRequest> {
        let mut signed = HttpRequest::new(request.body.clone().into());
        *signed.method_mut() = request.method.clone();
        *signed.uri_mut() = (self.settings.url_of(&request.key) + &request.query).parse().ok()?;
        for (name, value) in &request.headers {
            signed.headers_mut().insert(name.parse::<HeaderName>().ok()?, value.parse().ok()?);
        }
        AwsAuthorizer::new(credential, "s3", &self.settings.region).try_authorize(&mut signed, None).ok()?;
        Some(signed)
    }
}

impl Drop for Client {
    /// The last handle may be dropped on one of the runtime's own threads, which cannot wait for itself.
    fn drop(&mut self) {
        self.runtime.take().into_iter().for_each(Runtime::shutdown_background);
    }
}
