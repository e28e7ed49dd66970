//! Reads `.env` in the dialect of npm's `dotenv` 17, which PSF's programs use. Rust's libraries
//! read other dialects, in which a backslash, a `$` or a `#` gives another password.

use std::collections::HashMap;

const QUOTES: [char; 3] = ['\'', '"', '`'];

#[derive(Default)]
pub struct DotEnv {
    /// Of two lines with one name, the later wins.
    pub values: HashMap<String, String>,
    /// They quote no line, since it may hold a password.
    pub warnings: Vec<String>,
}

impl DotEnv {
    pub fn parse(bytes: &[u8]) -> Self {
        let (text, ..) = encoding_rs::UTF_8.decode(bytes);
        let text = text.replace("\r\n", "\n").replace('\r', "\n");
        let (mut file, mut rest, mut number) = (Self::default(), &*text, 1);
        while !rest.is_empty() {
            let line = rest.trim_start_matches(|c| is_space(c) && c != '\n');
            let found = without_export(line).and_then(setting).or(setting(line));
            let unread = found.as_ref().map_or(line, |&(.., unread)| unread);
            let (_, next) = unread.split_once('\n').unwrap_or_default();
            let read = &line[..line.len() - next.len()];

            let is_garbled = read.contains(char::REPLACEMENT_CHARACTER);
            let fault = match found {
                Some((name, value, _)) => {
                    file.values.insert(name.into(), value);
                    is_garbled.then_some("is not UTF-8, so its value may be wrong")
                }
                None if is_garbled => Some("is not UTF-8, and is skipped"),
                None if read.is_empty() || read.starts_with(['#', '\n']) => None,
                None => Some("is not NAME=value, and is skipped"),
            };
            (file.warnings).extend(fault.map(|fault| format!("line {number} of .env {fault}")));
            (rest, number) = (next, number + read.matches('\n').count());
        }
        file
    }
}

/// As JavaScript has it.
fn is_space(c: char) -> bool {
    c.is_whitespace() && c != '\u{85}' || c == '\u{feff}'
}

fn without_export(line: &str) -> Option<&str> {
    let rest = line.strip_prefix("export")?.strip_prefix(is_space)?;
    Some(rest.trim_start_matches(is_space))
}

/// `NAME=value` or `NAME: value`, and the text after it.
fn setting(text: &str) -> Option<(&str, String, &str)> {
    let rest = text.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || "_.-".contains(c));
    let name = Some(&text[..text.len() - rest.len()]).filter(|name| !name.is_empty())?;
    let rest = (rest.trim_start_matches(is_space).strip_prefix('='))
        .or_else(|| rest.strip_prefix(':')?.strip_prefix(is_space))?;
    let bare = || rest.split_at(rest.find(['#', '\n']).unwrap_or(rest.len()));
    let (written, unread) = quoted(rest.trim_start_matches(is_space)).unwrap_or_else(bare);

    let written = written.trim_matches(is_space);
    let inner = |quote| written.strip_prefix(quote)?.strip_suffix(quote);
    let value = QUOTES.into_iter().find_map(inner).unwrap_or(written);
    let value = match written.starts_with('"') {
        true => value.replace("\\n", "\n").replace("\\r", "\r"),
        false => value.into(),
    };
    Some((name, value, unread))
}

/// Splits after the closing quote, which only a comment may follow on its line. A quote after a
/// backslash closes the value only if no later one does, and the backslash stays.
fn quoted(text: &str) -> Option<(&str, &str)> {
    let quote = text.chars().next().filter(|c| QUOTES.contains(c))?;
    let mut value = None;
    for (at, _) in text.match_indices(quote).skip(1) {
        let after = text[at + 1..].trim_start_matches(|c| is_space(c) && c != '\n');
        if after.is_empty() || after.starts_with(['#', '\n']) {
            value = Some(text.split_at(at + 1));
        }
        if !text[..at].ends_with('\\') {
            break;
        }
    }
    value
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each value is what `dotenv` 17.4.2 gives.
    #[test]
    fn values_are_those_of_npms_dotenv() {
        for (file, value) in [
            (r"A=a\b", r"a\b"),
            (r#"A="a\b\n$B""#, "a\\b\n$B"),
            (r"A='a\nb'", r"a\nb"),
            ("A=`a'b\"c#d`", "a'b\"c#d"),
            ("A=3#keep", "3"),
            ("A='3#keep' # note", "3#keep"),
            ("A=${B}$$", "${B}$$"),
            ("A=it's", "it's"),
            ("A=\"open", "\"open"),
            ("A='a'b'", "a'b"),
            ("A='a' b", "'a' b"),
            (r#"A="a\"b""#, r#"a\"b"#),
            (r"A='a\'", r"a\"),
            ("A=\"two\r\nlines\"\r\nB=1", "two\nlines"),
            ("  export  A = a b  ", "a b"),
            ("A: yaml", "yaml"),
            ("\u{feff}A=1\rA=2\n\u{feff}A=3", "3"),
            ("A=\nB=1", ""),
        ] {
            let parsed = DotEnv::parse(file.as_bytes());
            assert_eq!(parsed.values["A"], value, "{file}");
            assert_eq!(parsed.warnings, [""; 0], "{file}");
        }
    }

    #[test]
    fn powershells_utf16_is_read() {
        let units = "\u{feff}A=é\r\n".encode_utf16();
        let bytes: Vec<_> = units.flat_map(u16::to_le_bytes).collect();
        assert_eq!(DotEnv::parse(&bytes).values["A"], "é");
    }
}
