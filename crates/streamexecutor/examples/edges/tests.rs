//! Awkward sizes, files as cameras and editors save them, and outputs that could do harm.

use std::ffi::OsStr;
use std::fs;
use std::io::{ErrorKind, Write};
use std::path::Path;

use clap::Parser;
use image::codecs::png::PngEncoder;
use image::{DynamicImage, GrayImage, ImageEncoder, ImageFormat};
use streamexecutor::Device;

use crate::picture::Picture;
use crate::{Options, detect, output, reference, run};

fn read(bytes: &[u8]) -> crate::Result<Picture> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("misnamed.gif");
    fs::write(&path, bytes)?;
    Picture::read(&path)
}

fn encode(image: &DynamicImage, format: ImageFormat) -> Vec<u8> {
    let mut bytes = std::io::Cursor::new(Vec::new());
    image.write_to(&mut bytes, format).unwrap();
    bytes.into_inner()
}

/// Dark on the left and bright on the right.
fn halves() -> DynamicImage {
    GrayImage::from_fn(24, 16, |x, _| [if x < 12 { 30 } else { 220 }].into()).into()
}

#[test]
fn any_size_matches_plain_rust() {
    let device = Device::best().unwrap();
    for size in [(1, 1), (1, 40), (70, 1), (3, 3), (33, 17), (130, 67)] {
        let picture = Picture::render(&device, size).unwrap();
        assert!(detect(&device, &picture).unwrap().edges == reference::edges(&picture), "{size:?}");
    }
}

#[test]
fn the_edge_is_found_in_every_colour_type() {
    let (device, image) = (Device::best().unwrap(), halves());
    let pngs: [DynamicImage; 4] = [
        image.clone(),
        image.to_luma_alpha16().into(),
        image.to_rgb16().into(),
        image.to_rgba8().into(),
    ];
    let files = pngs.iter().map(|image| encode(image, ImageFormat::Png));
    for file in files.chain([encode(&image, ImageFormat::Jpeg)]) {
        let edges = detect(&device, &read(&file).unwrap()).unwrap().edges;
        let columns: Vec<usize> = (0..24).filter(|col| edges[8 * 24 + col] == 255).collect();
        assert_eq!(columns, [10, 11, 12, 13]);
    }
}

#[test]
fn a_picture_is_turned_as_its_exif_data_says() {
    // A TIFF directory with one entry: orientation 6, a quarter turn clockwise.
    let exif = b"II*\0\x08\0\0\0\x01\0\x12\x01\x03\0\x01\0\0\0\x06\0\0\0\0\0\0\0";
    let mut file = Vec::new();
    let mut encoder = PngEncoder::new(&mut file);
    encoder.set_exif_metadata(exif.to_vec()).unwrap();
    halves().write_with_encoder(encoder).unwrap();

    let picture = read(&file).unwrap();
    assert_eq!((picture.width, picture.height), (16, 24));
    assert_eq!([picture.pixels[15] as u8, picture.pixels[23 * 16] as u8], [30, 220]);
}

#[test]
fn damaged_files_and_sizes_past_the_limit_are_errors() {
    let png = encode(&halves(), ImageFormat::Png);
    for bytes in [&b""[..], b"not a picture", &png[..png.len() / 2]] {
        assert!(read(bytes).is_err());
    }
    let device = Device::best().unwrap();
    for size in [(0, 5), (30_000, 30_000)] {
        assert!(Picture::render(&device, size).is_err());
    }
}

/// Busy enough for most of its file to be pixels.
fn noisy_jpeg() -> Vec<u8> {
    let noise = GrayImage::from_fn(64, 48, |x, y| [(x * x * 7 + y * 31 + x * y) as u8].into());
    encode(&DynamicImage::from(noise).to_rgb8().into(), ImageFormat::Jpeg)
}

#[test]
fn a_jpeg_that_lacks_any_of_its_pixels_is_an_error() {
    let jpeg = noisy_jpeg();
    let (data, end_marker) = jpeg.split_at(jpeg.len() - 2);
    for len in (0..data.len() - 1).rev().step_by(7) {
        assert!(read(&data[..len]).is_err(), "{len} of {} bytes", data.len());
        assert!(read(&[&data[..len], end_marker].concat()).is_err(), "{len} bytes and an end");
    }
}

