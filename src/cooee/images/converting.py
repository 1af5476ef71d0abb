"""A photo or screenshot as a PNG or JPEG that is upright, small enough, and has no metadata.

Models take no HEIC, and not all read a photo's rotation. Its metadata may say where it was taken.
"""

import contextlib
import io
from typing import BinaryIO

import pillow_heif
from PIL import Image, ImageCms, ImageOps, UnidentifiedImageError

from cooee.core import limits
from cooee.core.errors import CooeeError

# Not all that Pillow knows: for some formats it would run another program.
_FORMATS = "PNG", "JPEG", "GIF", "WEBP", "HEIF"
_SIDE = 2000  # providers refuse a longer one in a request with many images
_QUALITIES = 88, 75, 60  # below these, fewer pixels read better


def convert(file: BinaryIO, most: int) -> tuple[bytes, str]:
    """The new file, of at `most` so many bytes, and its extension."""
    try:
        image, is_photo = _read(file)
    except CooeeError:
        raise
    except UnidentifiedImageError:
        raise CooeeError("it is not an image; give a PNG, JPEG, HEIC, WebP or GIF") from None
    except Exception:  # noqa: BLE001 (each decoder has errors of its own)
        raise CooeeError("the image is damaged or cut short; save it again") from None
    if not is_photo and len(data := _encode(image, "PNG")) <= most:
        return data, "png"
    while True:
        for quality in _QUALITIES:
            if len(data := _encode(image, "JPEG", quality=quality, optimize=True)) <= most:
                return data, "jpg"
        side = int(max(image.size) * 0.95 * (most / len(data)) ** 0.5)
        image.thumbnail((side, side), Image.Resampling.LANCZOS)


def _read(file: BinaryIO) -> tuple[Image.Image, bool]:
    pillow_heif.register_heif_opener()
    Image.MAX_IMAGE_PIXELS = None  # it would count a JPEG's before `draft` has reduced them
    opened = Image.open(file, formats=_FORMATS)
    scale = min(1, _SIDE / max(opened.size))
    if opened.format in ("JPEG", "MPO"):  # which can be decoded at a fraction of its size
        opened.draft(None, (max(1, int(opened.width * scale)), max(1, int(opened.height * scale))))
    if opened.width * opened.height > limits.IMAGE_MEGAPIXELS * 10**6:
        raise CooeeError(
            f"the image is over the limit of {limits.IMAGE_MEGAPIXELS} megapixels; scale it down"
        )
    image = _opaque(opened)
    image.thumbnail((_SIDE, _SIDE), Image.Resampling.LANCZOS)
    image = _in_srgb(ImageOps.exif_transpose(image), opened.info.get("icc_profile"))
    image.info.clear()
    return image, opened.format in ("JPEG", "MPO", "HEIF")


def _opaque(image: Image.Image) -> Image.Image:
    """On white. A provider may drop the alpha, which would leave black text on black."""
    if image.mode == "I;16":  # `convert` would clip it
        image = image.point(lambda value: value / 257)
    if not image.has_transparency_data:
        return image.convert("RGB")
    image = image.convert("RGBA")
    page = Image.new("RGB", image.size, "white")
    page.paste(image, mask=image)
    page.info = image.info
    return page


def _in_srgb(image: Image.Image, profile: bytes | None) -> Image.Image:
    """A phone's colours are in Display P3, and would be read as duller ones without the profile."""
    if profile:
        with contextlib.suppress(ImageCms.PyCMSError):
            srgb = ImageCms.createProfile("sRGB")
            ImageCms.profileToProfile(image, io.BytesIO(profile), srgb, inPlace=True)
    return image


def _encode(image: Image.Image, kind: str, **options: int) -> bytes:
    image.save(encoded := io.BytesIO(), kind, **options)
    return encoded.getvalue()
