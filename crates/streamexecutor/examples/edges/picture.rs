//! Where the input comes from: a file, or a kernel.

use std::fs::File;
use std::io::{BufReader, Read};
use std::path::Path;

use image::metadata::Orientation;
use image::{DynamicImage, ImageDecoder, ImageFormat, ImageReader, RgbImage};
use streamexecutor::{Device, Dims};
use zune_jpeg::JpegDecoder;
use zune_jpeg::zune_core::bytestream::ZCursor;
use zune_jpeg::zune_core::colorspace::ColorSpace;
use zune_jpeg::zune_core::options::DecoderOptions;

use crate::{Result, kernels};

/// Keeps the counts of the histogram in 32 bits, and a forged header from exhausting the memory.
const MAX_PIXELS: u64 = 500_000_000;

/// RGBA pixels row by row, with red in the low byte.
pub struct Picture {
    pub width: usize,
    pub height: usize,
    pub pixels: Vec<u32>,
}

fn checked_size((width, height): (u32, u32)) -> Result<(usize, usize)> {
    if !(1..=MAX_PIXELS).contains(&(u64::from(width) * u64::from(height))) {
        return Err(format!("{width}x{height} is not between 1 and {MAX_PIXELS} pixels").into());
    }
    Ok((width as usize, height as usize))
}

/// `image` uses this decoder too, but always lets it make up the pixels that a file lacks.
fn decode_jpeg(mut file: impl Read) -> Result<(DynamicImage, Orientation)> {
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes)?;
    let options = (DecoderOptions::default().jpeg_set_out_colorspace(ColorSpace::RGB))
        .set_max_width(usize::MAX)
        .set_max_height(usize::MAX);
    // Odd headers lose nothing, and viewers accept them.
    let mut decoder =
        JpegDecoder::new_with_options(ZCursor::new(&bytes), options.set_strict_mode(false));
    let damaged = |error| format!("it is cut short or damaged: {error}");
    decoder.decode_headers().map_err(damaged)?;
    let info = decoder.info().expect("the headers are decoded");
    let (width, height) = (info.width.into(), info.height.into());
    checked_size((width, height))?;
    let orientation = decoder.exif().and_then(|exif| Orientation::from_exif_chunk(exif));
    decoder.set_options(options.set_strict_mode(true));
    let pixels = decoder.decode().map_err(damaged)?;
    let image = RgbImage::from_raw(width, height, pixels).ok_or("its colours are not RGB")?;
    Ok((image.into(), orientation.unwrap_or(Orientation::NoTransforms)))
}

impl Picture {
    /// Reads a PNG or JPEG, whatever its name says, and turns it the way up that viewers show it.
    pub fn read(path: &Path) -> Result<Self> {
        let mut reader =
            ImageReader::new(BufReader::new(File::open(path)?)).with_guessed_format()?;
        reader.no_limits();
        let (mut image, orientation) = if reader.format() == Some(ImageFormat::Jpeg) {
            decode_jpeg(reader.into_inner())?
        } else {
            let mut decoder = reader.into_decoder()?;
            checked_size(decoder.dimensions())?;
            let orientation = decoder.orientation()?;
            (DynamicImage::from_decoder(decoder)?, orientation)
        };
        image.apply_orientation(orientation);
        let image = image.into_rgba8();
        let pixels = image.pixels().map(|pixel| u32::from_le_bytes(pixel.0)).collect();
        Ok(Self { width: image.width() as usize, height: image.height() as usize, pixels })
    }

    pub fn render(device: &Device, size: (u32, u32)) -> Result<Self> {
        let (width, height) = checked_size(size)?;
        let render = device.load(kernels::render())?;
        let mut pixels = device.alloc(width * height)?;
        let args = (&mut pixels, width, height, 2.4 / width.min(height) as f32);
        device.create_stream()?.launch(&render, Dims::cover((width, height)), args)?;
        Ok(Self { width, height, pixels: pixels.to_vec()? })
    }
}
