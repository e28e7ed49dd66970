//! Asks a host as a client would.

use serde_json::Value;
use ureq::AsSendBody;
use ureq::http::{HeaderMap, Request};

use super::Host;

/// An HTTP response.
#[derive(Debug)]
pub struct Reply {
    pub status: u16,
    pub headers: HeaderMap,
    pub body: String,
}

impl Host {
    /// Such as `http://127.0.0.1:40123`. The port may change with each start.
    #[track_caller]
    pub fn url(&self) -> &str {
        self.url.as_deref().expect("the host was never started")
    }

    /// Such as `127.0.0.1:40123`.
    #[track_caller]
    pub fn address(&self) -> &str {
        self.url().trim_start_matches("http://")
    }

    #[track_caller]
    pub fn get(&self, path: &str) -> Reply {
        self.request("GET", path, &[])
    }

    /// The body of a GET, which must have status 200.
    #[track_caller]
    pub fn json(&self, path: &str) -> Value {
        let reply = self.get(path);
        assert_eq!(reply.status, 200, "GET {path}: {}", reply.body);
        reply.json()
    }

    #[track_caller]
    pub fn status(&self) -> Value {
        self.json("/v1/status")
    }

    #[track_caller]
    pub fn post(&self, path: &str, body: impl ToString) -> Reply {
        self.send(
            "POST",
            path,
            &[("content-type", "application/json")],
            body.to_string(),
        )
    }

    #[track_caller]
    pub fn request(&self, method: &str, path: &str, headers: &[(&str, &str)]) -> Reply {
        self.send(method, path, headers, ())
    }

    #[track_caller]
    fn send(
        &self,
        method: &str,
        path: &str,
        headers: &[(&str, &str)],
        body: impl AsSendBody,
    ) -> Reply {
        let mut request = Request::builder()
            .method(method)
            .uri(format!("{}{path}", self.url()));
        for &(name, value) in headers {
            request = request.header(name, value);
        }
        let (head, body) = match self.agent.run(request.body(body).expect("a valid request")) {
            Ok(response) => response.into_parts(),
            Err(error) => panic!("{method} {path}: {error}"),
        };
        Reply {
            status: head.status.as_u16(),
            headers: head.headers,
            body: std::io::read_to_string(body.into_reader()).expect("a whole UTF-8 body"),
        }
    }
}

impl Reply {
    #[track_caller]
    pub fn json(&self) -> Value {
        match serde_json::from_str(&self.body) {
            Ok(value) => value,
            Err(error) => panic!("not JSON ({error}): {self:?}"),
        }
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }
}
