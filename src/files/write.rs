//! Puts files on the disk, whole or not at all.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};
use tempfile::NamedTempFile;

use super::disk::{self, Files};
use crate::{interrupt, paths};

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
        self.forget_all();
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

    pub fn create_with_folders(&self, path: &Path, text: &str) -> io::Result<()> {
        fs::create_dir_all(paths::folder_of(path))?;
        self.create(path, text)
    }

    /// Fails if something is at the path already.
    pub fn create(&self, path: &Path, text: &str) -> io::Result<()> {
        let _uninterrupted = interrupt::hold_off();
        finished_copy(path, text.as_bytes(), None)?.persist_noclobber(path)?;
        Ok(())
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

/// Renames a finished copy to a path. A link to the file stays a link.
fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let original = match path.metadata() {
        Ok(metadata) => Some(metadata),
        Err(error) if error.kind() == io::ErrorKind::NotFound => None,
        Err(error) => return Err(error),
    };
    if let Some(original) = &original {
        // A device or a pipe, such as /dev/stdout, can only be written to.
        if !original.is_file() {
            return fs::write(path, bytes);
        }
        if original.permissions().readonly() {
            return Err(io::Error::other("it is read-only"));
        }
    }

    let _uninterrupted = interrupt::hold_off();
    let path = end_of_links(path);
    finished_copy(&path, bytes, original.as_ref())?.persist(path)?;
    Ok(())
}

/// As `canonicalize`, but the last link may lead to a file that is not there yet. The caller has
/// ruled out a circle of links, for which `metadata` fails.
fn end_of_links(path: &Path) -> PathBuf {
    let mut path = path.to_owned();
    while let Ok(target) = path.read_link() {
        path.pop();
        path.push(target);
    }
    path
}

/// Writes a temporary file beside a path, with the mode and owner of the `original` there. It is
/// removed if anything fails.
fn finished_copy(
    path: &Path,
    bytes: &[u8],
    original: Option<&fs::Metadata>,
) -> io::Result<NamedTempFile> {
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    if original.is_none() {
        // A new file has the usual mode, which is this less the umask.
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
    }

    let mut copy = builder.tempfile_in(path.parent().unwrap_or(path))?;
    copy.as_file_mut().write_all(bytes)?;

    if let Some(original) = original {
        #[cfg(unix)]
        {
            use std::os::unix::fs::{MetadataExt, fchown};
            // Only root can give a file away, and only root needs to.
            _ = fchown(copy.as_file(), Some(original.uid()), Some(original.gid()));
        }
        copy.as_file().set_permissions(original.permissions())?;
    }

    copy.as_file().sync_all()?;
    Ok(copy)
}
