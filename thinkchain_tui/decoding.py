"""Bytes to text, for the app and for the built-in tools."""

from dataclasses import dataclass

BOM = "\ufeff"


@dataclass(frozen=True, slots=True)
class Decoded:
    """Some bytes, and the encoding that they are read in."""

    data: bytes
    encoding: str
    """It names the byte order, so that a byte order mark is a character like any other."""
    is_binary: bool = False

    @property
    def text(self) -> str:
        """With no byte order mark, and U+FFFD for what does not decode."""
        return self.data.decode(self.encoding, "replace").removeprefix(BOM)

    @property
    def bom(self) -> bytes:
        return BOM.encode(self.encoding) if self.data[:4].decode(self.encoding, "ignore").startswith(BOM) else b""

    @property
    def is_assumed(self) -> bool:
        """Unicode can be told from the bytes. Any other encoding is a guess."""
        return not self.encoding.startswith("utf-")

    def note(self, name: object) -> str:
        """The sentence that the user and the model get if the encoding is a guess."""
        guess = f"{name} is not Unicode. Its encoding was assumed to be {self.encoding}, so letters may be wrong."
        return guess if self.is_assumed else ""

    def text_with_note(self, name: object) -> str:
        return "\n".join(filter(None, (self.note(name), self.text)))

    def encode(self, text: str) -> bytes | None:
        """Other text, stored as this was. None if the encoding lacks one of its characters."""
        try:
            return self.bom + text.encode(self.encoding)
        except UnicodeEncodeError:
            return None


def decode(data: bytes) -> Decoded:
    """UTF-8 is the default, and chardet names the encoding of anything else.

    chardet cannot be asked first: it calls text that begins with "BM" or holds colour codes binary.
    """
    if _is_utf8(data):
        return Decoded(data, "utf-8")
    import chardet  # with its models this takes about 0.17 s, which a launch cannot spare

    era = chardet.EncodingEra.MODERN_WEB
    found = chardet.detect(data, encoding_era=era, max_bytes=len(data), prefer_superset=True, compat_names=False)
    encoding = (found["encoding"] or "utf-8").removesuffix("-sig")
    if encoding in ("utf-16", "utf-32"):
        encoding += "-le" if data.startswith(b"\xff\xfe") else "-be"
    return Decoded(data, encoding, not found["encoding"] or "\0" in data.decode(encoding, "replace"))


def _is_utf8(data: bytes) -> bool:
    """It may hold cut characters among whole ones, which chardet forgives only at the very end."""
    text = data.decode("utf-8", "ignore")
    return "\0" not in text and len(data) - len(text.encode()) <= len(text) - len(text.encode("ascii", "ignore"))
