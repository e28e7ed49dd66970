//! A URL as people write it for libpq, and as the client library can read it.

use itertools::Itertools;

/// Those that are read here, and those of libpq that make no difference to an export.
const KEPT_BACK: [&str; 4] = ["sslmode", "sslrootcert", "gssencmode", "client_encoding"];

pub struct Url<'a> {
    scheme: &'a str,
    /// The user and the password. Either may have an `@`.
    credentials: Option<&'a str>,
    /// The hosts and the database.
    place: &'a str,
    /// Each as `name=value`.
    parameters: Vec<&'a str>,
}

impl<'a> Url<'a> {
    pub fn split(url: &'a str) -> Self {
        let (scheme, rest) = url.split_once("://").unwrap_or(("", url));
        // A password may have a `?` too.
        let is_query = |&at: &usize| {
            let after = &rest[at + 1..];
            after
                .trim_start_matches(|c: char| c.is_ascii_lowercase() || c == '_')
                .starts_with('=')
                || !after.contains('@')
        };
        let query_at = rest.match_indices('?').map(|it| it.0).find(is_query);
        let (rest, query) = query_at.map_or((rest, ""), |at| (&rest[..at], &rest[at + 1..]));
        let (credentials, place) = rest
            .rsplit_once('@')
            .map_or((None, rest), |it| (Some(it.0), it.1));
        let parameters = query.split('&').filter(|it| !it.is_empty()).collect();
        Self {
            scheme,
            credentials,
            place,
            parameters,
        }
    }

    /// The last of this name, decoded.
    pub fn parameter(&self, name: &str) -> Option<String> {
        let found = self
            .parameters
            .iter()
            .rfind(|it| name_of(it) == name)?
            .replace('+', "%2B");
        form_urlencoded::parse(found.as_bytes())
            .next()
            .map(|it| it.1.into())
    }

    pub fn has_parameter_like(&self, start: &str) -> bool {
        self.parameters.iter().any(|it| it.starts_with(start))
    }

    /// The library takes all before the first `@` for the credentials, and would log the rest of a password as the host.
    pub fn for_library(&self) -> String {
        let escaped = |text: &str| text.replace('@', "%40");
        let credentials = self
            .credentials
            .map(|it| escaped(it) + "@")
            .unwrap_or_default();
        let mut parameters = self
            .parameters
            .iter()
            .filter(|it| !KEPT_BACK.contains(&name_of(it)))
            .map(|it| escaped(it))
            .collect_vec();
        let (mut host, path) = self
            .place
            .split_at(self.place.find('/').unwrap_or(self.place.len()));
        // It would give a host in its usual place the usual port as well.
        if self.parameter("port").is_some() && !host.is_empty() && !host.contains(':') {
            parameters.extend(host.split(',').map(|it| format!("host={it}")));
            host = "";
        }
        format!(
            "{}://{credentials}{host}{path}?{}",
            self.scheme,
            parameters.join("&")
        )
    }
}

fn name_of(parameter: &str) -> &str {
    parameter.split_once('=').map_or(parameter, |it| it.0)
}
