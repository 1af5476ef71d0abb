"""Given a folder and a size in bytes, converts the file on stdin and prints its name there. With
the status 2, it prints why it could not.

It is a process of its own, since a photo takes a second and hundreds of megabytes to decode.
"""

import hashlib
import os
import signal
import sys

from cooee.core.errors import CooeeError
from cooee.images.converting import convert
from cooee.system.paths import private

_PATIENCE = 120


def main(folder: str, most: int) -> int:
    signal.alarm(_PATIENCE)
    try:
        data, extension = convert(sys.stdin.buffer, most)
        # By its content, so that a repeated command makes the same request, which counts once.
        name = f"{hashlib.sha256(data).hexdigest()[:16]}.{extension}"
        with open(unfinished := f"{folder}/{os.getpid()}.new", "wb", opener=private) as file:
            file.write(data)
        os.replace(unfinished, f"{folder}/{name}")
    except CooeeError as error:
        print(error)
        return 2
    except OSError as error:
        print(f"the image cannot be stored: {error.strerror}")
        return 2
    print(name)
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1], int(sys.argv[2])))
