//! Where the result goes. A file is replaced only once the new one is whole.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use image::codecs::jpeg::JpegEncoder;
use image::codecs::png::PngEncoder;
use image::{GrayImage, ImageFormat};
use tempfile::NamedTempFile;

use crate::Result;

/// Thin lines suffer at the usual 75.
const JPEG_QUALITY: u8 = 95;

pub struct Output {
    format: Format,
    target: Target,
}

enum Format {
    Png,
    Jpeg,
}

enum Target {
    /// A path with no link at its end, so that replacing the file keeps the links to it.
    File(PathBuf),
    /// A device or a pipe, which can only be written in place.
    Special(PathBuf),
}

impl Output {
    /// Finds what can be found wrong before any work. It leaves no file changed or added.
    pub fn plan(path: &Path, input: Option<&Path>) -> Result<Self> {
        let format = match path.extension().map(ImageFormat::from_extension) {
            None | Some(Some(ImageFormat::Png)) => Format::Png,
            Some(Some(ImageFormat::Jpeg)) => Format::Jpeg,
            Some(_) => return Err("the name must end in .png, .jpg or .jpeg".into()),
        };
        match fs::metadata(path) {
            Ok(found) if found.is_dir() => return Err("it is a folder".into()),
            Ok(found) if !found.is_file() => {
                return Ok(Self { format, target: Target::Special(path.into()) });
            }
            Ok(_) => {
                if let Some(input) = input.filter(|input| input.is_file())
                    && same_file::is_same_file(input, path).unwrap_or(false)
                {
                    let input = input.display();
                    return Err(format!("it is the input, {input}; name another with -o").into());
                }
                // Renaming would get past the file's own permissions.
                File::options().write(true).open(path)?;
            }
            Err(error) if error.kind() == ErrorKind::NotFound => {}
            Err(error) => return Err(error.into()),
        }
        let path = without_links(path);
        draft_beside(&path)?;
        Ok(Self { format, target: Target::File(path) })
    }

    pub fn check_size(&self, width: usize, height: usize) -> Result<()> {
        match self.format {
            Format::Jpeg if width.max(height) > u16::MAX.into() => {
                Err(format!("{width}x{height} is past the 65535 of a JPEG; write a PNG").into())
            }
            _ => Ok(()),
        }
    }

    pub fn write(&self, image: &GrayImage) -> Result<()> {
        let mut bytes = Vec::new();
        match self.format {
            Format::Png => image.write_with_encoder(PngEncoder::new(&mut bytes)),
            Format::Jpeg => {
                image.write_with_encoder(JpegEncoder::new_with_quality(&mut bytes, JPEG_QUALITY))
            }
        }?;
        match &self.target {
            Target::Special(path) => File::options().write(true).open(path)?.write_all(&bytes)?,
            Target::File(path) => replace(path, |file| file.write_all(&bytes))?,
        }
        Ok(())
    }
}

/// Has `write` fill a new file, which takes the place of `path` if all goes well.
pub fn replace(path: &Path, write: impl FnOnce(&mut File) -> io::Result<()>) -> io::Result<()> {
    let mut draft = draft_beside(path)?;
    if let Ok(old) = fs::metadata(path) {
        draft.as_file().set_permissions(old.permissions())?;
    }
    write(draft.as_file_mut())?;
    // Some file systems find that they are full only now.
    draft.as_file().sync_all()?;
    draft.persist(path)?;
    Ok(())
}

/// An empty file with the usual permissions, which is removed when dropped.
fn draft_beside(path: &Path) -> io::Result<NamedTempFile> {
    let folder = path.parent().ok_or(ErrorKind::InvalidFilename)?;
    tempfile::Builder::new().make_in(folder, |draft| File::create_new(draft))
}

/// Unlike `canonicalize`, this follows a link to a file that does not exist yet. A loop of links
/// has already failed in `metadata`.
fn without_links(path: &Path) -> PathBuf {
    let mut path = path.to_owned();
    while let Ok(target) = path.read_link() {
        path.pop();
        path.push(target);
    }
    path
}
