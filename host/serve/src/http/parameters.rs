//! The query parameters of the host's own routes. An empty value counts as absent.

use std::str::FromStr;

use axum::http::Uri;

use super::refusal::Problem;

pub fn parameter<T: FromStr>(
    uri: &Uri,
    name: &'static str,
    expected: &str,
) -> Result<Option<T>, Problem> {
    let mut pairs = form_urlencoded::parse(uri.query().unwrap_or_default().as_bytes());
    let value = pairs.find(|(key, value)| key == name && !value.is_empty());
    (value.map(|(_, value)| value.trim().parse()).transpose())
        .map_err(|_| Problem::invalid(name, format!("{name} must be {expected}")))
}

/// The first is the default.
pub fn choice<T: Copy, const N: usize>(
    uri: &Uri,
    name: &'static str,
    choices: [(&str, T); N],
) -> Result<T, Problem> {
    let Some(given) = parameter::<String>(uri, name, "text")? else {
        return Ok(choices[0].1);
    };
    let chosen = choices
        .iter()
        .find(|(it, _)| it.eq_ignore_ascii_case(&given));
    let refusal = || {
        Problem::invalid(
            name,
            format!(
                "{name} must be one of: {}",
                choices.map(|it| it.0).join(", ")
            ),
        )
    };
    chosen.map(|it| it.1).ok_or_else(refusal)
}
