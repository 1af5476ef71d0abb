"""What a model is given for each kind of file."""

import io
import struct
import zlib

import pytest
from PIL import Image, ImageCms

from cooee import CooeeError
from cooee.images.converting import convert
from tests.support import pictures


def converted(data, most=3 << 20):
    result, extension = convert(io.BytesIO(data), most)
    image = Image.open(io.BytesIO(result))
    assert image.format == {"png": "PNG", "jpg": "JPEG"}[extension] and len(result) <= most
    return result, image


@pytest.mark.parametrize(
    ("kind", "size", "fitted"),
    [("JPEG", (3024, 4032), (1500, 2000)), ("HEIF", (96, 128), (96, 128))],
)
def test_a_photo_is_upright_fitted_and_tells_no_place(kind, size, fitted):
    assert b"Telltale" in (photo := pictures.photo("red", size, kind))
    data, image = converted(photo)
    assert (image.format, image.size, pictures.corner(data)) == ("JPEG", fitted, "red")
    assert not image.getexif() and b"Telltale" not in data


@pytest.mark.parametrize("kind", ["PNG", "GIF", "WEBP"])
def test_a_screenshot_keeps_every_pixel(kind):
    drawn = pictures.drawn("green", (60, 120))
    _, image = converted(pictures.encoded(drawn, kind, lossless=True))
    assert (image.format, image.tobytes()) == ("PNG", drawn.tobytes())


def test_to_fit_it_loses_quality_before_size():
    noise = pictures.encoded(pictures.drawn("blue", (400, 300), noisy=True), "PNG")
    (near, whole), (far, smaller) = converted(noise, 70_000), converted(noise, 10_000)
    assert whole.size == (400, 300) and 100 < smaller.width < 400
    assert pictures.corner(near) == pictures.corner(far) == "blue"


@pytest.mark.parametrize(
    ("mode", "value", "shown"),
    [
        ("RGBA", (0, 0, 0, 0), 255),
        ("LA", (0, 0), 255),
        ("I;16", 128 * 257, 128),
        ("1", 0, 0),
    ],
)
def test_what_is_clear_or_deep_looks_as_it_did(mode, value, shown):
    _, image = converted(pictures.encoded(Image.new(mode, (8, 8), value), "PNG"))
    assert image.getpixel((0, 0)) == (shown,) * 3


def test_colours_are_read_by_their_profile():
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = srgb.replace(b"rXYZ", b"____").replace(b"bXYZ", b"rXYZ").replace(b"____", b"bXYZ")
    for profile, shown in ((swapped, "blue"), (b"no profile", "red")):
        data, _ = converted(
            pictures.encoded(pictures.drawn("red", (16, 16)), "PNG", icc_profile=profile)
        )
        assert pictures.corner(data) == shown


def claiming(width, height):
    png = pictures.screenshot("red")
    header = b"IHDR" + struct.pack(">II", width, height) + png[24:29]
    return png[:12] + header + struct.pack(">I", zlib.crc32(header)) + png[33:]


@pytest.mark.parametrize(
    ("data", "told"),
    [
        (b"", "not an image"),
        (b"<svg xmlns='http://www.w3.org/2000/svg'/>", "not an image"),
        (b"%!PS-Adobe-3.0 EPSF-3.0\n%%BoundingBox: 0 0 1 1\n", "not an image"),
        (pictures.photo("red", (300, 400), noisy=True)[:20_000], "damaged or cut short"),
        (claiming(60_000, 60_000), "over the limit of 64 megapixels"),
    ],
    ids=["empty", "svg", "postscript", "cut", "vast"],
)
def test_what_cannot_be_shown_is_refused(data, told):
    with pytest.raises(CooeeError, match=told):
        converted(data)
