//! What a program printed, as it is stored. It is encrypted with a key that only its inputs give.
//!
//! A rendering may hold secrets in any form, and a cache is often kept where the repository is not.
//! Whoever has the inputs could render them again, so the entry tells them nothing new.

use chacha20poly1305::aead::Aead;
use chacha20poly1305::{ChaCha20Poly1305, KeyInit, Nonce};
use sha2::{Digest, Sha256};

use crate::files;
use crate::process::ToolError;

const NONCE_BYTES: usize = 12;

/// The first byte of the text says how the program ended.
const PRINTED: &str = "+";
const FAILED: &str = "-";
const NEEDED_NETWORK: &str = "!";

/// A complaint with one of these is about the machine at that moment, and not about the input.
const PASSING_TROUBLE: &[&str] = &[
    "signal",
    "exit status",
    "fatal error",
    "no space left",
    "quota exceeded",
    "cannot allocate",
    "too many open files",
    "permission denied",
    "not permitted",
    "read-only file system",
    "temporarily unavailable",
    "input/output error",
];

/// The digest of all that decides what a program prints. It is never stored.
pub(super) struct EntryKey(pub String);

impl EntryKey {
    pub fn file_name(&self) -> String {
        files::digest([b"name", self.0.as_bytes()])
    }

    /// Gives `None` for an ending that another try might not have.
    pub fn seal(&self, result: &Result<String, ToolError>) -> Option<Vec<u8>> {
        let text = match result {
            Ok(output) => [PRINTED, output].concat(),
            Err(ToolError::NeedsNetwork) => NEEDED_NETWORK.into(),
            Err(ToolError::Failed(complaint))
                if !PASSING_TROUBLE.iter().any(|sign| complaint.contains(sign)) =>
            {
                [FAILED, complaint].concat()
            }
            Err(_) => return None,
        };

        // The same inputs may print other text, and no two texts may share a nonce.
        let digest = Sha256::new()
            .chain_update(&self.0)
            .chain_update(&text)
            .finalize();
        let nonce = Nonce::try_from(&digest[..NONCE_BYTES]).ok()?;
        let encrypted = self.cipher().encrypt(&nonce, text.as_bytes()).ok()?;
        Some([&nonce[..], &encrypted].concat())
    }

    /// Gives `None` for an entry that is damaged.
    pub fn open(&self, entry: &[u8]) -> Option<Result<String, ToolError>> {
        let (nonce, encrypted) = entry.split_at_checked(NONCE_BYTES)?;
        let text = self
            .cipher()
            .decrypt(&Nonce::try_from(nonce).ok()?, encrypted)
            .ok()?;

        Some(match str::from_utf8(&text).ok()?.split_at_checked(1)? {
            (PRINTED, output) => Ok(output.into()),
            (FAILED, complaint) => Err(ToolError::Failed(complaint.into())),
            _ => Err(ToolError::NeedsNetwork),
        })
    }

    fn cipher(&self) -> ChaCha20Poly1305 {
        ChaCha20Poly1305::new(&Sha256::digest(&self.0))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_entry_opens_only_whole_and_with_its_own_inputs() {
        let key = EntryKey("inputs".into());
        let entry = key.seal(&Ok("password: hunter2".into())).unwrap();

        assert!(matches!(key.open(&entry), Some(Ok(text)) if text == "password: hunter2"));
        assert!(!String::from_utf8_lossy(&entry).contains("hunter2"));
        assert!(EntryKey("others".into()).open(&entry).is_none());
        assert!(key.open(&entry[..entry.len() - 1]).is_none());
    }

    #[test]
    fn only_a_failure_of_the_input_is_kept() {
        let is_kept = |complaint: &str| {
            EntryKey(String::new())
                .seal(&Err(ToolError::Failed(complaint.into())))
                .is_some()
        };

        assert!(is_kept("kustomize failed: no matches for Id"));
        assert!(!is_kept(
            "helm failed: write /tmp/x: no space left on device"
        ));
        assert!(!is_kept("helm failed: signal: 9 (SIGKILL)"));
    }
}
