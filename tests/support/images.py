"""Real images, since a damaged one is never sent."""

import io

from PIL import Image


def picture(kind="png", size=(8, 8)):
    Image.linear_gradient("L").resize(size).save(file := io.BytesIO(), kind)
    return file.getvalue()
