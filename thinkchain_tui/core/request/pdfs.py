"""Whether the API can open a PDF, and how many pages it would count."""

import base64
import functools
import io
import logging
from dataclasses import dataclass

from thinkchain_tui import lazy


@dataclass(frozen=True, slots=True)
class Pdf:
    pages: int = 0
    fault: str = ""
    """A clause that says why the API could not open it."""


@functools.lru_cache(maxsize=32)  # every request of a conversation asks about the same files
def read_pdf(encoded: str) -> Pdf:
    """Reads the base64 data of a document block."""
    logging.getLogger("pypdf").setLevel(logging.CRITICAL)  # it would print every repair that it makes
    locked = Pdf(fault="the PDF is encrypted")
    try:
        reader = lazy.pypdf.PdfReader(io.BytesIO(base64.b64decode(encoded)))
        if reader.is_encrypted:
            return locked
        return Pdf(len(reader.pages)) if reader.pages else Pdf(fault="the PDF has no pages")
    except lazy.pypdf.errors.DependencyError:  # it lacks the cipher
        return locked
    except Exception:  # the parser raises errors of every kind
        return Pdf(fault="the PDF is damaged or cut short")