#[test]
fn a_whole_jpeg_may_have_stray_bytes_in_its_headers_and_after_its_end() {
    let jpeg = noisy_jpeg();
    let (first_header, rest) = jpeg.split_at(4 + usize::from(jpeg[5]));
    let odd = [first_header, b"padding", rest, b"the video of a motion photo"].concat();
    assert!(read(&odd).unwrap().pixels == read(&jpeg).unwrap().pixels);
}

fn edges(input: &Path, output: &Path) -> Result<(), String> {
    let args = [OsStr::new("edges"), input.as_ref(), "-o".as_ref(), output.as_ref()];
    run(&Options::parse_from(args)).map_err(|error| error.to_string())
}

/// Runs a test in a folder that holds only the input, which must come through unchanged.
fn with_input(test: impl FnOnce(&Path, &Path)) {
    let (folder, png) = (tempfile::tempdir().unwrap(), encode(&halves(), ImageFormat::Png));
    let input = folder.path().join("in.png");
    fs::write(&input, &png).unwrap();
    test(folder.path(), &input);
    assert_eq!(fs::read(input).unwrap(), png);
}

#[test]
fn the_input_is_never_the_output() {
    with_input(|folder, input| {
        fs::create_dir(folder.join("below")).unwrap();
        fs::hard_link(input, folder.join("hard.png")).unwrap();
        let mut names = vec!["in.png", "below/../in.png", "hard.png"];
        #[cfg(unix)]
        names.extend(
            std::os::unix::fs::symlink("in.png", folder.join("soft.png")).map(|()| "soft.png"),
        );
        for other in names.drain(..).map(|name| folder.join(name)) {
            assert!(edges(input, &other).unwrap_err().contains("it is the input"), "{other:?}");
            assert!(edges(&other, input).unwrap_err().contains("it is the input"), "{other:?}");
        }
    });
}

#[test]
fn the_extension_chooses_the_format() {
    use ImageFormat::{Jpeg, Png};
    with_input(|folder, input| {
        for (name, format) in [("a.png", Png), ("a.jpg", Jpeg), ("b.JPEG", Jpeg), ("bare", Png)] {
            edges(input, &folder.join(name)).unwrap();
            let bytes = fs::read(folder.join(name)).unwrap();
            let row = image::load_from_memory_with_format(&bytes, format).unwrap().into_luma8();
            let columns: Vec<u32> = (0..24).filter(|&x| row[(x, 8)].0[0] > 127).collect();
            assert_eq!(columns, [10, 11, 12, 13], "{name}");
        }
    });
}

#[test]
fn a_bad_output_is_refused_before_the_input_is_read() {
    with_input(|folder, _| {
        fs::create_dir(folder.join("folder.png")).unwrap();
        for name in ["a.gif", "a.png.txt", "missing/a.png", "folder.png"] {
            let error = edges(&folder.join("no input.png"), &folder.join(name)).unwrap_err();
            assert!(error.starts_with("cannot write") && error.contains(name), "{error}");
        }
        assert_eq!(fs::read_dir(folder).unwrap().count(), 2);
    });
}

#[test]
fn a_write_that_fails_half_way_keeps_the_old_file_and_adds_none() {
    with_input(|folder, old| {
        let fail =
            |file: &mut fs::File| file.write_all(b"half").and(Err(ErrorKind::StorageFull.into()));
        for path in [old, &folder.join("new.png")] {
            assert_eq!(output::replace(path, fail).unwrap_err().kind(), ErrorKind::StorageFull);
        }
        assert_eq!(fs::read_dir(folder).unwrap().count(), 1);
    });
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_device_is_an_error() {
    with_input(|_, input| {
        assert!(edges(input, "/dev/full".as_ref()).unwrap_err().contains("os error 28"));
    });
}

#[cfg(unix)]
#[test]
fn a_replaced_file_keeps_its_permissions_and_the_links_to_it() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    with_input(|folder, input| {
        let (link, file) = (folder.join("link.png"), folder.join("file.png"));
        symlink("file.png", &link).unwrap();
        let mode = |path: &Path| fs::metadata(path).unwrap().permissions().mode() & 0o777;
        edges(input, &link).unwrap();
        assert_eq!(mode(&file), mode(input));

        fs::write(&file, "old").unwrap();
        fs::set_permissions(&file, PermissionsExt::from_mode(0o640)).unwrap();
        edges(input, &link).unwrap();
        assert!(link.is_symlink() && image::open(&file).is_ok());
        assert_eq!(mode(&file), 0o640);
    });
}
