//! What a command printed.

use std::process::ExitStatus;

use serde_json::Value;

/// How a command ended.
#[derive(Debug)]
pub struct Outcome {
    pub status: ExitStatus,
    pub stdout: String,
    pub stderr: String,
}

impl Outcome {
    /// The output of a command, which must have succeeded.
    #[track_caller]
    pub fn text(&self) -> &str {
        assert!(self.status.success(), "{self:?}");
        &self.stdout
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(self.text()).expect("the output should be JSON")
    }

    /// The reason for a refusal, which must be one last line, with exit code 1 and no panic.
    #[track_caller]
    pub fn error(&self) -> &str {
        assert_eq!(self.status.code(), Some(1), "{self:?}");
        assert!(!self.stderr.contains("panicked"), "{self:?}");
        let last_line = self.stderr.lines().last().unwrap_or_default();
        assert!(last_line.starts_with("error: "), "{self:?}");
        assert_eq!(self.stderr.matches("error: ").count(), 1, "{self:?}");
        last_line
    }
}
