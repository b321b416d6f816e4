"""Real images and PDFs, since a damaged one is never sent."""

import base64
import io

from PIL import Image


def picture(kind="png", size=(8, 8)):
    Image.linear_gradient("L").resize(size).save(file := io.BytesIO(), kind)
    return file.getvalue()


def pdf(pages=1, password=None):
    import pypdf

    writer = pypdf.PdfWriter()
    for _ in range(pages):
        writer.add_blank_page(10, 10)
    if password is not None:
        writer.encrypt(password, "owner")
    writer.write(file := io.BytesIO())
    return file.getvalue()


def file_block(data):
    """A PNG or a PDF as a content block, unchecked."""
    kind, media_type = ("document", "application/pdf") if data.startswith(b"%PDF") else ("image", "image/png")
    return {
        "type": kind,
        "source": {"type": "base64", "media_type": media_type, "data": base64.b64encode(data).decode()},
    }
