//! Puts files on the disk, whole or not at all.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};

use super::disk::{self, Files};
use super::interrupt;
use crate::paths;

impl Files {
    /// Fails if `rewrite` would refuse a file, whatever its new text.
    pub fn check_rewritable(&self, path: &Path) -> io::Result<()> {
        if path.metadata()?.permissions().readonly() {
            return Err(io::Error::other("it is read-only"));
        }

        let (_, _, is_lossy) = UTF_8.decode(&disk::read_unedited(path)?);
        if is_lossy {
            return Err(io::Error::other(
                "it is not valid UTF-8, and writing it back would damage it",
            ));
        }
        Ok(())
    }

    /// Changes a file's text from `original` to `text`, and keeps its encoding.
    pub fn rewrite(&self, path: &Path, original: &str, text: &str) -> io::Result<()> {
        self.check_rewritable(path)?;

        let bytes = disk::read_unedited(path)?;
        if UTF_8.decode(&bytes).0 != original {
            return Err(io::Error::other("it changed after it was read"));
        }
        replace(path, &encode_like(&bytes, text))
    }

    /// Writes a file, with the folders that it needs.
    pub fn save(&self, path: &Path, text: &str) -> io::Result<()> {
        fs::create_dir_all(paths::folder_of(path))?;
        replace(path, text.as_bytes())
    }

    pub fn remove(&self, path: &Path) -> io::Result<()> {
        fs::remove_file(path)
    }

    /// Fails if something is at the path already.
    pub fn create(&self, path: &Path, text: &str) -> io::Result<()> {
        fs::File::create_new(path)?.write_all(text.as_bytes())
    }
}

/// encoding_rs reads UTF-16, and does not write it.
fn encode_like(model: &[u8], text: &str) -> Vec<u8> {
    let (encoding, mark_length) = Encoding::for_bom(model).unwrap_or((UTF_8, 0));
    let mut encoded = model[..mark_length].to_vec();

    if encoding == UTF_16LE {
        encoded.extend(text.encode_utf16().flat_map(u16::to_le_bytes));
    } else if encoding == UTF_16BE {
        encoded.extend(text.encode_utf16().flat_map(u16::to_be_bytes));
    } else {
        encoded.extend(text.bytes());
    }

    encoded
}

/// Renames a finished copy over a file, with the same mode and owner. A link to the file stays a
/// link.
fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let metadata = match path.metadata() {
        Ok(metadata) if metadata.is_file() => metadata,
        _ => return fs::write(path, bytes),
    };
    if metadata.permissions().readonly() {
        return Err(io::Error::other("it is read-only"));
    }

    let _uninterrupted = interrupt::hold_off();
    let path = path.canonicalize()?;
    let mut copy = tempfile::NamedTempFile::new_in(paths::folder_of(&path))?;
    copy.write_all(bytes)?;

    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, fchown};
        // Only root can give a file away, and only root needs to.
        _ = fchown(copy.as_file(), Some(metadata.uid()), Some(metadata.gid()));
    }
    copy.as_file().set_permissions(metadata.permissions())?;

    copy.as_file().sync_all()?;
    copy.persist(path)?;
    Ok(())
}
