"""Image files as phones make them. Each has a colour in its top left corner, seen upright."""

import io
import random
import sys

import pillow_heif
from PIL import ExifTags, Image

DEMO = sys.executable, "-P", "-m", "cooee.agents.demo.program", "", 0  # an agent that takes them
COLOURS = {"red": (255, 0, 0), "green": (0, 255, 0), "blue": (0, 0, 255)}


def drawn(colour, size, noisy=False):
    """Noise does not compress, so it makes the largest file."""
    image = Image.new("RGB", size, "white")
    if noisy:
        coarse = size[0] // 2, size[1] // 2
        noise = random.Random(0).randbytes(coarse[0] * coarse[1] * 3)
        image = Image.frombytes("RGB", coarse, noise).resize(size, Image.Resampling.NEAREST)
    image.paste(COLOURS[colour], (0, 0, size[0] // 4, size[1] // 4))
    return image


def encoded(image, kind, **options):
    pillow_heif.register_heif_opener()
    image.save(file := io.BytesIO(), kind, **options)
    return file.getvalue()


def screenshot(colour, size=(60, 120)):
    return encoded(drawn(colour, size), "PNG")


def photo(colour, size=(3024, 4032), kind="JPEG", noisy=False):
    """Taken with the phone upright: it lies on its side, with a rotation and a place in its EXIF."""
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    exif[ExifTags.Base.Make] = "Telltale"
    exif[ExifTags.IFD.GPSInfo] = {ExifTags.GPS.GPSLatitude: (33.0, 51.0, 25.0)}
    lying = drawn(colour, size, noisy).transpose(Image.Transpose.ROTATE_90)
    return encoded(lying, kind, exif=exif.tobytes(), quality=90)


def corner(data):
    """The name of the colour there, or None."""
    image = Image.open(io.BytesIO(data)).convert("RGB")
    pixel = image.getpixel((image.width // 8, image.height // 8))
    near = (
        name
        for name, colour in COLOURS.items()
        if all(abs(a - b) < 40 for a, b in zip(pixel, colour, strict=True))
    )
    return next(near, None)
